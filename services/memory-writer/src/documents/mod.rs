//! The jobs that work on a document with a model. Each ends quietly if the document has changed.

mod chunk;
mod situate;
