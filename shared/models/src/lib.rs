//! Chat, embedding and rerank providers.
