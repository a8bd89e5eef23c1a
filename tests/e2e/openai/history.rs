//! What is stored of a conversation that is sent again and again.

use super::*;

#[tokio::test]
async fn resent_history_is_stored_once_and_is_not_recalled() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    exchange(&stack, &["I keep hens."], "How many hens?").await;
    exchange(&stack, &["I keep hens.", "How many hens?", "Six hens."], "A flock!").await;
    assert_eq!(stack.model.chat.last_request().message, "Six hens.");

    exchange(&stack, &["Do I keep hens?"], "You do.").await;
    assert!(stack.model.chat.last_request().message.contains("User said: I keep hens."));
    // An app that sends only its last messages stays in its session.
    exchange(&stack, &["Six hens.", "A flock!", "Six hens."], "So you said.").await;
    let first =
        ["I keep hens.", "How many hens?", "Six hens.", "A flock!", "Six hens.", "So you said."];
    assert_eq!(sessions(&stack).await, json!([first, ["Do I keep hens?", "You do."]]));
}

#[tokio::test]
async fn retries_and_regenerations_store_the_message_once() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    stack.model.chat.fail(Fault::Status(529));
    assert_eq!(outcome(post(&stack, &conversation(&["Name a bird."]))).await.0, 503);
    stack.model.chat.heal();
    for reply in ["A wren.", "A wren.", "A crow."] {
        exchange(&stack, &["Name a bird."], reply).await;
        assert_eq!(stack.model.chat.last_request().message, "Name a bird.");
    }
    let next = conversation(&["Name a bird.", "A crow.", "Another."]);
    stack.model.chat.answer_with(|_| "A jay.");
    futures::future::join_all((0..4).map(|_| answer(post(&stack, &next)))).await;
    let said = ["Name a bird.", "A wren.", "A crow.", "Another.", "A jay."];
    assert_eq!(sessions(&stack).await, json!([said]));
}

#[tokio::test]
async fn the_same_words_in_another_conversation_are_stored_again() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    for _ in 0..2 {
        exchange(&stack, &["Hi"], "Hello").await;
        exchange(&stack, &["Hi", "Hello", "I ran today."], "Well done").await;
    }
    exchange(&stack, &["I ran today."], "Again?").await;
    stack.execute("UPDATE items SET said_at = said_at - interval '1 hour'").await;
    exchange(&stack, &["I ran today."], "Again?").await;
    exchange(&stack, &["From before", "Keepsake", "I ran today."], "Again?").await;
    for session in ["one", "two", "two"] {
        stack.model.chat.push("Again?");
        let request = post(&stack, &conversation(&["I ran today."]));
        answer(request.header("x-keepsake-session", session)).await;
    }
    let (long, short) = (["Hi", "Hello", "I ran today.", "Well done"], ["I ran today.", "Again?"]);
    assert_eq!(sessions(&stack).await, json!([long, long, short, short, short, short, short]));
    assert_eq!(stack.count("items WHERE session_id IN ('one', 'two')").await, 4);
}

#[tokio::test]
async fn messages_in_a_row_are_each_stored_once() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let from_ada = |said: &[&str]| {
        let messages: Value =
            said.iter().map(|it| json!({"role": "user", "content": it})).collect();
        post(&stack, &json!({"user": "ada", "messages": messages}))
    };
    stack.model.chat.fail_once(Fault::Status(400));
    assert_eq!(outcome(from_ada(&["One"])).await.0, 400);
    stack.model.chat.push("Four");
    answer(from_ada(&["One", "Two", "Three"])).await;
    assert_eq!(sessions(&stack).await, json!([["One", "Two", "Three", "Four"]]));
}

#[tokio::test]
async fn resent_history_does_not_bring_back_what_was_erased() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let said = ["Hi", "Hello", "My dog is Quorline.", "Quorline! Sweet.", "Who is my pet?"];
    exchange(&stack, &said[..1], said[1]).await;
    exchange(&stack, &said[..3], said[3]).await;
    let mut in_loop = with(conversation(&["Is Quorline well?"]), tools());
    stack.model.chat.push(Answer::null().calling("clock", json!({})));
    let message = answer(post(&stack, &in_loop)).await;
    add_round(&mut in_loop, &message, "Noon");
    stack.post("Forget", json!({"userId": "ada", "all": true})).await;

    stack.model.chat.answer_with(|_| "Quorline is fine.");
    answer(post(&stack, &conversation(&said[..3]))).await;
    answer(post(&stack, &in_loop)).await;
    let retry = post(&stack, &conversation(&["Is Quorline well?"]));
    answer(retry.header("x-stainless-retry-count", "1")).await;
    assert_eq!(sessions(&stack).await, json!([]));

    exchange(&stack, &said, "It is Quorline. Pets are a joy.").await;
    assert_eq!(sessions(&stack).await, json!([["Who is my pet?", "Pets are a joy."]]));
    assert_eq!(stack.residue("Quorline").await, [""; 0]);
}

