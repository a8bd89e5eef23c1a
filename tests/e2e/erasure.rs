//! Forget: each scope erases all that it should, everywhere, and nothing else.

use keepsake_tests::prelude::*;

const NOWHERE: [&str; 0] = [];

#[tokio::test]
async fn forgetting_a_memory_takes_its_words_and_spares_their_neighbours() {
    let stack = Stack::start().await;
    let found = [
        fact("Has a cat called Quillfeather", 1, "My cat is called Quillfeather"),
        fact("Plays oboe", 1, "I play oboe"),
    ];
    stack.model.extraction.push(facts(found));
    stack.say("ada", "one", &["My cat is called Quillfeather. I play oboe."]).await;
    stack.model.chat.push("Your cat is called Quillfeather.");
    stack.chat("ada", "two", "What is my cat called?").await;
    let id = stack.remember("ada", "Has a cat called Quillfeather").await;

    let receipt = stack.post("Forget", json!({"userId": "ada", "memoryId": id})).await;
    assert_eq!([&receipt["memories"], &receipt["turns"], &receipt["redactedTurns"]], [1, 0, 2]);
    assert_eq!(stack.residue("Quillfeather").await, NOWHERE);
    assert_eq!(stack.memories("ada").await, ["Plays oboe"]);
    assert!(!stack.recall("ada", "cat Quillfeather").await.concat().contains("Quillfeather"));
    assert!(stack.recall("ada", "oboe").await.iter().any(|text| text.contains("I play oboe.")));
}

#[tokio::test]
async fn forgetting_a_session_spares_what_another_also_said() {
    let stack = Stack::start().await;
    stack.model.extraction.answer_with(each_turn);
    stack.say("ada", "one", &["I was born in Vexmoor", "I play oboe"]).await;
    stack.say("ada", "two", &["I play oboe"]).await;

    let receipt = stack.post("Forget", json!({"userId": "ada", "sessionId": "one"})).await;
    assert_eq!([&receipt["memories"], &receipt["turns"], &receipt["sessions"]], [1, 2, 1]);
    assert_eq!(stack.residue("Vexmoor").await, NOWHERE);
    assert_eq!(stack.memories("ada").await, ["I play oboe"]);
    stack.chat("ada", "one", "Where was I born?").await;
    assert!(!stack.model.chat.last_request().raw.to_string().contains("Vexmoor"));
}

/// E5.
#[tokio::test]
async fn forgetting_a_user_leaves_no_residue() {
    let mut stack = Stack::start().await;
    let other_gateway = stack.add_gateway().await;
    stack.model.extraction.answer_with(each_turn);
    stack.say("ada", "one", &["My boat is called Zorblat"]).await;
    stack.say("bo", "one", &["I play oboe"]).await;
    assert!(!other_gateway.recall("ada", "Zorblat").await.is_empty());
    let old = stack.remember("ada", "My boat is called Zorblat").await;
    stack
        .post("Remember", json!({"userId": "ada", "text": "Sold the boat", "supersedes": old}))
        .await;
    let is_everywhere = async || {
        stack.chat("ada", "two", "Do you recall Zorblat?").await;
        let places = stack.residue("Zorblat").await;
        ["table", "redis"].iter().all(|kind| places.iter().any(|place| place.starts_with(kind)))
    };
    eventually("the word is in PostgreSQL and in Redis", is_everywhere).await;

    stack.post("Forget", json!({"userId": "ada", "all": true})).await;
    assert_eq!(stack.residue("Zorblat").await, NOWHERE);
    assert_eq!(other_gateway.recall("ada", "Zorblat").await, NOWHERE);
    assert_eq!(stack.memories("bo").await, ["I play oboe"]);
}

/// E4.
#[tokio::test]
async fn a_user_with_2501_memories_is_erased_whole() {
    let stack = Stack::start().await;
    stack.remember("ada", "Fact of Plimsworth").await;
    stack
        .execute(
            "INSERT INTO items (project_id, user_id, id, version, kind, text, said_at, memory_type,
                 origin, importance, category, standing, pinned, wording, affirmed_at, uses)
             SELECT project_id, user_id, gen_random_uuid(), version, kind, text || ' ' || n, said_at,
                 memory_type, origin, importance, category, standing, pinned, wording || int4send(n),
                 affirmed_at, uses
             FROM items, generate_series(1, 2500) n",
        )
        .await;
    assert_eq!(stack.post("Forget", json!({"userId": "ada", "all": true})).await["memories"], 2501);
    assert_eq!(stack.residue("Plimsworth").await, NOWHERE);
    assert_eq!(stack.count("vectors").await, 0);
}

#[tokio::test]
async fn forget_needs_exactly_one_scope() {
    let stack = Stack::start().await;
    stack.remember("ada", "Keeps hens").await;
    for request in [
        json!({"userId": "ada"}),
        json!({"userId": "ada", "all": false}),
        json!({"userId": "ada", "all": true, "sessionId": "one"}),
        json!({"userId": "ada", "all": true, "memoryId": "hens"}),
    ] {
        assert_eq!(stack.refused("Forget", request).await.status, "INVALID_ARGUMENT");
    }
    assert_eq!(stack.memories("ada").await, ["Keeps hens"]);
}
