//! `keepsake verify`, `chat` and `migrate`.

use std::process::Stdio;

use keepsake_tests::prelude::*;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// What the command printed: its output if it succeeded, else its error.
pub async fn run(command: &mut Command, input: &str) -> Result<String, String> {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
    let output = child.wait_with_output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

#[tokio::test]
async fn verify_passes_fails_and_leaves_nothing_either_way() {
    let mut stack = Stack::start().await;
    stack.model.chat.push("It is Marzipan.");
    stack.model.extraction.answer_with(each_turn);
    let report = run(&mut stack.cli(&["verify"]), "").await.unwrap();
    assert!(
        ["It is Marzipan.", "sesame", "Keepsake works."].iter().all(|it| report.contains(it)),
        "{report}"
    );

    let error = run(stack.cli(&["verify"]).env("KEEPSAKE_API_KEY", "wrong"), "").await.unwrap_err();
    assert!(error.contains("unknown or revoked"), "{error}");
    stack.model.chat.fail(Fault::Status(401));
    let error = run(&mut stack.cli(&["verify"]), "").await.unwrap_err();
    assert!(error.contains("failed at \"a chat\""), "{error}");
    stack.writers.clear();
    let error = run(&mut stack.cli(&["verify", "--timeout", "15s"]), "").await.unwrap_err();
    assert!(error.contains("memory-writer"), "{error}");
    assert_eq!(stack.count("items").await, 0);

    stack.gateways.clear();
    let error = run(&mut stack.cli(&["verify"]), "").await.unwrap_err();
    assert!(error.contains("cannot reach"), "{error}");
}

#[tokio::test]
async fn chat_shows_replies_and_what_was_recalled() {
    let stack = Stack::start().await;
    stack.model.chat.push("A fine \u{1b}name.");
    stack.model.chat.push("Your dog.");
    let input = "My dog is called Marzipan.\n/new\nWho is Marzipan?\n/recalled\n";
    let output = run(&mut stack.cli(&["chat", "--user", "ada"]), input).await.unwrap();
    assert!(output.starts_with("A fine name.\nYour dog.\n"), "{output}");
    assert!(output.contains("turn  My dog is called Marzipan."), "{output}");
    assert!(stack.model.chat.last_request().history.is_empty());
}

#[tokio::test]
async fn migrate_prepares_an_empty_database_and_a_login_for_the_services() {
    let stack = Setup::default().writers(0).own_postgres().start().await;
    let (owner, login) = {
        let postgres = stack.postgres().await;
        (postgres.admin_url("postgres"), postgres.url("o%22dd", "it%27s", "postgres"))
    };
    for _ in 0..2 {
        let mut migrate = stack.cli(&["migrate", "--service-role", "o\"dd"]);
        run(migrate.env("DATABASE_URL", &owner).env("KEEPSAKE_SERVICE_PASSWORD", "it's"), "")
            .await
            .unwrap();
    }
    let gateway = stack.try_start("chat-gateway", &[("DATABASE_URL", &login)]).await.unwrap();
    let api = Api::new(&gateway.grpc, &gateway.http, &stack.key);
    api.remember("ada", "Keeps hens").await;
    assert_eq!(api.memories("ada").await, ["Keeps hens"]);
}
