//! Checks of a real server, named by the same variables as for the services.

use keepsake_models::{Prompt, Stop};
use serde_json::{Value, json};

use super::chat::{both_ways, with_schema};
use super::{inherited, owned, settings};

#[tokio::test]
#[ignore = "needs the variables of a real chat model"]
async fn a_chat_model_answers_and_follows_a_schema() {
    let variables = inherited(&[
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
        "KEEPSAKE_OPENAI_BASE_URL",
        "KEEPSAKE_OPENAI_API_KEY",
        "KEEPSAKE_CHAT_MODEL",
    ]);
    let model = settings(variables, &[]).chat_model().unwrap().expect("a chat model");
    let question = Prompt {
        system: "Answer in one short sentence.".into(),
        message: "What is the capital of France?".into(),
        ..Prompt::default()
    };
    for reply in both_ways(&*model, &question).await.map(Result::unwrap) {
        assert!(reply.stop == Stop::Done && reply.text.contains("Paris"), "{reply:?}");
        assert!(reply.usage.input_tokens > 0 && reply.usage.output_tokens > 0, "{reply:?}");
    }

    let schema = with_schema(json!({"type": "string", "enum": ["Paris"]})).schema;
    let reply = model.complete(&Prompt { schema, ..question }).await.unwrap();
    let json = serde_json::from_str::<Value>(&reply.text).ok();
    assert_eq!(json, Some(json!({"text": "Paris"})), "{reply:?}");
}

#[tokio::test]
#[ignore = "needs the variables of a real remote embedder"]
async fn an_embedder_takes_blank_and_over_long_texts() {
    let variables = inherited(&[
        "KEEPSAKE_EMBEDDING_MODEL",
        "KEEPSAKE_EMBEDDING_BASE_URL",
        "KEEPSAKE_EMBEDDING_API_KEY",
        "VOYAGE_API_KEY",
    ]);
    let settings = settings(variables, &[]);
    let spec = settings.embedding_model.as_ref().expect("KEEPSAKE_EMBEDDING_MODEL");
    let embedder = settings.embedder(spec).await.unwrap();
    let texts = owned(&["I keep hens", "", &"1, ".repeat(20_000)]);
    let vectors = embedder.embed_documents(texts).await.unwrap();
    assert!(vectors.len() == 3 && vectors[0] != vectors[2]);
}
