//! The embedding models that the store's vectors were made with.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::{Context, anyhow};
use keepsake_models::{Embedder, Settings};
use keepsake_recall::Calibration;
use keepsake_store::Store;
use keepsake_store::installation::EmbeddingModel;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

/// How soon a running service hears that the store has a new model, or is done with an old one.
const REFRESHED_EVERY: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum EmbedError {
    #[error(transparent)]
    Model(#[from] keepsake_models::Error),
    #[error(transparent)]
    Store(#[from] keepsake_store::Error),
    #[error("the store holds {stored}-dimensional vectors of {name}, which now gives {given}")]
    Dimensions { name: String, stored: i32, given: usize },
}

/// An embedder held to what the store recorded of it.
pub struct Embedding {
    pub model: EmbeddingModel,
    embedder: Arc<dyn Embedder>,
}

impl Embedding {
    /// The configured embedder, for work that needs no store.
    pub async fn standalone(settings: &Settings) -> anyhow::Result<Self> {
        let spec = settings.embedding_model.clone();
        let embedder =
            settings.embedder(&spec.unwrap_or_else(|| settings.default_embedding_model())).await?;
        let (dimensions, calibration) = measure(&*embedder).await?;
        let model = EmbeddingModel {
            id: 0,
            name: embedder.name().into(),
            dimensions: dimensions as i32,
            calibration,
            current: true,
            in_use: false,
            query_prefix: None,
            document_prefix: None,
        };
        Ok(Self { model, embedder })
    }

    pub fn is_local(&self) -> bool {
        self.model.name.starts_with("local:")
    }

    pub async fn query(&self, text: &str) -> Result<Vec<f32>, EmbedError> {
        self.checked(self.embedder.embed_query(text).await?)
    }

    pub async fn documents(&self, texts: Vec<String>) -> Result<Vec<Vec<f32>>, EmbedError> {
        let vectors = self.embedder.embed_documents(texts).await?;
        vectors.into_iter().map(|vector| self.checked(vector)).collect()
    }

    fn checked(&self, vector: Vec<f32>) -> Result<Vec<f32>, EmbedError> {
        let EmbeddingModel { name, dimensions: stored, .. } = &self.model;
        match vector.len() {
            given if given == *stored as usize => Ok(vector),
            given => Err(EmbedError::Dimensions { name: name.clone(), stored: *stored, given }),
        }
    }
}

/// Loads each model from what the store recorded of it, so all replicas embed alike.
pub struct Embedders(Arc<Shelf>);

struct Shelf {
    store: Store,
    settings: Settings,
    loaded: Mutex<HashMap<i16, Arc<OnceCell<Arc<Embedding>>>>>,
}

impl Embedders {
    /// Loads the store's model; a new store records the configured one. Fails if the configured
    /// model is one that the store has never had.
    pub async fn open(store: &Store, settings: &Settings) -> anyhow::Result<Self> {
        let shelf =
            Shelf { store: store.clone(), settings: settings.clone(), loaded: Mutex::default() };
        let shelf = Arc::new(shelf);
        let mut models = store.embedding_models().await?;
        let spec = settings.embedding_model.clone();
        let spec = spec.or_else(|| models.is_empty().then(|| settings.default_embedding_model()));
        if let Some(spec) = spec {
            let embedder = settings.embedder(&spec).await?;
            if models.is_empty() {
                record(store, settings, &*embedder).await?;
                models = store.embedding_models().await?;
            }
            shelf.adopt(embedder, &models).await?;
        }
        let current = current(&models)?;
        if let Some(asked) = settings.embedding_dimensions
            && models.iter().all(|model| model.dimensions as usize != asked.get())
        {
            return Err(mismatch(current, &current.name, Some(asked.get())));
        }
        // During a re-embedding a replica starts even if it cannot load the new model yet.
        if shelf.loaded.lock().is_empty() {
            shelf.get(current.id).await?;
        }
        tokio::spawn(keep_fresh(Arc::downgrade(&shelf)));
        Ok(Self(shelf))
    }

    /// The model of a user's vectors. A load goes on when its caller stops waiting.
    pub async fn get(&self, id: i16) -> Result<Arc<Embedding>, EmbedError> {
        if let Some(embedding) = self.0.slot(id).get() {
            return Ok(embedding.clone());
        }
        let shelf = self.0.clone();
        tokio::spawn(async move { shelf.get(id).await }).await.expect("loading does not panic")
    }
}

impl Shelf {
    fn slot(&self, id: i16) -> Arc<OnceCell<Arc<Embedding>>> {
        self.loaded.lock().entry(id).or_default().clone()
    }

    async fn get(&self, id: i16) -> Result<Arc<Embedding>, EmbedError> {
        let load = async {
            let model = self.store.embedding_models().await?.into_iter().find(|m| m.id == id);
            let model = model.ok_or(keepsake_store::Error::NotFound("embedding model"))?;
            // A size that was asked for is part of the name.
            let settings = Settings {
                embedding_dimensions: None,
                embedding_query_prefix: model.query_prefix.clone(),
                embedding_document_prefix: model.document_prefix.clone(),
                ..self.settings.clone()
            };
            Ok(Arc::new(Embedding { embedder: settings.embedder(&model.name).await?, model }))
        };
        self.slot(id).get_or_try_init(|| load).await.cloned()
    }

    /// Holds the configured embedder to the store's records, and keeps it if it serves.
    async fn adopt(
        &self,
        embedder: Arc<dyn Embedder>,
        models: &[EmbeddingModel],
    ) -> anyhow::Result<()> {
        // A provider that is down must not keep a service from starting.
        let probe = tokio::time::timeout(Duration::from_secs(3), embedder.embed_query("probe"));
        let given = probe.await.ok().and_then(Result::ok).map(|vector| vector.len());
        let fitting = models.iter().filter(|model| {
            model.name == embedder.name() && given.is_none_or(|n| n == model.dimensions as usize)
        });
        let Some(model) = fitting.max_by_key(|model| (model.current, model.in_use)) else {
            return Err(mismatch(current(models)?, embedder.name(), given));
        };
        if !model.current {
            let (configured, current) = (&model.name, &current(models)?.name);
            tracing::warn!(configured, current, "update or unset KEEPSAKE_EMBEDDING_MODEL");
        }
        if prefixes(&self.settings) != (model.query_prefix.as_ref(), model.document_prefix.as_ref())
        {
            tracing::warn!("the embedding prefixes that the store recorded are used");
        } else if model.current || model.in_use {
            let embedding = Arc::new(Embedding { model: model.clone(), embedder });
            self.slot(model.id).set(embedding).ok();
        }
        Ok(())
    }

    /// Has the models that users are on ready before a search needs them, and frees the others.
    async fn refresh(&self) -> Result<(), EmbedError> {
        let mut models = self.store.embedding_models().await?;
        models.retain(|model| model.current || model.in_use);
        self.loaded.lock().retain(|id, _| models.iter().any(|model| model.id == *id));
        let loads = futures::future::join_all(models.iter().map(|model| self.get(model.id)));
        loads.await.into_iter().try_for_each(|loaded| loaded.map(drop))
    }
}

async fn keep_fresh(shelf: Weak<Shelf>) {
    while let Some(shelf) = shelf.upgrade() {
        if let Err(error) = shelf.refresh().await {
            tracing::warn!(%error, "an embedding model of the store is not loaded");
        }
        drop(shelf);
        tokio::time::sleep(REFRESHED_EVERY).await;
    }
}

fn current(models: &[EmbeddingModel]) -> anyhow::Result<&EmbeddingModel> {
    models.iter().find(|model| model.current).context("the store has no embedding model")
}

fn prefixes(settings: &Settings) -> (Option<&String>, Option<&String>) {
    (settings.embedding_query_prefix.as_ref(), settings.embedding_document_prefix.as_ref())
}

fn mismatch(stored: &EmbeddingModel, name: &str, dimensions: Option<usize>) -> anyhow::Error {
    anyhow!(
        "the store's vectors are from {} ({} dimensions) and cannot be mixed with those of {name} ({} \
         dimensions); check KEEPSAKE_EMBEDDING_MODEL and KEEPSAKE_EMBEDDING_DIMENSIONS, or change \
         the model with `keepsake reembed`",
        stored.name,
        stored.dimensions,
        dimensions.map_or("unknown".into(), |given| given.to_string()),
    )
}

/// Measures an embedder's dimensions and its range of cosines, and records them with the prefixes
/// of the `settings` that made it. A model that the store knows keeps its record.
pub async fn record(
    store: &Store,
    settings: &Settings,
    embedder: &dyn Embedder,
) -> anyhow::Result<i16> {
    let (dimensions, calibration) = measure(embedder).await?;
    Ok(store
        .add_embedding_model(embedder.name(), dimensions, &calibration, prefixes(settings))
        .await?)
}

async fn measure(embedder: &dyn Embedder) -> anyhow::Result<(usize, Calibration)> {
    let (queries, documents) = Calibration::probes();
    let queries =
        futures::future::try_join_all(queries.iter().map(|text| embedder.embed_query(text)));
    let documents = embedder.embed_documents(documents.into_iter().map(Into::into).collect());
    let (queries, documents) = futures::try_join!(queries, documents)
        .with_context(|| format!("trying the embedding model {}", embedder.name()))?;
    Ok((queries[0].len(), Calibration::measure(&queries, &documents)))
}
