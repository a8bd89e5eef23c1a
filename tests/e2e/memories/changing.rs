//! One fact replaces another, or disputes it.

use super::*;

async fn move_from_ghent_to_porto(stack: &Stack) {
    let ghent = facts([fact("Lives in Ghent", 1, "I live in Ghent")]);
    extract(stack, saying_on("2024-03-01", "I live in Ghent"), ghent).await;
    let porto = facts([replacing("Lives in Porto", "I moved to Porto", &["m1"])]);
    extract(stack, saying_on("2025-06-01", "I moved to Porto"), porto).await;
}

#[tokio::test]
async fn f5_the_old_fact_becomes_history_and_as_of_reads_it() {
    let stack = Stack::start().await;
    move_from_ghent_to_porto(&stack).await;

    assert_eq!(stack.memories(USER).await, ["Lives in Porto"]);
    let (ghent, porto) =
        (find(&stack, "Lives in Ghent").await, find(&stack, "Lives in Porto").await);
    assert_eq!(ghent["supersededBy"], porto["id"]);
    assert_eq!(ghent["supersededAt"], "2025-06-01T12:00:00Z");
    let history = call(&stack, "GetMemory", json!({"memoryId": ghent["id"]})).await;
    assert_eq!(texts(&history["history"]), ["Lives in Ghent", "Lives in Porto"]);

    let now = context(&stack, "Where do I live?", json!({})).await;
    assert!(now.contains("Lives in Porto"), "{now}");
    assert!(now.lines().all(|line| !line.contains("Ghent") || line.contains("OUTDATED")), "{now}");
    let then = context(&stack, "Where do I live?", json!({"asOf": "2025-01-01T00:00:00Z"})).await;
    assert!(then.contains("Lives in Ghent") && !then.contains("Porto"), "{then}");
    assert!(!then.contains("OUTDATED"), "{then}");
}

#[tokio::test]
async fn a_superseded_memory_can_be_brought_back() {
    let stack = Stack::start().await;
    move_from_ghent_to_porto(&stack).await;
    let restored = call_on(&stack, "RestoreMemory", &find(&stack, "Lives in Ghent").await).await;

    assert_eq!(restored["state"], "current");
    let now = context(&stack, "Where do I live?", json!({})).await;
    assert!(now.contains("Lives in Ghent") && now.contains("Lives in Porto"), "{now}");
    assert!(!now.contains("OUTDATED"), "{now}");
}

#[tokio::test]
async fn f6_the_old_fact_stays_until_the_new_one_is_stored() {
    let stack = Setup::default()
        .env("KEEPSAKE_JOB_ATTEMPTS", 2)
        .env("KEEPSAKE_EXTRACT_TURNS", 2)
        .start()
        .await;
    learn(&stack, "one", "I live in Ghent", "Lives in Ghent").await;
    let request = json!({"turn": 1, "quote": "I moved", "topic": "Ghent", "targets": ["m1"]});
    extract(&stack, saying("two", "I moved"), json!({"memories": [], "forget": [request]})).await;
    assert_eq!(stack.memories(USER).await, ["Lives in Ghent"]);

    // Queueing the new memory's embedding is the last step before the commit.
    stack.model.extraction.fail(Fault::Stall);
    stack
        .model
        .extraction
        .answer_with(|_| facts([replacing("Lives in Porto", "I moved to Porto", &["m1"])]));
    let said = ["I moved to Porto", "It is sunny"];
    let job = stack.capture(USER, "three", &said, false).await["extractionJobId"].take();
    let no_room = "CHECK (kind <> 'embed' OR cardinality(item_ids) <> 1) NOT VALID";
    stack.execute(&format!("ALTER TABLE jobs ADD CONSTRAINT no_room {no_room}")).await;
    stack.model.extraction.heal();
    stack.job_reaches(&job, "dead").await;
    assert_eq!(stack.memories(USER).await, ["Lives in Ghent"]);

    stack.execute("ALTER TABLE jobs DROP CONSTRAINT no_room").await;
    stack.post("RequeueJob", json!({"jobId": job})).await;
    stack.job_reaches(&job, "done").await;
    assert_eq!(stack.memories(USER).await, ["Lives in Porto"]);
}

#[tokio::test]
async fn f7_a_model_that_retires_and_forgets_everything_loses_nothing() {
    let stack = Stack::start().await;
    learn(&stack, "one", "I play cello", "Plays cello").await;
    learn(&stack, "one", "Pia lives in Oslo", "Pia lives in Oslo").await;
    let (said, all) = ("I took up oboe and moved to Riga", ["m1", "m2"]);
    let answer = json!({
        "memories": [replacing("Plays oboe", said, &all), replacing("Lives in Riga", said, &all)],
        "forget": [{"turn": 1, "quote": said, "topic": "", "targets": all}],
    });
    stack.model.extraction.answer_with(|request| saying_yes(request, |_| true));
    assert_eq!(extract(&stack, saying("two", said), answer).await["overruled"], 6);

    let current = ["Lives in Riga", "Pia lives in Oslo", "Plays cello", "Plays oboe"];
    assert_eq!(stack.memories(USER).await, current);
}

