//! Finds a model's files: in a folder, in the cache, or on the hub.

use std::path::{Path, PathBuf};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Error, Hub, Result};

pub(crate) const DEFAULT_EMBEDDER: &str = "Xenova/all-MiniLM-L6-v2";
/// The size and SHA-256 of the default embedder's graph, which identify a copy of it.
const DEFAULT_GRAPH: (u64, &str) =
    (22_972_370, "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1");
const PRESETS: [(&str, &str); 2] = [
    ("default", DEFAULT_EMBEDDER),
    ("multilingual", "ibm-granite/granite-embedding-97m-multilingual-r2"),
];

/// Where exporters put the graph, from the most wanted: int8 is the fastest.
const GRAPHS: [&str; 6] = [
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model_int8.onnx",
    "onnx/model.onnx",
    "model_quantized.onnx",
    "model.onnx",
];
pub(super) const TOKENIZER: &str = "tokenizer.json";
pub(super) const POOLING: &str = "1_Pooling/config.json";
pub(super) const PROMPTS: &str = "config_sentence_transformers.json";
pub(super) const LIMITS: &str = "sentence_bert_config.json";

/// A model on disk, laid out as on the hub.
pub(crate) struct Folder {
    /// The hub name, or else the absolute path.
    pub name: String,
    pub path: PathBuf,
    pub graph: PathBuf,
}

impl Folder {
    /// Finds the model that a preset, a folder's path or a hub name stands for.
    pub async fn find(name: &str, hub: impl FnOnce() -> Result<Hub>) -> Result<Self> {
        let repo = match PRESETS.iter().find(|(preset, _)| *preset == name) {
            Some((_, repo)) => repo,
            None if name.starts_with(['/', '.']) || Path::new(name).is_dir() => {
                return Self::open(name);
            }
            None => name,
        };
        let hub = hub()?;
        let path = hub.folder(repo)?;
        let graph = match graph_in(&path) {
            Some(graph) => graph,
            None => download(&hub, repo).await?,
        };
        Ok(Self { name: repo.to_owned(), path, graph })
    }

    fn open(name: &str) -> Result<Self> {
        let path = std::fs::canonicalize(name)
            .map_err(|error| Error::unavailable(format!("cannot open {name}: {error}")))?;
        let graph = graph_in(&path).ok_or_else(|| no_graph(name))?;
        let name =
            if is_default(&graph) { DEFAULT_EMBEDDER.into() } else { path.display().to_string() };
        Ok(Self { name, path, graph })
    }

    /// One of the model's optional JSON files, or null when it has none.
    pub(super) fn config(&self, file: &str) -> Result<Value> {
        let path = self.path.join(file);
        if !path.exists() {
            return Ok(Value::Null);
        }
        let text = std::fs::read(&path).map_err(|error| unreadable(&path, error))?;
        serde_json::from_slice(&text).map_err(|error| unreadable(&path, error))
    }
}

/// Fetches the graph last, so that a cached graph means a complete model.
async fn download(hub: &Hub, repo: &str) -> Result<PathBuf> {
    let files = hub.list(repo).await?;
    let offered = |file: &&str| files.iter().any(|it| it == file);
    let graph = GRAPHS.into_iter().find(offered).ok_or_else(|| no_graph(repo))?;
    let weights = format!("{graph}_data");
    hub.download(repo, TOKENIZER).await?;
    for file in [POOLING, PROMPTS, LIMITS, &weights] {
        if offered(&file) {
            hub.download(repo, file).await?;
        }
    }
    hub.download(repo, graph).await
}

fn graph_in(folder: &Path) -> Option<PathBuf> {
    GRAPHS.iter().map(|file| folder.join(file)).find(|path| path.is_file())
}

fn is_default(graph: &Path) -> bool {
    let (size, digest) = DEFAULT_GRAPH;
    graph.metadata().is_ok_and(|it| it.len() == size)
        && std::fs::read(graph).is_ok_and(|bytes| hex::encode(Sha256::digest(bytes)) == digest)
}

fn no_graph(name: &str) -> Error {
    Error::unavailable(format!("{name} has no ONNX file (looked for {})", GRAPHS.join(", ")))
}

pub(super) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::unavailable(format!("cannot load {}: {cause}", path.display()))
}
