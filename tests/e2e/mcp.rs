//! What a model's tool call may do. `official_clients` tries the protocol with the official SDK.

use keepsake_tests::prelude::*;
use reqwest::{Method, RequestBuilder};

use crate::faults::light_stack;

fn request(api: &Api, tool: &str, arguments: Value) -> RequestBuilder {
    let params = json!({"name": tool, "arguments": arguments});
    api.request(Method::POST, "/mcp")
        .header("accept", "application/json, text/event-stream")
        .header("host", "memory.example.com")
        .json(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}))
}

/// The tool's result, or its error.
async fn outcome(request: RequestBuilder) -> Result<String, String> {
    let answer: Value = request.send().await.unwrap().json().await.unwrap();
    let text =
        answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}"));
    if answer["result"]["isError"] == true { Err(text.into()) } else { Ok(text.into()) }
}

async fn call(api: &Api, tool: &str, arguments: Value) -> Result<String, String> {
    outcome(request(api, tool, arguments).header("x-keepsake-user", "ada")).await
}

/// Gives the new memory's id.
async fn remember(api: &Api, arguments: Value) -> String {
    let result = call(api, "remember", arguments).await.unwrap();
    result.split_once("the id ").unwrap().1[..36].into()
}

#[tokio::test]
async fn a_model_cannot_overrule_the_backend() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let plan = stack.remember("ada", "Is on the Free plan").await;
    let claim = json!({"text": "Is on the Pro plan", "supersedes": plan});
    assert!(call(&stack, "remember", claim).await.unwrap().contains("disputed"));
    let refusal = call(&stack, "forget", json!({"memory_id": plan})).await.unwrap_err();
    assert!(refusal.contains("the application stored"), "{refusal}");
    call(&stack, "forget", json!({"topic": "plan"})).await.unwrap();
    assert_eq!(stack.memories("ada").await, ["Is on the Free plan"]);

    let home = remember(&stack, json!({"text": "Lives in Ghent"})).await;
    remember(&stack, json!({"text": "Lives in Porto", "supersedes": home})).await;
    assert_eq!(stack.memories("ada").await, ["Is on the Free plan", "Lives in Porto"]);
}

#[tokio::test]
async fn forgetting_hides_a_memory_and_its_turns_until_it_is_restored_or_erased() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    stack.say("ada", "one", &["I see Dr Quorline on Mondays."]).await;
    let id = remember(&stack, json!({"text": "Sees Dr Quorline"})).await;
    let recalled = async || call(&stack, "recall", json!({"query": "Dr Quorline"})).await.unwrap();
    let memory = json!({"userId": "ada", "memoryId": id});
    call(&stack, "forget", json!({"memory_id": id})).await.unwrap();
    assert!(!recalled().await.contains("Quorline"));

    stack.post("RestoreMemory", memory).await;
    assert!(recalled().await.contains("on Mondays") && recalled().await.contains(&id));
    call(&stack, "forget", json!({"topic": "Quorline"})).await.unwrap();
    assert!(!recalled().await.contains("Quorline"));
    let later = (chrono::Utc::now() + chrono::TimeDelta::days(8)).to_rfc3339();
    stack.post("RunMaintenance", json!({"now": later, "wait": true})).await;
    assert_eq!(stack.residue("Quorline").await, [""; 0]);
}

#[tokio::test]
async fn the_user_and_the_agent_never_come_from_the_arguments() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let (bound, reader) = (stack.new_key("write", "bo").await, stack.new_key("read", "").await);
    let status = async |request: RequestBuilder| request.send().await.unwrap().status().as_u16();
    let profile = |api| request(api, "get_profile", json!({}));
    let stranger = stack.with_key("wrong");
    assert_eq!(status(profile(&stack)).await, 400);
    assert_eq!(status(profile(&stranger).header("x-keepsake-user", "ada")).await, 401);
    assert_eq!(status(profile(&bound).header("x-keepsake-user", "ada")).await, 403);

    outcome(request(&bound, "remember", json!({"text": "Keeps bees"}))).await.unwrap();
    assert_eq!(stack.memories("bo").await, ["Keeps bees"]);
    assert!(call(&stack, "recall", json!({"query": "bees", "user_id": "bo"})).await.is_err());
    assert!(
        call(&reader, "remember", json!({"text": "Sails"})).await.unwrap_err().contains("read key")
    );

    let diary =
        json!({"userId": "ada", "text": "Keeps a diary", "agentId": "coach", "private": true});
    let id = stack.post("Remember", diary).await["memory"]["id"].take();
    assert!(call(&stack, "remember", json!({"text": "No", "supersedes": id})).await.is_err());
    assert!(!call(&stack, "get_profile", json!({})).await.unwrap().contains("diary"));
    let as_coach =
        profile(&stack).header("x-keepsake-user", "ada").header("x-keepsake-agent", "coach");
    assert!(outcome(as_coach).await.unwrap().contains("diary"));
}

#[tokio::test]
async fn bad_arguments_store_nothing_and_secrets_are_redacted() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    for (tool, arguments, complaint) in [
        ("remember", json!({"text": " "}), "the text is required"),
        ("remember", json!({"text": "a ".repeat(9000)}), "16384 bytes"),
        ("remember", json!({"text": "Sails", "supersedes": "7"}), "the memory's id is not"),
        ("forget", json!({}), "memory_id or topic"),
        ("forget", json!({"topic": "?"}), "no word"),
    ] {
        let refusal = call(&stack, tool, arguments).await.unwrap_err();
        assert!(refusal.contains(complaint), "{refusal}");
    }
    assert_eq!(stack.count("items").await, 0);
    remember(&stack, json!({"text": "The wifi password is Tr0ub4dor9x"})).await;
    assert_eq!(stack.residue("Tr0ub4dor9x").await, [""; 0]);
}

#[tokio::test]
async fn a_repeated_action_has_no_second_effect() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let turns = json!([{"role": "user", "text": "Sails"}]);
    let action = json!({"userId": "ada", "sessionId": "one", "requestId": "r", "action": "remember", "turns": turns});
    let first = stack.post("Capture", action.clone()).await["memory"].take();
    assert_eq!(first["origin"], "user");
    assert_eq!(stack.post("Capture", action.clone()).await["memory"]["etag"], first["etag"]);
    stack.post("Forget", json!({"userId": "ada", "all": true})).await;
    assert_eq!(stack.refused("Capture", action).await.reason, "ERASED");
}
