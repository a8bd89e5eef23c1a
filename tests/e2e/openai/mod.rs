//! The OpenAI-compatible endpoint. `official_clients` tries it with OpenAI's own packages.

mod history;
mod requests;
mod streams;

use keepsake_tests::prelude::*;
use reqwest::{Method, RequestBuilder};

use crate::faults::light_stack;

const FORMATS: [ChatFormat; 2] = [ChatFormat::Anthropic, ChatFormat::OpenAi];

/// A request of Ada's, whose messages are hers and the assistant's in turn.
fn conversation(said: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    let messages = roles.zip(said).map(|(role, text)| json!({"role": role, "content": text}));
    json!({"model": "gpt-4o", "user": "ada", "messages": messages.collect::<Value>()})
}

fn with(mut request: Value, options: Value) -> Value {
    request.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
    request
}

fn tools() -> Value {
    let city = json!({"type": "object", "properties": {"city": {"type": "string"}}});
    json!({"tools": [
        {"type": "function", "function": {"name": "weather", "parameters": city, "strict": false}},
        {"type": "function", "function": {"name": "clock"}},
    ]})
}

/// Adds the assistant's message to a request, with a result for each of its tool calls.
fn add_round(request: &mut Value, message: &Value, result: &str) {
    let results = message["tool_calls"].as_array().unwrap().iter();
    let results =
        results.map(|call| json!({"role": "tool", "tool_call_id": call["id"], "content": result}));
    request["messages"]
        .as_array_mut()
        .unwrap()
        .extend([message.clone()].into_iter().chain(results));
}

fn post(api: &Api, request: &Value) -> RequestBuilder {
    api.request(Method::POST, "/openai/v1/chat/completions").json(request)
}

async fn outcome(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

/// The message of a completion that must succeed.
async fn answer(request: RequestBuilder) -> Value {
    let (status, mut body) = outcome(request).await;
    assert_eq!(status, 200, "{body}");
    body["choices"][0]["message"].take()
}

/// Has the model give `reply` to a conversation.
async fn exchange(stack: &Stack, said: &[&str], reply: &str) {
    stack.model.chat.push(reply);
    assert_eq!(answer(post(stack, &conversation(said))).await["content"], reply);
}

/// The stored turns of each session, oldest first.
async fn sessions(stack: &Stack) -> Value {
    let rows = stack.sql(
        "SELECT array_agg(text ORDER BY seq) AS said FROM items WHERE kind = 'turn'
         GROUP BY user_id, session_id ORDER BY min(seq)",
    );
    rows.await.iter().map(|row| row["said"].clone()).collect()
}
