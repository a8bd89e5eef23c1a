//! Merging duplicates and summarising idle sessions.

use super::*;

const NAMED: &str = "Has a dog named Miso";
const CALLED: &str = "Has a dog that is called Miso";

async fn two_ways_to_say_it(stack: &Stack) {
    learn(stack, "one", "I have a dog named Miso", NAMED).await;
    learn(stack, "two", "My dog is called Miso", CALLED).await;
}

fn six_turns(session: &str, text: &str) -> Value {
    json!({"sessionId": session, "turns": vec![json!({"role": "user", "text": text}); 6]})
}

#[tokio::test]
async fn a_model_merges_a_paraphrase_and_its_sources_uses_and_history_are_kept() {
    let stack = Stack::start().await;
    two_ways_to_say_it(&stack).await;
    learn(&stack, "three", "I have a dog named Mika", "Has a dog named Mika").await;
    let private = with(saying("four", NAMED), json!({"agentId": "vet", "private": true}));
    extract(&stack, private, facts([fact("Owns a dog named Miso", 1, NAMED)])).await;
    let uses = "INSERT INTO memory_uses SELECT project_id, user_id, id, 3, now() FROM items
        WHERE kind = 'memory'";
    stack.execute(uses).await;

    stack.model.extraction.answer_with(|request| judging(request, |_| true));
    assert_eq!(maintain(&stack, 0, false).await["users_to_deduplicate"], 1);
    let asked = stack.model.extraction.last_request().message;
    assert!(
        asked.contains(CALLED) && !asked.contains("Mika") && !asked.contains("Owns"),
        "{asked}"
    );
    assert_eq!(
        stack.memories(USER).await,
        ["Has a dog named Mika", CALLED, "Owns a dog named Miso"]
    );
    let kept =
        call(&stack, "GetMemory", json!({"memoryId": find(&stack, CALLED).await["id"]})).await;
    assert_eq!(
        (kept["sources"].as_array().unwrap().len(), &kept["memory"]["uses"]),
        (2, &json!(6))
    );
    assert_eq!(texts(&kept["history"]), [NAMED, CALLED]);
    assert!(!context(&stack, "dog named Miso", json!({})).await.contains("OUTDATED"));
    assert_eq!(stack.count("token_usage WHERE purpose = 'deduplicate'").await, 1);

    call_on(&stack, "RestoreMemory", &find(&stack, NAMED).await).await;
    assert_eq!(maintain(&stack, 0, false).await["users_to_deduplicate"], Value::Null);
    assert_eq!(stack.memories(USER).await.len(), 4);
}

#[tokio::test]
async fn a_model_that_calls_everything_the_same_merges_nothing() {
    let stack = Stack::start().await;
    two_ways_to_say_it(&stack).await;
    stack.model.extraction.answer_with(|request| saying_yes(request, |_| true));
    maintain(&stack, 0, false).await;
    assert!(stack.model.extraction.last_request().message.contains("pairs"));
    assert_eq!(stack.memories(USER).await, [NAMED, CALLED]);
}

#[tokio::test]
async fn without_a_model_only_equal_words_merge_and_no_job_waits() {
    let stack = Setup::default().no_model().start().await;
    call(&stack, "Capture", six_turns("one", "We planned the trip")).await;
    for text in [NAMED, CALLED, "Flies to Rome", "Flies from Rome"] {
        stack.remember(USER, text).await;
    }
    remember(&stack, "The user flies to Rome", json!({"pinned": true})).await;
    remember(&stack, "I flies to Rome", json!({"agentId": "spy", "private": true})).await;

    assert_eq!(maintain(&stack, 30, false).await, json!({"memories": 6, "merged": 1}));
    assert_eq!(find(&stack, "Flies to Rome").await["pinned"], true);
    assert_eq!(stack.count("jobs WHERE kind IN ('deduplicate', 'summarise')").await, 0);
}

#[tokio::test]
async fn an_idle_session_is_summarised_once_for_each_audience() {
    let stack = Stack::start().await;
    let private = json!({"agentId": "coach", "private": true});
    extract(&stack, six_turns("one", "We planned the trip to Lisbon"), facts([])).await;
    extract(&stack, with(six_turns("one", "Flying scares me"), private), facts([])).await;
    call(&stack, "Capture", with(six_turns("held", "Secret"), json!({"holdExtraction": true})))
        .await;
    stack.say(USER, "short", &["Hello"]).await;
    assert_eq!(maintain(&stack, 6, false).await, json!({}));
    assert_eq!(maintain(&stack, 8, true).await, json!({"sessions_to_summarise": 1}));

    let before = stack.model.extraction.requests().len();
    stack.model.extraction.push(json!({"summary": "Planned a trip to Lisbon."}));
    stack.model.extraction.push(json!({"summary": "Said that flying scares them."}));
    maintain(&stack, 8, false).await;
    maintain(&stack, 9, false).await;
    let asked = stack.model.extraction.requests().split_off(before);
    assert_eq!(asked.len(), 2);
    assert!(!asked[0].message.contains("Flying"));
    let trip = find(&stack, "Planned a trip to Lisbon.").await;
    assert_eq!((&trip["origin"], &trip["type"]), (&json!("summary"), &json!("episodic")));
    assert_eq!(find(&stack, "Said that flying scares them.").await["private"], true);
    let sources =
        call(&stack, "GetMemory", json!({"memoryId": trip["id"]})).await["sources"].take();
    assert_eq!(sources.as_array().unwrap().len(), 6);
    assert!(stack.count("token_usage WHERE purpose = 'summarise'").await > 0);
}

#[tokio::test]
async fn e8_erasing_a_session_takes_its_facts_summary_and_merged_wording() {
    let stack = Stack::start().await;
    let said = "I collect Zorblats. The hens, I keep them";
    let first = facts([
        fact("Collects Zorblats", 1, "I collect Zorblats"),
        fact("Keeps hens", 1, "hens, I keep"),
    ]);
    extract(&stack, six_turns("one", said), first).await;
    learn(&stack, "two", "I keep hens", "The user keeps hens").await;
    learn(&stack, "two", "I sail", "Sails").await;
    learn(&stack, "one", "I sail", "The user sails").await;
    stack.model.extraction.push(json!({"summary": "Talked of Zorblats and hens."}));
    assert_eq!(maintain(&stack, 8, false).await["merged"], 2);
    assert_eq!(find(&stack, "Talked of Zorblats and hens.").await["state"], "current");

    call(&stack, "Forget", json!({"sessionId": "one"})).await;
    assert_eq!(stack.residue("Zorblat").await, [""; 0]);
    assert_eq!(stack.memories(USER).await, ["Keeps hens", "Sails"]);
    assert_eq!(stack.count("items WHERE text = 'The user sails'").await, 0);
    let hens = json!({"memoryId": find(&stack, "Keeps hens").await["id"]});
    let sources = call(&stack, "GetMemory", hens).await["sources"].take();
    assert_eq!((sources.as_array().unwrap().len(), &sources[0]["sessionId"]), (1, &json!("two")));
}
