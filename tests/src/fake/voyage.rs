//! The server's side of Voyage embeddings and reranking.

use serde_json::{Value, json};

use super::embeddings::{Caps, EmbeddingRequest, texts};
use super::server::{Checked, Refusal, check_fields, require, tokens};

pub(super) const CAPS: Caps = Caps { texts: 1000, tokens: 320_000, tokens_per_text: 32_000 };
const RERANK_CAPS: Caps = Caps { texts: 1000, tokens: 600_000, tokens_per_text: 32_000 };
const MAX_QUERY_TOKENS: usize = 8000;

pub(super) fn error(refusal: &Refusal) -> Value {
    json!({"detail": format!("{} ({})", refusal.message, refusal.code)})
}

/// An over-long text is no error, since Voyage truncates it.
pub(super) fn read_embedding(body: Value, caps: Caps) -> Checked<EmbeddingRequest> {
    check_fields(&body, &["model", "input", "input_type", "output_dimension"])?;
    check_model(&body, &["voyage-4", "voyage-4-large", "voyage-4-lite"])?;
    let known_type = body.get("input_type").is_none_or(|it| it == "query" || it == "document");
    require(known_type, "input_type is not valid")?;
    let dimensions = body["output_dimension"].as_u64().map(|it| it as usize);
    let offered = matches!(dimensions, None | Some(256 | 512 | 1024 | 2048));
    require(offered, "output_dimension is not valid")?;
    Ok(EmbeddingRequest { texts: texts(&body["input"], caps)?, dimensions, raw: body })
}

pub(super) fn read_rerank(body: Value) -> Checked<EmbeddingRequest> {
    check_fields(&body, &["model", "query", "documents", "top_k"])?;
    check_model(&body, &["rerank-2.5", "rerank-2.5-lite", "rerank-3", "rerank-3-lite"])?;
    let query = tokens(body["query"].as_str().unwrap_or_default());
    require((1..=MAX_QUERY_TOKENS).contains(&query), "query is empty or too long")?;
    let texts = texts(&body["documents"], RERANK_CAPS)?;
    Ok(EmbeddingRequest { texts, dimensions: None, raw: body })
}

fn check_model(body: &Value, models: &[&str]) -> Checked {
    let known = models.iter().any(|model| body["model"] == *model);
    require(
        known,
        format!("Model {} is not supported. Supported models: {models:?}", body["model"]),
    )
}
