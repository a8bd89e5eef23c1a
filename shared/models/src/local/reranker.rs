//! The local reranker: a cross-encoder, which gives one logit for a query and a text.

use std::num::NonZeroUsize;
use std::sync::Arc;

use async_trait::async_trait;
use rten_tensor::Tensor;

use super::encoder::Encoder;
use super::folder::Folder;
use super::workers::Lane;
use crate::{Error, Reranker, Result};

/// The tokens read of a query and a text together.
const MAX_TOKENS: usize = 512;

pub(crate) struct LocalReranker(Arc<Encoder>);

impl LocalReranker {
    /// Loads the model and proves that it is a cross-encoder.
    pub async fn load(folder: &Folder, threads: NonZeroUsize) -> Result<Self> {
        let reranker = Self(Encoder::shared(folder, MAX_TOKENS, threads).await?);
        reranker.rerank("warm", vec!["up".into()]).await?;
        Ok(reranker)
    }
}

#[async_trait]
impl Reranker for LocalReranker {
    async fn rerank(&self, query: &str, texts: Vec<String>) -> Result<Vec<f32>> {
        let query = self.0.clip(query);
        let pair = |text: &str| (query.clone(), self.0.clip(text)).into();
        Ok(self.0.run_each(Lane::Query, texts, pair, relevance).await?.concat())
    }
}

fn relevance(output: Tensor<f32>) -> Result<Vec<f32>> {
    match output.into_data()[..] {
        [logit] if !logit.is_nan() => Ok(vec![1.0 / (1.0 + (-logit).exp())]),
        _ => Err(Error::unavailable("this is not a cross-encoder with one score")),
    }
}
