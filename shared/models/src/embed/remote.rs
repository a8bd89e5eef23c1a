//! Embeddings over HTTP. Voyage and OpenAI-compatible servers differ only in a few field names.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::Instrument;

use super::{Embedder, Prefixes, Purpose, batches, clip, normalize, span};
use crate::error::Kind;
use crate::http::{Endpoint, json};
use crate::{Error, Result};

/// An estimate, since the provider's tokenizer is not at hand. A refusal corrects it.
pub(crate) const BYTES_PER_TOKEN: usize = 4;
/// A text this short fits any model, so clipping it further would not help.
const SHORTEST_CLIP: usize = 64;

#[derive(Clone, Copy)]
pub(crate) enum Dialect {
    Voyage,
    OpenAi,
}

/// The most that is sent in one call.
pub(crate) struct Caps {
    pub texts: usize,
    pub tokens: usize,
    pub tokens_per_text: usize,
}

pub(crate) struct RemoteEmbedder {
    pub name: String,
    pub dialect: Dialect,
    pub endpoint: Endpoint,
    pub model: String,
    pub dimensions: Option<usize>,
    pub prefixes: Prefixes,
    pub caps: Caps,
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Item>,
    #[serde(default)]
    usage: Value,
}

#[derive(Deserialize)]
struct Item {
    index: usize,
    embedding: Vec<f32>,
}

impl RemoteEmbedder {
    async fn embed(&self, purpose: Purpose, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let caps = &self.caps;
        let room = caps.tokens_per_text.min(caps.tokens).saturating_mul(BYTES_PER_TOKEN);
        let prepare = |text: &String| self.prefixes.apply(purpose, &clip_for_provider(text, room));
        let texts: Vec<String> = texts.iter().map(prepare).collect();
        let fits = |batch: &[String]| {
            let tokens = batch.iter().map(|text| text.len().div_ceil(BYTES_PER_TOKEN));
            batch.len() <= caps.texts && tokens.sum::<usize>() <= caps.tokens
        };
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in batches(&texts, fits) {
            let embedded = self.embed_shrinking(purpose, batch).await;
            vectors.extend(embedded.map_err(|it| it.about(&format!("embedder {}", self.name)))?);
        }
        Ok(vectors)
    }

    /// Meets caps lower than the configured ones: halves a refused batch, then an over-long text.
    async fn embed_shrinking(&self, purpose: Purpose, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let result = self.endpoint.retrying(|| self.call(purpose, texts)).await;
        match (result.as_ref().map_err(|error| error.kind).err(), texts) {
            (Some(Kind::TooLong), [text]) if text.len() > SHORTEST_CLIP => {
                Box::pin(self.embed_shrinking(purpose, &[clip(text, text.len() / 2)])).await
            }
            (Some(Kind::TooLong | Kind::Refused), [_, _, ..]) => {
                let (front, back) = texts.split_at(texts.len() / 2);
                let mut vectors = Box::pin(self.embed_shrinking(purpose, front)).await?;
                vectors.extend(Box::pin(self.embed_shrinking(purpose, back)).await?);
                Ok(vectors)
            }
            _ => result,
        }
    }

    async fn call(&self, purpose: Purpose, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let (provider, dimensions, input_type) = match (self.dialect, purpose) {
            (Dialect::Voyage, Purpose::Query) => ("voyage", "output_dimension", Some("query")),
            (Dialect::Voyage, Purpose::Document) => {
                ("voyage", "output_dimension", Some("document"))
            }
            (Dialect::OpenAi, _) => ("openai", "dimensions", None),
        };
        let request = json::without_nulls(json!({
            "model": self.model,
            "input": texts,
            "input_type": input_type,
            dimensions: self.dimensions,
        }));
        let span = span(provider, &self.model);
        let Answer { mut data, usage } =
            self.endpoint.call(&request).instrument(span.clone()).await?;
        span.record("gen_ai.usage.input_tokens", usage["total_tokens"].as_i64());

        data.sort_by_key(|item| item.index);
        if !data.iter().map(|item| item.index).eq(0..texts.len()) {
            let (got, sent) = (data.len(), texts.len());
            return Err(Error::transient(format!("{got} vectors do not match the {sent} texts")));
        }
        let wanted = self.dimensions.unwrap_or(data[0].embedding.len());
        let check = |item: Item| match item.embedding.len() {
            got if got == wanted => normalize(item.embedding),
            got => Err(Error::unavailable(format!("a vector has {got} dimensions, not {wanted}"))),
        };
        data.into_iter().map(check).collect()
    }
}

#[async_trait]
impl Embedder for RemoteEmbedder {
    fn name(&self) -> &str {
        &self.name
    }

    async fn embed_query(&self, query: &str) -> Result<Vec<f32>> {
        Ok(self.embed(Purpose::Query, &[query.to_owned()]).await?.concat())
    }

    async fn embed_documents(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        self.embed(Purpose::Document, &texts).await
    }
}

/// Clips `text`, and stands in for a blank one, which providers refuse.
pub(crate) fn clip_for_provider(text: &str, bytes: usize) -> String {
    Some(clip(text, bytes)).filter(|it| !it.trim().is_empty()).unwrap_or_else(|| "(blank)".into())
}
