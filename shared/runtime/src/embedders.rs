//! The embedding models that the store's vectors were made with.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, bail};
use keepsake_models::Embedder;
use keepsake_recall::Calibration;
use keepsake_store::Store;
use keepsake_store::installation::EmbeddingModel;
use tokio::sync::RwLock;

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

pub struct Embedders {
    store: Store,
    settings: keepsake_models::Settings,
    loaded: RwLock<HashMap<i16, Arc<Embedding>>>,
}

impl Embedders {
    /// Loads the store's model; a new store records the configured one. Fails if the two differ.
    pub async fn open(store: &Store, settings: &keepsake_models::Settings) -> anyhow::Result<Self> {
        let current = async || {
            let models = store.embedding_models().await?;
            anyhow::Ok(models.into_iter().find(|model| model.current))
        };
        let recorded = current().await?;
        let spec = settings.embedding_model.clone();
        let spec = spec.or_else(|| recorded.as_ref().map(|model| model.name.clone()));
        let embedder =
            settings.embedder(&spec.unwrap_or_else(|| settings.default_embedding_model())).await?;
        if recorded.is_none() {
            record(store, &*embedder).await?;
        }

        let model = current().await?.context("the store has no embedding model")?;
        // A provider that is down must not keep a service from starting.
        let probe =
            tokio::time::timeout(std::time::Duration::from_secs(3), embedder.embed_query("probe"));
        let given = probe.await.ok().and_then(Result::ok).map(|vector| vector.len() as i32);
        if model.name != embedder.name() || given.is_some_and(|given| given != model.dimensions) {
            bail!(
                "the store's vectors are from {} ({} dimensions) and cannot be mixed with those of {} ({} \
                 dimensions); check KEEPSAKE_EMBEDDING_MODEL and KEEPSAKE_EMBEDDING_DIMENSIONS",
                model.name,
                model.dimensions,
                embedder.name(),
                given.map_or("unknown".into(), |given| given.to_string()),
            );
        }
        let loaded = HashMap::from([(model.id, Arc::new(Embedding { model, embedder }))]);
        Ok(Self { store: store.clone(), settings: settings.clone(), loaded: loaded.into() })
    }

    /// The model of a user's vectors.
    pub async fn get(&self, id: i16) -> Result<Arc<Embedding>, EmbedError> {
        if let Some(embedding) = self.loaded.read().await.get(&id) {
            return Ok(embedding.clone());
        }
        let model = self.store.embedding_models().await?.into_iter().find(|model| model.id == id);
        let model = model.ok_or(keepsake_store::Error::NotFound("embedding model"))?;
        let embedding =
            Arc::new(Embedding { embedder: self.settings.embedder(&model.name).await?, model });
        self.loaded.write().await.insert(id, embedding.clone());
        Ok(embedding)
    }
}

/// Measures an embedder's dimensions and its range of cosines, and records them.
async fn record(store: &Store, embedder: &dyn Embedder) -> anyhow::Result<i16> {
    let (queries, documents) = Calibration::probes();
    let queries =
        futures::future::try_join_all(queries.iter().map(|text| embedder.embed_query(text)));
    let documents = embedder.embed_documents(documents.into_iter().map(Into::into).collect());
    let (queries, documents) = futures::try_join!(queries, documents)
        .with_context(|| format!("trying the embedding model {}", embedder.name()))?;
    let calibration = Calibration::measure(&queries, &documents);
    Ok(store.add_embedding_model(embedder.name(), queries[0].len(), &calibration).await?)
}
