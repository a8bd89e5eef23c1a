//! One maintenance run over a million memories, and what it does to recall meanwhile.

use std::time::Instant;

use keepsake_tests::prelude::*;

use crate::corpus::Corpus;
use crate::measure::Times;

/// 10,000 users with 100 memories each. A tenth have faded, a tenth were recalled since the last
/// run, and a fiftieth are due for pruning. Texts and vectors are those of real turns.
const MEMORIES: &str = "
    SET session_replication_role = replica;
    CREATE TEMP TABLE said AS SELECT row_number() OVER () - 1 AS n, text, embedding
        FROM items i JOIN vectors v ON v.item_id = i.id LIMIT 10000;
    CREATE TEMP TABLE made AS SELECT n, project_id, model_id, 'user' || n / 100 AS user_id, uuidv7() AS id
        FROM users, generate_series(0, 999999) n WHERE user_id = 'mira';
    INSERT INTO users (project_id, user_id, model_id, last_active_at)
        SELECT DISTINCT project_id, user_id, model_id, now() FROM made;
    INSERT INTO items (project_id, user_id, id, version, kind, text, wording, said_at, affirmed_at, recorded_at,
            memory_type, origin, importance, category, standing, pinned, uses, hidden, hidden_at)
        SELECT project_id, user_id, id, 1, 'memory', text, sha256(id::text::bytea), old, old, old,
            'semantic', 'user', CASE made.n % 10 WHEN 0 THEN 0.1 ELSE 0.6 END, '', false, false, 0,
            CASE made.n % 50 WHEN 1 THEN 'archived' END, old
        FROM made JOIN said ON said.n = made.n % 10000, (SELECT now() - interval '2 years' AS old) age
        ORDER BY made.n;
    INSERT INTO vectors (project_id, user_id, item_id, model_id, start_byte, end_byte, version, embedding)
        SELECT project_id, user_id, id, model_id, 0, octet_length(text), 1, embedding
        FROM made JOIN said ON said.n = made.n % 10000 ORDER BY made.n;
    INSERT INTO memory_uses SELECT project_id, user_id, id, 3, now() FROM made WHERE n % 10 = 2";

#[tokio::test]
#[ignore = "a benchmark"]
async fn a_million_memories() {
    let corpus = Corpus::load(300);
    let stack = Setup::default().no_model().start().await;
    corpus.store(&stack, "mira", 10_000).await;
    for statements in [MEMORIES, "VACUUM ANALYZE", "CHECKPOINT"] {
        stack.execute(statements).await;
    }
    corpus.ask(&stack, "mira").await;
    let before = Times::of(1000, async || corpus.ask(&stack, "mira").await).await;

    let (start, mut during) = (Instant::now(), Times::default());
    let run = stack.post("RunMaintenance", json!({})).await;
    // Until the jobs that the run queued are done too.
    while stack.post("ListJobs", json!({"states": ["queued", "running"], "pageSize": 1})).await["jobs"]
        != json!([])
    {
        for _ in 0..200 {
            during.add(corpus.ask(&stack, "mira")).await;
        }
    }
    println!(
        "the run took {:.1?}: {}",
        start.elapsed(),
        stack.job(&run["job"]["id"]).await["report"]
    );
    println!("recall before: {before}\nrecall meanwhile: {during}");
}
