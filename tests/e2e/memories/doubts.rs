//! Claims that the user's words do not plainly bear out, and the second opinion on them.

use std::sync::Arc;

use super::*;

const IMPLIED: &str = "First day at Globex!";

async fn at_acme() -> Stack {
    let stack = Stack::start().await;
    learn(&stack, "one", "I work at Acme", "Works at Acme").await;
    stack
}

async fn start_at_globex(stack: &Stack) -> Value {
    let answer = facts([replacing("Works at Globex", IMPLIED, &["m1"])]);
    extract(stack, saying("two", IMPLIED), answer).await
}

async fn disputed(stack: &Stack) -> Vec<String> {
    texts(&call(stack, "ListMemories", json!({"inConflict": true})).await["memories"])
}

async fn assert_both_are_kept(stack: &Stack, report: Value) {
    assert_eq!(report, json!({"disputed": 1, "overruled": 1}));
    assert_eq!(stack.memories(USER).await, ["Works at Acme", "Works at Globex"]);
    assert_eq!(stack.count("jobs WHERE kind = 'extract' AND attempts > 1").await, 0);
    assert_eq!(disputed(stack).await, ["Works at Acme"]);
}

#[tokio::test]
async fn an_implied_change_holds_if_a_credible_model_confirms_it() {
    let stack = at_acme().await;
    learn(&stack, "one", "I keep hens", "Keeps hens").await;
    let model = &stack.model.extraction;
    model.answer_with(|request| judging(request, |pair| pair["known"] == "Works at Acme"));
    let answer = facts([replacing("Works at Globex", IMPLIED, &["m1", "m2"])]);
    let report = extract(&stack, saying("two", IMPLIED), answer).await;

    assert_eq!(report, json!({"superseded": 1, "confirmed": 1, "overruled": 1}));
    assert_eq!(stack.memories(USER).await, ["Keeps hens", "Works at Globex"]);
    let now = context(&stack, "Where do I work?", json!({})).await;
    assert!(now.lines().all(|line| !line.contains("Acme") || line.contains("OUTDATED")), "{now}");
    assert_eq!(stack.count("token_usage WHERE purpose = 'extract' AND calls = 4").await, 1);
}

#[tokio::test]
async fn a_plain_change_and_one_that_no_opinion_could_make_need_no_second_call() {
    let stack = at_acme().await;
    stack.remember(USER, "Is on the Pro plan").await;
    let (said, passing) = ("I now work at Initech", json!({"expires": &in_days(3)[..10]}));
    let answer = facts([
        with(replacing("Helps at Hooli", "Helping at Hooli", &["m1"]), passing),
        replacing("Is on the Max plan", "Max, here we go", &["m2"]),
        replacing("Works at Initech", said, &["m1"]),
    ]);
    let turn = saying("two", &format!("Helping at Hooli. Max, here we go. {said}."));
    let report = extract(&stack, turn, answer).await;
    assert_eq!(report, json!({"added": 1, "disputed": 1, "superseded": 1, "overruled": 2}));
    assert_eq!(stack.model.extraction.requests().len(), 2);
}

#[tokio::test]
async fn both_are_kept_if_the_second_answer_is_unreadable_wrong_or_no() {
    let answers: [fn(&ChatRequest) -> Value; 3] = [
        |_| json!("Certainly!"),
        |request| saying_yes(request, |pair| pair["known"] == "Works at Acme"),
        |request| judging(request, |_| false),
    ];
    for answer in answers {
        let stack = at_acme().await;
        stack.model.extraction.answer_with(answer);
        assert_both_are_kept(&stack, start_at_globex(&stack).await).await;
    }
}

#[tokio::test]
async fn both_are_kept_if_the_second_call_fails() {
    let stack = at_acme().await;
    let model = Arc::downgrade(&stack.model.extraction);
    stack.model.extraction.answer_with(move |_| {
        model.upgrade().unwrap().fail(Fault::Status(401));
        facts([replacing("Works at Globex", IMPLIED, &["m1"])])
    });
    let job = stack.say(USER, "two", &[IMPLIED]).await["extractionJobId"].take();
    assert_both_are_kept(&stack, stack.job(&job).await["report"].take()).await;
    assert_eq!(stack.model.extraction.requests().len(), 3);
}

#[tokio::test]
async fn a_request_to_forget_in_unknown_words_is_heeded_if_a_credible_model_confirms_it() {
    let stack = at_acme().await;
    learn(&stack, "two", "I keep hens", "Keeps hens").await;
    let said = "I'd prefer that Acme stayed off the record";
    let request = json!({"turn": 1, "quote": said, "topic": "hens", "targets": ["m1", "m2"]});
    let model = &stack.model.extraction;
    model.answer_with(|request| judging(request, |pair| pair["known"] == "Works at Acme"));
    extract(&stack, saying("three", said), json!({"memories": [], "forget": [request]})).await;

    assert_eq!(stack.memories(USER).await, ["Keeps hens"]);
    assert_eq!(find(&stack, "Works at Acme").await["state"], "withdrawn");
    assert!(!context(&stack, "Acme", json!({})).await.contains("Acme"));
}

#[tokio::test]
async fn the_doubt_lies_on_what_the_user_said_earlier() {
    let stack = at_acme().await;
    start_at_globex(&stack).await;
    let now = context(&stack, "Where do I work?", json!({})).await;
    assert!(now.contains("disagrees) Works at Acme") && now.contains("] Works at Globex"), "{now}");

    let said = "Long day at Acme";
    extract(&stack, saying("three", said), facts([replacing("Works at Acme", said, &["m2"])]))
        .await;
    assert_eq!(disputed(&stack).await, ["Works at Globex"]);

    let said = "I now work at Initech";
    let answer = facts([replacing("Works at Initech", said, &["m2"])]);
    assert_eq!(extract(&stack, saying("four", said), answer).await, json!({"superseded": 1}));
    assert!(!disputed(&stack).await.contains(&"Works at Initech".into()));
}

#[tokio::test]
async fn a_doubt_does_not_silence_a_standing_memory() {
    let stack = Stack::start().await;
    let (allergy, said) = ("Cannot eat sesame", "Tried sesame bagels");
    let first = with(fact(allergy, 1, allergy), json!({"standing": true}));
    extract(&stack, saying("one", allergy), facts([first])).await;
    extract(&stack, saying("two", said), facts([replacing(said, said, &["m1"])])).await;
    assert_eq!(disputed(&stack).await, [said]);
}
