//! Rerankers: the trait, and Voyage's. The local one is in `local`.

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::json;

use crate::embed::batches;
use crate::embed::remote::{BYTES_PER_TOKEN, clip_for_provider};
use crate::http::Endpoint;
use crate::{Error, Result};

const MAX_DOCUMENTS: usize = 1000;
const MAX_TEXT_BYTES: usize = 4000 * BYTES_PER_TOKEN;
/// A token is a byte at least, so this stays within Voyage's cap on the tokens of a call.
const MAX_CALL_BYTES: usize = 600_000;

/// A model that reads a query beside each text.
#[async_trait]
pub trait Reranker: Send + Sync {
    /// The relevance of each text, from 0 to 1, in the order of `texts`.
    async fn rerank(&self, query: &str, texts: Vec<String>) -> Result<Vec<f32>>;
}

pub(crate) struct VoyageReranker {
    pub endpoint: Endpoint,
    pub model: String,
}

#[derive(Deserialize)]
struct Answer {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    index: usize,
    relevance_score: f32,
}

impl VoyageReranker {
    async fn call(&self, query: &str, texts: &[String]) -> Result<Vec<f32>> {
        let request = json!({"model": self.model, "query": query, "documents": texts});
        let Answer { mut data } = self.endpoint.call(&request).await?;
        data.sort_by_key(|item| item.index);
        if !data.iter().map(|item| item.index).eq(0..texts.len()) {
            let (got, sent) = (data.len(), texts.len());
            return Err(Error::transient(format!("{got} scores do not match the {sent} texts")));
        }
        Ok(data.iter().map(|item| item.relevance_score.clamp(0.0, 1.0)).collect())
    }
}

#[async_trait]
impl Reranker for VoyageReranker {
    async fn rerank(&self, query: &str, texts: Vec<String>) -> Result<Vec<f32>> {
        let prepare = |text: &str| clip_for_provider(text, MAX_TEXT_BYTES);
        let query = prepare(query);
        let texts: Vec<String> = texts.iter().map(|text| prepare(text)).collect();
        // The query counts once for each document.
        let fits = |batch: &[String]| {
            let bytes = batch.iter().map(|text| text.len() + query.len());
            batch.len() <= MAX_DOCUMENTS && bytes.sum::<usize>() <= MAX_CALL_BYTES
        };
        let mut scores = Vec::with_capacity(texts.len());
        for batch in batches(&texts, fits) {
            let scored = self.endpoint.retrying(|| self.call(&query, batch)).await;
            scores.extend(scored.map_err(|it| it.about(&format!("reranker {}", self.model)))?);
        }
        Ok(scores)
    }
}
