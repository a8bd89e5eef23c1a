use proptest::prelude::*;
use serde_json::{Value, json};

use super::{Found, read, seeded};

fn node(parent: Option<&str>, role: &str, time: u32, parts: Value) -> Value {
    json!({"parent": parent, "message": {
        "author": {"role": role}, "create_time": 1_741_975_200.5 + f64::from(time) * 60.0, "recipient": "all",
        "content": {"content_type": "text", "parts": parts}}})
}

fn export(conversations: Value) -> Found {
    read("conversations.json", conversations.to_string(), &["--user", "ada"]).unwrap()
}

#[test]
fn chatgpt_gives_what_was_said_on_the_last_branch() {
    let voice = json!([{"content_type": "image_asset_pointer"}, {"content_type": "audio_transcription", "text": "I keep hens"}]);
    let cited = "Try \u{e200}entity\u{e202}[\"city\",\"Porto\",0]\u{e201}.\u{e200}cite\u{e202}turn0search1\u{e201}";
    let mut mapping = json!({
        "e": node(Some("d"), "assistant", 5, json!([cited])),
        "root": {"message": null, "parent": null},
        "s": node(Some("root"), "system", 0, json!([""])),
        "old": node(Some("s"), "user", 9, json!(["I keep bees"])),
        "b": node(Some("s"), "user", 2, voice),
        "c": node(Some("b"), "assistant", 3, json!(["search(hens)"])),
        "d": node(Some("c"), "tool", 4, json!(["Results"])),
    });
    mapping["c"]["message"]["recipient"] = json!("web");
    mapping["e"]["message"]["create_time"] = Value::Null;
    let found =
        export(json!([{"mapping": mapping, "current_node": "e", "conversation_id": "one"}]));
    let said = [
        "ada, user, 2025-03-14 18:02, I keep hens",
        "ada, assistant, 2025-03-14 18:02, Try Porto.",
    ];
    assert_eq!(found.lines(), said);
    assert_eq!((found.omitted.len(), found.skipped.len()), (4, 0));

    // With a node lost, nothing tells which branch was the last.
    mapping.as_object_mut().unwrap().remove("c");
    let found = export(json!([{"mapping": mapping, "current_node": "e", "id": "one"}]));
    assert_eq!(found.records.len(), 3);
}

#[test]
fn claude_gives_text_blocks_of_one_account() {
    let message = |id: &str, parent: Option<&str>, sender: &str, text: &str| {
        json!({"uuid": id, "parent_message_uuid": parent, "sender": sender, "text": "Thinking aloud",
            "created_at": "2025-03-14T18:00:00.000001Z",
            "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": text}]})
    };
    let chat = |account: &str| {
        json!({"uuid": "one", "account": {"uuid": account}, "chat_messages": [
            message("a", Some("00000000-0000-4000-8000-000000000000"), "human", "I keep hens"),
            message("b", Some("a"), "assistant", "First try"),
            message("c", Some("a"), "assistant", "How many?"),
            {"uuid": "d", "sender": "human", "text": "Six", "content": []},
            {"uuid": "e", "sender": "human", "text": "Or seven", "content": [{"type": "new", "text": "Or seven"}]}]})
    };
    assert_eq!(export(json!([chat("x")])).texts(), ["I keep hens", "How many?", "Six", "Or seven"]);
    let team = json!([chat("x"), chat("y")]).to_string();
    assert!(read("a.json", &team, &["--user", "ada"]).unwrap_err().contains("holds more"));
    assert!(read("a.json", &team, &[]).unwrap_err().contains("needs --user"));
}

#[test]
fn a_list_of_messages_is_a_session() {
    let messages = json!([{"role": "system", "content": "Be brief"},
        {"role": "user", "content": [{"type": "text", "text": "I keep hens"}]},
        {"role": "assistant", "content": null, "tool_calls": []}, {"role": "assistant", "content": "Good"}]);
    let line = json!({"messages": messages, "user": "bo", "date": "2025-03-14"});
    let found = read("a.jsonl", line.to_string(), &[]).unwrap();
    assert_eq!(
        found.lines(),
        ["bo, user, 2025-03-14 12:00, I keep hens", "bo, assistant, 2025-03-14 12:00, Good"]
    );
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn any_tree_in_any_order_gives_the_path_to_its_leaf(
        (parents, order) in prop::collection::vec(any::<prop::sample::Index>(), 1..12).prop_flat_map(|parents| {
            let order = Just(Vec::from_iter(0..parents.len())).prop_shuffle();
            (Just(parents), order)
        }),
        leaf: prop::sample::Index,
    ) {
        let parent = |at: usize| (at > 0).then(|| parents[at].index(at));
        let entry = |&at: &usize| {
            let above = parent(at).map(|it| it.to_string());
            (at.to_string(), node(above.as_deref(), "user", 0, json!([at.to_string()])))
        };
        let (mapping, leaf) = (Value::from_iter(order.iter().map(entry)), leaf.index(order.len()));
        let found = export(json!([{"mapping": mapping, "current_node": leaf.to_string(), "id": "one"}]));
        let mut path = Vec::from_iter(std::iter::successors(Some(leaf), |&at| parent(at)).map(|at| at.to_string()));
        path.reverse();
        prop_assert_eq!(found.omitted.len(), order.len() - path.len());
        prop_assert_eq!(found.texts(), path);
    }
}
