//! The read path: one look at the user's version, then the query is embedded while the index
//! catches up, and the whole of it is ranked.

mod embedding;
mod indexes;
mod large;
mod warm_up;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use chrono_tz::Tz;
use futures::FutureExt;
use keepsake_models::Reranker;
use keepsake_recall::{Filter, Found, Hit, Index, Query, Statistics, Weights};
use keepsake_runtime::embedders::Embedders;
use keepsake_store::snapshot::{Head, Heads};
use keepsake_store::{Owner, Store};
use uuid::Uuid;

use crate::Settings;
use crate::error::Result;
use embedding::{QueryEmbedder, QueryVectors};
use indexes::{Indexes, View};

/// How many of the ranker's best a reranker sees, at least.
const RERANKED: usize = 30;

pub struct Searcher {
    store: Store,
    indexes: Indexes,
    embedder: QueryEmbedder,
    reranker: Option<Arc<dyn Reranker>>,
    weights: Arc<Weights>,
    patience: Duration,
}

pub struct Searched {
    pub found: Found,
    pub zone: Tz,
    /// Only keywords were searched.
    pub degraded: bool,
    /// Those of the found that belong to the whole project.
    pub project_wide: HashSet<Uuid>,
}

/// The user's items, or the project's.
struct Collection<'a> {
    owner: &'a Owner,
    head: Head,
    /// What a large one holds of the query's words.
    statistics: Option<Statistics>,
}

/// What a search has embedded, and by which models.
#[derive(PartialEq)]
struct Wording {
    text: String,
    /// The user's and the project's differ only during a re-embedding.
    models: Vec<i16>,
}

impl Wording {
    fn new<'a>(
        query: &Query,
        indexes: impl Iterator<Item = &'a Index>,
        heads: impl Iterator<Item = Head>,
    ) -> Self {
        let indexes = Vec::from_iter(indexes);
        let mut models: Vec<_> =
            heads.map(|head| head.model_id).filter(|_| !query.only_forced).collect();
        models.dedup();
        Self { text: keepsake_recall::text_to_embed(&indexes, &query.text).into_owned(), models }
    }
}

impl Searcher {
    pub async fn open(
        settings: &Settings,
        store: &Store,
        models: &keepsake_models::Settings,
    ) -> anyhow::Result<Self> {
        let (embedders, ()) = tokio::join!(Embedders::open(store, models), warm_up::run(store));
        Ok(Self {
            store: store.clone(),
            indexes: Indexes::new(store, settings.index_cache_bytes()),
            embedder: QueryEmbedder::new(embedders?, store, settings.query_embed_timeout),
            reranker: models.reranker().await?,
            weights: settings.ranker_weights.clone().unwrap_or_else(Weights::shipped),
            patience: settings.query_embed_timeout,
        })
    }

    #[tracing::instrument(name = "read_version", skip_all)]
    pub async fn heads(&self, owner: &Owner) -> Result<Heads> {
        Ok(self.store.heads(owner).await?)
    }

    /// Searches the user's items and the project's.
    #[tracing::instrument(skip_all)]
    pub async fn search(&self, owner: &Owner, heads: Heads, mut query: Query) -> Result<Searched> {
        query.weights = self.weights.clone();
        query.zone = heads.time_zone.unwrap_or_default();
        if query.as_of.is_none() && !query.only_forced {
            query.newest = heads.unextracted.clone();
        }
        let limit = query.limit;
        if self.reranker.is_some() {
            query.limit = limit.max(RERANKED);
        }

        // Locked in this order by everyone.
        let project = Owner::project_wide(owner.project);
        let mut collections = Vec::new();
        for (owner, head) in [(owner, heads.user), (&project, heads.project)] {
            let Some(head) = head else { continue };
            let statistics = match head.large {
                true => Some(self.store.search(owner).await?.statistics(&query.text).await?),
                false => None,
            };
            collections.push(Collection { owner, head, statistics });
        }
        let expected = self.expected_wording(&collections, &query);
        let (mut vectors, mut views) = self.gather(owner, &collections, &query, &expected).await?;
        let indexes = views.iter().map(|view| &view.index);
        let wording = Wording::new(&query, indexes, views.iter().filter_map(|view| view.head));
        if wording != expected && vectors.len() == expected.models.len() {
            // A large collection's candidates depend on the vector, so they are gathered again too.
            drop(views);
            (vectors, views) = self.gather(owner, &collections, &query, &wording).await?;
        }

        let sources =
            Vec::from_iter(views.iter().map(|view| vectors.source(&view.index, view.head)));
        let mut found =
            tracing::info_span!("rank").in_scope(|| keepsake_recall::search(&sources, &query));
        let degraded = !query.only_forced && sources.iter().any(|source| source.vector.is_none());
        let shared = views.last().filter(|_| heads.project.is_some());
        let is_shared = |id: &Uuid| shared.is_some_and(|view| view.index.get(*id).is_some());
        let project_wide = found_ids(&found).filter(is_shared).collect();
        drop(views);

        self.rerank(&query, &mut found.hits).await;
        found.hits.truncate(limit.max(query.forced.len()));
        Ok(Searched { found, zone: query.zone, degraded, project_wide })
    }

