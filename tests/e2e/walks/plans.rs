//! Under row-level security, real calls and their jobs read the rows that they need and no more.
//! PostgreSQL's own counters are the witness.

use keepsake_tests::prelude::*;
use uuid::Uuid;

use super::requests::methods;
use super::subject::{Subject, USER};
use super::tables_with;
use crate::faults::{jobs_end, light_stack};

/// So many users get a copy of all the subject's rows, and one user gets so many turns.
const CROWD: u64 = 2000;
const SERVICES: &str =
    "pg_stat_activity WHERE datname = current_database() AND usename = 'keepsake'";

async fn add_crowd(stack: &Stack) {
    for table in tables_with(stack, "user_id").await {
        let columns = format!(
            "SELECT string_agg(name, ', ') AS names, string_agg(CASE
                 WHEN name = 'user_id' THEN '''crowd'' || n'
                 WHEN name <> 'project_id' AND is_id THEN format('md5(%s::text || n)::uuid', name)
                 ELSE name END, ', ') AS copies
             FROM (SELECT quote_ident(attname) AS name, atttypid = 'uuid'::regtype AS is_id
                   FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0
                       AND NOT attisdropped AND attgenerated = '') columns"
        );
        let columns = stack.sql(&columns).await.remove(0);
        let [names, copies] = ["names", "copies"].map(|it| columns[it].as_str().unwrap());
        let copy = format!(
            "SET session_replication_role = replica;
             INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {copies}
             FROM generate_series(1, {CROWD}) n, {table} WHERE user_id = '{USER}' ORDER BY n"
        );
        stack.execute(&copy).await;
    }
    let said =
        Vec::from_iter((0..CROWD / 2).map(|n| json!({"role": "user", "text": n.to_string()})));
    for _ in 0..2 {
        let capture =
            json!({"userId": "talker", "sessionId": "long", "turns": said, "holdExtraction": true});
        stack.post("Capture", capture).await;
    }
    add_keeper(stack).await;
    jobs_end(stack).await;
    stack.execute("ANALYZE").await;
}

fn keepers_memory(n: u64) -> Uuid {
    Uuid::from_u64_pair(1, n)
}

/// A user with many memories, each of which rests on a turn and has been recalled.
async fn add_keeper(stack: &Stack) {
    let records = (0..CROWD).flat_map(|n| {
        let (turn, memory, at) = (Uuid::from_u64_pair(2, n), keepers_memory(n), "2025-03-14T18:00:00Z");
        let ranges = [json!({"endByte": 1})];
        [
            json!({"turn": {"id": turn, "sessionId": "long", "role": "user", "text": "hens", "saidAt": at}}),
            json!({"memory": {"id": memory, "text": format!("Has {n} hens"), "saidAt": at, "useCount": 1}}),
            json!({"link": {"itemId": memory, "sourceId": turn, "relation": "support", "ranges": ranges}}),
        ]
    });
    for records in Vec::from_iter(records).chunks(1000) {
        stack.post("Import", json!({"userId": "keeper", "records": records})).await;
    }
}

async fn manage_a_few_memories(stack: &Stack) {
    for (rpc, mut request) in [
        ("ListMemories", json!({"pageSize": 10})),
        ("SearchMemories", json!({"query": "hens"})),
        ("GetProfile", json!({})),
        ("GetMemory", json!({"memoryId": keepers_memory(1)})),
        ("EditMemory", json!({"memoryId": keepers_memory(1), "pinned": true})),
        ("ArchiveMemory", json!({"memoryId": keepers_memory(2)})),
        ("RestoreMemory", json!({"memoryId": keepers_memory(2)})),
        ("Remember", json!({"text": "Plays chess"})),
    ] {
        request["userId"] = json!("keeper");
        stack.post(rpc, request).await;
    }
}

/// Ends the services' connections, which then report what they have counted.
async fn reconnect(stack: &Stack) {
    stack.sql(&format!("SELECT pg_terminate_backend(pid, 60000) FROM {SERVICES}")).await;
}

#[tokio::test]
async fn no_call_reads_a_whole_project_and_no_small_one_a_whole_user() {
    let (stack, _embedder) = light_stack(Setup::default().env("KEEPSAKE_JOB_LEASE", "10s")).await;
    stack.model.extraction.answer_with(each_turn);
    let mut subject = Subject::write(&stack, &stack, "Marker").await;
    add_crowd(&stack).await;
    let of_one_user = |method: &_| subject.request(method).get("userId").is_some();
    let mut calls = Vec::from_iter(methods().into_iter().filter(of_one_user));
    calls.retain(|method| !method.is_server_streaming());
    calls.sort_by_key(|method| ["Forget", "Delete"].iter().any(|it| method.name().starts_with(it)));

    for mode in ["force_custom_plan", "force_generic_plan"] {
        let database = stack.sql("SELECT current_database()").await.remove(0);
        let database = &database["current_database"];
        stack.execute(&format!("ALTER DATABASE {database} SET plan_cache_mode = {mode}")).await;
        // Loading a user's index reads all of that user, once.
        stack.recall("talker", "hens").await;
        stack.recall("keeper", "hens").await;
        reconnect(&stack).await;
        stack.execute("SELECT pg_stat_reset()").await;

        for method in &calls {
            let answer = stack.try_post(method.name(), subject.request(method)).await;
            assert!(answer.as_ref().err().is_none_or(|it| it.http < 500), "{answer:?}");
        }
        stack.post("Forget", json!({"userId": USER, "all": true})).await;
        stack.chat("talker", "long", &format!("I keep hens, {mode}.")).await;
        stack.say("talker", "long", &["I sail."]).await;
        stack.remember("talker", "Plays chess").await;
        stack.recall("talker", "hens").await;
        stack.post("ListTurns", json!({"userId": "talker", "sessionId": "long"})).await;
        manage_a_few_memories(&stack).await;
        jobs_end(&stack).await;
        reconnect(&stack).await;

        let reads = "SELECT relname, NULL AS index, seq_tup_read AS rows FROM pg_stat_user_tables
            UNION ALL SELECT relname, indexrelname, idx_tup_read FROM pg_stat_user_indexes";
        let mut reads = stack.sql(reads).await;
        assert!(reads.iter().any(|read| read["relname"] == "items" && read["rows"] != 0));
        reads.retain(|read| read["rows"].as_u64().unwrap() >= CROWD);
        assert!(reads.is_empty(), "{mode}: {}", Value::from(reads));
        subject = Subject::write(&stack, &stack, "Marker").await;
    }
}

#[tokio::test]
async fn a_first_import_and_a_merge_read_each_row_a_few_times() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    add_keeper(&stack).await;
    stack.post("MergeUsers", json!({"fromUserId": "keeper", "intoUserId": "heir"})).await;
    jobs_end(&stack).await;
    reconnect(&stack).await;
    let read = "SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)
        + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) AS rows";
    let rows = stack.sql(read).await[0]["rows"].as_u64().unwrap();
    assert!((CROWD..100 * CROWD).contains(&rows), "{rows}");
}
