//! ONNX models that run in this process, on rten.

mod embedder;
mod encoder;
mod folder;
mod reranker;
mod signed;
mod workers;

pub(crate) use embedder::LocalEmbedder;
pub(crate) use folder::{DEFAULT_EMBEDDER, Folder};
pub(crate) use reranker::LocalReranker;
