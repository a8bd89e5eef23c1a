//! Runs the official clients in `tests/clients` against a stack. `tests/clients/run` installs them.

use std::path::Path;

use keepsake_tests::fake::ChatRequest;
use keepsake_tests::prelude::*;
use keepsake_tests::program;
use tokio::process::Command;

use crate::faults::light_stack;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/clients");

/// `python` is the one that the clients are installed for.
async fn run(api: &Api, words: &[&str]) {
    let python = Path::new(FOLDER).join(".venv/bin/python");
    let mut command =
        Command::new(if words[0] == "python" { &python } else { Path::new(words[0]) });
    let command = (command.args(&words[1..]).current_dir(FOLDER).kill_on_drop(true))
        .env("KEEPSAKE_URL", format!("http://{}", api.http))
        .env("KEEPSAKE_GRPC_ADDR", &api.grpc)
        .env("KEEPSAKE_API_KEY", &api.key)
        .env("KEEPSAKE_BIN", program("keepsake").get_program());
    let output = command.output().await.expect("tests/clients/run has installed it");
    println!(
        "{}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(output.status.success(), "{words:?} failed");
}

/// A model that calls the tools it has, and otherwise shows what it was told.
fn parrot(request: &ChatRequest) -> Answer {
    if !request.tool_results.is_empty() {
        format!("The tools say: {}", request.tool_results.join(", ")).into()
    } else if request.raw.get("tools").is_some() {
        Answer::null().calling("weather", json!({"city": "Porto"})).calling("clock", json!({}))
    } else if request.message.ends_with("dog called?") && request.message.contains("Marzipan") {
        "Your dog is Marzipan.".into()
    } else {
        "Good to know.".into()
    }
}

#[tokio::test]
#[ignore = "tests/clients/run runs it"]
async fn openais_packages_work_in_front_of_both_providers() {
    for format in [ChatFormat::Anthropic, ChatFormat::OpenAi] {
        let stack = Setup::default().format(format).start().await;
        stack.model.chat.answer_with(parrot);
        stack.model.extraction.answer_with(|request| match request.message.ends_with("As JSON.") {
            true => json!({"name": "Marzipan", "age": 3}),
            false => json!({"memories": [], "forget": []}),
        });
        run(&stack, &["python", "-m", "pytest", "-q", "test_openai.py"]).await;
        run(&stack, &["node", "--test", "openai.test.mjs"]).await;
    }
}

#[tokio::test]
#[ignore = "tests/clients/run runs it"]
async fn the_mcp_sdk_works_on_both_transports() {
    let stack = Stack::start().await;
    run(&stack, &["python", "-m", "pytest", "-q", "test_mcp.py"]).await;
}

#[tokio::test]
#[ignore = "tests/clients/run runs it"]
async fn schemathesis_finds_no_mismatch_with_the_openapi_document() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let document = format!("http://{}/openapi.json", stack.http);
    let short = || "--phases fuzzing,stateful --max-examples 10".into();
    let more = std::env::var("SCHEMATHESIS_FLAGS").unwrap_or_else(|_| short());
    let words = ["python", "-m", "schemathesis.cli", "run", &document].into_iter();
    run(&stack, &words.chain(more.split_whitespace()).collect::<Vec<_>>()).await;
}
