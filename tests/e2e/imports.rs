//! Imports from other systems.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use keepsake_tests::new_dir;
use keepsake_tests::prelude::*;
use uuid::Uuid;

use crate::cli::run;
use crate::commands::{end, on_terminal};

fn file(name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = new_dir().join(name);
    fs::write(&path, content).unwrap();
    path
}

fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The summary.
async fn import(stack: &Stack, path: &Path, more: &[&str]) -> Value {
    let ended = end(stack.cli(&["import", "--json"]).arg(path).args(more)).await;
    ended.out.parse().unwrap_or_else(|_| panic!("{ended:?}"))
}

fn counts(summary: &Value) -> [u64; 4] {
    ["added", "present", "updated", "erased"].map(|name| summary[name].as_u64().unwrap())
}

/// A ChatGPT export of one conversation, in which the user says these things on 14 March 2025.
fn chatgpt(id: &str, said: &[&str]) -> Vec<u8> {
    let name = |at: usize| Uuid::from_u128(at as u128 + 1).to_string();
    let node = |(at, text): (usize, &&str)| {
        let message = json!({"author": {"role": "user"}, "create_time": 1_741_975_200 + at,
            "content": {"content_type": "text", "parts": [text]}});
        (name(at), json!({"parent": at.checked_sub(1).map(name), "message": message}))
    };
    let mapping = Value::from_iter(said.iter().enumerate().map(node));
    json!([{"mapping": mapping, "current_node": name(said.len() - 1), "id": id}]).to_string().into()
}

#[tokio::test]
async fn a_later_export_adds_only_what_is_new_and_nothing_that_was_erased() {
    let (stack, ada) = (Stack::start().await, ["--user", "ada"]);
    let (hens, boat) = (
        chatgpt("hens", &["I keep hens."]),
        chatgpt("boat", &["I sail.", "My password is Xk29-plmq"]),
    );
    let first = zip(&[
        ("export/conversations-000.json", &hens),
        ("export/conversations-001.zip", &zip(&[("conversations.json", &boat)])),
        ("export/user.json", b"{}"),
        ("__MACOSX/export/._conversations-000.json", b"\0\x05"),
    ]);
    let first = file("export.zip", first);
    assert_eq!(counts(&import(&stack, &first, &ada).await), [3, 0, 0, 0]);
    assert_eq!(counts(&import(&stack, &first, &ada).await), [0, 3, 0, 0]);
    let found = stack.post("Recall", json!({"userId": "ada", "query": "poultry"})).await;
    assert_eq!(
        [&found["items"][0]["text"], &found["items"][0]["time"]],
        ["I keep hens.", "2025-03-14T18:00:00Z"]
    );
    assert_eq!(stack.residue("Xk29-plmq").await, [""; 0]);

    stack.post("Forget", json!({"userId": "ada", "sessionId": "boat"})).await;
    let later = file("conversations-000.json", chatgpt("hens", &["I keep hens.", "And ducks."]));
    let folder = later.parent().unwrap();
    fs::write(folder.join("conversations-001.json"), boat).unwrap();
    assert_eq!(counts(&import(&stack, folder, &ada).await), [1, 1, 0, 2]);
    stack.post("Forget", json!({"userId": "ada", "all": true})).await;
    assert_eq!(counts(&import(&stack, folder, &ada).await), [0, 0, 0, 4]);
    assert_eq!(stack.post("ListUsers", json!({})).await["users"], json!([]));
    let restored = import(&stack, folder, &["--user", "ada", "--restore-erased"]).await;
    assert_eq!(counts(&restored), [4, 0, 0, 0]);
    assert!(stack.model.extraction.requests().is_empty());
}

#[tokio::test]
async fn extraction_waits_for_a_yes_and_covers_only_the_files_turns() {
    let stack = Stack::start().await;
    stack.model.extraction.answer_with(each_turn);
    let writer = stack.new_key("write", "ada").await;
    let (hens, boat) = (
        file("a.json", chatgpt("hens", &["I keep hens."])),
        file("b.json", chatgpt("boat", &["I sail."])),
    );
    let held = import(&stack, &boat, &["--user", "ada"]).await;
    assert!(
        held["heldTurns"] == 1 && held["extraction"]["inputTokens"].as_u64() > Some(1000),
        "{held}"
    );
    let command = format!("import --user ada --api-key {} '{}'", writer.key, hens.display());
    let shown = on_terminal(&stack, &command, "n\n").await;
    assert!(
        shown.contains("input tokens (turns: 1, model calls: 1)") && shown.contains("[y/N]"),
        "{shown}"
    );
    assert_eq!(stack.count("jobs WHERE state = 'held'").await, 2);

    on_terminal(&stack, &command, "y\n").await;
    stack.settle().await;
    assert_eq!(stack.model.extraction.requests().len(), 1);
    let memories = stack.post("ListMemories", json!({"userId": "ada"})).await["memories"].take();
    assert_eq!(memories[0]["time"], "2025-03-14T18:00:00Z");
    assert_eq!(import(&stack, &hens, &["--user", "ada", "--yes"]).await["queuedTurns"], 0);
    assert_eq!(import(&stack, &boat, &["--user", "ada", "--yes"]).await["queuedTurns"], 1);
    assert_eq!(stack.count("jobs WHERE state = 'held'").await, 0);
}

