//! The local embedder: an encoder whose token vectors are pooled as its own files prescribe.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use async_trait::async_trait;
use rten_tensor::Tensor;
use rten_tensor::prelude::*;
use tokenizers::Inputs;
use tracing::Instrument;

use super::encoder::{Encoder, Head};
use super::folder::{Folder, LIMITS, POOLING, PROMPTS};
use super::workers::Lane;
use crate::embed::{Prefixes, Purpose, normalize, span};
use crate::{Embedder, Error, Result};

/// The tokens read of a text, when the model's files do not say.
const DEFAULT_TOKENS: u64 = 256;
/// Attention's cost grows with the square of the length, so longer limits are not used.
const MAX_TOKENS: u64 = 512;

pub(crate) struct LocalEmbedder {
    name: String,
    encoder: Arc<Encoder>,
    pooling: Head,
    prefixes: Prefixes,
}

impl LocalEmbedder {
    /// Loads the model. Prefixes that are not given come from its files.
    pub async fn load(folder: &Folder, given: Prefixes, threads: NonZeroUsize) -> Result<Self> {
        let modes = folder.config(POOLING)?;
        let uses = |flag: &str, mode: &str| modes[flag] == true || modes["pooling_mode"] == mode;
        let pooling: Head = if uses("pooling_mode_cls_token", "cls") {
            |output| pool(output, |_| 0..1)
        } else if uses("pooling_mode_lasttoken", "lasttoken") {
            |output| pool(output, |tokens| tokens - 1..tokens)
        } else {
            |output| pool(output, |tokens| 0..tokens)
        };

        let prompts = folder.config(PROMPTS)?;
        let prompt = |name: &str| prompts["prompts"][name].as_str().map(str::to_owned);
        let prefixes = Prefixes {
            query: given.query.or(prompt("query")),
            document: given.document.or(prompt("document")).or(prompt("passage")),
        };

        let tokens = folder.config(LIMITS)?["max_seq_length"].as_u64().unwrap_or(DEFAULT_TOKENS);
        let encoder = Encoder::shared(folder, tokens.min(MAX_TOKENS) as usize, threads).await?;
        Ok(Self { name: format!("local:{}", folder.name), encoder, pooling, prefixes })
    }

    fn prepare(&self, purpose: Purpose, text: &str) -> Inputs {
        self.prefixes.apply(purpose, &self.encoder.clip(text)).into()
    }
}

#[async_trait]
impl Embedder for LocalEmbedder {
    fn name(&self) -> &str {
        &self.name
    }

    async fn embed_query(&self, query: &str) -> Result<Vec<f32>> {
        let run = self.encoder.run(Lane::Query, self.prepare(Purpose::Query, query), self.pooling);
        run.instrument(span("local", &self.name)).await
    }

    async fn embed_documents(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>> {
        let input = |text: &str| self.prepare(Purpose::Document, text);
        let run = self.encoder.run_each(Lane::Background, texts, input, self.pooling);
        run.instrument(span("local", &self.name)).await
    }
}

/// The direction of the mean of the `chosen` tokens' vectors. Some graphs have pooled already.
fn pool(output: Tensor<f32>, chosen: fn(usize) -> Range<usize>) -> Result<Vec<f32>> {
    match *output.shape() {
        [1, (2..)] => normalize(output.into_data()),
        [1, tokens @ (1..), dimensions] => {
            let (values, mut sum) = (output.into_data(), vec![0.0; dimensions]);
            for token in chosen(tokens) {
                sum.iter_mut().zip(&values[token * dimensions..]).for_each(|(sum, x)| *sum += x);
            }
            normalize(sum)
        }
        _ => Err(Error::unavailable("this is not an embedding model")),
    }
}
