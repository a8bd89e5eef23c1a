//! One fault at a time, and what callers see of it.

mod callers;
mod jobs;
mod providers;
mod servers;

use keepsake_tests::prelude::*;

/// A stack whose embedder costs no CPU, and can fail.
pub async fn light_stack(setup: Setup) -> (Stack, FakeEmbeddings) {
    let embedder = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 64).await;
    (setup.embeddings(&embedder).start().await, embedder)
}

/// Extraction starts as soon as a turn is stored.
fn eager() -> Setup {
    Setup::default().env("KEEPSAKE_EXTRACT_IDLE", "0s")
}

fn message(text: &str) -> Value {
    json!({"userId": "ada", "sessionId": "one", "message": text})
}

async fn turns(api: &Api) -> Vec<String> {
    texts(&api.post("ListTurns", json!({"userId": "ada", "sessionId": "one"})).await["turns"])
}

/// Captures a turn, and gives the id of the job that extracts from it.
async fn extraction_of(api: &Api, user: &str, text: &str) -> Value {
    api.capture(user, "one", &[text], false).await["extractionJobId"].take()
}

pub async fn jobs_end(stack: &Stack) {
    let none_open = async || stack.count("jobs WHERE state IN ('queued', 'running')").await == 0;
    eventually("no job is open", none_open).await;
}
