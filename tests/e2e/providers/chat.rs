//! One suite for both chat formats, then what is special to each.

use std::sync::Arc;
use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use keepsake_models::{ChatModel, Event, Message, Prompt, Reply, Result, Retry, Stop, Usage};
use keepsake_tests::fake::{Answer, ChatFormat, FakeChat, Fault};
use serde_json::{Value, json};

use super::{PRIVATE, failure, settings, suite};

suite!([anthropic = ChatFormat::Anthropic, openai = ChatFormat::OpenAi]:
    answers_whole_and_in_pieces,
    makes_any_history_valid,
    sends_the_schema,
    reports_why_it_stopped,
    cleans_odd_characters,
    retries_a_passing_fault,
    tells_outages_from_bad_input,
    a_cut_stream_is_an_error,
    gives_up_at_the_deadline,
    hangs_up_when_the_caller_leaves,
);

async fn start(format: ChatFormat, more: &[(&str, &str)]) -> (FakeChat, Arc<dyn ChatModel>) {
    let fake = FakeChat::start(format).await;
    let model = settings(fake.env(), more).chat_model().expect("valid settings");
    (fake, model.expect("a chat model"))
}

fn prompt() -> Prompt {
    Prompt { message: format!("I am {PRIVATE}"), ..Prompt::default() }
}

fn history(messages: &[(bool, &str)]) -> Vec<Message> {
    messages.iter().map(|&(from_user, text)| Message { from_user, text: text.into() }).collect()
}

pub(super) fn with_schema(text: Value) -> Prompt {
    let schema = json!({
        "type": "object",
        "properties": {"text": text},
        "required": ["text"],
        "additionalProperties": false,
    });
    Prompt { schema: Some(schema), ..prompt() }
}

async fn streamed(model: &dyn ChatModel, prompt: &Prompt) -> Result<Reply> {
    let (mut events, mut text) = (model.stream(prompt).await?, String::new());
    loop {
        match events.try_next().await?.expect("a stream ends in End or an error") {
            Event::Text(piece) => text += &piece,
            Event::End { stop, usage } => return Ok(Reply { text, stop, usage }),
        }
    }
}

pub(super) async fn both_ways(model: &dyn ChatModel, prompt: &Prompt) -> [Result<Reply>; 2] {
    [model.complete(prompt).await, streamed(model, prompt).await]
}

async fn answers_whole_and_in_pieces(format: ChatFormat) {
    let (fake, model) = start(format, &[]).await;
    fake.chat.answer_with(|_| "Olá, 豆包!");
    let history = history(&[(true, "hi"), (false, "yes?")]);
    let prompt = Prompt { system: "Be kind.".into(), history, ..prompt() };
    let (stop, usage) = (Stop::Done, Usage { input_tokens: 7, output_tokens: 2 });

    assert_eq!(model.complete(&prompt).await, Ok(Reply { text: "Olá, 豆包!".into(), stop, usage }));
    let events: Vec<_> = model.stream(&prompt).await.expect("a stream").collect().await;
    let text = |text: &str| Ok(Event::Text(text.into()));
    assert_eq!(events, [text("Olá, "), text("豆包!"), Ok(Event::End { stop, usage })]);

    let sent = fake.chat.last_request();
    assert_eq!((sent.system, sent.history), (prompt.system, prompt.history));
    assert_eq!(sent.message, prompt.message);
    assert!((1025..20_000).contains(&sent.max_tokens), "thinking needs room of its own");
    assert!(sent.raw.get("temperature").is_none() && sent.raw.get("top_p").is_none());
}

async fn makes_any_history_valid(format: ChatFormat) {
    let (fake, model) = start(format, &[]).await;
    let said = [(false, "a"), (true, "b"), (false, " "), (true, "c"), (false, "d"), (true, "e")];
    let prompt =
        Prompt { system: "\n".into(), history: history(&said), message: "f".into(), ..prompt() };
    model.complete(&prompt).await.expect("an answer");
    let sent = fake.chat.last_request();
    assert_eq!(sent.history, history(&[(true, "b\n\nc"), (false, "d")]));
    assert_eq!(sent.message, "e\n\nf");
    assert_eq!(failure(model.complete(&Prompt::default()).await).retry(), Retry::Never);
}

