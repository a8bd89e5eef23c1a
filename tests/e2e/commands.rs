//! `keepsake recall`, `remember`, `forget`, `memories`, `jobs` and `completions`.

use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use keepsake_tests::prelude::*;
use tokio::process::Command;

use crate::cli::run;

/// How a command ended, with no terminal and nothing to read.
#[derive(Debug)]
pub struct Ended {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub async fn end(command: &mut Command) -> Ended {
    let output = command.output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ended {
        code: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

/// All that a command shows on a terminal where `typed` is typed.
pub async fn on_terminal(stack: &Stack, args: &str, typed: &str) -> String {
    let cli = stack.cli(&[]).into_std();
    let mut script = Command::new("script");
    script.args(["-q", "-c", &format!("\"$KEEPSAKE\" {args}"), "/dev/null"]);
    script.envs(cli.get_envs().filter_map(|(name, value)| Some((name, value?))));
    run(script.env("KEEPSAKE", cli.get_program()).env("SHELL", "/bin/sh"), typed).await.unwrap()
}

async fn json(stack: &Stack, args: &[&str]) -> Value {
    run(stack.cli(args).arg("--json"), "").await.unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_memory_is_stored_found_and_shown_without_driving_the_terminal() {
    let stack = Stack::start().await;
    let text = "Keeps hens\u{1b}[2J\u{9b}31m\u{202e}\nand ducks";
    let stored = json(&stack, &["remember", text, "--user", "ada", "--time", "14 Mar 2025"]).await;
    let id = stored["memory"]["id"].as_str().unwrap();
    for plan in ["Free", "Pro"] {
        json(&stack, &["remember", "Is", "on", plan, "--key", "plan", "--user", "ada"]).await;
    }
    for args in [
        &["recall", "poultry"][..],
        &["recall", "poultry", "--json"],
        &["recall", "poultry", "--context"],
        &["memories"],
        &["memories", "show", id],
        &["export"],
    ] {
        let shown = run(stack.cli(args).args(["--user", "ada"]), "").await.unwrap();
        assert!(shown.contains("Keeps hens") && shown.contains("2025"), "{shown}");
        assert!(!shown.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{shown:?}");
    }
    let table = run(&mut stack.cli(&["memories", "--user", "ada"]), "").await.unwrap();
    assert_eq!(table.lines().count(), 3, "{table}");
    assert_eq!(
        json(&stack, &["recall", "poultry", "--user", "ada"]).await["items"][0]["text"],
        text
    );
    let history = json(&stack, &["memories", "--user", "ada", "--state", "superseded"]).await;
    assert_eq!(texts(&history["memories"]), ["Is on Free"]);
    for (action, state) in [("archive", "archived"), ("restore", "current")] {
        let changed = json(&stack, &["memories", action, id, "--user", "ada"]).await;
        assert_eq!(changed["memory"]["state"], state);
    }
}

#[tokio::test]
async fn erasing_says_what_will_go_and_needs_a_yes() {
    let stack = Stack::start().await;
    let id = stack.remember("ada", "Keeps hens").await;
    stack.remember("ada", "Sails").await;
    stack.capture("ada", "monday", &["Hello", "Again"], false).await;
    let piped = run(&mut stack.cli(&["forget", "--user", "ada", "--all"]), "y\n").await;
    assert!(piped.unwrap_err().contains("--yes"));
    for (scope, loss) in [
        ("--all", "everything: memories (2), turns (2), sessions (1)"),
        ("--session monday", "\"monday\": turns (2)"),
        (&format!("--memory {id}"), "\"Keeps hens\""),
    ] {
        let shown = on_terminal(&stack, &format!("forget --user ada {scope}"), "\n").await;
        assert!(shown.contains(loss) && shown.contains("nothing was done"), "{shown}");
    }
    assert_eq!(stack.count("items").await, 4);

    let shown = on_terminal(&stack, &format!("forget --user ada --memory {id}"), "y\n").await;
    assert!(shown.contains("Erased: memories (1)."), "{shown}");
    assert_eq!(json(&stack, &["forget", "--user", "ada", "--all", "--yes"]).await["turns"], 2);
    assert_eq!(stack.count("items").await, 0);
}

#[tokio::test]
async fn held_jobs_are_listed_and_started() {
    let stack = Stack::start().await;
    stack.model.extraction.answer_with(each_turn);
    let turns = json!([{"role": "user", "text": "I keep hens."}]);
    let capture =
        json!({"userId": "ada", "sessionId": "one", "turns": turns, "holdExtraction": true});
    let id = stack.post("Capture", capture).await["extractionJobId"].take();
    assert_eq!(json(&stack, &["jobs", "--state", "held"]).await["jobs"][0]["id"], id);
    let first = end(&mut stack.cli(&["jobs", "--limit", "1"])).await;
    assert!(first.out.lines().count() == 2 && first.err.contains("more"), "{first:?}");
    assert_eq!(json(&stack, &["jobs", "backfill", "--yes"]).await["turns"], 1);
    stack.job_reaches(&id, "done").await;
    let id = id.as_str().unwrap();
    assert_eq!(json(&stack, &["jobs", "show", id]).await["job"]["state"], "done");
    assert!(
        run(&mut stack.cli(&["jobs", "retry", id]), "").await.unwrap_err().contains("not dead")
    );
}

#[tokio::test]
async fn each_ending_has_its_exit_code_and_a_closed_pipe_is_quiet() {
    let mut stack = Setup::default().writers(0).start().await;
    stack.remember("me", "Keeps hens").await;
    let unknown = uuid::Uuid::max().to_string();
    for (args, code) in [
        (&["recall", "hens"][..], 0),
        (&["remember", "Sails", "--importance", "7"], 1),
        (&["remember", "Sails", "--time", "03/04/2025"], 2),
        (&["forget", "--user", "me"], 2),
        (&["forget", "--user", "me", "--all"], 4),
        (&["jobs", "backfill"], 4),
        (&["memories", "show", &unknown], 5),
        (&["memories", "list", "--api-key", "wrong"], 6),
    ] {
        let ended = end(&mut stack.cli(args)).await;
        assert_eq!(ended.code, code, "{args:?}: {ended:?}");
    }
    let unread = async |args: &[&str]| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = stack.cli(args);
        command.env("DATABASE_URL", stack.admin_url()).stdout(writer).stderr(Stdio::piped());
        command.spawn().unwrap().wait_with_output().await.unwrap()
    };
    for args in [
        &["memories"][..],
        &["export", "--user", "me"],
        &["keys", "list"],
        &["completions", "zsh"],
        &["migrate"],
    ] {
        let output = unread(args).await;
        assert!(output.status.success() && output.stderr.is_empty(), "{args:?}: {output:?}");
    }
    // There is no writer, which `verify` must find though nobody reads its first lines.
    assert_eq!(unread(&["verify", "--timeout", "3s"]).await.status.code(), Some(1));
    assert!(end(&mut stack.cli(&["completions", "bash"])).await.out.contains("--project-wide"));
    stack.gateways.clear();
    assert_eq!(end(&mut stack.cli(&["memories"])).await.code, 7);
}

#[tokio::test]
async fn an_export_file_is_private_and_whole_or_absent() {
    let (stack, dir) = (Setup::default().writers(0).start().await, keepsake_tests::new_dir());
    stack.remember("ada", "Keeps hens").await;
    let export = async |key: &str| {
        let mut command =
            stack.cli(&["export", "--user", "ada", "-o", "ada.jsonl", "--api-key", key]);
        run(command.current_dir(&dir), "").await
    };
    export("wrong").await.unwrap_err();
    assert_eq!(dir.read_dir().unwrap().count(), 0);
    export(&stack.key).await.unwrap();
    assert!(export(&stack.key).await.unwrap_err().contains("it exists"));
    assert!(std::fs::read_to_string(dir.join("ada.jsonl")).unwrap().contains("Keeps hens"));
    assert_eq!(dir.join("ada.jsonl").metadata().unwrap().mode() & 0o777, 0o600);
}
