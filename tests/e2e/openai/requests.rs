//! What reaches the provider of an app's request, and how a bad one is refused.

use super::*;

const PIXEL: &str = "data:image/png;base64,iVBORw0KGgo=";

fn everything() -> Value {
    let image = |url| json!({"type": "image_url", "image_url": {"url": url, "detail": "low"}});
    let parts = [
        json!({"type": "text", "text": "What are these?"}),
        image(PIXEL),
        image("https://example.com/a.png"),
    ];
    with(
        tools(),
        json!({
            "model": "any-name", "user": "ada", "store": true, "seed": null,
            "messages": [
                {"role": "system", "content": "Be brief."},
                {"role": "developer", "content": [{"type": "text", "text": "Be kind."}]},
                {"role": "user", "content": parts},
            ],
            "temperature": 0.2, "top_p": 0.9, "stop": "END", "max_completion_tokens": 50,
            "tool_choice": {"type": "function", "function": {"name": "weather"}},
            "parallel_tool_calls": false,
        }),
    )
}

#[tokio::test]
async fn claude_gets_a_request_in_its_own_terms() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    stack.remember("ada", "Asks what these are").await;
    let (status, completion) = outcome(post(&stack, &everything())).await;
    assert_eq!((status, &completion["model"]), (200, &json!("claude-sonnet-5-6")));
    let asked = stack.model.chat.last_request();
    assert_eq!((&*asked.system, asked.max_tokens), ("Be brief.\n\nBe kind.", 50 + 8192));
    assert_eq!(asked.raw["stop_sequences"], json!(["END"]));
    let blocks = &asked.raw["messages"][0]["content"];
    assert_eq!(blocks[2]["source"]["data"], "iVBORw0KGgo=");
    assert_eq!(blocks[3]["source"]["url"], "https://example.com/a.png");
    // This model cannot be forced to call a tool.
    assert_eq!(
        asked.raw["tool_choice"],
        json!({"type": "auto", "disable_parallel_tool_use": true})
    );
    assert_eq!(blocks[4]["text"], r#"Respond by calling the tool "weather"."#);
    let usage = stack.post("GetUsage", json!({})).await["usage"][0].take();
    assert_eq!(usage["inputTokens"], completion["usage"]["prompt_tokens"].to_string());

    let age = json!({"type": "integer", "minimum": 0});
    let schema = json!({"type": "object", "properties": {"minimum": age}, "required": ["minimum"]});
    let format = json!({"type": "json_schema", "json_schema": {"name": "it", "schema": schema}});
    stack.model.extraction.push(json!({"minimum": 7}));
    let request = with(conversation(&["How old?"]), json!({"response_format": format}));
    assert_eq!(answer(post(&stack, &request)).await["content"], r#"{"minimum":7}"#);
    let held =
        stack.model.extraction.requests().into_iter().find(|it| it.message.ends_with("old?"));
    assert_eq!(
        held.unwrap().schema.unwrap()["properties"]["minimum"]["description"],
        r#"{"minimum":0}"#
    );

    let (status, refusal) = outcome(post(&stack, &with(request, json!({"n": 2})))).await;
    assert!(status == 400 && refusal.to_string().contains("`n` above 1"), "{refusal}");
}

#[tokio::test]
async fn an_openai_provider_loses_only_the_options_that_it_refuses() {
    let setup = || Setup::default().format(ChatFormat::OpenAi).writers(0);
    let (stack, _embedder) = light_stack(setup()).await;
    let too_hot = with(everything(), json!({"temperature": 9}));
    let (status, refusal) = outcome(post(&stack, &too_hot)).await;
    assert!(status == 400 && refusal.to_string().contains("`temperature`"), "{refusal}");
    answer(post(&stack, &everything())).await;
    let (asked, sent) = (stack.model.chat.last_request(), everything());
    for option in ["temperature", "top_p", "stop", "tools", "tool_choice", "parallel_tool_calls"] {
        assert_eq!(asked.raw[option], sent[option], "{option}");
    }
    assert_eq!((&*asked.model, asked.max_tokens), ("fake-chat", 50));
    assert_eq!(asked.raw["messages"][2], sent["messages"][2]);

    let (stack, _embedder) = light_stack(setup().env("KEEPSAKE_CHAT_MODEL", "reasoning-1")).await;
    answer(post(&stack, &everything())).await;
    let asked = stack.model.chat.last_request();
    assert_eq!((asked.max_tokens, &asked.raw["tools"]), (50, &sent["tools"]));
}

#[tokio::test]
async fn the_user_comes_from_the_header_the_body_or_the_key() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let (bound, reader) = (stack.new_key("write", "di").await, stack.new_key("read", "").await);
    let hello = |options| with(with(conversation(&["Hello"]), json!({"user": null})), options);
    answer(post(&stack, &hello(json!({"user": "x"}))).header("x-keepsake-user", "bö".as_bytes()))
        .await;
    answer(post(&stack, &hello(json!({"safety_identifier": "cy"})))).await;
    answer(post(&bound, &hello(json!({})))).await;

    let ada = |options| with(conversation(&["Hello"]), options);
    let long = "a ".repeat(200_000);
    for (api, request, status, param, code) in [
        (&*stack, hello(json!({})), 400, json!("user"), "field_missing"),
        (&stack, hello(json!({"user": 7})), 400, json!("user"), "field_invalid"),
        (&stack, hello(json!({"user": "a\nb"})), 400, json!("user"), "field_invalid"),
        (&stack, conversation(&[]), 400, json!("messages"), "field_missing"),
        (&stack, conversation(&vec!["a"; 10_001]), 400, json!("messages"), "field_too_large"),
        (&stack, conversation(&[&long]), 400, json!("messages"), "field_too_large"),
        (
            &stack,
            ada(json!({"messages": [{"role": "x"}]})),
            400,
            json!("messages[0].role"),
            "field_invalid",
        ),
        (&stack, json!([]), 400, json!("body"), "field_invalid"),
        (&stack.with_key("wrong"), ada(json!({})), 401, Value::Null, "invalid_api_key"),
        (&bound, ada(json!({})), 403, Value::Null, "key_not_allowed"),
        (&reader, ada(json!({})), 403, Value::Null, "key_not_allowed"),
    ] {
        let (got, body) = outcome(post(api, &request)).await;
        assert_eq!(
            (got, &body["error"]["param"], &body["error"]["code"]),
            (status, &param, &json!(code))
        );
    }
    let users = stack.post("ListUsers", json!({})).await["users"].take();
    assert_eq!(
        Value::from_iter(users.as_array().unwrap().iter().map(|it| it["id"].clone())),
        json!(["bö", "cy", "di"])
    );
}

#[tokio::test]
async fn a_providers_error_comes_in_openais_shape_without_its_words() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    for (fault, status, code) in [
        (Fault::TooLong, 400, "context_length_exceeded"),
        (Fault::Status(400), 400, "model_refused"),
        (Fault::Status(401), 503, "model_unavailable"),
        (Fault::RateLimit(30), 503, "model_unavailable"),
    ] {
        stack.model.chat.fail_once(fault);
        let response = post(&stack, &conversation(&["Ysolmere"])).send().await.unwrap();
        let waits = response.headers().get("retry-after").is_some_and(|it| it == "30");
        assert_eq!((response.status().as_u16(), waits), (status, fault == Fault::RateLimit(30)));
        let body: Value = response.json().await.unwrap();
        assert!(body["error"]["code"] == code && !body.to_string().contains("Ysolmere"), "{body}");
    }
}
