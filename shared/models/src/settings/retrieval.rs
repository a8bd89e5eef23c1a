//! Builds embedders, the reranker and the hub from the settings.

use std::num::NonZeroUsize;
use std::sync::Arc;

use reqwest::header::HeaderMap;

use super::{OPENAI_URL, Secret, Settings, base_url, invalid};
use crate::embed::Prefixes;
use crate::embed::remote::{Caps, Dialect, RemoteEmbedder};
use crate::http::{self, Endpoint};
use crate::local::{DEFAULT_EMBEDDER, Folder, LocalEmbedder, LocalReranker};
use crate::rerank::VoyageReranker;
use crate::{Embedder, Hub, Reranker, Result};

const MODEL: &str = "KEEPSAKE_EMBEDDING_MODEL";
const DIMENSIONS: &str = "KEEPSAKE_EMBEDDING_DIMENSIONS";
const BASE_URL: &str = "KEEPSAKE_EMBEDDING_BASE_URL";
const RERANK_MODEL: &str = "KEEPSAKE_RERANK_MODEL";

impl Settings {
    /// The embedder for a new store, when the operator names none.
    pub fn default_embedding_model(&self) -> String {
        match self.voyage_api_key {
            Some(_) => "voyage:voyage-4".into(),
            None => format!("local:{DEFAULT_EMBEDDER}"),
        }
    }

    /// The embedder that `spec` names. A local one is downloaded if need be, and warmed up.
    pub async fn embedder(&self, spec: &str) -> Result<Arc<dyn Embedder>> {
        match split(spec) {
            Some(("local", name)) => self.local_embedder(name).await,
            Some(("voyage", model)) => self.remote_embedder(Dialect::Voyage, model),
            Some(("openai", model)) => self.remote_embedder(Dialect::OpenAi, model),
            _ => Err(invalid(
                MODEL,
                &format!("must be local:NAME, voyage:MODEL or openai:MODEL, not {spec:?}"),
            )),
        }
    }

    /// The reranker, if one is set.
    pub async fn reranker(&self) -> Result<Option<Arc<dyn Reranker>>> {
        let Some(spec) = &self.rerank_model else { return Ok(None) };
        Ok(Some(match split(spec) {
            Some(("local", name)) => {
                let load = async {
                    let folder = Folder::find(name, || self.hub()).await?;
                    LocalReranker::load(&folder, self.threads()).await
                };
                Arc::new(load.await.map_err(|error| error.about(RERANK_MODEL))?)
            }
            Some(("voyage", model)) => {
                let endpoint = self.voyage_endpoint("rerank")?;
                Arc::new(VoyageReranker { endpoint, model: model.to_owned() })
            }
            _ => {
                let rule = format!("must be local:NAME or voyage:MODEL, not {spec:?}");
                return Err(invalid(RERANK_MODEL, &rule));
            }
        }))
    }

    /// The model hub and its cache.
    pub fn hub(&self) -> Result<Hub> {
        let default = || Some(dirs::cache_dir()?.join("keepsake").join("models"));
        let cache = self.model_dir.clone().or_else(default);
        Ok(Hub {
            endpoint: base_url(&self.hf_endpoint, "HF_ENDPOINT")?,
            token: Secret::checked(&self.hf_token, "HF_TOKEN")?.cloned(),
            cache: cache.ok_or_else(|| invalid("KEEPSAKE_MODEL_DIR", "must be set"))?,
        })
    }

    async fn local_embedder(&self, name: &str) -> Result<Arc<dyn Embedder>> {
        let load = async {
            let folder = Folder::find(name, || self.hub()).await?;
            let embedder = LocalEmbedder::load(&folder, self.prefixes(), self.threads()).await?;
            embedder.embed_query("warm up").await.map(|vector| (embedder, vector.len()))
        };
        let (embedder, own) = load.await.map_err(|error| error.about(MODEL))?;
        match self.embedding_dimensions {
            Some(asked) if asked.get() != own => {
                Err(invalid(DIMENSIONS, &format!("is {asked}, but {} has {own}", embedder.name())))
            }
            _ => Ok(Arc::new(embedder)),
        }
    }

    /// A chosen size is part of the name, as `MODEL@SIZE`, since it changes the vectors.
    fn remote_embedder(&self, dialect: Dialect, model: &str) -> Result<Arc<dyn Embedder>> {
        let sized = model.rsplit_once('@');
        let sized = sized.and_then(|(model, size)| Some((model, Some(size.parse().ok()?))));
        let (model, dimensions) = sized.unwrap_or((model, self.embedding_dimensions));
        if let (Some(named), Some(asked)) = (dimensions, self.embedding_dimensions)
            && named != asked
        {
            return Err(invalid(
                DIMENSIONS,
                &format!("is {asked}, but the model is {model}@{named}"),
            ));
        }
        let (provider, endpoint) = match dialect {
            Dialect::Voyage => ("voyage", self.voyage_endpoint("embeddings")?),
            Dialect::OpenAi => ("openai", self.openai_endpoint()?),
        };
        let size = dimensions.map(|size| format!("@{size}")).unwrap_or_default();
        Ok(Arc::new(RemoteEmbedder {
            name: format!("{provider}:{model}{size}"),
            dialect,
            endpoint,
            model: model.to_owned(),
            dimensions: dimensions.map(NonZeroUsize::get),
            prefixes: self.prefixes(),
            caps: Caps {
                texts: self.embedding_batch_texts.get(),
                tokens: self.embedding_batch_tokens.get(),
                tokens_per_text: self.embedding_text_tokens.get(),
            },
        }))
    }

    fn voyage_endpoint(&self, path: &str) -> Result<Endpoint> {
        let key = Secret::checked(&self.voyage_api_key, "VOYAGE_API_KEY")?;
        let key =
            key.ok_or_else(|| invalid("VOYAGE_API_KEY", "must be set for a voyage: model"))?;
        let base = match &self.voyage_base_url {
            Some(url) => url,
            None if key.starts_with("al-") => "https://ai.mongodb.com/v1",
            None => "https://api.voyageai.com/v1",
        };
        let url = http::join(&base_url(base, "VOYAGE_BASE_URL")?, path);
        Endpoint::new(url, Some(key), HeaderMap::new(), self.embedding_timeout)
    }

    fn openai_endpoint(&self) -> Result<Endpoint> {
        let key = Secret::checked(&self.embedding_api_key, "KEEPSAKE_EMBEDDING_API_KEY")?;
        let base = self.embedding_base_url.as_deref();
        if base.is_none() && key.is_none() {
            let rule = "or KEEPSAKE_EMBEDDING_API_KEY must be set for an openai: model";
            return Err(invalid(BASE_URL, rule));
        }
        let url = http::join(&base_url(base.unwrap_or(OPENAI_URL), BASE_URL)?, "embeddings");
        Endpoint::new(url, key, HeaderMap::new(), self.embedding_timeout)
    }

    fn prefixes(&self) -> Prefixes {
        Prefixes {
            query: self.embedding_query_prefix.clone(),
            document: self.embedding_document_prefix.clone(),
        }
    }

    fn threads(&self) -> NonZeroUsize {
        let cores = || std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        self.embedding_threads.unwrap_or_else(cores)
    }
}

/// A spec's provider and model.
fn split(spec: &str) -> Option<(&str, &str)> {
    spec.trim().split_once(':').filter(|(_, model)| !model.is_empty())
}
