//! Maintenance under a moved clock: unused memories fade, restorably, and are pruned later.

use chrono::{DateTime, TimeDelta, Timelike, Utc};
use keepsake_tests::prelude::*;

fn in_days(days: i64) -> String {
    (Utc::now() + TimeDelta::days(days)).to_rfc3339()
}

async fn maintain(stack: &Stack, days: i64) {
    let run = stack.post("RunMaintenance", json!({"now": in_days(days), "wait": true})).await;
    assert_eq!(run["job"]["state"], "done");
}

#[tokio::test]
async fn what_is_unused_or_expired_is_archived_and_then_pruned() {
    let stack = Stack::start().await;
    for mut memory in [
        json!({"text": "Fading trivia", "importance": 0.1}),
        json!({"text": "Fleeting visit", "importance": 0.9, "expiresAt": in_days(10)}),
        json!({"text": "Important allergy", "importance": 0.9}),
        json!({"text": "Pinned trivia", "importance": 0.1, "pinned": true}),
        json!({"text": "Standing trivia", "importance": 0.1, "standing": true}),
    ] {
        memory["userId"] = json!("ada");
        stack.post("Remember", memory).await;
    }
    let archived = async || {
        let listed =
            stack.post("ListMemories", json!({"userId": "ada", "states": ["archived"]})).await;
        texts(&listed["memories"])
    };

    maintain(&stack, 1).await;
    assert_eq!(stack.memories("ada").await.len(), 5);
    maintain(&stack, 11).await;
    assert_eq!(archived().await, ["Fleeting visit"]);
    maintain(&stack, 400).await;
    assert_eq!(archived().await, ["Fading trivia"]);
    assert!(!stack.recall("ada", "fading trivia").await.contains(&"Fading trivia".into()));
    maintain(&stack, 500).await;
    assert_eq!(
        stack.memories("ada").await,
        ["Important allergy", "Pinned trivia", "Standing trivia"]
    );
    assert_eq!(stack.count("items").await, 3);
}

#[tokio::test]
async fn use_keeps_a_memory_and_an_archived_one_can_be_restored() {
    let stack = Stack::start().await;
    let remember =
        |text| stack.post("Remember", json!({"userId": "ada", "text": text, "importance": 0.1}));
    remember("Keeps hens").await;
    let unused = remember("Owns a lathe").await["memory"]["id"].take();
    let used_often = async || {
        assert_eq!(stack.recall("ada", "hens").await, ["Keeps hens"]);
        stack.count("memory_uses WHERE count >= 10").await == 1
    };
    eventually("ten uses are counted", used_often).await;

    maintain(&stack, 400).await;
    assert_eq!(stack.memories("ada").await, ["Keeps hens"]);
    stack.post("RestoreMemory", json!({"userId": "ada", "memoryId": unused})).await;
    assert_eq!(stack.recall("ada", "lathe").await, ["Owns a lathe"]);
}

#[tokio::test]
async fn replicas_share_each_scheduled_run() {
    let mut stack = Setup::default().writers(0).start().await;
    // Each minute, from soon after the writers are likely to be up.
    let second = (Utc::now().second() + 10) % 60;
    stack.env.push(("KEEPSAKE_MAINTENANCE_SCHEDULE".into(), format!("{second} * * * * *")));
    stack.execute("UPDATE installation SET maintained_at = now() + '1 day'").await;
    for _ in 0..3 {
        stack.add_writer().await;
    }
    // The last replica is late for the run: by then the first run is over.
    stack.writers[2].freeze();
    stack.execute("UPDATE installation SET maintained_at = now() - interval '40 s'").await;
    let runs = "jobs WHERE kind = 'maintain'";
    eventually("the run is done", async || {
        stack.count(&format!("{runs} AND state = 'done'")).await > 0
    })
    .await;
    stack.writers[2].thaw();
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;

    let times = stack.sql(&format!("SELECT created_at FROM {runs} ORDER BY 1")).await;
    let time = |row: &Value| row["created_at"].as_str().unwrap().parse::<DateTime<Utc>>().unwrap();
    assert!(
        times.windows(2).all(|pair| time(&pair[1]) - time(&pair[0]) >= TimeDelta::seconds(30)),
        "{times:?}"
    );
}

#[tokio::test]
async fn a_run_that_was_missed_is_made_up_once() {
    let mut stack = Setup::default().writers(0).start().await;
    stack.execute("UPDATE installation SET maintained_at = now() - interval '2 days'").await;
    stack.add_writer().await;
    let done = "jobs WHERE kind = 'maintain' AND state = 'done'";
    eventually("the run is done", async || stack.count(done).await == 1).await;
    stack.add_writer().await;
    assert!(stack.writers[1].terminate().await.success());
    assert_eq!(stack.count("jobs").await, 1);
}