#[tokio::test]
async fn erasure_reaches_a_reply_through_what_it_recalled() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let text = "Keeps a large striped tortoise called Vantrope";
    let memory = stack.remember("ada", text).await;
    exchange(&stack, &["Who is my tortoise?"], "Vantrope, of course. Say hello.").await;
    stack.post("Forget", json!({"userId": "ada", "memoryId": memory})).await;
    assert_eq!(stack.residue("Vantrope").await, [""; 0]);

    let memory = stack.remember("ada", text).await;
    stack.model.chat.fail_once(Fault::Stall);
    stack.model.chat.push("Vantrope is.");
    stack.model.chat.push("I do not know.");
    let asking = tokio::spawn(answer(post(&stack, &conversation(&["Is my tortoise striped?"]))));
    assert!(stack.model.chat.wait_for_requests(2).await[1].message.contains(text));
    stack.post("Forget", json!({"userId": "ada", "memoryId": memory})).await;
    stack.model.chat.release();
    assert_eq!(asking.await.unwrap()["content"], "I do not know.");
    assert_eq!(stack.residue("Vantrope").await, [""; 0]);
    assert_eq!(stack.count("items WHERE text = 'Is my tortoise striped?'").await, 1);
}

#[tokio::test]
async fn a_secret_is_not_stored_even_where_a_reply_repeats_it() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let said = ["My password is Tr0ub4dor9x", "I will keep Tr0ub4dor9x safe.", "Say it."];
    exchange(&stack, &said[..1], said[1]).await;
    exchange(&stack, &said, "Tr0ub4dor9x it was.").await;
    assert_eq!(stack.residue("Tr0ub4dor9x").await, [""; 0]);
    assert_eq!(sessions(&stack).await[0].as_array().unwrap().len(), 4);
}

#[tokio::test]
async fn a_tool_loop_keeps_its_memory_and_its_thinking_on_any_gateway() {
    for format in FORMATS {
        let (mut stack, _embedder) = light_stack(Setup::default().format(format)).await;
        let other = stack.add_gateway().await;
        stack
            .post("Remember", json!({"userId": "ada", "text": "Lives in Porto", "standing": true}))
            .await;
        let mut request = with(conversation(&["Hi", "Hello", "Will it rain?"]), tools());
        let both = Answer::from("Looking.").calling("weather", json!({"city": "Porto"}));
        stack.model.chat.push(both.calling("clock", json!({})));
        stack.model.chat.push(Answer::null().calling("clock", json!({})));
        stack.model.chat.push("No rain.");
        for (api, result) in [(&*stack, "Dry"), (&other, "Noon")] {
            let message = answer(post(api, &request)).await;
            add_round(&mut request, &message, result);
        }
        assert_eq!(answer(post(&stack, &request)).await["content"], "No rain.");
        assert_eq!(sessions(&stack).await, json!([["Will it rain?", "Looking.", "No rain."]]));

        let asked = stack.model.chat.last_request();
        assert_eq!(asked.tool_results, ["Dry", "Dry", "Noon"]);
        assert!(asked.message.contains("Lives in Porto") && asked.message.ends_with("rain?"));
        if format == ChatFormat::Anthropic {
            let (sent, raw) = (&asked.raw["messages"], asked.raw.to_string());
            assert!(sent[1]["content"][0]["cache_control"].is_object());
            assert!(raw.rfind("cache_control") < raw.find("Lives in Porto"));
            assert_eq!([3, 5].map(|at| &sent[at]["content"][0]["type"]), ["thinking"; 2]);
            // Claude refuses thoughts that followed another context.
            stack
                .post("Remember", json!({"userId": "ada", "text": "Sails", "standing": true}))
                .await;
            answer(post(&stack, &request)).await;
            assert!(!stack.model.chat.last_request().raw.to_string().contains("signature"));
        }
    }
}

/// Under row-level security, PostgreSQL uses only a leakproof function to search an index.
#[tokio::test]
async fn history_is_found_without_reading_all_of_a_users_turns() {
    let (stack, _embedder) = light_stack(Setup::default().writers(0)).await;
    let said = Vec::from_iter((0..1000).map(|n| n.to_string()));
    stack.capture("ada", "long", &Vec::from_iter(said.iter().map(String::as_str)), false).await;
    stack.execute("ANALYZE").await;
    exchange(&stack, &["7", "Go on.", "And then?"], "Eight.").await;
    // Connections report what they have counted when they end.
    let ours = "pg_stat_activity WHERE datname = current_database() AND usename = 'keepsake'";
    stack.sql(&format!("SELECT pg_terminate_backend(pid, 60000) FROM {ours}")).await;
    let read = "SELECT idx_tup_read FROM pg_stat_user_indexes WHERE indexrelname = 'turns_by_text'";
    assert_eq!(stack.sql(read).await, [json!({"idx_tup_read": 1})]);
}
