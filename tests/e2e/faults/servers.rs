//! Redis and PostgreSQL go away, and come back.

use keepsake_devstack::Signal;
use keepsake_tests::prelude::*;

use super::{jobs_end, light_stack, message, turns};

#[tokio::test]
async fn the_answers_are_the_same_whatever_happens_to_redis() {
    let (mut stack, _embedder) = light_stack(Setup::default()).await;
    let states = ["up", "flushed", "frozen", "down"];
    for user in states {
        let said =
            json!([{"role": "user", "text": "I keep hens.", "time": "2026-03-01T10:00:00Z"}]);
        let capture = json!({"userId": user, "sessionId": "old", "turns": said, "wait": true});
        stack.post("Capture", capture).await;
        stack.chat(user, "new", "Good morning.").await;
        stack.say(user, "other", &["It rains."]).await;
        stack.recall(user, "Do I keep hens?").await;
    }
    jobs_end(&stack).await;
    assert_ne!(stack.redis_command::<u32>(&["DBSIZE"]).await, 0);

    let mut answers = Vec::new();
    for state in states {
        match state {
            "flushed" => stack.redis_command(&["FLUSHALL"]).await,
            "frozen" => stack.redis.process().signal(Signal::SIGSTOP).unwrap(),
            "down" => stack.redis.stop().await.unwrap(),
            _ => {}
        }
        let recalled = stack.recall(state, "Do I keep hens?").await;
        let degraded = stack.chat(state, "new", "Do I keep hens?").await["degraded"].take();
        let asked = stack.model.chat.last_request();
        assert!(asked.message.contains("I keep hens.") && asked.history.len() == 2, "{asked:?}");
        answers.push((recalled, degraded, asked.history, asked.message.matches("hens").count()));
    }
    assert!(answers.iter().all(|answer| *answer == answers[0]), "{answers:#?}");
}

#[tokio::test]
async fn an_erasure_while_redis_is_away_says_so_and_is_purged_later() {
    let (stack, _embedder) = light_stack(Setup::default().proxied()).await;
    let link = stack.redis_link();
    for (user, break_link) in [("ada", &(|| link.cut()) as &dyn Fn()), ("bo", &|| link.stall())] {
        eventually("Redis holds the text", async || {
            stack.chat(user, "one", "My cat is Quillomar.").await;
            stack.residue("Quillomar").await.iter().any(|place| place.starts_with("redis"))
        })
        .await;
        break_link();
        let forget = json!({"userId": user, "all": true, "requestId": "once"});
        assert_eq!(stack.post("Forget", forget.clone()).await["cachePurgePending"], true);
        let left = stack.residue("Quillomar").await;
        assert!(matches!(&left[..], [place] if place.starts_with("redis")), "{left:?}");

        link.restore();
        stack.chat(user, "one", "Who is my cat?").await;
        assert!(!stack.model.chat.last_request().raw.to_string().contains("Quillomar"));
        eventually("it is purged", async || stack.residue("Quillomar").await.is_empty()).await;
        let settled =
            async || stack.post("Forget", forget.clone()).await["cachePurgePending"] == false;
        eventually("the receipt says so", settled).await;
    }
}

#[tokio::test]
async fn a_restart_of_postgres_gives_unavailable_and_then_recovery() {
    let (stack, _embedder) = light_stack(Setup::default().own_postgres()).await;
    stack.model.extraction.answer_with(each_turn);
    let ready = async || stack.request(reqwest::Method::GET, "/readyz").send().await.unwrap();
    stack.capture("ada", "one", &["I keep hens."], false).await;

    stack.postgres().await.stop().await.unwrap();
    let (chat, recall, unready) = tokio::join!(
        stack.refused("Chat", message("Hello")),
        stack.refused("Recall", json!({"userId": "ada", "query": "hens"})),
        ready(),
    );
    for refusal in [chat, recall] {
        assert_eq!([refusal.status, refusal.reason], ["UNAVAILABLE", "STORE_UNAVAILABLE"]);
    }
    assert_eq!(unready.status(), 503);

    stack.postgres().await.restart().await.unwrap();
    eventually("the gateway is ready", async || ready().await.status() == 200).await;
    stack.say("ada", "one", &["I sail."]).await;
    assert_eq!(turns(&stack).await, ["I keep hens.", "I sail."]);
    assert_eq!(stack.memories("ada").await, ["I keep hens.", "I sail."]);
}

/// As after a failover, when the old server's connections are never closed.
#[tokio::test]
async fn connections_that_went_silent_are_replaced() {
    let setup = Setup::default().proxied().env("KEEPSAKE_DATABASE_POOL", 1);
    let setup = setup.env("KEEPSAKE_JOB_LEASE", "5s").env("KEEPSAKE_CALL_TIMEOUT", "10s");
    let (stack, _embedder) = light_stack(setup).await;
    stack.say("ada", "one", &["I keep hens."]).await;
    stack.postgres_link().abandon();

    let answers = async || stack.try_post("ListUsers", json!({})).await.is_ok();
    eventually("the gateway answers", answers).await;
    stack.say("ada", "one", &["I sail."]).await;
    assert_eq!(stack.count("vectors").await, 2);
}
