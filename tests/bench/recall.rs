//! Recall for one user: warm, cold and right after a write, and what the index costs in memory.

use std::time::{Duration, Instant};

use keepsake_contract::v1::RecallRequest;
use keepsake_tests::prelude::*;

use crate::corpus::Corpus;
use crate::crowd::copy_user;
use crate::measure::{Times, memory};

const TURNS: usize = 10_000;
const COPIES: u64 = 30;

#[tokio::test]
#[ignore = "a benchmark"]
async fn one_user() {
    let corpus = Corpus::load(300);
    let mut stack = Setup::default().no_model().start().await;
    let start = Instant::now();
    corpus.store(&stack, "mira", TURNS).await;
    println!(
        "turns stored and embedded a second: {:.0}",
        TURNS as f64 / start.elapsed().as_secs_f64()
    );
    corpus.store(&stack, "jon", 100).await;

    let mut cold = Times::default();
    for _ in 0..9 {
        let fresh = stack.add_gateway().await;
        cold.add(corpus.ask(&fresh, "mira")).await;
        stack.gateways.pop();
    }
    println!("first recall on a fresh gateway: {cold}");

    corpus.ask(&stack, "mira").await;
    println!("100 turns, HTTP: {}", Times::of(500, async || corpus.ask(&stack, "jon").await).await);
    println!(
        "{TURNS} turns, HTTP: {}",
        Times::of(500, async || corpus.ask(&stack, "mira").await).await
    );
    let mut client = stack.client();
    let request =
        || RecallRequest { user_id: "mira".into(), query: corpus.question(), ..Default::default() };
    println!(
        "{TURNS} turns, gRPC: {}",
        Times::of(500, async || client.recall(request()).await.unwrap()).await
    );

    for wait in [true, false] {
        let (mut after, mut warm) = (Times::default(), Times::default());
        for turn in corpus.turns.iter().take(300) {
            stack
                .post(
                    "Capture",
                    json!({"userId": "mira", "sessionId": "new", "turns": [turn], "wait": wait}),
                )
                .await;
            after.add(corpus.ask(&stack, "mira")).await;
            // The writer finishes, and the index learns of that.
            tokio::time::sleep(Duration::from_millis(20)).await;
            corpus.ask(&stack, "mira").await;
            warm.add(corpus.ask(&stack, "mira")).await;
        }
        let ratio = after.percentile(50) / warm.percentile(50);
        println!("right after a write with wait={wait}: {after}; {ratio:.2} times the warm p50");
    }

    // The first few loads also grow the allocator's arenas, so the slope is taken after them.
    copy_user(&stack, "mira", 5 + COPIES).await;
    let mut resident = Vec::new();
    for copy in 1..=5 + COPIES {
        corpus.ask(&stack, &format!("copy{copy}")).await;
        resident.push(memory(stack.gateways[0].pid(), "VmRSS"));
    }
    let passages = stack.count("vectors WHERE user_id = 'mira'").await;
    let text = stack.sql("SELECT sum(octet_length(text)) FROM items WHERE user_id = 'mira'").await
        [0]["sum"]
        .as_u64()
        .unwrap();
    let user = (resident.last().unwrap() - resident[4]) / COPIES;
    println!("resident bytes a passage, beside its text: {}", (user - text) / passages);
}
