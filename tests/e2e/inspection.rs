//! The calls for looking around, which change nothing.

use keepsake_tests::prelude::*;

use crate::faults::light_stack;

fn each<'a>(list: &'a Value, pointer: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|entry| entry.pointer(pointer).unwrap()).collect()
}

async fn remember(api: &Api, request: Value) -> Value {
    api.post("Remember", request).await["memory"]["id"].take()
}

#[tokio::test]
async fn any_key_learns_what_it_may_do() {
    let (stack, _embedder) = light_stack(Setup::default().no_model()).await;
    let bound = stack.new_key("read", "ada").await;
    let caller = bound.post("GetCaller", json!({})).await;
    assert_eq!([&caller["key"]["access"], &caller["key"]["boundUserId"]], ["read", "ada"]);
    assert_eq!(caller["project"], "default");
    assert_eq!([&caller["hasChatModel"], &caller["hasExtractionModel"]], [false, false]);
    assert_eq!(bound.refused("GetCaller", json!({"userId": "bo"})).await.http, 403);
}

#[tokio::test]
async fn users_are_found_by_any_part_the_last_active_first() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    for user in ["b-Ada", "cy", "a-ada", "c-ada", "100%"] {
        stack.remember(user, "Keeps hens").await;
    }
    remember(&stack, json!({"projectWide": true, "text": "Opens at nine"})).await;
    let search = async |request| stack.post("SearchUsers", request).await;
    let first = search(json!({"text": "ADA", "pageSize": 2})).await;
    assert_eq!(each(&first["users"], "/id"), ["c-ada", "a-ada"]);
    let rest = search(json!({"text": "ADA", "pageToken": first["nextPageToken"]})).await;
    assert_eq!(each(&rest["users"], "/id"), ["b-Ada"]);
    assert_eq!(each(&search(json!({"text": "%"})).await["users"], "/id"), ["100%"]);
    assert_eq!(each(&search(json!({})).await["users"], "/memories"), [1; 5]);

    stack.say("cy", "one", &["Hello", "Again"]).await;
    let labelled =
        json!({"userId": "cy", "text": "Sails", "category": "hobby", "agentId": "coach"});
    remember(&stack, labelled).await;
    stack.post("SetState", json!({"userId": "cy", "agentId": "planner", "key": "step"})).await;
    let cy = stack.post("GetUser", json!({"userId": "cy"})).await;
    assert_eq!([&cy["user"]["turns"], &cy["user"]["memories"], &cy["sessions"]], [2, 2, 1]);
    let names = json!([cy["categories"], cy["agentIds"], cy["stateAgentIds"]]);
    assert_eq!(names, json!([["hobby"], ["coach"], ["planner"]]));
    assert_eq!(stack.post("GetUser", json!({"userId": "nobody"})).await["user"], Value::Null);
}

#[tokio::test]
async fn a_preview_is_what_the_model_gets_and_looking_counts_no_use() {
    let stack = Setup::default().env("KEEPSAKE_CHAT_TOKEN_BUDGET", 120).start().await;
    remember(&stack, json!({"userId": "ada", "text": "Reply in French", "standing": true})).await;
    let shared = remember(&stack, json!({"projectWide": true, "text": "Dogs are welcome"})).await;
    let dog = stack.remember("ada", "Has a dog called Marzipan").await;
    let long = stack.remember("ada", &"Grows tomatoes and beans. ".repeat(40)).await;
    stack.say("ada", "one", &["My puppy chewed a shoe."]).await;

    let search = async |request| stack.post("SearchMemories", request).await["matches"].take();
    let own = search(json!({"userId": "ada", "query": "my puppy's name"})).await;
    assert_eq!(own[0]["memory"]["id"], dog);
    assert!(own[0]["signals"]["meaning"].as_f64() > Some(0.0), "{own}");
    let of_project = search(json!({"projectWide": true, "query": "dogs"})).await;
    assert_eq!(each(&of_project, "/memory/id"), [&shared]);
    let all = search(json!({"userId": "ada", "query": "dogs", "minScore": 0})).await;
    assert_eq!(all.as_array().unwrap().len(), 3, "{all}");

    let ids = json!([long, shared, dog]);
    let preview = stack.post("PreviewContext", json!({"userId": "ada", "memoryIds": ids})).await;
    assert_eq!([&preview["cutIds"], &preview["tokenBudget"]], [&json!([long]), &json!(120)]);
    let asked = stack.post("PreviewContext", json!({"userId": "ada", "message": "puppy"})).await;
    assert!(asked["context"].as_str().unwrap().contains("chewed a shoe"), "{asked}");

    let chat = json!({"userId": "ada", "sessionId": "two", "message": "Hi", "explain": true,
        "memoryIds": ids, "skipSearch": true});
    let chat = stack.post("Chat", chat).await;
    assert_eq!([&chat["context"], &chat["tokens"]], [&preview["context"], &preview["tokens"]]);
    let context = preview["context"].as_str().unwrap();
    assert!(
        context.contains("French") && stack.model.chat.last_request().message.contains(context)
    );

    // Uses are sent in order, so once the chat's has arrived any earlier one has too.
    let uses = async || stack.sql("SELECT count FROM memory_uses WHERE user_id = 'ada'").await;
    eventually("the chat's use is counted", async || !uses().await.is_empty()).await;
    assert_eq!(uses().await, [json!({"count": 1})]);
}

#[tokio::test]
async fn a_preview_of_an_erasure_gives_its_counts_and_erases_nothing() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    stack.model.extraction.answer_with(each_turn);
    stack.say("ada", "one", &["I keep hens", "I play oboe"]).await;
    stack.say("ada", "two", &["I sail"]).await;
    stack.say("ada", "three", &["I knit"]).await;
    let hens = stack.remember("ada", "I keep hens").await;
    for request in [
        json!({"userId": "ada", "memoryId": hens}),
        json!({"userId": "ada", "sessionId": "two"}),
        json!({"userId": "ada", "all": true}),
    ] {
        let (before, records) = (stack.memories("ada").await, stack.count("erasures").await);
        let preview = stack.post("PreviewForget", request.clone()).await;
        assert_eq!((stack.memories("ada").await, stack.count("erasures").await), (before, records));
        let mut receipt = stack.post("Forget", request).await;
        receipt["erasureId"] = json!("");
        assert!(receipt["memories"] != 0 && preview["erased"] == receipt, "{preview} {receipt}");
    }
}

#[tokio::test]
async fn the_queue_has_a_history_of_its_depth() {
    let (mut stack, _embedder) = light_stack(Setup::default().no_model()).await;
    stack.say("ada", "one", &["I sail"]).await;
    stack.post("RunMaintenance", json!({"wait": true})).await;
    stack.writers.clear();
    let earlier = "UPDATE jobs SET created_at = now() - interval '5 h 30 min',
        finished_at = now() - interval '2 h 30 min' WHERE kind = 'embed'";
    stack.execute(earlier).await;
    stack.remember("bo", "Knits").await;
    stack.new_project("other").await.remember("cy", "Rows").await;

    let queue = stack.post("GetQueue", json!({"minutes": 60 * 60})).await;
    assert_eq!(["queued", "running", "held", "dead"].map(|state| &queue[state]), [1, 0, 1, 0]);
    assert_eq!(each(&queue["history"], "/depth")[53..], [0, 1, 1, 1, 0, 0, 1]);
    assert_eq!(each(&queue["history"], "/finished")[53..], [0, 0, 0, 0, 1, 0, 1]);
    assert_eq!(each(&queue["maintenance"], "/state"), ["done"]);
}
