//! After each kind of erasure, a marker is in no table, no Redis key and no log.

use chrono::{Days, Utc};
use keepsake_tests::prelude::*;

use super::subject::{Subject, USER, post_marked};
use super::{digests, start, tables_with};
use crate::faults::jobs_end;

/// What outlives a user: the version, request ids, the records of the erasure, its purge.
const WITHOUT_CONTENT: [&str; 5] = ["users", "receipts", "erasures", "changes", "jobs"];

/// Runs `erase`, before which PostgreSQL and Redis must hold the marker, and after which nothing may.
async fn erases<T>(stack: &Stack, marker: &str, erase: impl Future<Output = T>) -> T {
    eventually("Redis and PostgreSQL hold the marker", async || {
        stack.model.chat.push(format!("{marker}, you said."));
        stack.chat(USER, "elsewhere", "What did I say of the cat?").await;
        let places = stack.residue(marker).await;
        places.contains(&"table items".into()) && places.iter().any(|it| it.starts_with("redis"))
    })
    .await;
    let receipt = erase.await;
    assert_eq!(stack.residue(marker).await, [""; 0]);
    run_all_jobs(stack).await;
    assert_eq!(stack.residue(marker).await, [""; 0], "a job brought it back");
    receipt
}

/// Lets the turns that wait for their session to go quiet be extracted too.
async fn run_all_jobs(stack: &Stack) {
    stack.execute("UPDATE jobs SET run_at = now() WHERE state = 'queued'").await;
    jobs_end(stack).await;
}

/// Runs maintenance as if some days had passed, and lets it purge Redis.
async fn maintain(stack: &Stack, days: u64) {
    let now = (Utc::now() + Days::new(days)).to_rfc3339();
    stack.post("RunMaintenance", json!({"now": now, "wait": true})).await;
    run_all_jobs(stack).await;
}

async fn audit(api: &Api) -> Value {
    api.post("ListErasures", json!({"userId": USER})).await["erasures"][0].take()
}

#[tokio::test]
async fn a_user_leaves_nothing_but_an_audit_record() {
    let ((stack, embedder), marker) = (start(Setup::default()).await, "Olvenquist");
    // Providers quote the input in their errors.
    stack.model.extraction.fail_once(Fault::Status(400));
    embedder.fail_once(Fault::Status(400));
    Subject::fill(&stack, &stack, marker).await;
    stack.say("other", "one", &["I keep hens."]).await;
    jobs_end(&stack).await;
    let others = digests(&stack, "user_id", "user_id = 'other'").await;

    let receipt =
        erases(&stack, marker, stack.post("Forget", json!({"userId": USER, "all": true})));
    let receipt = receipt.await;
    for table in tables_with(&stack, "user_id").await {
        let rows = stack.count(&format!("{table} WHERE user_id = '{USER}'")).await;
        assert!(rows == 0 || WITHOUT_CONTENT.contains(&table.as_str()), "{table} has rows left");
    }
    assert_eq!(digests(&stack, "user_id", "user_id = 'other'").await, others);

    let record = audit(&stack).await;
    let keys = stack.post("ListKeys", json!({})).await["keys"].take();
    let key = keys.as_array().unwrap().last().unwrap();
    assert_eq!([&record["scope"], &record["keyId"]], [&json!("user"), &key["id"]]);
    assert_eq!(record["erased"], receipt);
    assert_eq!([&receipt["sessions"], &receipt["cachePurgePending"]], [&json!(2), &json!(false)]);
}

#[tokio::test]
async fn a_project_leaves_nothing_and_others_keep_all() {
    let ((stack, _embedder), marker) = (start(Setup::default()).await, "Prandolix");
    Subject::fill(&stack, &stack.new_project("other").await, "Kept").await;
    let other = "project_id = (SELECT project_id FROM projects WHERE name = 'other')";
    let kept = digests(&stack, "project_id", other).await;
    Subject::fill(&stack, &stack, marker).await;
    post_marked(&stack, "Capture", marker, json!({"userId": "second", "wait": true})).await;
    post_marked(&stack, "Remember", marker, json!({"userId": null, "projectWide": true})).await;

    assert_eq!(stack.refused("EraseProject", json!({"name": "other"})).await.field, "name");
    let receipt = erases(&stack, marker, stack.post("EraseProject", json!({"name": "default"})));
    assert_eq!(receipt.await["users"], 2);
    assert_eq!(stack.post("ListUsers", json!({})).await["users"], json!([]));
    assert_eq!(audit(&stack).await["scope"], "user");
    assert_eq!(digests(&stack, "project_id", other).await, kept);
}

#[tokio::test]
async fn a_session_leaves_nothing() {
    let ((stack, _embedder), marker) = (start(Setup::default()).await, "Sundermoth");
    post_marked(&stack, "Capture", marker, json!({"wait": true})).await;
    post_marked(&stack, "Chat", marker, json!({})).await;
    stack.say(USER, marker, &[&format!("The cat is {marker}.")]).await;
    let forget = json!({"userId": USER, "sessionId": marker});
    erases(&stack, marker, stack.post("Forget", forget)).await;
    assert_eq!(audit(&stack).await["scope"], "session");
}

