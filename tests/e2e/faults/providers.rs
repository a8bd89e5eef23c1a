//! The embedder and the model are down.

use keepsake_tests::prelude::*;

use super::{eager, extraction_of, jobs_end, light_stack, message, turns};

#[tokio::test]
async fn without_the_embedder_recall_goes_by_keywords_and_says_so() {
    let (stack, embedder) =
        light_stack(Setup::default().env("KEEPSAKE_QUERY_EMBED_TIMEOUT", "1s")).await;
    stack.say("ada", "old", &["I keep hens.", "I sail on Sundays."]).await;
    let recall = async |query| stack.post("Recall", json!({"userId": "ada", "query": query})).await;
    for fault in [Fault::Status(500), Fault::Stall, Fault::Rubbish, Fault::ZeroVector] {
        embedder.fail(fault);
        let found = recall("hens").await;
        assert_eq!(found["degraded"], true, "{fault:?}");
        assert_eq!(found["items"][0]["text"], "I keep hens.", "{fault:?}");
    }
    assert_eq!(stack.post("Chat", message("My locker is QX-4417.")).await["degraded"], true);
    assert_eq!(recall("QX-4417").await["items"][0]["text"], "My locker is QX-4417.");

    embedder.heal();
    eventually("all four turns are embedded", async || stack.count("vectors").await == 4).await;
    eventually("recall is whole again", async || recall("hens").await["degraded"] == false).await;
}

#[tokio::test]
async fn without_the_model_chat_fails_clearly_and_a_retry_stores_the_message_once() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let mut expected = Vec::new();
    for (fault, cause, request_id) in [
        (Fault::Status(529), "the provider failed", "one"),
        (Fault::SpendLimit, "spend limit", "two"),
        (Fault::OwnSpendLimit, "spend limit", ""),
        (Fault::Rubbish, "not in the provider's format", ""),
    ] {
        let text = format!("Hello during {fault:?}");
        let mut request = message(&text);
        request["requestId"] = json!(request_id);
        stack.model.chat.fail(fault);
        for _ in 0..2 {
            let refusal = stack.refused("Chat", request.clone()).await;
            assert_eq!([&refusal.status, &refusal.reason], ["UNAVAILABLE", "MODEL_UNAVAILABLE"]);
            assert!(refusal.message.contains(cause), "{refusal:?}");
        }
        stack.model.chat.heal();
        let answer = stack.post("Chat", request).await;
        expected.extend([text, answer["reply"].as_str().unwrap().into()]);
    }
    assert_eq!(turns(&stack).await, expected);
}

#[tokio::test]
async fn without_the_model_jobs_wait_and_are_not_used_up() {
    let setup = eager().env("KEEPSAKE_JOB_ATTEMPTS", 1).env("KEEPSAKE_JOB_BACKOFF", "5ms");
    let (stack, _embedder) = light_stack(setup).await;
    stack.model.extraction.answer_with(each_turn);
    stack.model.extraction.fail(Fault::SpendLimit);
    let job = extraction_of(&stack, "ada", "I keep hens.").await;
    for (fault, cause) in [
        (Fault::SpendLimit, "spend limit is reached (HTTP 429)"),
        (Fault::OwnSpendLimit, "spend limit is reached (HTTP 400)"),
        (Fault::Status(503), "the provider failed"),
    ] {
        stack.model.extraction.fail(fault);
        eventually(cause, async || stack.job(&job).await["error"].to_string().contains(cause))
            .await;
    }
    stack.model.extraction.heal();
    jobs_end(&stack).await;
    assert_eq!(stack.memories("ada").await, ["I keep hens."]);
}
