//! Forming memories: from turns, once each, whatever the model's answer looks like.

use futures::future::join_all;
use keepsake_tests::prelude::*;

#[tokio::test]
async fn a_fact_said_again_is_one_memory_with_two_sources() {
    let stack = Stack::start().await;
    stack.model.extraction.push(facts([fact("Keeps hens", 1, "I keep hens")]));
    stack.say("ada", "one", &["I keep hens."]).await;
    let mut same = fact("Keeps some hens", 1, "I do keep some hens");
    (same["relation"], same["targets"]) = (json!("same"), json!(["m1"]));
    stack.model.extraction.push(facts([same]));
    stack.say("ada", "two", &["Yes, I do keep some hens."]).await;
    let id = stack.remember("ada", "keeps  hens.").await;

    assert_eq!(stack.memories("ada").await, ["Keeps hens"]);
    let memory = stack.post("GetMemory", json!({"userId": "ada", "memoryId": id})).await;
    assert_eq!(memory["sources"].as_array().unwrap().len(), 2);
}

/// F4.
#[tokio::test]
async fn lookalikes_are_both_kept() {
    let embedder = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 64).await;
    let stack = Setup::default().embeddings(&embedder).start().await;
    embedder.set_vector("Teo", &[1.0, 0.0]);
    embedder.set_vector("Leo", &[0.99, 0.141]);
    stack.model.extraction.answer_with(each_turn);
    stack.say("ada", "one", &["Son Teo is 7"]).await;
    stack.say("ada", "two", &["Son Leo is 9"]).await;
    assert_eq!(stack.memories("ada").await, ["Son Leo is 9", "Son Teo is 7"]);

    // Not even on the model's word.
    stack.say("bo", "one", &["Son Teo is 7"]).await;
    let mut same = fact("Son Leo is 9", 1, "Son Leo is 9");
    (same["relation"], same["targets"]) = (json!("same"), json!(["m1"]));
    stack.model.extraction.push(facts([same]));
    stack.say("bo", "two", &["Son Leo is 9"]).await;
    assert_eq!(stack.memories("bo").await, ["Son Leo is 9", "Son Teo is 7"]);
}

/// F8.
#[tokio::test]
async fn parallel_writes_of_one_fact_leave_one_memory() {
    let mut stack = Setup::default().writers(2).start().await;
    stack.model.extraction.answer_with(each_turn);
    let gateways = [Api::clone(&stack), stack.add_gateway().await];
    let write = |n: usize| {
        let request_id = if n < 8 { "shared".into() } else { format!("own-{n}") };
        let turns = json!([{"role": "user", "text": "I keep hens"}]);
        let request = json!({"userId": "ada", "sessionId": "one", "requestId": request_id, "turns": turns, "wait": true});
        gateways[n % 2].post("Capture", request)
    };
    let answers = join_all((0..16).map(write)).await;
    assert!(answers[..8].iter().all(|answer| answer["turnIds"] == answers[0]["turnIds"]));
    assert_eq!(stack.count("items WHERE kind = 'turn'").await, 9);
    assert_eq!(stack.memories("ada").await, ["I keep hens"]);

    let ids = join_all((0..16).map(|n| gateways[n % 2].remember("bo", "I keep hens"))).await;
    assert!(ids.iter().all(|id| *id == ids[0]));
    assert_eq!(stack.memories("bo").await, ["I keep hens"]);
}

/// F12.
#[tokio::test]
async fn json_is_found_in_a_fence_or_after_chatter() {
    let stack = Setup::default().format(ChatFormat::OpenAi).start().await;
    let answer = facts([fact("Keeps hens", 1, "keep hens"), fact("Plays oboe", 1, "play oboe")]);
    for (user, wrapped) in
        [("ada", format!("```json\n{answer:#}\n```")), ("bo", format!("Sure {{ok}}: {answer}"))]
    {
        stack.model.extraction.push(wrapped);
        stack.say(user, "one", &["I keep hens and play oboe."]).await;
        assert_eq!(stack.memories(user).await, ["Keeps hens", "Plays oboe"]);
    }
}

/// O3.
#[tokio::test]
async fn one_turn_and_then_silence_is_enough() {
    let stack = Setup::default().env("KEEPSAKE_EXTRACT_IDLE", "300ms").start().await;
    stack.model.extraction.answer_with(each_turn);
    stack.model.extraction.fail(Fault::Stall);
    stack.capture("ada", "one", &["I am left-handed"], false).await;
    let found = stack
        .post("Recall", json!({"userId": "ada", "query": "Which scissors should I buy?"}))
        .await;
    assert!(found["context"].as_str().unwrap().contains("I am left-handed"), "{found}");

    stack.model.extraction.heal();
    eventually("it is a memory", async || stack.memories("ada").await == ["I am left-handed"])
        .await;
}

/// O6.
#[tokio::test]
async fn odd_characters_stop_nothing() {
    let stack = Stack::start().await;
    stack.model.extraction.answer_with(each_turn);
    stack.say("ada", "one", &["I ke\0ep hens", "I write [SEP] and <|endoftext|> at work"]).await;
    assert_eq!(
        stack.memories("ada").await,
        ["I keep hens", "I write [SEP] and <|endoftext|> at work"]
    );

    stack.model.chat.push(Answer::escaped(r"Hello\u0000 \ud83d there"));
    let reply = stack.chat("ada", "two", "Hi").await["reply"].as_str().unwrap().to_owned();
    assert!(
        reply.starts_with("Hello") && reply.ends_with("there") && !reply.contains('\0'),
        "{reply:?}"
    );

    // Here the escapes are inside the JSON that the model writes.
    for (user, escape) in [("bo", r"\u0000"), ("cy", r"\ud83d")] {
        let answer = facts([fact("Plays oboe ESCAPE", 1, "play oboe")]).to_string();
        stack.model.extraction.push(answer.replace("ESCAPE", escape));
        let job =
            stack.job(&stack.say(user, "one", &["I play oboe"]).await["extractionJobId"]).await;
        assert_eq!(job["attempts"], 1, "{job}");
        assert!(stack.memories(user).await[0].starts_with("Plays oboe"));
    }
}
