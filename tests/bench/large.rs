//! Recall from 100,000 passages among other users' data: its time in memory and in PostgreSQL, and
//! how much the second finds of what the first does.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use keepsake_devstack::{Durability, Postgres, new_password};
use keepsake_tests::prelude::*;

use crate::corpus::Corpus;
use crate::measure::Times;

const PASSAGES: usize = 100_000;
const OTHER_USERS: usize = 20;
const SESSION: usize = 25;
const SESSIONS_OF_OTHERS: usize = 10;
const QUESTIONS: usize = 200;

/// `KEEPSAKE_BENCH_DIR` may name a folder to keep the database in, so that it is loaded only once.
#[tokio::test]
#[ignore = "a benchmark"]
async fn a_hundred_thousand_passages() {
    let corpus = Corpus::load(usize::MAX);
    let dir = std::env::var_os("KEEPSAKE_BENCH_DIR").map(PathBuf::from);
    let dir = dir.unwrap_or_else(keepsake_tests::new_dir);
    let mut postgres = Postgres::start(&dir, Durability::Throwaway).await.unwrap();
    let (admin_url, password) = (postgres.admin_url("postgres"), new_password());
    keepsake_store::migrate(&admin_url).await.unwrap();
    keepsake_store::grant_service_role(&admin_url, "keepsake", &password).await.unwrap();
    let url = postgres.url("keepsake", &password, "postgres");
    let setup = Setup::default().no_model().env("KEEPSAKE_LARGE_PASSAGES", PASSAGES / 2);
    let stack = setup.env("DATABASE_URL", url).start().await;
    let admin = sqlx::PgPool::connect(&admin_url).await.unwrap();
    let holds = async |sql: &'static str| sqlx::query(sql).fetch_optional(&admin).await.unwrap();

    let start = Instant::now();
    if holds("SELECT FROM users WHERE user_id = 'loaded'").await.is_none() {
        load(&stack, &corpus).await;
    }
    let open = "SELECT FROM jobs WHERE state IN ('queued', 'running')";
    while holds(open).await.is_some() {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    println!("stored, embedded and moved over in {:.0?}", start.elapsed());
    assert!(holds("SELECT FROM users WHERE user_id = 'mira' AND tier = 'large'").await.is_some());
    holds("VACUUM ANALYZE").await;

    let step = corpus.questions.len().div_ceil(QUESTIONS);
    let questions: Vec<_> = corpus.questions.iter().step_by(step).collect();
    let ask_all = async || {
        stack.redis_command::<()>(&["FLUSHALL"]).await;
        let (mut times, mut found) = (Times::default(), Vec::new());
        for query in &questions {
            let request = json!({"userId": "mira", "query": query, "now": "2024-06-01T00:00:00Z"});
            found.push(texts(&times.add(stack.post("Recall", request)).await["items"]));
        }
        (times, found)
    };
    println!("large path, first pass: {}", ask_all().await.0);
    let (times, found) = ask_all().await;
    println!("large path, warm: {times}");

    // The state in which a collection is searched in memory and its large rows are kept.
    holds("UPDATE users SET tier = 'growing' WHERE user_id = 'mira'").await;
    let start = Instant::now();
    corpus.ask(&stack, "mira").await;
    println!("in memory, the first recall: {:.0?}", start.elapsed());
    let (times, exact) = ask_all().await;
    holds("UPDATE users SET tier = 'large' WHERE user_id = 'mira'").await;
    println!("in memory: {times}");
    let common = |(exact, found): (&Vec<String>, &Vec<String>)| {
        exact.iter().filter(|text| found.contains(text)).count()
    };
    let common: usize = exact.iter().zip(&found).map(common).sum();
    println!(
        "found {:.1}% of the exact top ten",
        100.0 * common as f64 / exact.concat().len() as f64
    );
    postgres.stop().await.unwrap();
}

/// Stores the corpus's distinct short sentences as turns, the users' before the assistants'.
async fn load(api: &Api, corpus: &Corpus) {
    let mut turns: Vec<_> = corpus.turns.iter().collect();
    turns.sort_by_key(|turn| turn["role"] != "user");
    let mut seen = HashSet::new();
    let sentences = turns.into_iter().flat_map(|turn| {
        let sentences =
            turn["text"].as_str().unwrap_or_default().split_inclusive(['.', '?', '!', '\n']);
        sentences.map(move |sentence| (turn, sentence.trim()))
    });
    let sentences: Vec<_> = sentences
        .filter(|(_, text)| (20..100).contains(&text.len()) && seen.insert(*text))
        .take(PASSAGES + OTHER_USERS * SESSIONS_OF_OTHERS * SESSION)
        .collect();
    assert!(sentences.len() > PASSAGES, "the corpus has only {} sentences", sentences.len());

    for (number, session) in sentences.chunks(SESSION).enumerate() {
        let user = match number.checked_sub(PASSAGES / SESSION) {
            Some(beyond) => format!("user{}", beyond % OTHER_USERS),
            None => "mira".into(),
        };
        let time = &session[0].0["time"];
        let turns = Vec::from_iter(session.iter().map(|(turn, text)| {
            json!({"role": turn["role"], "speaker": turn["speaker"], "text": text, "time": time})
        }));
        let id = number.to_string();
        let request = json!({"userId": user, "sessionId": id, "requestId": id, "turns": turns});
        api.post("Capture", request).await;
    }
    api.remember("loaded", "The benchmark's data is all stored.").await;
}
