//! A gateway offered five times the recalls that it can serve, beside a project that is quiet.

use std::time::{Duration, Instant};

use futures::future::join_all;
use keepsake_contract::v1::RecallRequest;
use keepsake_tests::prelude::*;
use tokio::task::JoinSet;
use tonic::Code;

use crate::corpus::Corpus;
use crate::measure::{Times, memory};

/// The gateway takes the start of a flood for a burst, and lets it queue.
const ONSET: Duration = Duration::from_secs(3);
const FLOOD: Duration = Duration::from_secs(30);

/// `KEEPSAKE_BENCH_CGROUP` may name a control group, with a memory cap, to put the gateway in.
#[tokio::test]
#[ignore = "a benchmark"]
async fn five_times_capacity() {
    let corpus = Corpus::load(300);
    let stack = Setup::default().no_model().env("KEEPSAKE_PROJECT_RATE", 1_000_000).start().await;
    let gateway = stack.gateways[0].pid();
    if let Ok(group) = std::env::var("KEEPSAKE_BENCH_CGROUP") {
        std::fs::write(format!("{group}/cgroup.procs"), gateway.to_string()).unwrap();
    }
    let quiet = stack.new_project("quiet").await;
    corpus.store(&stack, "mira", 10_000).await;
    corpus.store(&quiet, "jon", 100).await;
    let clients: Vec<_> = (0..32).map(|_| stack.client()).collect();
    let recall = |n: usize| {
        let mut client = clients[n % clients.len()].clone();
        let request = RecallRequest {
            user_id: "mira".into(),
            query: corpus.question(),
            ..Default::default()
        };
        async move {
            let start = Instant::now();
            (
                client.recall(request).await.map(drop).map_err(|status| status.code()),
                start,
                start.elapsed(),
            )
        }
    };

    let start = Instant::now();
    join_all((0..16).map(|n| Times::of(300, async move || recall(n).await.0.unwrap()))).await;
    let capacity = 16.0 * 300.0 / start.elapsed().as_secs_f64();

    let (start, mut sent, mut bystander) = (Instant::now(), JoinSet::new(), Times::default());
    let flood = async {
        while start.elapsed() < FLOOD {
            while (sent.len() as f64) < 5.0 * capacity * start.elapsed().min(FLOOD).as_secs_f64() {
                sent.spawn(recall(sent.len()));
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    let stand_by = async {
        while start.elapsed() < FLOOD {
            bystander.add(corpus.ask(&quiet, "jon")).await;
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::join!(flood, stand_by);

    let [mut at_first, mut served, mut shed] = std::array::from_fn(|_| Times::default());
    for (outcome, sent_at, time) in sent.join_all().await {
        match outcome {
            Ok(()) if sent_at < start + ONSET => at_first.0.push(time),
            Ok(()) => served.0.push(time),
            Err(Code::ResourceExhausted) => shed.0.push(time),
            Err(code) => panic!("{code:?}"),
        }
    }
    println!("capacity {capacity:.0} a second; offered five times that for {FLOOD:?}");
    println!("served, of the first {ONSET:?}: {at_first}");
    println!("served later: {served}\nshed: {shed}\nthe quiet project: {bystander}");
    println!("the gateway's peak memory: {} MiB", memory(gateway, "VmHWM") >> 20);
}
