//! Export and import.

use keepsake_contract::v1::ExportRequest;
use keepsake_contract::v1::record::Body;
use keepsake_tests::new_dir;
use keepsake_tests::prelude::*;

use crate::cli::run;

async fn cli(stack: &Stack, api: &Api, args: &[&str]) -> Result<String, String> {
    run(stack.cli(args).env("KEEPSAKE_API_KEY", &api.key), "").await
}

async fn import(stack: &Stack, api: &Api, file: &str, more: &[&str]) -> Result<String, String> {
    let path = new_dir().join("export.jsonl");
    std::fs::write(&path, file).unwrap();
    cli(stack, api, &[&["import", path.to_str().unwrap()], more].concat()).await
}

/// Gives Ada something of every kind, in every state.
pub async fn furnish(stack: &Stack) {
    stack.post("UpdateProject", json!({"settings": {"categories": ["other", "pets"]}})).await;
    stack.post("Remember", json!({"projectWide": true, "text": "Refunds take five days"})).await;
    let mut moved = fact("Lives in Liège", 1, "à Liège");
    moved["date"] = json!("2026-03-01");
    stack.model.extraction.push(facts([moved, fact("Sees Dr Halm", 2, "I see Dr Halm")]));
    stack
        .say("ada", "z", &["J'ai déménagé à Liège 🏠", "I see Dr Halm", "Two\n\"lines\"", ""])
        .await;
    stack.model.extraction.push(json!({"memories": [], "forget": [
        {"turn": 1, "quote": "Forget about Dr Halm", "topic": "Dr Halm", "targets": []}]}));
    stack.say("ada", "m", &["Forget about Dr Halm"]).await;

    let remember = async |mut request: Value| {
        request["userId"] = json!("ada");
        stack.post("Remember", request).await["memory"]["id"].take()
    };
    remember(json!({"text": "Is on Free", "key": "plan", "time": "1890-01-01T00:00:00Z"})).await;
    remember(json!({"text": "Is on Pro", "key": "plan", "importance": 0.7, "standing": true}))
        .await;
    remember(json!({"text": "Has a cold", "expiresAt": "2020-01-01T00:00:00Z"})).await;
    let metadata = json!({"b": "1", "aa": "2", "c": "3"});
    remember(json!({"text": "Doubts the plan", "agentId": "critic", "private": true, "tags": ["y", "x"], "metadata": metadata})).await;
    let id = remember(json!({"text": "Keeps hens", "importance": 0})).await;
    stack
        .post("EditMemory", json!({"userId": "ada", "memoryId": id, "text": "Keeps six hens"}))
        .await;
    let id = remember(json!({"text": "Played oboe"})).await;
    stack.post("ArchiveMemory", json!({"userId": "ada", "memoryId": id})).await;
    stack.execute(
        "UPDATE items SET conflicts_with = (SELECT id FROM items WHERE text = 'Is on Pro') WHERE text = 'Lives in Liège';
         INSERT INTO memory_uses SELECT project_id, user_id, id, 7, now() FROM items WHERE text = 'Keeps six hens'",
    ).await;

    let text = "# Coop\n\nClean it on Sundays.\n\n# Café\n\nOats and grit.";
    let guide = json!({"userId": "ada", "documentId": "guide", "title": "Care", "format": "markdown", "text": text, "wait": true});
    stack.post("PutDocument", guide).await;
    let turns = json!([{"role": "tool", "speaker": "crm", "text": "Ticket 812 is open", "externalId": "t-1"}]);
    let held = json!({"userId": "ada", "sessionId": "a", "turns": turns, "timeZone": "Europe/Brussels", "holdExtraction": true, "wait": true});
    stack.post("Capture", held).await;
    for (key, value) in [("step", "1"), ("step", ""), ("gone", "x")] {
        stack
            .post(
                "SetState",
                json!({"userId": "ada", "key": key, "value": value, "ttlSeconds": 9999}),
            )
            .await;
    }
    stack.post("DeleteState", json!({"userId": "ada", "key": "gone"})).await;
}

/// Every column that is not the store's own bookkeeping, so that a new one cannot be left out.
async fn content(stack: &Stack) -> Vec<Vec<Value>> {
    let mut tables = Vec::new();
    for table in ["items", "documents", "sessions", "provenance", "memory_uses", "state"] {
        let rows = format!(
            "SELECT to_jsonb(t) - '{{project_id, version, seq}}'::text[] AS row FROM {table} t ORDER BY 1"
        );
        tables.push(stack.sql(&rows).await);
    }
    tables
}

