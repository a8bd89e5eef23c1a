//! "Forget about it" in chat, and erasure while a job runs.

use super::*;

/// The user sees a doctor, says so twice, and asks to forget it.
async fn withdraw_halm(stack: &Stack) {
    let turns = json!({"turns": [
        {"role": "user", "text": "I see Dr Halm. I keep hens."},
        {"role": "assistant", "text": "Is Halm nearby?"},
    ]});
    let first = [fact("Sees Dr Halm", 1, "I see Dr Halm"), fact("Keeps hens", 1, "I keep hens")];
    extract(stack, turns, facts(first)).await;
    learn(stack, "two", "I see Dr Okoye", "Sees Dr Okoye").await;
    let said = "Forget about Dr Halm";
    let answer = json!({
        "memories": [fact("Wants to forget Dr Halm", 1, said)],
        "forget": [{"turn": 1, "quote": said, "topic": "Dr", "targets": ["m1", "m2", "m3"]}],
    });
    extract(stack, saying("three", said), answer).await;
    assert_eq!(stack.memories(USER).await, ["Keeps hens", "Sees Dr Okoye"]);
}

#[tokio::test]
async fn e7_a_request_to_forget_hides_at_once_and_erases_after_the_grace_period() {
    let stack = Stack::start().await;
    withdraw_halm(&stack).await;
    assert_eq!(find(&stack, "Sees Dr Halm").await["state"], "withdrawn");
    assert!(!context(&stack, "Dr Halm", json!({})).await.contains("Halm"));
    for session in ["one", "three"] {
        stack.chat(USER, session, "Who is my doctor?").await;
        stack.say(USER, session, &["Thanks"]).await;
        for request in [stack.model.chat.last_request(), stack.model.extraction.last_request()] {
            assert!(!format!("{:?} {}", request.history, request.message).contains("Halm"));
        }
    }

    assert_eq!(maintain(&stack, 6, false).await["erased"], Value::Null);
    assert_eq!(maintain(&stack, 8, false).await["erased"], 1);
    assert_eq!(stack.residue("Halm").await, [""; 0]);
    assert!(context(&stack, "hens", json!({})).await.contains("Keeps hens"));
}

#[tokio::test]
async fn e7_a_withdrawn_memory_is_restored_with_its_turns() {
    let stack = Stack::start().await;
    withdraw_halm(&stack).await;
    call_on(&stack, "RestoreMemory", &find(&stack, "Sees Dr Halm").await).await;
    maintain(&stack, 8, false).await;

    assert_eq!(stack.memories(USER).await, ["Keeps hens", "Sees Dr Halm", "Sees Dr Okoye"]);
    let turns = call(&stack, "ListTurns", json!({"sessionId": "one"})).await;
    assert_eq!(texts(&turns["turns"]), ["I see Dr Halm. I keep hens.", "Is Halm nearby?"]);
}

#[tokio::test]
async fn e7_dropping_a_subject_hides_nothing_and_forget_that_hides_the_last_thing_said() {
    let stack = Stack::start().await;
    learn(&stack, "one", "I asked for a refund", "Asked for a refund").await;
    let forget = |quote, topic| json!({"memories": [], "forget": [{"turn": 1, "quote": quote, "topic": topic, "targets": ["m1"]}]});
    let said = saying("one", "Forget the refund, just replace it");
    extract(&stack, said, forget("Forget the refund", "the refund")).await;
    assert_eq!(stack.count("items WHERE hidden IS NOT NULL").await, 0);

    stack.say(USER, "one", &["I owe my cousin money."]).await;
    extract(&stack, saying("one", "Please forget that."), forget("forget that", "")).await;
    assert_eq!(stack.memories(USER).await, ["Asked for a refund"]);
    assert!(!context(&stack, "cousin", json!({})).await.contains("cousin"));
}

#[tokio::test]
async fn e6_a_job_that_outlives_an_erasure_writes_nothing() {
    let stack = Setup::default().env("KEEPSAKE_EXTRACT_TURNS", 1).start().await;
    stack.model.extraction.answer_with(each_turn);
    for (scope, calls) in [(json!({"all": true}), 1), (json!({"sessionId": "one"}), 3)] {
        stack.model.extraction.fail_once(Fault::Stall);
        stack.capture(USER, "one", &["I collect Zorblats"], false).await;
        stack.model.extraction.wait_for_requests(calls).await;
        call(&stack, "Forget", scope).await;
        stack.model.extraction.release();

        stack.say(USER, "two", &["I keep hens"]).await;
        assert_eq!(stack.memories(USER).await, ["I keep hens"]);
        assert_eq!(stack.residue("Zorblat").await, [""; 0]);
    }
}