#[tokio::test]
async fn of_two_versions_of_a_mem0_memory_the_later_holds() {
    let stack = Stack::start().await;
    let dump = |text: &str, updated: &str| {
        let row = json!({"id": Uuid::max().to_string(), "memory": text, "user_id": "ada",
            "created_at": "2024-01-01T00:00:00Z", "updated_at": updated});
        file("mem0.json", json!({"results": [row]}).to_string())
    };
    assert_eq!(
        counts(&import(&stack, &dump("Lives in Porto", "2024-06-01"), &[]).await),
        [1, 0, 0, 0]
    );
    for (text, updated, holds) in [
        ("Lives in Faro", "2025-06-01", "Lives in Faro"),
        ("Lives in Braga", "2024-02-01", "Lives in Faro"),
        ("Lives in Porto", "2025-09-01", "Lives in Porto"),
    ] {
        assert_eq!(
            counts(&import(&stack, &dump(text, updated), &[]).await),
            [0, 0, 1, 0],
            "{text}"
        );
        assert_eq!(stack.memories("ada").await, [holds]);
    }
    let id = stack.post("ListMemories", json!({"userId": "ada"})).await["memories"][0]["id"].take();
    stack.post("Forget", json!({"userId": "ada", "memoryId": id})).await;
    assert_eq!(
        counts(&import(&stack, &dump("Lives in Porto!", "2026-01-01"), &[]).await),
        [0, 0, 0, 1]
    );
    assert_eq!(stack.count("items").await, 0);
}

#[tokio::test]
async fn an_older_row_overrides_nothing_and_a_repeated_one_is_stored_once() {
    let stack = Stack::start().await;
    stack.post("Remember", json!({"userId": "ada", "text": "Is on Pro", "key": "plan"})).await;
    let old = json!({"userId": "ada", "text": "Lives in Porto", "time": "2025-01-01T00:00:00Z"});
    let old = stack.post("Remember", old).await["memory"]["id"].take();
    stack
        .post("Remember", json!({"userId": "ada", "text": "Lives in Faro", "supersedes": old}))
        .await;
    let rows = "id;user;text;key;date\n1;ada;Is on Free;plan;03/04/2025\n2;ada;lives in Porto.;;4/13/2025\n\
        3;bo;Sails;;\n4;bo;sails.;;\n5;bo;Sails;;\n6;bo;;;\n";
    let ended = end(stack.cli(&["import"]).arg(file("a.csv", rows))).await;
    assert!(ended.out.starts_with("Added: 2. There already: 3."), "{ended:?}");
    assert!(
        ended.code == 3 && ended.err.starts_with("Skipped line 7: it has no text"),
        "{ended:?}"
    );
    assert_eq!(stack.memories("ada").await, ["Is on Pro", "Lives in Faro"]);
    assert_eq!(
        stack.count("items WHERE text = 'Is on Free' AND said_at = '2025-03-04 12:00Z'").await,
        1
    );

    // Another file's row 3 is no version of the first's.
    run(&mut stack.cli(&["import", "-"]), "id,user,text\n3,bo,Rows\n").await.unwrap();
    assert_eq!(stack.memories("bo").await, ["Rows", "Sails"]);
    let ambiguous = "user,text,date\ncy,Sings,2025-01-01\ncy,Sews,03/04/2025\n";
    let error = run(&mut stack.cli(&["import", "-"]), ambiguous).await.unwrap_err();
    assert!(error.contains("line 3: \"03/04/2025\"") && error.contains("--date-order"), "{error}");
    assert_eq!(stack.memories("cy").await, [""; 0]);
}

#[tokio::test]
async fn interleaved_users_go_in_batches_and_a_killed_import_resumes() {
    let stack = Setup::default().writers(0).start().await;
    let rows = (0..2400).map(|n| format!("user{},user,Line {n}\n", n % 2));
    let path = file("a.csv", format!("user,role,text\n{}", String::from_iter(rows)));
    // With no writer, it goes on waiting for vectors.
    let mut first = stack.cli(&["import"]).arg(&path).spawn().unwrap();
    eventually("a batch is stored", async || stack.count("items").await > 0).await;
    first.kill().await.unwrap();
    let [added, present, ..] = counts(&import(&stack, &path, &["--no-wait"]).await);
    assert!(present >= 500 && added + present == 2400, "{added} and {present}");
    assert_eq!(stack.count("jobs WHERE kind = 'embed'").await, 6);
    let stored = stack.sql("SELECT text FROM items WHERE user_id = 'user0' ORDER BY seq").await;
    assert_eq!(texts(&stored.into()), Vec::from_iter((0..1200).map(|n| format!("Line {}", 2 * n))));
}