    /// What to embed depends on the indexes, and what is at hand of them nearly always gives the same.
    fn expected_wording(&self, collections: &[Collection], query: &Query) -> Wording {
        let cached = collections.iter().filter_map(|it| self.indexes.at_hand(it.owner));
        let counted = collections.iter().filter_map(|it| it.statistics.clone());
        let counted = counted.map(|whole| Index::default().with_statistics(whole));
        let (cached, counted) = (Vec::from_iter(cached), Vec::from_iter(counted));
        let indexes = cached.iter().map(|view| &view.index).chain(&counted);
        Wording::new(query, indexes, collections.iter().map(|it| it.head))
    }

    /// Embeds the query while each collection's index is brought up to date.
    async fn gather(
        &self,
        user: &Owner,
        collections: &[Collection<'_>],
        query: &Query,
        wording: &Wording,
    ) -> Result<(QueryVectors, Vec<View>)> {
        let epoch = collections.iter().find(|it| it.owner == user).map_or(0, |it| it.head.epoch);
        let vectors = self.embedder.embed((user, epoch), &wording.models, &wording.text);
        let vectors = vectors.boxed().shared();
        let (vectors, views) = tokio::join!(vectors.clone(), async {
            let mut views = Vec::new();
            for Collection { owner, head, statistics } in collections {
                views.push(match statistics {
                    Some(whole) => {
                        large::view(&self.store, (owner, *head, whole), query, vectors.clone())
                            .await?
                    }
                    None => self.indexes.at(owner, *head).await?,
                });
            }
            Result::<_>::Ok(views)
        });
        Ok((vectors, views?))
    }

    /// The user's standing and most important memories.
    pub async fn profile(
        &self,
        owner: &Owner,
        head: Head,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Hit>> {
        if head.large {
            return large::profile(&self.store, owner, filter, limit).await;
        }
        Ok(self.indexes.at(owner, head).await?.index.profile(filter, Utc::now(), limit))
    }

    pub fn evict(&self, owner: &Owner) {
        self.indexes.evict(owner);
    }

    /// Reorders what was searched for. If the reranker fails, the ranker's order stands.
    async fn rerank(&self, query: &Query, hits: &mut [Hit]) {
        let forced = hits.iter().take_while(|hit| query.forced.contains(&hit.item.id)).count();
        let hits = &mut hits[forced..];
        let Some(reranker) = self.reranker.as_ref().filter(|_| hits.len() > 1) else { return };
        let texts = hits.iter().map(|hit| hit.item.text[hit.quote.clone()].to_owned()).collect();
        match tokio::time::timeout(self.patience, reranker.rerank(&query.text, texts)).await {
            Ok(Ok(scores)) => {
                for (hit, reranked) in hits.iter_mut().zip(scores) {
                    // An outdated turn keeps to the lower half, so it cannot pass what replaced it.
                    hit.score = (hit.score + if hit.outdated { 0.0 } else { reranked }) / 2.0;
                }
                hits.sort_by(|a, b| b.score.total_cmp(&a.score));
            }
            Ok(Err(error)) => tracing::warn!(%error, "not reranked"),
            Err(error) => tracing::warn!(%error, "not reranked"),
        }
    }
}

pub fn found_ids(found: &Found) -> impl Iterator<Item = Uuid> {
    found.standing.iter().chain(&found.hits).map(|hit| hit.item.id)
}
