//! The served OpenAPI document. `official_clients` holds the gateway to it with schemathesis.

use keepsake_tests::prelude::*;
use reqwest::Method;

use crate::faults::light_stack;

#[tokio::test]
async fn the_document_needs_no_key_and_has_every_call_with_its_comments_and_limits() {
    let (stack, _embedder) = light_stack(Setup::default().writers(0)).await;
    let response = stack.with_key("").request(Method::GET, "/openapi.json").send().await.unwrap();
    let document: Value = response.json().await.unwrap();
    for method in keepsake_contract::gateway_service().methods() {
        let operation = &document["paths"][keepsake_contract::json::http_path(&method)]["post"];
        let content = &operation["responses"]["200"]["content"];
        assert!(operation["summary"].as_str() > Some(""), "{}", method.name());
        assert_eq!(content["text/event-stream"].is_object(), method.is_server_streaming());
    }
    let limit = &document["components"]["schemas"]["RecallRequest"]["properties"]["limit"];
    assert_eq!((&limit["maximum"], &limit["description"]), (&json!(200), &json!("10 by default.")));
}

#[tokio::test]
async fn a_bound_key_implies_its_user_and_never_the_project() {
    let (stack, _embedder) = light_stack(Setup::default().writers(0)).await;
    let bound = stack.new_key("write", "bo").await;
    bound.post("Remember", json!({"text": "Keeps bees"})).await;
    assert_eq!(stack.memories("bo").await, ["Keeps bees"]);
    let shared = json!({"text": "Keeps bees", "projectWide": true});
    assert_eq!(bound.refused("Remember", shared).await.http, 403);
}
