//! Every call through every interface, on stores of three sizes. It prints Markdown tables.

#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking too")]

mod cases;
mod imports;
mod ways;
mod world;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use self::cases::{CASES, rpc};
use self::ways::{Way, Ways};
use self::world::World;
use crate::corpus::Corpus;
use crate::measure::Times;

/// Small, usual and ten times that.
const SCALES: [usize; 3] = [1, 10, 100];
/// A case is repeated until it has had its time, within these bounds.
const ROUNDS: (usize, usize) = (3, 15);
const TIME_A_WAY: Duration = Duration::from_millis(250);

/// The median milliseconds of a case through each of its ways, gRPC first.
type Medians = Vec<(Way, f64)>;

/// `KEEPSAKE_BENCH_CASES` may list the starts of the cases to time, with commas between.
#[tokio::test]
#[ignore = "a benchmark"]
async fn calls() {
    let service = keepsake_contract::gateway_service();
    let declared = BTreeSet::from_iter(service.methods().map(|it| it.name().to_owned()));
    assert_eq!(declared, CASES.iter().map(|case| rpc(case).to_owned()).collect());
    let wanted = std::env::var("KEEPSAKE_BENCH_CASES").unwrap_or_default();
    let is_wanted = |case: &&str| wanted.split(',').any(|start| case.starts_with(start));
    let cases = Vec::from_iter(CASES.into_iter().filter(is_wanted));

    let corpus = Corpus::load(300);
    let mut rows = vec![Vec::new(); cases.len()];
    for scale in SCALES {
        let mut world = World::fill(&corpus, scale).await;
        let mut ways = Ways::open(&world.stack).await;
        for (case, row) in cases.iter().zip(&mut rows) {
            let medians = time(&mut world, &mut ways, case).await;
            eprintln!("{case} at scale {scale}: {} ms", figure(medians[0].1));
            row.push(medians);
        }
    }
    print_protocols(&cases, &rows);
    print_other_ways(&cases, &rows);
}

/// The ways take turns, so that all meet the same noise. The writer is idle as each call starts.
async fn time(world: &mut World<'_>, ways: &mut Ways, case: &str) -> Medians {
    let mut times = Vec::from_iter(Way::of(case).map(|way| (way, Times::default())));
    let (start, allowed) = (Instant::now(), TIME_A_WAY * times.len() as u32);
    for round in 1..=ROUNDS.1 {
        for (way, times) in &mut times {
            let (api, request) = world.prepare(case).await;
            world.idle().await;
            times.0.push(ways.time(*way, &api, rpc(case), request).await);
        }
        if round >= ROUNDS.0 && start.elapsed() > allowed {
            break;
        }
    }
    times.into_iter().map(|(way, times)| (way, times.percentile(50))).collect()
}

fn print_protocols(cases: &[&str], rows: &[Vec<Medians>]) {
    println!("\n| gRPC / HTTP, in ms | Small | Usual | Ten times |\n|---|---|---|---|");
    for (case, row) in cases.iter().zip(rows) {
        let cell = |it: &Medians| format!("{} / {}", figure(it[0].1), figure(it[1].1));
        println!("| {case} | {} |", Vec::from_iter(row.iter().map(cell)).join(" | "));
    }
}

fn print_other_ways(cases: &[&str], rows: &[Vec<Medians>]) {
    println!(
        "\n| Added to gRPC, in ms | Through | Small | Usual | Ten times |\n|---|---|---|---|---|"
    );
    for (case, row) in cases.iter().zip(rows) {
        for (at, (way, _)) in row[0].iter().enumerate().skip(2) {
            let cell = |it: &Medians| format!("{:+.1}", it[at].1 - it[0].1);
            println!("| {case} | {way} | {} |", Vec::from_iter(row.iter().map(cell)).join(" | "));
        }
    }
}

fn figure(milliseconds: f64) -> String {
    format!("{milliseconds:.*}", usize::from(milliseconds < 10.0))
}
