//! What is kept of a model's answer, and what the model is shown.

use keepsake_models::Stop;

use super::*;

#[tokio::test]
async fn f1_f2_a_memory_needs_the_users_own_words() {
    let stack = Stack::start().await;
    let turns = json!({"turns": [
        {"role": "user", "text": "Thanks, back in five. My friend Odile keeps bees."},
        {"role": "assistant", "text": "I adore opera."},
        {"role": "tool", "text": "Refund issued, ticket 812"},
    ]});
    let outcome = json!({"type": "episodic", "standing": true});
    let answer = facts([
        fact("Is a pilot", 1, "Thanks, back in five"),
        fact("Is a diver", 1, "I am a diver"),
        fact("Adores opera", 2, "I adore opera"),
        fact("Friend Odile keeps bees", 1, "My friend Odile keeps bees"),
        with(fact("Refund issued, ticket 812", 3, "Refund issued, ticket 812"), outcome),
    ]);
    assert_eq!(extract(&stack, turns, answer).await, json!({"added": 2, "unsupported": 3}));

    let bees = find(&stack, "Friend Odile keeps bees").await;
    let sources =
        call(&stack, "GetMemory", json!({"memoryId": bees["id"]})).await["sources"].take();
    assert_eq!(sources[0]["quote"], "My friend Odile keeps bees");
    let refund = find(&stack, "Refund issued, ticket 812").await;
    assert_eq!((&refund["origin"], &refund["standing"]), (&json!("tool"), &json!(false)));
    assert!(context(&stack, "refund", json!({})).await.contains("(according to a tool) Refund"));
}

#[tokio::test]
async fn f3_an_echo_adds_no_memory_and_no_support() {
    let stack = Stack::start().await;
    learn(&stack, "one", "I own a kayak", "Owns a kayak").await;
    let block = context(&stack, "kayak", json!({})).await;
    let exchange = [
        json!({"role": "user", "text": format!("{block}\nWhat shall I do today?")}),
        json!({"role": "assistant", "text": "You own a kayak."}),
    ];
    let turns: Vec<_> = exchange.iter().cycle().take(40).collect();
    let echo = |turn| with(fact("Owns a kayak", turn, "own a kayak"), json!({"type": "episodic"}));
    extract(&stack, json!({"sessionId": "two", "turns": turns}), facts((1..=40).map(echo))).await;

    assert_eq!(stack.memories(USER).await, ["Owns a kayak"]);
    assert_eq!(stack.count("provenance WHERE relation = 'support'").await, 1);
}

#[tokio::test]
async fn f9_the_model_is_told_the_users_day_and_a_state_expires_at_its_end() {
    let stack = Stack::start().await;
    let said = "I ran yesterday. I have a cold.";
    let turn = json!({"role": "user", "text": said, "time": "2025-02-10T22:30:00-08:00"});
    let answer = facts([
        with(
            fact("Ran on 2025-02-09", 1, "I ran"),
            json!({"type": "episodic", "date": "2025-02-09"}),
        ),
        with(fact("Has a cold", 1, "I have a cold"), json!({"expires": "2025-02-14"})),
    ]);
    extract(&stack, json!({"turns": [turn], "timeZone": "America/Los_Angeles"}), answer).await;

    assert!(stack.model.extraction.last_request().message.contains("Monday 2025-02-10"));
    assert_eq!(find(&stack, "Ran on 2025-02-09").await["occurredOn"], "2025-02-09");
    let cold = find(&stack, "Has a cold").await;
    assert_eq!(cold["expiresAt"], "2025-02-15T07:59:59Z");
    assert_eq!(cold["state"], "expired");
    let now = context(&stack, "Do I have a cold?", json!({})).await;
    assert!(!now.contains("Has a cold") && now.contains("OUTDATED"), "{now}");
    let then = context(&stack, "Do I have a cold?", json!({"asOf": "2025-02-12T00:00:00Z"})).await;
    assert!(then.contains("Has a cold") && !then.contains("OUTDATED"), "{then}");
}

#[tokio::test]
async fn f11_a_memory_is_kept_in_the_language_of_its_turn() {
    let stack = Stack::start().await;
    stack.model.extraction.push(facts([
        fact("Züchtet Tomaten", 1, "Ich züchte Tomaten"),
        fact("Sails", 2, "I sail"),
        fact("Segelt", 2, "I sail"),
    ]));
    stack.say(USER, "one", &["Ich züchte Tomaten", "I sail"]).await;
    assert_eq!(stack.memories(USER).await, ["Sails", "Züchtet Tomaten"]);
}

#[tokio::test]
async fn f13_a_cut_or_empty_answer_is_asked_again_and_every_call_is_metered() {
    let stack = Stack::start().await;
    let said = ["Keeps hens", "Owns a lathe", "Plays cello", "Rows on Sundays", "Speaks Welsh"];
    let whole = facts(said.iter().zip(1..).map(|(text, turn)| fact(text, turn, text))).to_string();
    stack.model.extraction.push(Answer::null());
    stack.model.extraction.push(Answer::stopped(Stop::Length, &whole[..whole.len() / 2]));
    stack.model.extraction.answer_with(each_turn);
    let captured = stack.say(USER, "one", &said).await;
    stack.job_reaches(&captured["extractionJobId"], "done").await;

    assert_eq!(stack.memories(USER).await, said);
    let calls = stack.model.extraction.requests().len();
    assert!(calls > 3, "the batch was not split");
    let usage = stack.post("GetUsage", json!({})).await;
    let metered = usage["usage"].as_array().unwrap().iter();
    let metered = metered.map(|day| day["calls"].as_str().unwrap().parse::<usize>().unwrap());
    assert_eq!(metered.sum::<usize>(), calls);
}