async fn sends_the_schema(format: ChatFormat) {
    let (fake, model) = start(format, &[]).await;
    fake.extraction.push(r#"{"text":"a\u0000b\ud83d"}"#);
    let prompt = with_schema(json!({"type": "string"}));
    let reply = model.complete(&prompt).await.expect("an answer");
    assert_eq!(
        serde_json::from_str::<Value>(&reply.text).ok(),
        Some(json!({"text": "ab\u{FFFD}"}))
    );
    assert_eq!(fake.extraction.last_request().schema, prompt.schema);

    let bounded = with_schema(json!({"type": "string", "maxLength": 9}));
    assert_eq!(failure(model.complete(&bounded).await).retry(), Retry::Later(None));
}

async fn reports_why_it_stopped(format: ChatFormat) {
    let (fake, model) = start(format, &[]).await;
    for stop in [Stop::Length, Stop::Refused, Stop::Invalid] {
        fake.chat.answer_with(move |_| Answer::stopped(stop, "So far"));
        for reply in both_ways(&*model, &prompt()).await {
            assert_eq!(reply.map(|reply| (reply.stop, reply.text)), Ok((stop, "So far".into())));
        }
    }
    fake.chat.answer_with(|_| Answer::null());
    for reply in both_ways(&*model, &prompt()).await {
        assert_eq!(reply.map(|reply| reply.stop), Ok(Stop::Invalid));
    }
}

async fn cleans_odd_characters(format: ChatFormat) {
    let (fake, model) = start(format, &[]).await;
    fake.chat.answer_with(|_| Answer::escaped(r"<think>hm m</think> a\u0000b \ud83d \ud83d\udc1d"));
    for reply in both_ways(&*model, &prompt()).await {
        assert_eq!(reply.map(|reply| reply.text), Ok("ab \u{FFFD} 🐝".into()));
    }
}

async fn retries_a_passing_fault(format: ChatFormat) {
    let (fake, model) = start(format, &[]).await;
    for fault in [Fault::Status(529), Fault::RateLimit(0), Fault::ErrorEvent, Fault::Rubbish] {
        fake.chat.fail_once(fault);
        let whole = model.complete(&prompt()).await;
        fake.chat.fail_once(fault);
        for reply in [whole, streamed(&*model, &prompt()).await] {
            assert_eq!(reply.map(|it| it.text), Ok(FakeChat::DEFAULT_REPLY.into()), "{fault:?}");
        }
    }
    assert_eq!(fake.chat.requests().len(), 16);
}

async fn tells_outages_from_bad_input(format: ChatFormat) {
    let (fake, model) = start(format, &[]).await;
    let later = Retry::Later(None);
    for (fault, retry, calls) in [
        (Fault::Status(500), later, 3),
        (Fault::Rubbish, later, 3),
        (Fault::RateLimit(30), Retry::Later(Some(Duration::from_secs(30))), 1),
        (Fault::Status(401), later, 1),
        (Fault::Status(403), later, 1),
        (Fault::Status(404), later, 1),
        (Fault::SpendLimit, later, 1),
        (Fault::OwnSpendLimit, later, 1),
        (Fault::Status(400), Retry::Never, 1),
        (Fault::TooLong, Retry::Never, 1),
    ] {
        fake.chat.fail(fault);
        let before = fake.chat.requests().len();
        for error in both_ways(&*model, &prompt()).await.map(failure) {
            assert_eq!(error.retry(), retry, "{fault:?}");
            assert_eq!(error.is_too_long(), fault == Fault::TooLong);
        }
        assert_eq!(fake.chat.requests().len() - before, 2 * calls, "{fault:?}");
    }
}

async fn a_cut_stream_is_an_error(format: ChatFormat) {
    let (fake, model) = start(format, &[]).await;
    fake.chat.fail_once(Fault::Cut);
    assert_eq!(failure(streamed(&*model, &prompt()).await).retry(), Retry::Later(None));
    assert_eq!(fake.chat.requests().len(), 1, "text that has flowed must not be repeated");
}

async fn gives_up_at_the_deadline(format: ChatFormat) {
    let (fake, model) = start(format, &[("KEEPSAKE_CHAT_TIMEOUT", "300ms")]).await;
    for fault in [Fault::Stall, Fault::StallMidStream] {
        fake.chat.fail(fault);
        for error in both_ways(&*model, &prompt()).await.map(failure) {
            assert!(error.to_string().contains("timed out"), "{error}");
            assert_eq!(error.retry(), Retry::Later(None));
        }
    }
}

async fn hangs_up_when_the_caller_leaves(format: ChatFormat) {
    let (fake, model) = start(format, &[]).await;
    fake.chat.fail(Fault::StallMidStream);
    drop(model.stream(&prompt()).await.expect("a stream"));
    fake.chat.wait_for_disconnect().await;

    fake.extraction.fail(Fault::Stall);
    let prompt = with_schema(json!({"type": "string"}));
    tokio::select! {
        _ = model.complete(&prompt) => panic!("the call should have stalled"),
        _ = fake.extraction.wait_for_requests(1) => {}
    }
    fake.extraction.wait_for_disconnect().await;
}

#[tokio::test]
async fn claude_caches_everything_before_the_last_message() {
    let (fake, model) = start(ChatFormat::Anthropic, &[("KEEPSAKE_REASONING_EFFORT", "low")]).await;
    let history = history(&[(true, "a"), (false, "b"), (true, "c"), (false, "d")]);
    model.complete(&Prompt { system: "Be kind.".into(), history, ..prompt() }).await.unwrap();
    let raw = fake.chat.last_request().raw;
    let marked = |blocks: &Value| blocks[0].get("cache_control").is_some();
    let messages = raw["messages"].as_array().unwrap().iter().map(|it| marked(&it["content"]));
    assert!(marked(&raw["system"]));
    assert_eq!(Vec::from_iter(messages), [false, false, false, true, false]);
    assert_eq!(raw["output_config"], json!({"effort": "low"}));
}

#[tokio::test]
async fn an_openai_reasoning_model_gets_the_limit_that_it_asks_for() {
    let chosen = [("KEEPSAKE_CHAT_MODEL", "reasoning-1"), ("KEEPSAKE_THINKING_TOKENS", "100")];
    let (fake, model) = start(ChatFormat::OpenAi, &chosen).await;
    model.complete(&prompt()).await.unwrap();
    assert_eq!(fake.chat.last_request().raw["max_completion_tokens"], 1124);
}

#[tokio::test]
async fn a_refused_option_is_named_and_is_not_the_inputs_fault() {
    let chosen = [("KEEPSAKE_CHAT_MODEL", "reasoning-1"), ("KEEPSAKE_TEMPERATURE", "0")];
    let (_fake, model) = start(ChatFormat::OpenAi, &chosen).await;
    let error = failure(model.complete(&prompt()).await);
    assert!(error.to_string().contains("`temperature`"), "{error}");
    assert_eq!(error.retry(), Retry::Later(None));
}
