//! Streamed completions.

use super::*;

struct Events(reqwest::Response, String);

impl Events {
    async fn open(stack: &Stack, request: Value) -> Self {
        let response = post(stack, &with(request, json!({"stream": true}))).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self(response, String::new())
    }

    /// The next event's JSON; `[DONE]` is a string, and the end is null.
    async fn next(&mut self) -> Value {
        loop {
            if let Some((event, rest)) = self.1.clone().split_once("\n\n") {
                self.1 = rest.into();
                let Some(data) = event.strip_prefix("data: ") else { continue };
                return serde_json::from_str(data).unwrap_or(data.into());
            }
            let Some(bytes) = self.0.chunk().await.unwrap() else { return Value::Null };
            self.1 += str::from_utf8(&bytes).unwrap();
        }
    }

    /// The next piece of text, or of a tool call.
    async fn piece(&mut self) -> String {
        loop {
            let chunk = self.next().await;
            assert_eq!(chunk["object"], "chat.completion.chunk", "{chunk}");
            let delta = &chunk["choices"][0]["delta"];
            let call = &delta["tool_calls"][0]["function"];
            let mut pieces = [&delta["content"], &call["name"], &call["arguments"]].into_iter();
            if let Some(piece) = pieces.find_map(Value::as_str) {
                return piece.into();
            }
        }
    }
}

/// The provider sends nothing more until it is released, so a piece that was held back never comes.
#[tokio::test]
async fn each_piece_is_passed_on_before_the_provider_sends_the_next() {
    for format in FORMATS {
        let (stack, _embedder) = light_stack(Setup::default().format(format)).await;
        stack
            .model
            .chat
            .push(Answer::from("One two three").calling("weather", json!({"city": "Oslo"})));
        stack.model.chat.fail_once(Fault::Lockstep);
        let usage = json!({"stream_options": {"include_usage": true}});
        let mut events =
            Events::open(&stack, with(with(conversation(&["Count."]), tools()), usage)).await;
        for piece in ["One ", "two ", "three", "weather", r#"{"city":"#, r#""Oslo"}"#] {
            assert_eq!(events.piece().await, piece);
            stack.model.chat.release();
        }
        assert_eq!(events.next().await["choices"][0]["finish_reason"], "tool_calls");
        assert_eq!(sessions(&stack).await, json!([["Count.", "One two three"]]));
        assert_eq!(events.next().await["usage"]["completion_tokens"], 3);
        assert_eq!([events.next().await, events.next().await], [json!("[DONE]"), Value::Null]);
    }
}

#[tokio::test]
async fn a_stream_that_ends_early_stores_no_reply() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    stack.model.chat.fail_once(Fault::StallMidStream);
    let mut events = Events::open(&stack, conversation(&["Hello"])).await;
    events.piece().await;
    drop(events);
    stack.model.chat.wait_for_disconnect().await;

    stack.model.chat.fail_once(Fault::Cut);
    let mut events = Events::open(&stack, conversation(&["Hello"])).await;
    events.piece().await;
    assert_eq!(events.next().await["error"]["code"], "model_unavailable");
    assert_eq!(events.next().await, Value::Null);
    assert_eq!(sessions(&stack).await, json!([["Hello"]]));
}
