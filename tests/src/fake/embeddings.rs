//! A fake embedding provider, whose vectors a test can choose. As Voyage, it also reranks.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::calls::{Call, Calls, Fault};
use super::chat::Format;
use super::server::{Checked, PROVIDER_KEY, Server, check_key, items, require, tokens, variables};
use super::{openai, voyage};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EmbeddingFormat {
    OpenAi,
    Voyage,
}

/// The most that one call may hold, at four bytes a token.
#[derive(Debug, Clone, Copy)]
pub struct Caps {
    pub texts: usize,
    pub tokens: usize,
    pub tokens_per_text: usize,
}

/// A request to embed or to rerank `texts`.
#[derive(Debug, Clone)]
pub struct EmbeddingRequest {
    pub texts: Vec<String>,
    pub dimensions: Option<usize>,
    pub raw: Value,
}

/// It derefs to the [`Calls`] for embeddings, for faults and recorded requests.
pub struct FakeEmbeddings {
    provider: Arc<Provider>,
    server: Server,
}

struct Provider {
    format: EmbeddingFormat,
    dimensions: usize,
    caps: Mutex<Caps>,
    vectors: Mutex<Vec<(String, Vec<f32>)>>,
    embeddings: Calls<EmbeddingRequest>,
    reranks: Calls<EmbeddingRequest>,
}

impl FakeEmbeddings {
    /// By default a text's vector is a hash of its words, so texts that share words are close.
    pub async fn start(format: EmbeddingFormat, dimensions: usize) -> Self {
        let router = Router::new().route("/v1/embeddings", post(embed));
        let (router, caps) = match format {
            EmbeddingFormat::OpenAi => (router, openai::CAPS),
            EmbeddingFormat::Voyage => (router.route("/v1/rerank", post(rerank)), voyage::CAPS),
        };
        let (caps, (vectors, embeddings, reranks)) = (caps.into(), Default::default());
        let provider =
            Arc::new(Provider { format, dimensions, caps, vectors, embeddings, reranks });
        Self { server: Server::start(router.with_state(provider.clone())).await, provider }
    }

    /// The variables that make a service embed here. To rerank too, add `KEEPSAKE_RERANK_MODEL`.
    pub fn env(&self) -> Vec<(String, String)> {
        let (url, key) = match self.provider.format {
            EmbeddingFormat::OpenAi => {
                ("KEEPSAKE_EMBEDDING_BASE_URL", "KEEPSAKE_EMBEDDING_API_KEY")
            }
            EmbeddingFormat::Voyage => ("VOYAGE_BASE_URL", "VOYAGE_API_KEY"),
        };
        let base = format!("{}/v1", self.server.url);
        variables([("KEEPSAKE_EMBEDDING_MODEL", self.spec()), (url, &base), (key, PROVIDER_KEY)])
    }

    pub fn spec(&self) -> &'static str {
        match self.provider.format {
            EmbeddingFormat::OpenAi => "openai:fake-embedder",
            EmbeddingFormat::Voyage => "voyage:voyage-4",
        }
    }

    /// Gives every text that contains `part` this vector, padded with zeros. The newest rule wins.
    pub fn set_vector(&self, part: &str, vector: &[f32]) {
        self.provider.vectors.lock().push((part.to_owned(), vector.to_vec()));
    }

    pub fn set_caps(&self, caps: Caps) {
        *self.provider.caps.lock() = caps;
    }

    /// The calls to rerank. A text scores the share of the query's words that it holds.
    pub fn reranks(&self) -> &Calls<EmbeddingRequest> {
        &self.provider.reranks
    }
}

impl Deref for FakeEmbeddings {
    type Target = Calls<EmbeddingRequest>;

    fn deref(&self) -> &Self::Target {
        &self.provider.embeddings
    }
}

impl Provider {
    fn vector(&self, text: &str, dimensions: usize) -> Vec<f32> {
        let vectors = self.vectors.lock();
        let chosen = vectors.iter().rfind(|(part, _)| text.contains(part));
        let mut vector = chosen.map(|(_, vector)| vector.clone()).unwrap_or_default();
        vector.resize(dimensions, 0.0);
        if chosen.is_none() {
            // The small constant keeps a text without words from being the zero vector.
            vector[dimensions - 1] = 0.001;
            for word in words(text) {
                let mut hasher = DefaultHasher::new();
                word.hash(&mut hasher);
                vector[hasher.finish() as usize % dimensions] += 1.0;
            }
        }
        vector
    }

    async fn respond(&self, answer: Checked<(Call, Vec<Value>)>) -> Response {
        match answer {
            Ok((call, mut data)) => {
                if call.fault == Some(Fault::WrongCount) {
                    data.pop();
                }
                let usage = json!({"total_tokens": data.len()});
                call.respond(json!({"object": "list", "data": data, "usage": usage}).to_string())
                    .await
            }
            Err(refusal) => refusal.respond(match self.format {
                EmbeddingFormat::OpenAi => openai::OpenAi::error(&refusal),
                EmbeddingFormat::Voyage => voyage::error(&refusal),
            }),
        }
    }
}

async fn embed(
    State(provider): State<Arc<Provider>>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let answer = check_key(&headers).and_then(|()| {
        let caps = *provider.caps.lock();
        let request = match provider.format {
            EmbeddingFormat::OpenAi => openai::read_embedding(body, caps)?,
            EmbeddingFormat::Voyage => voyage::read_embedding(body, caps)?,
        };
        let call = provider.embeddings.begin(request.clone(), &request.texts[0])?;
        let dimensions = request.dimensions.unwrap_or(provider.dimensions);
        // Last first, because only `index` is promised to tell the order.
        let data = request.texts.iter().enumerate().rev().map(|(index, text)| {
            let vector = match call.fault {
                Some(Fault::ZeroVector) => vec![0.0; dimensions],
                _ => provider.vector(text, dimensions),
            };
            json!({"object": "embedding", "index": index, "embedding": vector})
        });
        let data = data.collect();
        Ok((call, data))
    });
    provider.respond(answer).await
}

async fn rerank(
    State(provider): State<Arc<Provider>>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let answer = check_key(&headers).and_then(|()| voyage::read_rerank(body)).and_then(|request| {
        let call = provider.reranks.begin(request.clone(), &request.texts[0])?;
        let query = words(request.raw["query"].as_str().unwrap_or_default());
        let shared = |text: &String| {
            let words = words(text);
            query.iter().filter(|word| words.contains(word)).count()
        };
        let mut ranked = Vec::from_iter(request.texts.iter().map(shared).enumerate());
        ranked.sort_by_key(|(_, shared)| std::cmp::Reverse(*shared));
        let data = ranked.into_iter().map(|(index, shared)| {
            json!({"index": index, "relevance_score": shared as f32 / query.len().max(1) as f32})
        });
        Ok((call, data.collect()))
    });
    provider.respond(answer).await
}

/// The texts of a request, if none is empty and together they are within `caps`.
pub(super) fn texts(input: &Value, caps: Caps) -> Checked<Vec<String>> {
    let texts = items(input).iter().map(|text| text.as_str().unwrap_or_default().to_owned());
    let texts: Vec<String> = texts.collect();
    require((1..=caps.texts).contains(&texts.len()), "The number of inputs is out of range")?;
    require(texts.iter().all(|text| !text.is_empty()), "Input cannot contain empty strings")?;
    let total: usize = texts.iter().map(|text| tokens(text).min(caps.tokens_per_text)).sum();
    require(total <= caps.tokens, format!("The max allowed tokens per batch is {}", caps.tokens))?;
    Ok(texts)
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
