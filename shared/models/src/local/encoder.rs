//! A transformer encoder with its tokenizer and threads: the core of embedder and reranker.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use rten::{Model, ModelOptions, NodeId, RunOptions};
use rten_tensor::{NdTensor, Tensor};
use tokenizers::{EncodeOptions, Inputs, Tokenizer, TruncationParams};
use tokio::sync::Mutex;

use super::folder::{Folder, TOKENIZER, unreadable};
use super::signed::with_signed_weights;
use super::workers::{Lane, Workers};
use crate::embed::clip;
use crate::error::Kind;
use crate::{Error, Result};

/// No real text needs more, so what lies beyond need not be tokenized.
const MAX_BYTES_PER_TOKEN: usize = 32;
/// The outputs that serve, from the most wanted. A model with none of them gives its first.
const OUTPUTS: [&str; 3] = ["sentence_embedding", "last_hidden_state", "logits"];

static LOADED: Mutex<BTreeMap<PathBuf, Weak<Encoder>>> = Mutex::const_new(BTreeMap::new());

/// Reduces the model's output to the caller's result.
pub(super) type Head = fn(Tensor<f32>) -> Result<Vec<f32>>;

pub(super) struct Encoder {
    tokenizer: Tokenizer,
    options: EncodeOptions,
    max_tokens: usize,
    model: Model,
    output: NodeId,
    workers: Workers,
}

impl Encoder {
    /// Loads the model, or shares the copy that this process already holds.
    pub async fn shared(
        folder: &Folder,
        max_tokens: usize,
        threads: NonZeroUsize,
    ) -> Result<Arc<Self>> {
        let mut loaded = LOADED.lock().await;
        if let Some(encoder) = loaded.get(&folder.graph).and_then(Weak::upgrade) {
            return Ok(encoder);
        }
        let (tokenizer, model) = tokio::try_join!(
            load(folder.path.join(TOKENIZER), |path| tokenizers::from_file(path)),
            load(folder.graph.clone(), read_model),
        )?;
        let named = OUTPUTS.iter().filter_map(|name| model.find_node(name));
        let outputs = model.output_ids();
        let output = named.chain(outputs.iter().copied()).find(|node| outputs.contains(node));
        let output = output.ok_or_else(|| unreadable(&folder.graph, "it has no output"))?;
        let options = EncodeOptions::default()
            // A control token such as [SEP] in a user's text is only text.
            .with_encode_special_tokens(true)
            .with_truncation(TruncationParams::new(max_tokens))
            .without_padding();
        let workers = Workers::start(threads);
        let encoder = Arc::new(Self { tokenizer, options, max_tokens, model, output, workers });
        // A thread's first run is several times slower, and no caller should get it.
        let first_run = |_| encoder.run(Lane::Query, "Hello".to_owned().into(), |_| Ok(Vec::new()));
        futures::future::try_join_all((0..threads.get()).map(first_run)).await?;
        loaded.insert(folder.graph.clone(), Arc::downgrade(&encoder));
        Ok(encoder)
    }

    /// As much of `text` as the model could read.
    pub fn clip(&self, text: &str) -> String {
        clip(text, self.max_tokens * MAX_BYTES_PER_TOKEN)
    }

    /// Runs one text, or one pair of texts.
    ///
    /// Texts are never batched. On a CPU that gains nothing, and int8 models choose their scales
    /// per batch, which would make a text's result depend on its neighbours.
    pub async fn run(self: &Arc<Self>, lane: Lane, input: Inputs, head: Head) -> Result<Vec<f32>> {
        let this = self.clone();
        self.workers.run(lane, move |options| head(this.infer(input, options)?)).await
    }

    /// Runs the input made of each text, on all threads. The results keep the texts' order.
    pub async fn run_each(
        self: &Arc<Self>,
        lane: Lane,
        texts: Vec<String>,
        input: impl Fn(&str) -> Inputs,
        head: Head,
    ) -> Result<Vec<Vec<f32>>> {
        let mut results = vec![Vec::new(); texts.len()];
        let mut texts = Vec::from_iter(texts.into_iter().enumerate());
        // With the longest first, the threads finish together.
        texts.sort_by_key(|(_, text)| Reverse(text.len()));
        // Queueing only a few at a time lets concurrent callers take turns.
        let mut done = stream::iter(texts)
            .map(|(place, text)| self.run(lane, input(&text), head).map_ok(move |it| (place, it)))
            .buffer_unordered(2 * self.workers.threads);
        while let Some((place, result)) = done.try_next().await? {
            results[place] = result;
        }
        Ok(results)
    }

    fn infer(&self, input: Inputs, options: RunOptions) -> Result<Tensor<f32>> {
        // The tokenizer's own error may quote the text.
        let encoding = self.tokenizer.encode(input, &self.options).wait().unwrap_or_default().pop();
        let encoding = encoding.ok_or_else(|| Error::new(Kind::Refused, "cannot tokenize it"))?;
        let row = |value: &dyn Fn(usize) -> i32| {
            NdTensor::from_fn([1, encoding.len()], |[_, token]| value(token))
        };
        let inputs = [
            ("input_ids", row(&|token| encoding.ids()[token].cast_signed())),
            ("attention_mask", row(&|_| 1)),
            ("token_type_ids", row(&|token| encoding.type_ids().map_or(0, |it| it[token].into()))),
        ];
        let inputs = inputs
            .into_iter()
            .filter_map(|(name, tensor)| Some((self.model.find_node(name)?, tensor.into())));
        let [output] =
            self.model.run_n(inputs.collect(), [self.output], Some(options)).map_err(failed)?;
        output.try_into().map_err(failed)
    }
}

fn read_model(path: &Path) -> Result<Model, Box<dyn std::error::Error>> {
    let mut options = ModelOptions::with_all_ops();
    options.prepack_weights(true);
    Ok(match with_signed_weights(std::fs::read(path)?.into())? {
        Some(onnx) => options.load(onnx)?,
        None => options.load_file(path)?,
    })
}

async fn load<T: Send + 'static, E: std::fmt::Display + 'static>(
    path: PathBuf,
    read: fn(&Path) -> Result<T, E>,
) -> Result<T> {
    let read = move || read(&path).map_err(|error| unreadable(&path, error));
    tokio::task::spawn_blocking(read).await.map_err(failed)?
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("the local model failed: {cause}"))
}
