//! Model calls that wait: for a model, for a backfill, or for the next day.

use super::*;

#[tokio::test]
async fn turns_stored_without_a_model_are_backfilled_once_there_is_one() {
    let mut stack = Setup::default().no_model().start().await;
    stack.model.extraction.answer_with(each_turn);
    let job = stack.say(USER, "one", &["I keep hens", "I sail"]).await["extractionJobId"].take();
    stack.say("bob", "one", &["I row"]).await;
    assert_eq!(stack.refused("Backfill", json!({})).await.status, "FAILED_PRECONDITION");

    stack.writers.clear();
    stack.env.extend(stack.model.env());
    stack.add_writer().await;
    assert_eq!(call(&stack, "Backfill", json!({})).await, json!({"jobs": 1, "turns": 2}));
    stack.job_reaches(&job, "done").await;
    assert_eq!(stack.memories(USER).await, ["I keep hens", "I sail"]);
    assert_eq!(stack.count("jobs WHERE state = 'held' AND user_id = 'bob'").await, 1);
}

#[tokio::test]
async fn the_daily_cap_pauses_a_projects_jobs_and_loses_none() {
    let stack = Setup::default().env("KEEPSAKE_EXTRACT_TURNS", 1).start().await;
    stack.model.extraction.answer_with(each_turn);
    stack.post("UpdateProject", json!({"settings": {"dailyTokenCap": 100}})).await;
    stack.say(USER, "one", &["I keep hens"]).await;
    let usage = stack.post("GetUsage", json!({})).await["usage"][0].take();
    assert_eq!((&usage["purpose"], &usage["calls"]), (&json!("extract"), &json!("1")));
    assert!(usage["inputTokens"].as_str().unwrap().parse::<u32>().unwrap() > 512);

    let job = stack.capture(USER, "one", &["I sail"], false).await["extractionJobId"].take();
    let paused = async || stack.job(&job).await["error"].as_str().unwrap().contains("token cap");
    eventually("the job is paused", paused).await;
    assert_eq!(stack.model.extraction.requests().len(), 1);
    let other = stack.new_project("other").await;
    other.say(USER, "one", &["I row"]).await;
    assert_eq!(other.memories(USER).await, ["I row"]);

    stack.execute("UPDATE token_usage SET day = day - 1; UPDATE jobs SET run_at = now()").await;
    stack.job_reaches(&job, "done").await;
    assert_eq!(stack.memories(USER).await, ["I keep hens", "I sail"]);
}
