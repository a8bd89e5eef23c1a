//! Embedding models: the trait, and what local and remote ones share.

pub(crate) mod remote;

use async_trait::async_trait;
use tracing::Span;

use crate::{Error, Result};

/// A model that turns texts into unit vectors. A text that is too long for it is clipped.
#[async_trait]
pub trait Embedder: Send + Sync {
    /// The canonical spec, which [`crate::Settings::embedder`] turns into the same model again.
    fn name(&self) -> &str;

    async fn embed_query(&self, query: &str) -> Result<Vec<f32>>;

    /// One vector for each of any number of texts, in their order.
    async fn embed_documents(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>>;
}

/// What some models expect before a text, to tell a query from a document.
#[derive(Debug, Clone, Default)]
pub(crate) struct Prefixes {
    pub query: Option<String>,
    pub document: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Query,
    Document,
}

impl Prefixes {
    pub fn apply(&self, purpose: Purpose, text: &str) -> String {
        let prefix = match purpose {
            Purpose::Query => &self.query,
            Purpose::Document => &self.document,
        };
        [prefix.as_deref().unwrap_or_default(), text].concat()
    }
}

/// The start of `text`, at most `bytes` long, without NULs.
pub(crate) fn clip(text: &str, bytes: usize) -> String {
    let text = text.trim_start();
    text[..text.floor_char_boundary(bytes)].replace('\0', "")
}

/// Scales a vector to length one. A zero or NaN vector has no direction, so it is refused.
pub(crate) fn normalize(mut vector: Vec<f32>) -> Result<Vec<f32>> {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
    if !length.is_normal() {
        return Err(Error::unavailable("a vector is zero or not finite"));
    }
    vector.iter_mut().for_each(|x| *x /= length);
    Ok(vector)
}

/// Splits `items` into consecutive runs, each as long as `fits` allows and never empty.
pub(crate) fn batches<T>(mut items: &[T], fits: impl Fn(&[T]) -> bool) -> Vec<&[T]> {
    let mut batches = Vec::new();
    while !items.is_empty() {
        let extra = (2..=items.len()).take_while(|&count| fits(&items[..count])).count();
        let (batch, rest) = items.split_at(1 + extra);
        batches.push(batch);
        items = rest;
    }
    batches
}

pub(crate) fn span(provider: &str, model: &str) -> Span {
    tracing::info_span!(
        "embeddings",
        otel.name = format!("embeddings {model}"),
        gen_ai.operation.name = "embeddings",
        gen_ai.provider.name = provider,
        gen_ai.request.model = model,
        gen_ai.usage.input_tokens = tracing::field::Empty,
    )
}