/// No memory was formed, and the last reply was written from another reply, not from the session.
#[tokio::test]
async fn a_session_leaves_nothing_in_replies_that_quote_it_at_second_hand() {
    let ((stack, _embedder), marker) = (start(Setup::default()).await, "Wexolux");
    let said =
        [("user", format!("My cat is called {marker}.")), ("tool", format!("Chip {marker}7"))];
    let turns = Vec::from_iter(said.map(|(role, text)| json!({"role": role, "text": text})));
    let capture =
        json!({"userId": USER, "sessionId": "first", "turns": turns, "holdExtraction": true});
    stack.post("Capture", capture).await;
    let reply = format!("Your cat is called {marker}. It has the chip {marker}7. Hens lay eggs.");
    stack.model.chat.answer_with(move |_| reply.clone());
    stack.chat(USER, "second", "Who is my cat?").await;
    let again =
        json!({"userId": USER, "sessionId": "second", "message": "Again?", "skipSearch": true});
    stack.post("Chat", again).await;

    stack.post("Forget", json!({"userId": USER, "sessionId": "first"})).await;
    assert_eq!(stack.residue(marker).await, [""; 0]);
    assert_eq!(stack.count("items WHERE text LIKE '%Hens lay eggs.'").await, 2);
}

#[tokio::test]
async fn a_memory_leaves_nothing() {
    let ((stack, _embedder), marker) = (start(Setup::default()).await, "Grimsolet");
    let text = format!("The cat is {marker}.");
    stack.say(USER, "one", &[&text]).await;
    let remembered = post_marked(&stack, "Remember", marker, json!({"text": text})).await;
    let id = &remembered["memory"]["id"];
    let edit = json!({"memoryId": id, "text": format!("Has a cat, {marker}")});
    post_marked(&stack, "EditMemory", marker, edit).await;
    erases(&stack, marker, stack.post("Forget", json!({"userId": USER, "memoryId": id}))).await;
    assert_eq!(audit(&stack).await["scope"], "memory");
}

#[tokio::test]
async fn a_document_leaves_nothing_but_the_replies_that_quoted_it() {
    let ((stack, _embedder), marker) = (start(Setup::default()).await, "Fennowick");
    let text = format!("# {marker}\n\nThe cat is {marker}.");
    let document = json!({"text": text, "format": "markdown", "language": null, "agentId": null, "wait": true});
    post_marked(&stack, "PutDocument", marker, document).await;
    let erase = async {
        stack.post("DeleteDocument", json!({"userId": USER, "documentId": marker})).await;
        assert_eq!(audit(&stack).await["scope"], "document");
        // Those are turns, and go with their session.
        stack.post("Forget", json!({"userId": USER, "sessionId": "elsewhere"})).await;
    };
    erases(&stack, marker, erase).await;
}

#[tokio::test]
async fn a_withdrawn_memory_leaves_nothing_after_its_grace_period() {
    let ((stack, _embedder), marker) = (start(Setup::default()).await, "Halmerith");
    stack.say(USER, "one", &[&format!("The cat is {marker}.")]).await;
    let withdraw = async {
        run_all_jobs(&stack).await;
        let quote = format!("Forget about {marker}");
        let forget = json!({"turn": 1, "quote": quote, "topic": marker, "targets": []});
        stack.model.extraction.push(json!({"memories": [], "forget": [forget]}));
        stack.say(USER, "two", &[&quote]).await;
        maintain(&stack, 6).await;
        assert_eq!(stack.residue(marker).await, ["table items"]);
        maintain(&stack, 8).await;
    };
    erases(&stack, marker, withdraw).await;
    assert_eq!(audit(&stack).await["keyId"], "");
}

#[tokio::test]
async fn turns_leave_nothing_after_the_retention_period() {
    let ((stack, _embedder), marker) = (start(Setup::default()).await, "Tarvendel");
    stack.post("UpdateProject", json!({"settings": {"turnRetentionDays": 3}})).await;
    post_marked(&stack, "Capture", marker, json!({"holdExtraction": true})).await;
    // A memory rests on this turn, and stays.
    stack.model.extraction.answer_with(|_| facts([]));
    stack.model.extraction.push(facts([fact("Keeps hens", 1, "I keep hens")]));
    let text = format!("I keep hens. The cat is {marker}.");
    let turn = json!({"role": "user", "text": text, "speaker": marker, "externalId": marker});
    let capture = json!({"userId": USER, "sessionId": "one", "turns": [turn], "wait": true});
    stack.post("Capture", capture).await;

    erases(&stack, marker, maintain(&stack, 4)).await;
    assert_eq!(stack.memories(USER).await, ["Keeps hens"]);
    // It could confirm a guess at what was said.
    assert_eq!(stack.count("receipts WHERE fingerprint IS NOT NULL").await, 0);
}