#[tokio::test]
async fn a_folder_gives_dated_documents_that_only_newer_files_replace() {
    let (stack, folder) = (Stack::start().await, new_dir().join("notes"));
    let write = |name: &str, content: &[u8], day: u64| {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        let mut file = File::create(folder.join(name)).unwrap();
        file.write_all(content).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_secs(day * 86_400)).unwrap();
    };
    write("farm/Coop.MD", b"\xEF\xBB\xBF# Coop\r\n\r\nClean the hen house on Sundays.", 20_000);
    write("old.txt", b"Caf\xE9 at nine", 1);
    write("new.txt", "Thé at five".as_bytes(), 1);
    for litter in [".DS_Store", "__MACOSX/._old.txt", ".git/config"] {
        write(litter, b"\0", 1);
    }
    let summary = import(&stack, &folder, &["--project-wide"]).await;
    assert_eq!([&summary["added"], &summary["skipped"]], [2, 1]);
    assert_eq!(summary["firstSkipped"][0]["place"], "old.txt");
    let flags = ["--project-wide", "--encoding", "windows-1252"];
    assert_eq!(counts(&import(&stack, &folder.join("old.txt"), &flags).await), [1, 0, 0, 0]);
    assert_eq!(stack.count("items WHERE text IN ('Café at nine', 'Thé at five')").await, 2);
    let found =
        stack.post("Recall", json!({"userId": "ada", "query": "poultry"})).await["items"][0].take();
    assert_eq!(
        [&found["documentId"], &found["time"]],
        ["notes/farm/Coop.MD", "2024-10-04T00:00:00Z"]
    );

    write("farm/Coop.MD", b"Clean it daily.\n\n", 20_001);
    write("new.txt", b"An earlier draft", 0);
    let forget = ["forget", "--project-wide", "--document", "notes/old.txt", "--yes"];
    run(&mut stack.cli(&forget), "").await.unwrap();
    let summary = import(&stack, &folder, &flags).await;
    assert_eq!((counts(&summary), &summary["firstDiffering"]), ([0, 1, 1, 1], &json!(["new.txt"])));
    let stored = stack.sql("SELECT text FROM items ORDER BY text").await;
    assert_eq!(texts(&stored.into()), ["Clean it daily.", "Thé at five"]);
    assert_eq!(stack.count("documents WHERE text = 'Clean it daily.'").await, 1);
}

#[tokio::test]
async fn a_folder_heeds_its_repository_spares_its_namesake_and_is_pruned_only_on_request() {
    let (stack, repository) = (Setup::default().writers(0).start().await, new_dir());
    for (name, text) in [
        (".git/HEAD", ""),
        (".gitignore", "secrets.yaml"),
        ("a/src/secrets.yaml", "token: hens"),
        ("a/src/logo.png", "PNG"),
        ("a/src/main.rs", "fn a() {}"),
        ("a/src/old.toml", "hens = 6"),
        ("b/src/main.rs", "fn b() {}"),
    ] {
        fs::create_dir_all(repository.join(name).parent().unwrap()).unwrap();
        fs::write(repository.join(name), text).unwrap();
    }
    let import = async |args: &[&str]| {
        let mut command = stack.cli(&["import", "--user", "ada", "--no-wait"]);
        run(command.args(args).current_dir(&repository), "").await
    };
    let titles =
        async || texts(&stack.sql("SELECT title AS text FROM documents ORDER BY 1").await.into());
    assert!(import(&["a/src", "b/src"]).await.unwrap_err().contains("two files would be"));
    assert!(import(&["a/src"]).await.unwrap().contains("not text, Markdown or code (1)"));
    assert!(import(&["b/src"]).await.unwrap_err().contains("came from another folder"));
    import(&["b/src", "--prefix", "src/b/"]).await.unwrap();

    fs::remove_file(repository.join("a/src/old.toml")).unwrap();
    assert!(import(&["a/src"]).await.unwrap().contains("file is gone: 1 (src/old.toml)"));
    assert_eq!(titles().await, ["src/b/main.rs", "src/main.rs", "src/old.toml"]);
    import(&["a/src", "--prune"]).await.unwrap();
    assert_eq!(titles().await, ["src/b/main.rs", "src/main.rs"]);
}

#[tokio::test]
async fn an_export_from_before_an_erasure_is_restored_only_knowingly() {
    let stack = Stack::start().await;
    stack.remember("ada", "Keeps hens").await;
    let export = run(&mut stack.cli(&["export", "--user", "ada"]), "").await.unwrap();
    let path = file("ada.jsonl", export);
    assert_eq!(end(stack.cli(&["import"]).arg(&path)).await.err, "");
    stack.post("Forget", json!({"userId": "ada", "all": true})).await;
    let shown = on_terminal(&stack, &format!("import '{}'", path.display()), "\n").await;
    assert!(shown.contains("brings it back") && shown.contains("nothing was done"), "{shown}");
    assert_eq!(stack.count("items").await, 0);
    assert!(end(stack.cli(&["import"]).arg(&path)).await.err.contains("brings it back"));
    assert_eq!(stack.memories("ada").await, ["Keeps hens"]);
}
