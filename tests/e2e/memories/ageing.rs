//! Dry runs, old facts, use counts and the retention of turns.

use futures::{StreamExt, stream};

use super::*;

#[tokio::test]
async fn a_dry_run_counts_what_the_real_run_then_does() {
    let stack = Setup::default().no_model().start().await;
    stack.post("UpdateProject", json!({"settings": {"turnRetentionDays": 30}})).await;
    stack.say(USER, "one", &["Hello"]).await;
    remember(&stack, "Saw a heron", json!({"importance": 0.1})).await;
    stack.remember(USER, "Owns a kayak").await;
    stack.remember(USER, "The user owns a kayak").await;
    let rows = async || stack.sql("SELECT * FROM items ORDER BY seq").await;
    let before = rows().await;

    let counted = maintain(&stack, 400, true).await;
    assert_eq!(counted, json!({"memories": 3, "archived": 1, "merged": 1, "expired_turns": 1}));
    assert_eq!(rows().await, before);
    assert_eq!(maintain(&stack, 400, false).await, counted);
    assert_eq!(stack.memories(USER).await, ["Owns a kayak"]);
}

#[tokio::test]
async fn r7_an_old_unused_fact_survives_and_outranks_300_new_ones() {
    let stack = Setup::default().env("KEEPSAKE_CONSOLIDATION_LIMIT", 0).start().await;
    remember(&stack, "Allergic to sesame", json!({"time": in_days(-730)})).await;
    stack.execute("UPDATE items SET recorded_at = said_at").await;
    let foods = "rice beans figs kale tofu eggs plums oats leeks peas cod lamb brie rye nuts";
    let ways = "Likes Cooks Buys Bakes Grills Orders Grows Freezes Steams Roasts Pickles Shares \
        Serves Fries Boils Stews Smokes Dries Slices Seasons";
    for way in ways.split(' ') {
        let said: Vec<_> = foods.split(' ').map(|food| format!("{way} {food}")).collect();
        let answer = facts(said.iter().map(|text| fact(text, 1, text)));
        extract(&stack, saying("one", &said.join(". ")), answer).await;
    }
    assert_eq!(maintain(&stack, 0, false).await, json!({"memories": 301}));
    assert!(
        stack.recall(USER, "my allergies").await.iter().take(3).any(|it| it.contains("sesame"))
    );
}

#[tokio::test]
async fn o9_use_is_counted_and_rewrites_neither_text_nor_vector() {
    let stack = Stack::start().await;
    let hens = remember(&stack, "Keeps hens", json!({})).await;
    eventually("it is embedded", async || stack.count("vectors").await == 1).await;
    let places = "SELECT ctid::text FROM items UNION ALL SELECT ctid::text FROM vectors";
    let before = stack.sql(places).await;
    let recalls = stream::iter(0..200).map(|_| stack.recall(USER, "hens"));
    recalls.buffer_unordered(4).count().await;

    let counted = async || call_on(&stack, "GetMemory", &hens).await["uses"] == 200;
    eventually("every use is counted", counted).await;
    assert_eq!(stack.sql(places).await, before);
    assert_eq!(maintain(&stack, 0, false).await["recounted"], 1);
}

#[tokio::test]
async fn retention_removes_turns_and_keeps_their_memories_erasable() {
    let stack = Stack::start().await;
    stack.post("UpdateProject", json!({"settings": {"turnRetentionDays": 30}})).await;
    learn(&stack, "one", "Zorblat says hello. I keep hens", "Keeps hens").await;
    stack.say(USER, "two", &["Zorblat again"]).await;
    assert_eq!(maintain(&stack, 29, false).await["expired_turns"], Value::Null);
    assert_eq!(maintain(&stack, 31, false).await["expired_turns"], 2);

    assert_eq!(stack.residue("Zorblat").await, [""; 0]);
    assert_eq!(stack.recall(USER, "hens").await, ["Keeps hens"]);
    call(&stack, "Forget", json!({"sessionId": "one"})).await;
    assert_eq!(stack.count("items").await, 0);
}
