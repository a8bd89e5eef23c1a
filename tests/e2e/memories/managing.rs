//! Listing, editing and choosing memories.

use super::*;

async fn list(api: &Api, request: Value) -> Vec<String> {
    texts(&call(api, "ListMemories", request).await["memories"])
}

#[tokio::test]
async fn lists_and_recalls_take_the_same_filters() {
    let stack = Stack::start().await;
    for (text, more) in [
        ("Tea: brew it hot", json!({"type": "procedural", "tags": ["a"]})),
        ("Tea from Assam", json!({"category": "taste", "tags": ["a", "b"]})),
        ("Tea order 7", json!({"metadata": {"shop": "north"}, "agentId": "clerk"})),
        ("Tea in 2020", json!({"time": "2020-06-01T00:00:00Z"})),
    ] {
        remember(&stack, text, more).await;
    }
    let old = json!({"after": "2020-01-01T00:00:00Z", "before": "2021-01-01T00:00:00Z"});
    for (filter, expected) in [
        (json!({"types": ["procedural"]}), &["Tea: brew it hot"][..]),
        (json!({"categories": ["taste", "other"]}), &["Tea from Assam"]),
        (json!({"tags": ["a", "b"]}), &["Tea from Assam"]),
        (json!({"metadata": {"shop": "north"}}), &["Tea order 7"]),
        (json!({"agentId": "clerk"}), &["Tea order 7"]),
        (old, &["Tea in 2020"]),
        (json!({"tags": ["a"], "agentId": "clerk"}), &[]),
        (json!({"kinds": ["turn"]}), &[]),
    ] {
        assert_eq!(list(&stack, json!({"filter": filter})).await, expected, "{filter}");
        let recalled = call(&stack, "Recall", json!({"query": "tea", "filter": filter})).await;
        assert_eq!(texts(&recalled["items"]), expected, "{filter}");
    }
}

#[tokio::test]
async fn pages_hold_each_memory_once_while_more_are_added() {
    let stack = Stack::start().await;
    for n in 1..=5 {
        stack.remember(USER, &n.to_string()).await;
    }
    let (mut seen, mut token) = (Vec::new(), json!(""));
    for n in 6..=8 {
        let mut page =
            call(&stack, "ListMemories", json!({"pageSize": 2, "pageToken": token})).await;
        seen.extend(texts(&page["memories"]));
        token = page["nextPageToken"].take();
        stack.remember(USER, &n.to_string()).await;
    }
    assert_eq!((seen.concat(), token), ("54321".into(), json!("")));
}

#[tokio::test]
async fn an_edit_needs_the_latest_etag_and_leaves_the_old_text_as_history() {
    let stack = Stack::start().await;
    learn(&stack, "one", "I live in Ghent", "Lives in Ghent").await;
    let seen = find(&stack, "Lives in Ghent").await;
    let edit =
        |text| json!({"userId": USER, "memoryId": seen["id"], "etag": seen["etag"], "text": text});
    let edited = stack.post("EditMemory", edit("Lives in Porto")).await["memory"].take();
    assert_eq!(edited["id"], seen["id"]);
    assert_eq!(stack.refused("EditMemory", edit("Lives in Riga")).await.status, "ABORTED");

    let history = call(&stack, "GetMemory", json!({"memoryId": seen["id"]})).await;
    assert_eq!(texts(&history["history"]), ["Lives in Ghent", "Lives in Porto"]);
    let now = context(&stack, "Where do I live?", json!({})).await;
    assert!(now.lines().all(|line| !line.contains("Ghent") || line.contains("OUTDATED")), "{now}");
    let next = json!({"memoryId": seen["id"], "etag": edited["etag"], "importance": 1});
    assert_eq!(call(&stack, "EditMemory", next).await["memory"]["importance"], 1.0);
}

#[tokio::test]
async fn a_memory_is_archived_restored_and_pinned() {
    let stack = Stack::start().await;
    let heron = remember(&stack, "Saw a heron", json!({"importance": 0.1})).await;
    assert_eq!(call_on(&stack, "ArchiveMemory", &heron).await["state"], "archived");
    assert_eq!(stack.recall(USER, "heron").await, [""; 0]);
    assert_eq!(list(&stack, json!({"states": ["archived"]})).await, ["Saw a heron"]);

    call_on(&stack, "RestoreMemory", &heron).await;
    call(&stack, "EditMemory", json!({"memoryId": heron["id"], "pinned": true})).await;
    maintain(&stack, 4000, false).await;
    assert_eq!(stack.recall(USER, "heron").await, ["Saw a heron"]);

    let cold = remember(&stack, "Has a cold", json!({"expiresAt": in_days(-1)})).await;
    assert_eq!(cold["state"], "expired");
    assert_eq!(call_on(&stack, "RestoreMemory", &cold).await["state"], "current");
}

#[tokio::test]
async fn the_profile_has_standing_then_important_memories() {
    let stack = Stack::start().await;
    for (text, more) in [
        ("Saw a heron", json!({"importance": 0.2})),
        ("Reply in French", json!({"importance": 0.1, "standing": true})),
        ("Has asthma", json!({"importance": 0.9})),
        ("Is a nurse", json!({"importance": 0.7})),
        ("Had a cold", json!({"importance": 1, "expiresAt": in_days(-1)})),
        ("Fears heights", json!({"importance": 1, "agentId": "coach", "private": true})),
    ] {
        remember(&stack, text, more).await;
    }
    let profile = call(&stack, "GetProfile", json!({"limit": 3})).await;
    assert_eq!(texts(&profile["memories"]), ["Reply in French", "Has asthma", "Is a nurse"]);
    assert!(profile["context"].as_str().unwrap().contains("Has asthma"));
    let own = call(&stack, "GetProfile", json!({"limit": 2, "agentId": "coach"})).await;
    assert_eq!(texts(&own["memories"]), ["Reply in French", "Fears heights"]);
}

#[tokio::test]
async fn chosen_memories_are_forced_into_a_template() {
    let stack = Stack::start().await;
    let lathe = stack.remember(USER, "Owns a lathe").await;
    let forced = json!({"memoryIds": [lathe], "template": "Notes: {{memory}} End."});
    let recalled = context(&stack, "favourite opera", forced.clone()).await;
    assert!(recalled.starts_with("Notes: <") && recalled.ends_with(" End."), "{recalled}");
    assert!(recalled.contains("Owns a lathe"));
    let chat = json!({"sessionId": "one", "message": "favourite opera"});
    call(&stack, "Chat", with(chat, forced)).await;
    let prompt = stack.model.chat.last_request().message;
    assert!(prompt.starts_with("Notes: <") && prompt.contains("Owns a lathe"), "{prompt}");

    let private =
        remember(&stack, "Fears heights", json!({"agentId": "coach", "private": true})).await;
    for id in [private["id"].clone(), json!(stack.remember("bob", "Fears dogs").await)] {
        let request = json!({"userId": USER, "query": "opera", "memoryIds": [id]});
        assert!(!format!("{:?}", stack.try_post("Recall", request).await).contains("Fears"));
    }
}
