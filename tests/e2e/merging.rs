//! MergeUsers: a visitor signs in.

use futures::future::join_all;
use keepsake_tests::prelude::*;

fn merge(from: &str, into: &str) -> Value {
    json!({"fromUserId": from, "intoUserId": into})
}

#[tokio::test]
async fn a_visitor_joins_an_account_and_nothing_is_lost() {
    // Only a provider's query vectors are cached in Redis.
    let embedder = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 64).await;
    ["puppy", "dog"].iter().for_each(|word| embedder.set_vector(word, &[1.0]));
    let stack = Setup::default().embeddings(&embedder).start().await;
    stack.model.extraction.answer_with(each_turn);
    stack.say("ada", "chat", &["I keep hens"]).await;
    stack.say("visitor", "chat", &["i keep hens.", "My dog is Marzipan"]).await;
    for (user, key, text, year) in [
        ("ada", "plan", "Is on Pro", 2026),
        ("visitor", "plan", "Is on a trial", 2025),
        ("ada", "city", "Ships to Ghent", 2024),
        ("visitor", "city", "Ships to Porto", 2025),
    ] {
        let time = format!("{year}-01-01T00:00:00Z");
        stack
            .post("Remember", json!({"userId": user, "key": key, "text": text, "time": time}))
            .await;
    }
    for (user, key, value) in [
        ("ada", "cart", "lamp"),
        ("visitor", "cart", "rug"),
        ("ada", "theme", "dark"),
        ("visitor", "theme", "dark"),
        ("visitor", "step", "1"),
        ("visitor", "step", "2"),
    ] {
        stack.post("SetState", json!({"userId": user, "key": key, "value": value})).await;
    }
    stack
        .post("Recall", json!({"userId": "visitor", "query": "puppy", "timeZone": "Europe/Lisbon"}))
        .await;
    let hashes = async || {
        let scan = ["SCAN", "0", "COUNT", "1000", "TYPE", "hash"];
        stack.redis_command::<(u64, Vec<String>)>(&scan).await.1.len()
    };
    eventually("the visitor is in Redis", async || hashes().await == 1).await;

    let bound = stack.new_key("write", "ada").await;
    assert_eq!(bound.refused("MergeUsers", merge("visitor", "ada")).await.http, 403);
    assert_eq!(stack.refused("MergeUsers", merge("ada", "ada")).await.field, "intoUserId");
    let merged = stack.post("MergeUsers", merge("visitor", "ada")).await;
    let counts =
        [&merged["moved"]["memories"], &merged["foldedMemories"], &merged["supersededMemories"]];
    assert_eq!(counts, [4, 1, 2]);
    assert_eq!(hashes().await, 0);
    for table in ["items", "vectors", "sessions", "state", "provenance"] {
        assert_eq!(stack.count(&format!("{table} WHERE user_id = 'visitor'")).await, 0, "{table}");
    }
    assert_eq!(stack.post("MergeUsers", merge("visitor", "ada")).await["moved"]["memories"], 0);

    assert_eq!(
        stack.memories("ada").await,
        ["I keep hens", "Is on Pro", "My dog is Marzipan", "Ships to Porto"]
    );
    assert_eq!(stack.recall("ada", "puppy").await[0], "My dog is Marzipan");
    let hens = json!({"userId": "ada", "memoryId": stack.remember("ada", "I keep hens").await});
    assert_eq!(stack.post("GetMemory", hens).await["sources"].as_array().unwrap().len(), 2);
    let turns = stack.post("ListTurns", json!({"userId": "ada", "sessionId": "chat"})).await;
    assert_eq!(texts(&turns["turns"]), ["I keep hens", "i keep hens.", "My dog is Marzipan"]);
    let users = stack.post("ListUsers", json!({})).await["users"].take();
    assert_eq!(
        (users.as_array().unwrap().len(), &users[0]["timeZone"]),
        (1, &json!("Europe/Lisbon"))
    );

    let state = stack.post("ListState", json!({"userId": "ada"})).await["entries"].take();
    let state: Value =
        state.as_array().unwrap().iter().map(|it| json!([it["key"], it["value"]])).collect();
    let renamed = &merged["renamed"][0]["newName"];
    assert_eq!(
        state,
        json!([["cart", "lamp"], [renamed, "rug"], ["step", "2"], ["theme", "dark"]])
    );
    let history = stack.post("GetStateHistory", json!({"userId": "ada", "key": "step"})).await;
    assert_eq!(history["entries"][1]["value"], "1");
}

#[tokio::test]
async fn documents_with_one_id_are_both_kept_unless_they_are_the_same() {
    let stack = Stack::start().await;
    for (user, id, text) in [
        ("ada", "notes", "Buy a lamp"),
        ("visitor", "notes", "Sell the rug"),
        ("ada", "terms", "No refunds"),
        ("visitor", "terms", "No refunds"),
    ] {
        stack.post("PutDocument", json!({"userId": user, "documentId": id, "text": text})).await;
    }
    let renamed = stack.post("MergeUsers", merge("visitor", "ada")).await["renamed"].take();
    assert_eq!(renamed.as_array().unwrap().len(), 1);
    for (id, text) in [
        (&json!("notes"), "Buy a lamp"),
        (&renamed[0]["newName"], "Sell the rug"),
        (&json!("terms"), "No refunds"),
    ] {
        let request = json!({"userId": "ada", "documentId": id, "withPassages": true});
        assert_eq!(texts(&stack.post("GetDocument", request).await["passages"]), [text]);
    }
}

#[tokio::test]
async fn an_extraction_under_way_follows_its_turns() {
    let stack = Stack::start().await;
    stack.model.extraction.answer_with(each_turn);
    stack.model.extraction.fail(Fault::Stall);
    stack.capture("visitor", "one", &["I keep hens"], false).await;
    stack.capture("visitor", "two", &[""], false).await;
    stack.model.extraction.wait_for_requests(1).await;
    stack.post("MergeUsers", merge("visitor", "ada")).await;
    stack.model.extraction.heal();
    eventually("it is Ada's memory", async || stack.memories("ada").await == ["I keep hens"]).await;
    assert_eq!(stack.count("items WHERE user_id = 'visitor'").await, 0);
}

#[tokio::test]
async fn merges_that_cross_neither_deadlock_nor_lose() {
    let stack = Stack::start().await;
    tokio::join!(stack.remember("ada", "Keeps hens"), stack.remember("bo", "Keeps bees"));
    let crossing = [merge("ada", "bo"), merge("bo", "ada")].into_iter().cycle().take(12);
    join_all(crossing.map(|request| stack.post("MergeUsers", request))).await;
    let all = [stack.memories("ada").await, stack.memories("bo").await].concat();
    assert_eq!(all, ["Keeps bees", "Keeps hens"]);
}
