//! The life of a memory, a stage to a module.

mod ageing;
mod changing;
mod consolidation;
mod doubts;
mod eval;
mod extracting;
mod managing;
mod spending;
mod withdrawing;

use chrono::{TimeDelta, Utc};
use keepsake_tests::fake::ChatRequest;
use keepsake_tests::prelude::*;

const USER: &str = "ada";

/// `base`, with `more` fields.
fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// A call for the user.
async fn call(api: &Api, rpc: &str, body: Value) -> Value {
    api.post(rpc, with(json!({"userId": USER}), body)).await
}

/// A call on one memory; gives the memory as it then is.
async fn call_on(api: &Api, rpc: &str, memory: &Value) -> Value {
    call(api, rpc, json!({"memoryId": memory["id"]})).await["memory"].take()
}

async fn remember(api: &Api, text: &str, more: Value) -> Value {
    call(api, "Remember", with(json!({"text": text}), more)).await["memory"].take()
}

/// The memory with this text, in whatever state.
async fn find(api: &Api, text: &str) -> Value {
    let states = ["current", "superseded", "expired", "archived", "withdrawn"];
    let all = call(api, "ListMemories", json!({"states": states})).await["memories"].take();
    let found = all.as_array().unwrap().iter().find(|memory| memory["text"] == text);
    found.unwrap_or_else(|| panic!("no {text:?} in {all}")).clone()
}

/// A memory that quotes the first turn, and claims to replace `targets`.
fn replacing(text: &str, quote: &str, targets: &[&str]) -> Value {
    with(fact(text, 1, quote), json!({"relation": "supersedes", "targets": targets}))
}

/// The answer of a model that gets the planted pairs right, and says yes to the others that it
/// `agrees` with.
fn judging(request: &ChatRequest, agrees: impl Fn(&Value) -> bool) -> Value {
    let planted = concat!(
        include_str!("../../services/memory-writer/src/extraction/second_opinion.jsonl"),
        include_str!("../../services/memory-writer/src/maintenance/duplicates.jsonl"),
    );
    let planted: Vec<Value> = planted.lines().map(|line| line.parse().unwrap()).collect();
    let is_yes = |pair: &Value| {
        let is_it = |it: &&Value| ["a", "known", "said"].iter().all(|&key| it[key] == pair[key]);
        planted.iter().find(is_it).map_or_else(|| agrees(pair), |it| it["yes"] == true)
    };
    saying_yes(request, is_yes)
}

fn saying_yes(request: &ChatRequest, mut is_yes: impl FnMut(&Value) -> bool) -> Value {
    let shown: Value = request.message.parse().unwrap();
    let pairs = shown["pairs"].as_array().unwrap().iter().filter(|pair| is_yes(pair));
    json!({"yes": pairs.map(|pair| pair["pair"].clone()).collect::<Value>()})
}

/// Captures a request's turns, has the model answer, and gives the report of the job.
async fn extract(stack: &Stack, request: Value, answer: Value) -> Value {
    stack.model.extraction.push(answer);
    let request = with(json!({"sessionId": "one", "wait": true}), request);
    let captured = call(stack, "Capture", request).await;
    stack.job(&captured["extractionJobId"]).await["report"].take()
}

/// One turn of the user's, as a request to capture.
fn saying(session: &str, text: &str) -> Value {
    json!({"sessionId": session, "turns": [{"role": "user", "text": text}]})
}

fn saying_on(day: &str, text: &str) -> Value {
    let time = format!("{day}T12:00:00Z");
    json!({"sessionId": day, "turns": [{"role": "user", "text": text, "time": time}]})
}

/// The user says something, of which the model makes one memory.
async fn learn(stack: &Stack, session: &str, said: &str, memory: &str) {
    extract(stack, saying(session, said), facts([fact(memory, 1, said)])).await;
}

async fn context(api: &Api, query: &str, more: Value) -> String {
    let recalled = call(api, "Recall", with(json!({"query": query}), more)).await;
    recalled["context"].as_str().unwrap().to_owned()
}

fn in_days(days: i64) -> String {
    (Utc::now() + TimeDelta::days(days)).to_rfc3339()
}

/// Runs maintenance so many days from now, with the jobs that it queues, and gives its report.
async fn maintain(stack: &Stack, days: i64, dry_run: bool) -> Value {
    let request = json!({"now": in_days(days), "dryRun": dry_run, "wait": true});
    let mut run = stack.post("RunMaintenance", request).await;
    assert_eq!(run["job"]["state"], "done", "{run}");
    let open = "jobs WHERE state IN ('queued', 'running')";
    eventually("its jobs are over", async || stack.count(open).await == 0).await;
    run["job"]["report"].take()
}
