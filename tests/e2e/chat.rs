//! Chat: what the model is shown, what comes back, and what is stored.

use keepsake_contract::v1::ChatRequest;
use keepsake_contract::v1::chat_stream_response::Event;
use keepsake_tests::prelude::*;

fn message(text: &str) -> Value {
    json!({"userId": "ada", "sessionId": "one", "message": text})
}

fn history(stack: &Stack) -> Vec<String> {
    stack.model.chat.last_request().history.into_iter().map(|message| message.text).collect()
}

#[tokio::test]
async fn a_fact_is_carried_into_a_new_session() {
    for format in [ChatFormat::Anthropic, ChatFormat::OpenAi] {
        let stack =
            Setup::default().format(format).env("KEEPSAKE_EXTRACT_IDLE", "100ms").start().await;
        stack.model.extraction.push(facts([fact(
            "Has a dog called Marzipan",
            1,
            "dog is called Marzipan",
        )]));
        stack.chat("ada", "monday", "My dog is called Marzipan.").await;
        let recalled = async || {
            stack.recall("ada", "puppy").await.contains(&"Has a dog called Marzipan".into())
        };
        eventually("the memory is found by meaning", recalled).await;

        stack.model.chat.push("Marzipan!");
        let answer = stack.chat("ada", "tuesday", "What is my puppy's name?").await;
        assert_eq!(answer["reply"], "Marzipan!");
        assert!(texts(&answer["items"]).contains(&"Has a dog called Marzipan".into()), "{answer}");
        let asked = stack.model.chat.last_request();
        assert!(
            asked.history.is_empty() && asked.message.contains("Has a dog called Marzipan"),
            "{asked:?}"
        );

        // O4: a provider may refuse any of these.
        for request in [asked, stack.model.extraction.last_request()] {
            assert!(
                ["temperature", "top_p", "top_k"].iter().all(|it| request.raw.get(it).is_none())
            );
        }
    }
}

#[tokio::test]
async fn a_stream_delivers_text_before_the_model_ends() {
    let stack = Stack::start().await;
    stack.model.chat.push("One two three");
    stack.model.chat.fail_once(Fault::StallMidStream);
    let request = ChatRequest {
        user_id: "ada".into(),
        session_id: "one".into(),
        message: "Count.".into(),
        ..Default::default()
    };
    let mut stream = stack.client().chat_stream(request).await.unwrap().into_inner();
    let (mut pieces, mut done) = (Vec::new(), None);
    while let Some(message) = stream.message().await.unwrap() {
        match message.event.unwrap() {
            Event::Delta(piece) => pieces.push(piece),
            Event::Done(response) => done = Some(response),
        }
        stack.model.chat.release();
    }
    assert!(pieces.len() > 1);
    assert_eq!([pieces.concat(), done.unwrap().reply], ["One two three"; 2]);
    let stored = stack.post("ListTurns", json!({"userId": "ada", "sessionId": "one"})).await;
    assert_eq!(texts(&stored["turns"]), ["Count.", "One two three"]);
}

