//! What HTTP, MCP and the OpenAI endpoint add to the gRPC call beneath each.

#![allow(clippy::unwrap_used, reason = "helpers of tests fail by panicking too")]

use std::process::Stdio;

use keepsake_contract::v1::{ChatRequest, RecallRequest};
use keepsake_tests::prelude::*;
use reqwest::Method;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::measure::Times;

const ROUNDS: usize = 300;
const QUERY: &str = "What did I say about my weekend?";

fn report(name: &str, adapter: &Times, beneath: &Times) {
    let added = adapter.percentile(50) - beneath.percentile(50);
    println!("{name}: {added:+.2} ms at p50 ({adapter}; gRPC {beneath})");
}

async fn post(api: &Api, path: &str, body: &Value) -> String {
    let request = api.request(Method::POST, path).json(body).header("x-keepsake-user", "mira");
    let response = request.header("accept", "application/json, text/event-stream").send().await;
    response.and_then(|it| it.error_for_status()).expect(path).text().await.expect(path)
}

/// Each round makes every call once, so that all meet the same load.
#[tokio::test]
#[ignore = "a benchmark"]
async fn recall() {
    let stack = Setup::default().no_model().start().await;
    let said = Vec::from_iter((0..300).map(|n| format!("On weekend {n} I walked by the river.")));
    stack.say("mira", "one", &Vec::from_iter(said.iter().map(String::as_str))).await;
    let mut stdio = stack.cli(&["mcp", "--user", "mira"]);
    let mut stdio =
        stdio.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, output) = (stdio.stdin.take().unwrap(), stdio.stdout.take().unwrap());
    let mut output = BufReader::new(output).lines();
    let mut over_stdio = async |message: &Value| {
        input.write_all(format!("{message}\n").as_bytes()).await.unwrap();
        output.next_line().await.unwrap().unwrap()
    };
    let rpc =
        |method, params| json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    over_stdio(&rpc("initialize", hello)).await;

    let tool = rpc("tools/call", json!({"name": "recall", "arguments": {"query": QUERY}}));
    let json = json!({"userId": "mira", "query": QUERY, "tokenBudget": 3000});
    let (user_id, query) = ("mira".into(), QUERY.into());
    let request = RecallRequest { user_id, query, token_budget: 3000, ..Default::default() };
    let (mut client, [mut grpc, mut http, mut mcp, mut piped]) =
        (stack.client(), Default::default());
    for _ in 0..ROUNDS {
        Times::add(&mut grpc, client.recall(request.clone())).await.unwrap();
        let answers = [
            Times::add(&mut http, post(&stack, "/v1/recall", &json)).await,
            Times::add(&mut mcp, post(&stack, "/mcp", &tool)).await,
            Times::add(&mut piped, over_stdio(&tool)).await,
        ];
        assert!(answers.iter().all(|it| it.contains("<keepsake_memory>")), "{answers:?}");
    }
    report("HTTP", &http, &grpc);
    report("MCP over HTTP", &mcp, &grpc);
    report("MCP over stdio", &piped, &grpc);
}

/// Conversations of ten exchanges, with a model that answers at once. No writer competes for the CPU.
#[tokio::test]
#[ignore = "a benchmark"]
async fn chat() {
    for format in [ChatFormat::OpenAi, ChatFormat::Anthropic] {
        let stack = Setup::default().format(format).writers(0).start().await;
        let (mut client, [mut grpc, mut openai]) = (stack.client(), Default::default());
        let mut messages = Vec::new();
        for round in 0..ROUNDS {
            let reply = format!("That makes {round} walks so far.");
            let message = format!("On day {round} I walked along the river with my dog.");
            stack.model.chat.push(&*reply);
            let (user_id, session_id) = ("jon".into(), (round / 10).to_string());
            let request =
                ChatRequest { user_id, session_id, message: message.clone(), ..Default::default() };
            Times::add(&mut grpc, client.chat(request)).await.unwrap();

            messages.truncate(round % 10 * 2);
            messages.push(json!({"role": "user", "content": message}));
            stack.model.chat.push(&*reply);
            let request = json!({"model": "any", "messages": messages});
            Times::add(&mut openai, post(&stack, "/openai/v1/chat/completions", &request)).await;
            messages.push(json!({"role": "assistant", "content": reply}));
        }
        report(&format!("OpenAI endpoint, {format:?} provider"), &openai, &grpc);
    }
}