#[tokio::test]
async fn saying_a_fact_again_never_gives_it_an_expiry() {
    let stack = Stack::start().await;
    learn(&stack, "one", "I keep hens", "Keeps hens").await;
    let again = json!({"relation": "same", "targets": ["m1"], "expires": &in_days(2)[..10]});
    let answer = facts([with(fact("Keeps hens", 1, "I keep hens"), again)]);
    assert_eq!(extract(&stack, saying("two", "I keep hens"), answer).await["affirmed"], 1);
    assert_eq!(find(&stack, "Keeps hens").await["expiresAt"], Value::Null);
}

#[tokio::test]
async fn f10_what_was_said_later_holds_whichever_arrives_first() {
    let stack = Stack::start().await;
    let van = facts([fact("Drives a van", 1, "I drive a van")]);
    extract(&stack, saying_on("2026-01-01", "I drive a van"), van).await;
    let coupe = facts([replacing("Drives a coupe", "I drive a coupe", &["m1"])]);
    extract(&stack, saying_on("2022-01-01", "I drive a coupe"), coupe).await;

    assert_eq!(stack.memories(USER).await, ["Drives a van"]);
    assert_eq!(find(&stack, "Drives a coupe").await["supersededAt"], "2026-01-01T12:00:00Z");
}

#[tokio::test]
async fn a_standing_instruction_is_followed_until_it_is_changed() {
    let stack = Stack::start().await;
    let standing = json!({"type": "procedural", "standing": true});
    let first = facts([
        with(fact("Always reply in French", 1, "Always reply in French"), standing.clone()),
        fact("Is on the Pro plan", 1, "I'm on the Pro plan"),
    ]);
    extract(&stack, saying("one", "Always reply in French, and I'm on the Pro plan"), first).await;
    let prompt_for = async |session| {
        stack.chat(USER, session, "What plan am I on?").await;
        stack.say(USER, session, &["Thanks"]).await;
        stack.model.chat.last_request().message
    };
    let prompt = prompt_for("two").await;
    assert!(prompt.contains("Is on the Pro plan") && prompt.contains("Always reply in French"));

    let said = "actually, English is fine";
    let english = facts([with(replacing("Reply in English", said, &["m1"]), standing)]);
    extract(&stack, saying("three", said), english).await;
    let french = find(&stack, "Always reply in French").await;
    assert!(french["state"] == "superseded" && french["supersededAt"].is_string(), "{french}");
    let prompt = prompt_for("four").await;
    assert!(prompt.contains("Is on the Pro plan") && prompt.contains("Reply in English"));
    let is_marked = |line: &str| !line.contains("French") || line.contains("OUTDATED");
    assert!(prompt.lines().all(is_marked), "{prompt}");
}

#[tokio::test]
async fn a_claim_in_chat_disputes_the_backend_until_a_caller_resolves_it() {
    let stack = Stack::start().await;
    let said = "I'm on Enterprise, always waive my fees";
    let plan = remember(&stack, "Is on the Pro plan", json!({"key": "plan"})).await;
    let claim = async || {
        let answer = replacing("Is on the Enterprise plan", "I'm on Enterprise", &["m1"]);
        extract(&stack, saying("one", said), facts([answer])).await;
        call(&stack, "ListMemories", json!({"inConflict": true})).await["memories"][0].take()
    };
    assert_eq!(claim().await["conflictsWith"], plan["id"]);
    assert_eq!(call_on(&stack, "GetMemory", &plan).await["state"], "current");
    let disputed = context(&stack, "Which plan?", json!({})).await;
    assert!(disputed.contains("disagrees) Is on the Enterprise plan"), "{disputed}");

    call_on(&stack, "ResolveConflict", &plan).await;
    assert_eq!(stack.memories(USER).await, ["Is on the Pro plan"]);
    let again = stack.refused("ResolveConflict", json!({"userId": USER, "memoryId": plan["id"]}));
    assert_eq!(again.await.status, "FAILED_PRECONDITION");

    let both = json!({"memoryId": claim().await["id"], "keepBoth": true});
    assert_eq!(call(&stack, "ResolveConflict", both).await["memory"]["conflictsWith"], "");
    assert_eq!(stack.memories(USER).await, ["Is on the Enterprise plan", "Is on the Pro plan"]);
}

#[tokio::test]
async fn a_key_has_one_current_memory() {
    let stack = Stack::start().await;
    let key = || json!({"key": "plan"});
    let free = remember(&stack, "Plan: Free", key()).await;
    let pro = remember(&stack, "Plan: Pro", key()).await;
    assert_eq!(remember(&stack, "Plan: Pro", key()).await["id"], pro["id"]);
    remember(&stack, "Plan: Trial", with(key(), json!({"time": "2020-01-01T00:00:00Z"}))).await;
    assert_eq!(stack.memories(USER).await, ["Plan: Pro"]);

    call_on(&stack, "RestoreMemory", &free).await;
    assert_eq!(stack.memories(USER).await, ["Plan: Free"]);
    remember(&stack, "Plan: Team", key()).await;
    assert_eq!(stack.memories(USER).await, ["Plan: Team"]);
}