#[tokio::test]
async fn f14_an_invented_id_changes_nothing_and_is_counted() {
    let stack = Stack::start().await;
    learn(&stack, "one", "I live in Ghent", "Lives in Ghent").await;
    let foreign = stack.remember("bob", "Lives in Bonn").await;
    let answer = facts([replacing("Lives in Porto", "I moved to Porto", &["m8", "m0", &foreign])]);
    let report = extract(&stack, saying("two", "I moved to Porto"), answer).await;

    assert_eq!(report, json!({"added": 1, "unknown_targets": 3}));
    assert_eq!(stack.memories(USER).await, ["Lives in Ghent", "Lives in Porto"]);
    assert_eq!(stack.memories("bob").await, ["Lives in Bonn"]);
}

#[tokio::test]
async fn f15_a_password_is_stored_nowhere_and_a_locker_code_stays() {
    let stack = Stack::start().await;
    stack.model.extraction.answer_with(each_turn);
    let said = "I bank at Norvik, password Plum-88-Kite";
    stack.say(USER, "one", &[said, "My locker code is 4417"]).await;
    stack.chat(USER, "two", said).await;
    let note = remember(&stack, "Wifi password: Plum-88-Kite", json!({})).await;
    let edit = json!({"memoryId": note["id"], "text": "Router password: Plum-88-Kite"});
    call(&stack, "EditMemory", edit).await;

    let kept = ["I bank at Norvik, password [redacted]", "My locker code is 4417"];
    assert_eq!(stack.memories(USER).await[..2], kept);
    assert_eq!(stack.residue("Plum-88-Kite").await, [""; 0]);
    for request in [stack.model.chat.last_request(), stack.model.extraction.last_request()] {
        assert!(!request.message.contains("Plum"));
    }
}

#[tokio::test]
async fn a_project_adds_its_own_instructions_and_categories() {
    let stack = Stack::start().await;
    let settings =
        json!({"extractionInstructions": "Note shoe sizes.", "categories": ["fit", "style"]});
    stack.post("UpdateProject", json!({"settings": settings})).await;
    let answer =
        facts([with(fact("Wears size 41", 1, "I wear size 41"), json!({"category": "fit"}))]);
    extract(&stack, saying("one", "I wear size 41"), answer).await;
    assert_eq!(find(&stack, "Wears size 41").await["category"], "fit");

    let own = stack.model.extraction.last_request();
    assert!(own.system.contains("Note shoe sizes.") && own.system.contains("fit, style"));
    stack.say("bob", "one", &["Hello"]).await;
    assert_eq!(
        stack.model.extraction.last_request().system,
        own.system,
        "the prefix can be cached"
    );
    stack.new_project("other").await.say(USER, "one", &["Hello"]).await;
    assert!(!stack.model.extraction.last_request().system.contains("shoe"));
}

#[tokio::test]
async fn what_one_agent_learns_in_private_reaches_and_changes_no_other() {
    let stack = Stack::start().await;
    learn(&stack, "one", "I live in Ghent", "Lives in Ghent").await;
    let private =
        with(saying("one", "I moved to Porto"), json!({"agentId": "coach", "private": true}));
    extract(&stack, private, facts([replacing("Lives in Porto", "I moved to Porto", &["m1"])]))
        .await;

    let seen_by =
        async |agent| context(&stack, "Where do I live?", json!({"agentId": agent})).await;
    assert!(seen_by("coach").await.contains("Lives in Porto"));
    let other = seen_by("shop").await;
    assert!(other.contains("Lives in Ghent") && !other.contains("Porto"), "{other}");
    extract(&stack, with(saying("one", "Hello"), json!({"agentId": "shop"})), facts([])).await;
    assert!(!stack.model.extraction.last_request().message.contains("Porto"));
}

#[tokio::test]
async fn among_many_memories_the_model_sees_the_related_one() {
    let stack = Stack::start().await;
    learn(&stack, "one", "I live in Ghent", "Lives in Ghent").await;
    let trivia = |turn| fact(&format!("Owns stamp {turn}"), turn, "own stamp");
    let turns: Vec<_> = (1..=40).map(|_| json!({"role": "user", "text": "I own stamps"})).collect();
    for range in [1..=40, 41..=80] {
        extract(&stack, json!({"turns": turns}), facts(range.map(trivia))).await;
    }
    stack.say(USER, "two", &["I moved house and now live in Porto"]).await;
    let shown: Value = stack.model.extraction.last_request().message.parse().unwrap();
    let known = texts(&shown["known"]);
    assert!(known.len() <= 60 && known.contains(&"Lives in Ghent".into()), "{known:?}");
}
