//! Writers that freeze or stop, slow models, poisonous jobs and floods.

use keepsake_tests::prelude::*;

use super::{eager, extraction_of, jobs_end, light_stack};

/// O2.
#[tokio::test]
async fn a_frozen_writer_loses_its_job_and_cannot_commit() {
    let (mut stack, _embedder) = light_stack(eager().env("KEEPSAKE_JOB_LEASE", "3s")).await;
    stack.model.extraction.push(facts([fact("Keeps hens, says the first", 1, "keep hens")]));
    stack.model.extraction.answer_with(|_| facts([fact("Keeps hens", 1, "keep hens")]));
    stack.model.extraction.fail_once(Fault::Stall);
    let job = extraction_of(&stack, "ada", "I keep hens.").await;
    stack.model.extraction.wait_for_requests(1).await;
    stack.writers[0].freeze();
    // Its answer waits for it in the socket.
    stack.model.extraction.release();

    stack.add_writer().await;
    let done = stack.job_reaches(&job, "done").await;
    stack.writers[0].thaw();
    assert!(stack.writers[0].terminate().await.success());
    assert_eq!(stack.memories("ada").await, ["Keeps hens"]);
    assert_eq!(stack.job(&job).await, done);
}

/// O10.
#[tokio::test]
async fn jobs_that_wait_on_the_model_hold_no_connection() {
    let setup = eager().env("KEEPSAKE_DATABASE_POOL", 4).env("KEEPSAKE_MODEL_JOBS", 40);
    let (stack, _embedder) = light_stack(setup).await;
    stack.model.extraction.answer_with(each_turn);
    stack.model.extraction.fail(Fault::Stall);
    for user in 0..40 {
        extraction_of(&stack, &format!("user{user}"), "I keep hens.").await;
    }
    stack.model.extraction.wait_for_requests(40).await;
    let in_transaction = "pg_stat_activity WHERE datname = current_database()
        AND usename = 'keepsake' AND xact_start IS NOT NULL";
    eventually("no transaction is open", async || stack.count(in_transaction).await == 0).await;

    let stored = stack.capture("user0", "two", &["I sail."], false).await;
    stack.job_reaches(&stored["jobId"], "done").await;
    assert!(stack.recall("user0", "sail").await.contains(&"I sail.".into()));
    assert_eq!(stack.count("jobs WHERE kind = 'extract' AND state = 'running'").await, 40);

    stack.model.extraction.heal();
    jobs_end(&stack).await;
    assert_eq!(stack.count("items WHERE kind = 'memory'").await, 41);
}

#[tokio::test]
async fn a_poisonous_job_goes_dead_blocks_nobody_and_can_be_requeued() {
    let setup = eager().env("KEEPSAKE_JOB_ATTEMPTS", 3).env("KEEPSAKE_MODEL_JOBS", 1);
    let (stack, _embedder) = light_stack(setup).await;
    stack.model.extraction.answer_with(|request| match request.message.contains("hemlock") {
        true => Answer::from("I would rather not."),
        false => each_turn(request).into(),
    });
    let poisonous = extraction_of(&stack, "ada", "I grow hemlock.").await;
    stack.say("ada", "two", &["I keep hens."]).await;
    let dead = stack.job_reaches(&poisonous, "dead").await;
    assert_eq!(dead["attempts"], 3);
    assert_eq!(dead["error"], "the model's answer was not the JSON asked for");
    let listed = stack.post("ListJobs", json!({"states": ["dead"]})).await;
    assert_eq!(listed["jobs"], json!([dead]));
    stack.say("ada", "two", &["I sail."]).await;
    assert_eq!(stack.memories("ada").await, ["I keep hens.", "I sail."]);

    stack.model.extraction.answer_with(each_turn);
    stack.post("RequeueJob", json!({"jobId": poisonous})).await;
    stack.job_reaches(&poisonous, "done").await;
    assert_eq!(stack.memories("ada").await, ["I grow hemlock.", "I keep hens.", "I sail."]);
    let again = stack.refused("RequeueJob", json!({"jobId": poisonous})).await;
    assert_eq!(again.reason, "WRONG_STATE");
}

#[tokio::test]
async fn one_projects_flood_of_jobs_does_not_starve_another() {
    let (stack, _embedder) = light_stack(eager().env("KEEPSAKE_MODEL_JOBS", 2)).await;
    stack.model.extraction.fail(Fault::Stall);
    for user in 0..30 {
        extraction_of(&stack, &format!("user{user}"), "Flood.").await;
    }
    stack.model.extraction.wait_for_requests(2).await;
    let quiet = stack.new_project("quiet").await;
    extraction_of(&quiet, "ada", "Trickle.").await;

    // Of the two slots that come free, one goes to the project that has none.
    stack.model.extraction.release();
    let requests = stack.model.extraction.wait_for_requests(4).await;
    assert!(requests[2..4].iter().any(|request| request.message.contains("Trickle.")));
}

#[tokio::test]
async fn a_stopped_writer_finishes_what_it_can_and_hands_back_the_rest() {
    // A job that was not handed back would wait out this lease.
    let setup = eager().env("KEEPSAKE_JOB_LEASE", "1h").env("KEEPSAKE_WRITER_DRAIN", "1h");
    let (mut stack, _embedder) = light_stack(setup).await;
    stack.model.extraction.answer_with(each_turn);
    stack.model.extraction.fail(Fault::Stall);
    let finished = extraction_of(&stack, "ada", "I keep hens.").await;
    stack.model.extraction.wait_for_requests(1).await;
    let mut writer = stack.writers.remove(0);
    writer.signal(keepsake_devstack::Signal::SIGTERM);
    eventually("it stops listening", async || std::net::TcpStream::connect(&writer.grpc).is_err())
        .await;
    stack.model.extraction.release();
    assert!(writer.wait().await.success());
    assert_eq!(stack.job(&finished).await["state"], "done");

    stack.env.push(("KEEPSAKE_WRITER_DRAIN".into(), "200ms".into()));
    stack.add_writer().await;
    let cut_short = extraction_of(&stack, "ada", "I sail.").await;
    stack.model.extraction.wait_for_requests(2).await;
    assert!(stack.writers.remove(0).terminate().await.success());
    assert_eq!(stack.job(&cut_short).await["state"], "queued");

    stack.model.extraction.heal();
    stack.add_writer().await;
    jobs_end(&stack).await;
    assert_eq!(stack.memories("ada").await, ["I keep hens.", "I sail."]);
    assert_eq!(stack.count("jobs WHERE strikes > 0").await, 0);
}