#[tokio::test]
async fn a_project_moves_to_an_empty_store_without_loss() {
    let (old, new) = tokio::join!(Stack::start(), Stack::start());
    furnish(&old).await;
    old.remember("bo", "Keeps bees").await;
    let file = cli(&old, &old, &["export", "--project"]).await.unwrap();
    for part in [
        "settings",
        "timeZone",
        "withdrawn",
        "archived",
        "supersededBy",
        "conflictsWith",
        "useCount",
        "ranges",
        "awaitsExtraction",
        "headings",
        "versions",
    ] {
        assert!(file.contains(part), "{part} in {file}");
    }

    // An import that stopped halfway, then two whole ones.
    let lines: Vec<_> = file.lines().collect();
    import(&new, &new, &[&lines[..lines.len() / 2], &[r#"{"end":{}}"#]].concat().join("\n"), &[])
        .await
        .unwrap();
    import(&new, &new, &file, &[]).await.unwrap();
    let again = import(&new, &new, &file, &[]).await.unwrap();
    assert!(again.starts_with("Added: 0.") && again.lines().count() == 1, "{again}");
    assert_eq!(cli(&new, &new, &["export", "--project"]).await.unwrap(), file);
    assert_eq!(content(&new).await, content(&old).await);

    let sessions = json!({"userId": "ada"});
    assert_eq!(
        new.post("ListSessions", sessions.clone()).await,
        old.post("ListSessions", sessions).await
    );
    eventually("all is embedded", async || {
        old.count("jobs WHERE state IN ('queued', 'running')").await == 0
    })
    .await;
    for query in ["Where do I live?", "poultry", "Which plan?", "Dr Halm", "refunds"] {
        assert_eq!(new.recall("ada", query).await, old.recall("ada", query).await, "{query}");
    }
    assert!(new.recall("ada", "poultry").await.contains(&"Keeps six hens".into()));

    let step = json!({"userId": "ada", "key": "step"});
    let seen = old.post("GetState", step).await["entry"]["version"].take();
    let next =
        new.post("SetState", json!({"userId": "ada", "key": "step", "ifVersion": seen})).await;
    let number = |version: &Value| version.as_str().unwrap().parse::<u64>().unwrap();
    assert!(number(&next["version"]) > number(&seen));
    assert!(new.model.extraction.requests().is_empty());
    assert_eq!(new.post("Backfill", json!({})).await["turns"], 1);
}

#[tokio::test]
async fn a_bad_line_is_named_and_the_store_stays_sound() {
    let stack = Stack::start().await;
    let id = |n: u8| format!("00000000-0000-0000-0000-00000000000{n}");
    let record = |kind: &str, mut body: Value| {
        if ["turn", "memory"].contains(&kind) {
            (body["text"], body["saidAt"]) =
                (json!("Liège"), json!("9999-12-31T23:59:59.9999999Z"));
        }
        json!({"userId": "ada", kind: body}).to_string()
    };
    let turn = |n| record("turn", json!({"id": id(n), "sessionId": "one", "role": "user"}));
    let succeeded = |n, by| {
        record(
            "memory",
            json!({"id": id(n), "supersededBy": id(by), "supersededAt": "2026-01-01T00:00:00Z"}),
        )
    };
    let link = |source, start, end| {
        let ranges = json!([{"startByte": start, "endByte": end}]);
        record(
            "link",
            json!({"itemId": id(2), "sourceId": id(source), "relation": "support", "ranges": ranges}),
        )
    };
    let header = r#"{"header":{"format":"keepsake","version":1}}"#;
    let file = |line: &str| {
        format!("{header}\n{}\n{}\n{line}\n{{\"end\":{{}}}}", turn(1), succeeded(2, 3))
    };
    import(&stack, &stack, &file(""), &[]).await.unwrap();

    let at = "2026-01-01T00:00:00Z";
    for (line, cause) in [
        (link(1, 0, 3), "not whole characters"),
        (link(1, 0, 7), "not whole characters"),
        (link(1, 2, 1), "not whole characters"),
        (link(9, 0, 1), "sourceId that no earlier record has"),
        (succeeded(3, 2), "in a circle"),
        (succeeded(4, 1), "other than a memory"),
        (turn(3), "is not a memory"),
        (record("memory", json!({"id": id(4), "occurredOn": "2026-02-30"})), "memory.occurredOn"),
        (record("memory", json!({"id": id(4), "importance": 2})), "memory.importance"),
        (record("memory", json!({"id": id(4), "colour": "red"})), "colour"),
        (record("user", json!({"timeZone": "Mars/Olympus"})), "user.timeZone"),
        (
            record(
                "state",
                json!({"key": "k", "versions": [{"version": i64::MAX.to_string(), "writtenAt": at}]}),
            ),
            "state.versions",
        ),
        (turn(4).replace(r#""userId":"ada","#, ""), "userId is required"),
        (header.into(), "cut short"),
    ] {
        let error = import(&stack, &stack, &file(&line), &[]).await.unwrap_err();
        assert!(error.contains("line 4: ") && error.contains(cause), "{line}: {error}");
    }
    let cut = file(&turn(5)).replace(r#"{"end":{}}"#, "");
    assert!(import(&stack, &stack, &cut, &[]).await.unwrap_err().contains("cut short"));
    let newer = file("").replace(r#""version":1"#, r#""version":2"#);
    assert!(import(&stack, &stack, &newer, &[]).await.unwrap_err().contains("newer Keepsake"));
    assert_eq!([stack.count("items").await, stack.count("provenance").await], [2, 0]);

    let changed = file(&link(1, 2, 4)).replacen("Liège", "Liège!", 1);
    assert!(
        import(&stack, &stack, &changed, &[]).await.unwrap().contains("something else: 1 (line 2)")
    );
    let memory = stack.post("GetMemory", json!({"userId": "ada", "memoryId": id(2)})).await;
    assert_eq!(memory["sources"][0]["quote"], "è");
    cli(&stack, &stack, &["export", "--user", "ada"]).await.unwrap();
    assert_eq!(
        stack.post("Forget", json!({"userId": "ada", "memoryId": id(2)})).await["memories"],
        1
    );
}

#[tokio::test]
async fn a_key_moves_only_what_it_reaches() {
    let stack = Stack::start().await;
    stack.remember("ada", "Keeps hens").await;
    stack.post("UpdateProject", json!({"settings": {"turnRetentionDays": 1}})).await;
    let (bound, writer) = (stack.new_key("write", "bo").await, stack.new_key("write", "").await);
    let file = cli(&stack, &writer, &["export", "--user", "ada"]).await.unwrap();
    let project = cli(&stack, &stack, &["export", "--project"]).await.unwrap();
    for refusal in [
        cli(&stack, &bound, &["export", "--user", "ada"]).await,
        cli(&stack, &writer, &["export", "--project"]).await,
        import(&stack, &bound, &file, &[]).await,
        import(&stack, &writer, &project, &[]).await,
    ] {
        assert!(refusal.as_ref().unwrap_err().contains("PermissionDenied"), "{refusal:?}");
    }
    let records = json!([{"userId": "ada", "user": {"timeZone": "UTC"}}]);
    assert_eq!(
        bound.refused("Import", json!({"userId": "bo", "records": records})).await.field,
        "records[0]"
    );
    assert!(
        cli(&stack, &stack, &["export", "--user", "nobody"])
            .await
            .unwrap_err()
            .contains("nothing is stored")
    );
    assert_eq!(stack.refused("Export", json!({})).await.field, "userId");

    import(&stack, &bound, &file, &["--user", "bo"]).await.unwrap();
    assert_eq!(stack.recall("bo", "poultry").await, ["Keeps hens"]);
    assert!(
        import(&stack, &stack, &project, &["--user", "cy"]).await.unwrap_err().contains("one user")
    );

    let other = stack.new_project("other").await;
    other.remember("cy", "Keeps bees").await;
    assert!(
        import(&stack, &other, &project, &[]).await.unwrap().contains("something else: 1 (line 2)")
    );
    assert_eq!(other.post("GetProject", json!({})).await["settings"]["turnRetentionDays"], 0);
    other.post("Forget", json!({"userId": "ada", "all": true})).await;
    assert_eq!(stack.memories("ada").await, ["Keeps hens"]);
}

#[tokio::test]
async fn a_slow_reader_gets_one_snapshot_and_holds_no_transaction() {
    let stack = Setup::default().writers(0).start().await;
    let ballast = "x".repeat(250_000);
    for session in ["one", "two", "three"] {
        stack.capture("ada", session, &[&*ballast; 16], false).await;
    }
    let request = ExportRequest { user_id: "ada".into(), whole_project: false };
    let mut export = stack.client().export(request).await.unwrap().into_inner();
    export.message().await.unwrap();

    // Whatever transaction the gateway had open is now as dead as after the idle limit.
    stack.sql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND usename = 'keepsake'").await;
    stack.post("Forget", json!({"userId": "ada", "all": true})).await;
    let mut bodies = Vec::new();
    while let Some(message) = export.message().await.unwrap() {
        bodies.extend(message.records.into_iter().flat_map(|record| record.body));
    }
    assert_eq!(bodies.iter().filter(|body| matches!(body, Body::Turn(_))).count(), 48);
    assert!(matches!(bodies.last(), Some(Body::End(end)) if end.records == Some(52)));
}
