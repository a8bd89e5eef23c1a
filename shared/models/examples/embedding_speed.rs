//! Measures the embedder that the usual settings name.

use std::time::Instant;

use clap::Parser;
use futures::future::try_join_all;
use keepsake_models::{Embedder, Result, Settings};

const QUERY: &str = "When did I last visit my sister in Porto?";
const TURN: &str = "We finally got the keys to the flat on Tuesday, and I spent the whole weekend \
    painting the kitchen while my brother put up shelves, badly, and the cat hid under the stairs \
    until the noise had stopped and somebody remembered to open a tin of food for her.";

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    models: Settings,
}

#[tokio::main]
async fn main() -> Result<()> {
    let settings = Arguments::parse().models;
    let spec = settings.embedding_model.clone().unwrap_or(settings.default_embedding_model());
    let started = Instant::now();
    let embedder = settings.embedder(&spec).await?;
    println!("{} is ready in {:.0?}", embedder.name(), started.elapsed());

    let mut times = queries(&*embedder, 400).await?;
    times.sort_by(f64::total_cmp);
    println!("one client: p50 {:.2} ms, p95 {:.2} ms", times[200], times[380]);

    let started = Instant::now();
    try_join_all((0..4).map(|_| queries(&*embedder, 200))).await?;
    println!("four clients: {:.0} queries/s", 800.0 / started.elapsed().as_secs_f64());

    let words: Vec<&str> = TURN.split_whitespace().collect();
    let turns = (0..25).map(|index| words[..6 + index * 7 % 44].join(" ")).collect();
    println!("25 turns a call: {:.0} turns/s", documents(&*embedder, turns, 20).await?);
    let passages = vec![[TURN; 5].join(" "); 8];
    println!("256-token passages: {:.0} passages/s", documents(&*embedder, passages, 8).await?);
    Ok(())
}

/// The milliseconds that each of `count` queries took.
async fn queries(embedder: &dyn Embedder, count: usize) -> Result<Vec<f64>> {
    let mut times = Vec::new();
    for _ in 0..count {
        let started = Instant::now();
        embedder.embed_query(QUERY).await?;
        times.push(started.elapsed().as_secs_f64() * 1000.0);
    }
    Ok(times)
}

/// The texts embedded a second, over `calls` calls in a row.
async fn documents(embedder: &dyn Embedder, texts: Vec<String>, calls: usize) -> Result<f64> {
    let started = Instant::now();
    for _ in 0..calls {
        embedder.embed_documents(texts.clone()).await?;
    }
    Ok((texts.len() * calls) as f64 / started.elapsed().as_secs_f64())
}
