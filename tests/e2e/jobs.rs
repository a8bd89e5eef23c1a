//! Background work: nothing acknowledged is lost while a writer or a provider is away.

use keepsake_tests::fake::{Caps, PROVIDER_KEY};
use keepsake_tests::prelude::*;

#[tokio::test]
async fn with_every_writer_down_calls_work_and_jobs_wait() {
    let mut stack = Setup::default().env("KEEPSAKE_EXTRACT_IDLE", "0s").start().await;
    stack.model.extraction.answer_with(each_turn);
    stack.writers.remove(0).kill().await;

    let captured = stack.capture("ada", "one", &["My dog is called Marzipan."], false).await;
    let answer = stack.chat("ada", "two", "Who is Marzipan?").await;
    assert_eq!(texts(&answer["items"]), ["My dog is called Marzipan."]);
    assert_eq!(stack.job(&captured["jobId"]).await["state"], "queued");

    stack.add_writer().await;
    stack.settle().await;
    assert!(stack.memories("ada").await.contains(&"My dog is called Marzipan.".into()));
    assert!(stack.recall("ada", "puppy").await.contains(&"My dog is called Marzipan.".into()));
}

/// Waits until the job has failed twice, and checks what it shows meanwhile.
async fn expect_retries(stack: &Stack, id: &Value, fault: Fault) {
    let retried = async || {
        let job = stack.job(id).await;
        assert!(job["state"] == "queued" || job["state"] == "running", "{fault:?}: {job}");
        assert!(
            !job.to_string().contains(PROVIDER_KEY) && !job.to_string().contains("Wimbrel"),
            "{job}"
        );
        job["attempts"].as_u64() >= Some(2) && job["error"] != ""
    };
    eventually("the job shows its error and is tried again", retried).await;
}

const SAID: [&str; 3] = ["I keep hens", "I live in Wimbrel", "I play oboe"];

/// O1.
#[tokio::test]
async fn memories_land_once_after_the_model_heals() {
    let setup = Setup::default()
        .env("KEEPSAKE_EXTRACT_IDLE", "0s")
        .env("KEEPSAKE_EXTRACTION_TIMEOUT", "1s");
    let stack = setup.start().await;
    stack.model.extraction.answer_with(each_turn);
    for fault in [Fault::RateLimit(0), Fault::Status(401), Fault::Stall] {
        let user = format!("{fault:?}");
        stack.model.extraction.fail(fault);
        let job = stack.capture(&user, "one", &SAID, false).await["extractionJobId"].take();
        expect_retries(&stack, &job, fault).await;
        stack.model.extraction.heal();
        stack.job_reaches(&job, "done").await;
        assert_eq!(stack.memories(&user).await, SAID);
    }
    // The fake's errors quote the request and the key.
    assert!(!stack.logs().contains("Wimbrel") && !stack.logs().contains(PROVIDER_KEY));
}

/// O1.
#[tokio::test]
async fn vectors_land_once_after_the_embedder_heals() {
    let embedder = FakeEmbeddings::start(EmbeddingFormat::Voyage, 256).await;
    let stack = Setup::default()
        .embeddings(&embedder)
        .env("KEEPSAKE_EMBEDDING_TIMEOUT", "2s")
        .env("KEEPSAKE_JOB_ATTEMPTS", 1000)
        .start()
        .await;
    for fault in [Fault::RateLimit(0), Fault::Status(401), Fault::Stall, Fault::WrongCount] {
        let user = format!("{fault:?}");
        let vectors = format!("vectors WHERE user_id = '{user}'");
        embedder.fail(fault);
        let job = stack.capture(&user, "one", &SAID, false).await["jobId"].take();
        expect_retries(&stack, &job, fault).await;
        assert_eq!(stack.count(&vectors).await, 0);
        embedder.heal();
        stack.job_reaches(&job, "done").await;
        assert_eq!(stack.count(&vectors).await, 3);
    }
    assert!(!stack.logs().contains("Wimbrel") && !stack.logs().contains(PROVIDER_KEY));
}

