//! The query's vector, by each model that a search needs.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use keepsake_recall::{Calibration, Index, Source};
use keepsake_runtime::embedders::{Embedders, Embedding};
use keepsake_runtime::metrics;
use keepsake_store::cache::{Cache, Entry};
use keepsake_store::snapshot::Head;
use keepsake_store::{Owner, Store};
use tokio::time::timeout;

static UNCALIBRATED: LazyLock<Calibration> = LazyLock::new(Calibration::default);

/// A model that failed has none here.
#[derive(Clone, Default)]
pub struct QueryVectors(Vec<(Arc<Embedding>, Vec<f32>)>);

impl QueryVectors {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The vector for a collection at `head`, with its model.
    pub fn of(&self, head: Head) -> Option<(i16, &[f32])> {
        self.find(head).map(|(_, vector)| (head.model_id, &vector[..]))
    }

    /// What the ranker needs to search an index at `head`.
    pub fn source<'a>(&'a self, index: &'a Index, head: Option<Head>) -> Source<'a> {
        match head.and_then(|head| self.find(head)) {
            Some((embedding, vector)) => {
                Source { index, vector: Some(vector), calibration: &embedding.model.calibration }
            }
            None => Source { index, vector: None, calibration: &UNCALIBRATED },
        }
    }

    fn find(&self, head: Head) -> Option<&(Arc<Embedding>, Vec<f32>)> {
        self.0.iter().find(|(embedding, _)| embedding.model.id == head.model_id)
    }
}

pub struct QueryEmbedder {
    embedders: Embedders,
    cache: Cache,
    patience: Duration,
}

impl QueryEmbedder {
    pub fn new(embedders: Embedders, store: &Store, patience: Duration) -> Self {
        Self { embedders, cache: store.cache.clone(), patience }
    }

    /// `asker` is the user with their epoch, under which a provider's answer is cached.
    pub async fn embed(&self, asker: (&Owner, i64), models: &[i16], query: &str) -> QueryVectors {
        let mut vectors = QueryVectors::default();
        for &model in models {
            let embedded = timeout(self.patience, self.by_model(asker, model, query)).await;
            match embedded.unwrap_or_else(|late| Err(late.into())) {
                Ok(vector) => vectors.0.push(vector),
                Err(error) => tracing::warn!(%error, "searching by keywords alone"),
            }
        }
        vectors
    }

    #[tracing::instrument(name = "embed_query", skip_all)]
    async fn by_model(
        &self,
        (owner, epoch): (&Owner, i64),
        model: i16,
        query: &str,
    ) -> anyhow::Result<(Arc<Embedding>, Vec<f32>)> {
        let embedding = self.embedders.get(model).await?;
        if embedding.is_local() {
            // Few queries repeat, and asking Redis would cost the others more than those gain.
            return Ok((embedding.clone(), embedding.query(query).await?));
        }
        let cached = self.cache.get(owner, epoch, &Entry::QueryVector { model, query }).await;
        metrics::cache_lookup("query_vector", cached.is_some());
        let size = 4 * embedding.model.dimensions as usize;
        if let Some(bytes) = cached.filter(|bytes| bytes.len() == size) {
            let values = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes);
            return Ok((embedding, values.collect()));
        }
        let vector = embedding.query(query).await?;
        let bytes: Vec<_> = vector.iter().flat_map(|value| value.to_le_bytes()).collect();
        let (cache, owner, query) = (self.cache.clone(), owner.clone(), query.to_owned());
        tokio::spawn(async move {
            cache.put(&owner, epoch, &Entry::QueryVector { model, query: &query }, &bytes).await
        });
        Ok((embedding, vector))
    }
}
