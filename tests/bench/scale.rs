//! Many writers, many open chats and many users. `KEEPSAKE_BENCH_PERCENT` scales them down.

use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use keepsake_contract::v1::chat_stream_response::Event;
use keepsake_contract::v1::{ChatRequest, ChatStreamResponse};
use keepsake_tests::prelude::*;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::corpus::Corpus;
use crate::crowd::copy_user;
use crate::measure::{Times, memory};

const AT_ONCE: usize = 8;

fn scaled(full: u64) -> u64 {
    let percent = std::env::var("KEEPSAKE_BENCH_PERCENT").map_or(Ok(100), |it| it.parse());
    (full * percent.expect("KEEPSAKE_BENCH_PERCENT is a whole number")).div_ceil(100)
}

async fn for_each_copy<T>(copies: u64, work: impl AsyncFn(String) -> T) -> Vec<T> {
    let calls = stream::iter(1..=copies).map(|n| work(format!("copy{n}")));
    calls.buffer_unordered(AT_ONCE).collect().await
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn four_writers_against_one() {
    let jobs = 32 * scaled(8);
    let mut rates = Vec::new();
    for writers in [1, 4] {
        let stack = Setup::default().writers(writers).start().await;
        stack.model.extraction.answer_with(each_turn);
        stack.model.extraction.fail(Fault::Slow(Duration::from_secs(2)));
        let said = ["I keep hens.", "My sister lives in Porto."];
        for_each_copy(jobs, async |user| stack.capture(&user, "talk", &said, false).await).await;
        stack.settle().await;

        // The extractions were waiting for their sessions to go quiet.
        stack.execute("UPDATE jobs SET run_at = now() WHERE state = 'queued'").await;
        let start = Instant::now();
        while stack.count("jobs WHERE state <> 'done'").await > 0 {
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
        let rate = jobs as f64 / start.elapsed().as_secs_f64();
        assert_eq!(stack.count("items WHERE kind = 'memory'").await, 2 * jobs);
        println!("{writers} of 8 slots each: {jobs} extractions at {rate:.2} a second");
        rates.push(rate);
    }
    println!("4 writers drain {:.2} times as fast as 1", rates[1] / rates[0]);
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn open_chats() {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, most, most).unwrap();
    let (corpus, chats) = (Corpus::load(300), scaled(2000));
    let stack = Setup::default().env("KEEPSAKE_CHAT_TIMEOUT", "10m").start().await;
    corpus.store(&stack, "mira", 25).await;
    copy_user(&stack, "mira", chats).await;
    let mebibytes = |measure| memory(stack.gateways[0].pid(), measure) >> 20;
    let idle = mebibytes("VmRSS");

    // Each has a user with 25 turns and a connection of its own, and stops after its first word.
    stack.model.chat.fail(Fault::StallMidStream);
    let open = for_each_copy(chats, async |user_id| {
        let (session_id, message) = ("0".into(), corpus.question());
        let request = ChatRequest { user_id, session_id, message, ..Default::default() };
        let mut events = stack.client().chat_stream(request).await.unwrap().into_inner();
        events.message().await.unwrap().expect("a first word");
        events
    })
    .await;
    let holding = mebibytes("VmRSS");

    stack.model.chat.heal();
    let mut failed = 0;
    for events in open {
        let last = events.collect::<Vec<_>>().await.pop();
        failed += u64::from(!matches!(
            last,
            Some(Ok(ChatStreamResponse { event: Some(Event::Done(_)) }))
        ));
    }
    println!("the gateway: {idle} MiB idle, {holding} MiB with {chats} chats open");
    println!("all ended at once: {failed} failed, and the peak was {} MiB", mebibytes("VmHWM"));
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn many_users() {
    const TURNS: u64 = 100;
    let (corpus, users, cache) = (Corpus::load(300), scaled(20_000), scaled(256));
    // It answers faster than a real model, which leaves the store a larger share of each call.
    let embeddings = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 384).await;
    let start = async || {
        let setup = Setup::default().no_model().own_postgres().embeddings(&embeddings);
        let stack = setup.env("KEEPSAKE_INDEX_CACHE_MB", cache).start().await;
        corpus.store(&stack, "mira", TURNS as usize).await;
        stack.execute("ANALYZE").await;
        stack
    };
    let (alone, crowd) = (start().await, start().await);

    let began = Instant::now();
    for setting in ["max_wal_size = '8GB'", "full_page_writes = off"] {
        crowd.execute(&format!("ALTER SYSTEM SET {setting}")).await;
    }
    crowd.execute("SELECT pg_reload_conf()").await;
    copy_user(&crowd, "mira", users - 1).await;
    // As autovacuum would soon do, in the midst of the measurements.
    crowd.execute("VACUUM").await;
    let turns = crowd.count("items").await;
    println!("{turns} turns of {users} users, loaded in {:.0?}", began.elapsed());
    let sizes = format!(
        "SELECT name, pg_table_size(name) / {turns} AS rows, pg_indexes_size(name) / {turns} AS indexes
         FROM unnest(ARRAY['items', 'vectors', 'sessions', 'users']::regclass[]) name"
    );
    for size in crowd.sql(&sizes).await {
        println!("bytes a turn: {size}");
    }
    let text = alone.sql("SELECT avg(octet_length(text))::int FROM items").await;
    println!("bytes of text a turn: {}", text[0]["avg"]);

    // In turns, so that the machine's noise falls on both alike.
    for (state, runs) in [("warm", 2000), ("cold", 400)] {
        let mut times = [Times::default(), Times::default()];
        for _ in 0..scaled(runs) {
            for (stack, times) in [&alone, &crowd].into_iter().zip(&mut times) {
                if state == "cold" {
                    stack.execute("UPDATE users SET epoch = epoch + 1 WHERE (project_id, user_id) = ((SELECT project_id FROM projects), 'mira')").await;
                }
                times.add(corpus.ask(stack, "mira")).await;
            }
        }
        let ratio = times[1].percentile(95) / times[0].percentile(95);
        println!("{state}, alone: {}\n{state}, in the crowd: {}", times[0], times[1]);
        println!("{state}: p95 is {ratio:.2} times that alone");
    }

    let mebibytes = |measure| memory(crowd.gateways[0].pid(), measure) >> 20;
    let (before, began) = (mebibytes("VmRSS"), Instant::now());
    for_each_copy(users - 1, async |user| corpus.ask(&crowd, &user).await).await;
    println!("every user recalled once, in {:.0?}", began.elapsed());
    println!(
        "the gateway, with a cache of {cache} MiB: {before} MiB before, {} MiB at its peak",
        mebibytes("VmHWM")
    );
}