#[tokio::test]
async fn a_client_that_leaves_cancels_its_model_call() {
    let stack = Stack::start().await;
    stack.model.chat.fail_once(Fault::StallMidStream);
    let request = stack.request(reqwest::Method::POST, "/v1/chat-stream").json(&message("Hello"));
    let mut events = request.send().await.unwrap();
    assert_eq!(events.headers()["content-type"], "text/event-stream");
    assert!(events.chunk().await.unwrap().unwrap().starts_with(br#"data: {"delta":"#));
    drop(events);
    stack.model.chat.wait_for_disconnect().await;
}

#[tokio::test]
async fn recent_turns_are_cached_for_a_time_and_rebuilt_when_missing() {
    let stack = Stack::start().await;
    stack.model.chat.answer_with(|_| "Noted.");
    stack.chat("ada", "one", "First").await;
    // Writing to the cache is allowed to fail.
    let cached = async || {
        stack.chat("ada", "other", "Elsewhere").await;
        stack.redis_command::<u32>(&["DBSIZE"]).await > 0
    };
    eventually("something is cached", cached).await;
    stack.chat("ada", "one", "Second").await;
    assert_eq!(history(&stack), ["First", "Noted."]);

    for key in stack.redis_command::<Vec<String>>(&["KEYS", "*"]).await {
        assert!(stack.redis_command::<i64>(&["TTL", &key]).await > 0);
    }
    stack.redis_command::<()>(&["FLUSHALL"]).await;
    stack.chat("ada", "one", "Third").await;
    assert_eq!(history(&stack), ["First", "Noted.", "Second", "Noted."]);
}

/// R8.
#[tokio::test]
async fn blank_turns_never_reach_the_model() {
    let stack = Stack::start().await;
    stack.say("ada", "one", &["hi", "", "  ", "there?"]).await;
    stack.chat("ada", "one", "Anyone?").await;
    let asked = stack.model.chat.last_request();
    let said = [history(&stack), vec![asked.message]].concat().join("\n\n");
    assert!(said.starts_with("hi\n\nthere?\n\n") && said.ends_with("Anyone?"), "{said:?}");
    assert!(stack.recall("ada", "hi there").await.iter().all(|text| !text.trim().is_empty()));
}

#[tokio::test]
async fn the_system_prompt_is_the_requests_or_else_the_operators() {
    let stack = Setup::default().env("KEEPSAKE_SYSTEM_PROMPT", "Be brief.").start().await;
    // R10: a memory in the system prompt would break the provider's prompt cache.
    stack.remember("ada", "Keeps hens").await;
    stack.chat("ada", "one", "Do I keep hens?").await;
    let asked = stack.model.chat.last_request();
    assert_eq!(asked.system, "Be brief.");
    assert!(asked.message.contains("Keeps hens"));

    let mut request = message("Again?");
    request["system"] = json!("Rhyme.");
    stack.post("Chat", request).await;
    assert_eq!(stack.model.chat.last_request().system, "Rhyme.");
    assert_eq!(history(&stack)[0], "Do I keep hens?");
}

#[tokio::test]
async fn a_repeated_request_id_has_no_second_effect() {
    let stack = Stack::start().await;
    let mut request = message("Hello");
    request["requestId"] = json!("r1");
    stack.model.chat.fail(Fault::Status(529));
    assert_eq!(stack.refused("Chat", request.clone()).await.reason, "MODEL_UNAVAILABLE");
    stack.model.chat.heal();

    stack.model.chat.push("The first reply");
    let first = stack.post("Chat", request.clone()).await;
    let calls = stack.model.chat.requests().len();
    let again = stack.post("Chat", request.clone()).await;
    assert_eq!(
        (&again["reply"], &again["turnIds"]),
        (&json!("The first reply"), &first["turnIds"])
    );
    assert_eq!(stack.model.chat.requests().len(), calls);

    request["message"] = json!("Something else");
    assert_eq!(stack.refused("Chat", request).await.reason, "REQUEST_ID_REUSED");
    assert_eq!(stack.count("items").await, 2);
}

#[tokio::test]
async fn extraction_never_delays_a_reply() {
    let stack = Setup::default().env("KEEPSAKE_EXTRACT_IDLE", "0s").start().await;
    stack.model.extraction.fail(Fault::Stall);
    stack.chat("ada", "one", "I keep hens.").await;
    stack.model.extraction.wait_for_requests(1).await;
    stack.model.chat.push("Still here");
    assert_eq!(stack.chat("ada", "one", "And ducks.").await["reply"], "Still here");
}

#[tokio::test]
async fn without_a_model_only_chat_is_refused() {
    let stack = Setup::default().no_model().start().await;
    let refusal = stack.refused("Chat", message("Hello")).await;
    assert_eq!(refusal.reason, "MODEL_NOT_CONFIGURED");
    assert!(refusal.message.contains("ANTHROPIC_API_KEY"), "{refusal:?}");
    assert_eq!(stack.count("items").await, 0);

    stack.say("ada", "one", &["My dog is called Marzipan."]).await;
    assert_eq!(stack.recall("ada", "puppy").await, ["My dog is called Marzipan."]);
}

#[tokio::test]
async fn explain_gives_the_context_as_the_model_got_it_and_the_stages() {
    let stack = Stack::start().await;
    stack.remember("ada", "Keeps hens").await;
    let stages = |answer: &Value| -> Vec<Value> {
        answer["stages"].as_array().unwrap().iter().map(|stage| stage["name"].clone()).collect()
    };
    let mut request = message("Do I keep hens?");
    let plain = stack.post("Chat", request.clone()).await;
    assert!(plain["context"] == "" && plain["tokens"] == 0 && stages(&plain).is_empty());

    request["explain"] = json!(true);
    let answer = stack.post("Chat", request).await;
    let context = answer["context"].as_str().unwrap();
    assert!(context.contains("Keeps hens") && answer["tokens"].as_u64() > Some(0));
    assert!(stack.model.chat.last_request().message.contains(context));
    assert_eq!(stages(&answer), ["store message", "search", "pack", "model", "store reply"]);

    let recall = json!({"userId": "ada", "query": "hens", "explain": true});
    assert_eq!(stages(&stack.post("Recall", recall).await), ["search", "pack"]);
}