#[tokio::test]
async fn a_failed_job_backs_off() {
    let stack = Setup::default()
        .env("KEEPSAKE_EXTRACT_IDLE", "0s")
        .env("KEEPSAKE_JOB_BACKOFF", "1h")
        .start()
        .await;
    stack.model.extraction.fail(Fault::Status(401));
    stack.capture("ada", "one", &SAID, false).await;
    let put_off = "jobs WHERE state = 'queued' AND attempts = 1 AND run_at > now() + '30 min'";
    eventually("the job is put off", async || stack.count(put_off).await == 1).await;
}

/// O5.
#[tokio::test]
async fn turns_are_embedded_in_batches_within_the_providers_caps() {
    let embedder = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 512).await;
    embedder.set_caps(Caps { texts: 16, tokens: 2000, tokens_per_text: 512 });
    let setup = (Setup::default().embeddings(&embedder).no_model())
        .env("KEEPSAKE_EMBEDDING_BATCH_TEXTS", 16)
        .env("KEEPSAKE_EMBEDDING_BATCH_TOKENS", 2000)
        .env("KEEPSAKE_EMBEDDING_TEXT_TOKENS", 512);
    let stack = setup.start().await;
    // Each short turn lies along an axis of its own.
    let mut said: Vec<_> = (1..90).map(|n| format!("note <{n}>")).collect();
    for (text, axis) in said.iter().zip(0..) {
        embedder.set_vector(text, &[vec![0.0; axis], vec![1.0]].concat());
    }
    said.insert(45, "The hens lay well in May. ".repeat(1400));
    let calls = embedder.requests().len();
    stack.say("ada", "one", &Vec::from_iter(said.iter().map(String::as_str))).await;

    assert!(embedder.requests().len() - calls < 30);
    assert_eq!(stack.count("(SELECT DISTINCT item_id FROM vectors) embedded").await, 90);
    let on_own_axis = "items JOIN vectors ON item_id = id
        WHERE (embedding::real[])[substring(text FROM '<(.*)>')::int] = 1";
    assert_eq!(stack.count(on_own_axis).await, 89);
    let stored = stack.post("ListTurns", json!({"userId": "ada", "sessionId": "one"})).await;
    assert_eq!(texts(&stored["turns"]), said);
}

/// O7.
#[tokio::test]
async fn a_store_refuses_another_embedder() {
    let embedder = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 384).await;
    let stack = Setup::default().embeddings(&embedder).start().await;
    let wider = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 768).await;
    let wider = wider.env();
    let wider: Vec<_> = wider.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let renamed = [("KEEPSAKE_EMBEDDING_MODEL", "openai:another")];
    for service in ["chat-gateway", "memory-writer"] {
        for (env, names) in [
            (&wider[..], ["(384 dim", "(768 dim"]),
            (&renamed, [embedder.spec(), "openai:another"]),
        ] {
            let refusal = stack.try_start(service, env).await.err().unwrap().to_string();
            assert!(names.iter().all(|name| refusal.contains(name)), "{refusal}");
        }
    }
    assert_eq!(stack.count("embedding_models").await, 1);
}

#[tokio::test]
async fn a_bad_setting_is_named_at_start() {
    let stack = Setup::default().writers(0).start().await;
    for (service, name, value) in [
        ("memory-writer", "KEEPSAKE_MAINTENANCE_SCHEDULE", "0 3 * * *"),
        ("memory-writer", "KEEPSAKE_DECAY_THRESHOLD", "2"),
        ("chat-gateway", "KEEPSAKE_API_KEY", "short"),
        ("chat-gateway", "KEEPSAKE_EMBEDDING_MODEL", "word2vec"),
        ("chat-gateway", "REDIS_URL", "somewhere"),
    ] {
        let refusal =
            stack.try_start(service, &[(name, value)]).await.err().expect(name).to_string();
        assert!(refusal.contains(name), "{refusal}");
    }
}
