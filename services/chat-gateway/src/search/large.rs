//! The read path of a large collection: a small index of one query's candidates, for the same ranker.

use std::collections::HashSet;
use std::sync::Arc;

use chrono::Utc;
use keepsake_recall::{Filter, Hit, Index, Query, Statistics};
use keepsake_store::snapshot::Head;
use keepsake_store::{Owner, Store};
use tokio::sync::RwLock;
use uuid::Uuid;

use super::embedding::QueryVectors;
use super::indexes::{Loaded, View};
use crate::error::Result;

/// Candidates beyond the query's limit.
const BY_MEANING: usize = 90;
const BY_SPEAKER: usize = 50;
const BY_TIME: usize = 20;
const BY_KEYWORD: usize = 60;
/// So many weaker matches by keyword are compared by meaning, and so many of them are taken.
const WEAKER_MATCHES: usize = 250;
const BY_BOTH: usize = 40;
const MOST_PERIODS: usize = 2;
const NEWEST: usize = 10;
/// How many turns before and after a turn bear on its score.
const REACH: (usize, usize) = (12, 5);
/// Turns ranked this far below the limit get their neighbours too, which may lift them.
const RUNNERS_UP: usize = 15;
const MOST_ROUNDS: usize = 3;

/// Searches by keyword and by meaning side by side. No connection waits for the query's vector.
pub async fn view(
    store: &Store,
    (owner, head, statistics): (&Owner, Head, &Statistics),
    query: &Query,
    vectors: impl Future<Output = QueryVectors> + Clone,
) -> Result<View> {
    let (mut ids, nearest) = tokio::try_join!(
        by_words(store, (owner, head, statistics), query, vectors.clone()),
        by_meaning(store, (owner, head), query, vectors.clone()),
    )?;
    ids.extend(nearest);

    let vectors = vectors.await;
    let mut search = store.search(owner).await?;
    let head = search.0.heads().await?.user.unwrap_or(head);

    // A turn's score depends on its neighbours, so the best get theirs until the best stay the same.
    // A memory gets its sources.
    let mut index = Index::default().with_statistics(statistics.clone());
    let mut surrounded = HashSet::new();
    let probe = Query { limit: query.limit + RUNNERS_UP, min_score: None, ..query.clone() };
    for round in 0.. {
        ids.retain(|&id| index.get(id).is_none());
        search.load(&ids, head.model_id, |item| index.upsert(item)).await?;
        if round == MOST_ROUNDS {
            break;
        }
        let mut best = keepsake_recall::search(&[vectors.source(&index, Some(head))], &probe).hits;
        best.retain(|hit| surrounded.insert(hit.item.id));
        let turns = best.iter().filter(|hit| hit.item.turn().is_some()).map(|hit| hit.item.id);
        let memories = best.iter().filter_map(|hit| hit.item.memory());
        let turns = Vec::from_iter(turns);
        ids = memories.flat_map(|memory| &memory.sources).copied().collect();
        if !turns.is_empty() {
            ids.extend(search.neighbours(&turns, REACH).await?);
        } else if ids.is_empty() {
            break;
        }
    }
    Ok(Arc::new(RwLock::new(Loaded { head: Some(head), index })).read_owned().await)
}

/// The candidates that are wanted whatever the query, or share its words or its speaker.
async fn by_words(
    store: &Store,
    (owner, head, whole): (&Owner, Head, &Statistics),
    query: &Query,
    vectors: impl Future<Output = QueryVectors>,
) -> Result<Vec<Uuid>> {
    let mut search = store.search(owner).await?;
    let mut ids = search.standing_and_newest(NEWEST).await?;
    ids.extend(query.forced.iter().chain(&query.newest));
    if query.only_forced {
        return Ok(ids);
    }
    let sure = query.limit + query.exclude.len() + BY_KEYWORD;
    let matches = search.by_keyword(query, whole, sure + WEAKER_MATCHES).await?;
    let (best, weaker) = matches.split_at(sure.min(matches.len()));
    ids.extend(best);
    drop(search);

    if let Some(vector) = vectors.await.of(head) {
        let mut search = store.search(owner).await?;
        ids.extend(search.among(query, vector, weaker, query.limit + BY_BOTH).await?);
        ids.extend(search.by_speaker(query, vector, whole, query.limit + BY_SPEAKER).await?);
    }
    Ok(ids)
}

/// The nearest candidates, in the whole collection and in each period that the query names.
async fn by_meaning(
    store: &Store,
    (owner, head): (&Owner, Head),
    query: &Query,
    vectors: impl Future<Output = QueryVectors>,
) -> Result<Vec<Uuid>> {
    let vectors = vectors.await;
    let Some(vector) = vectors.of(head) else { return Ok(Vec::new()) };
    let mut search = store.search(owner).await?;
    let mut ids = search.by_meaning(query, vector, query.limit + BY_MEANING).await?;
    for period in query.periods().into_iter().take(MOST_PERIODS) {
        ids.extend(search.by_time(query, vector, period, query.limit + BY_TIME).await?);
    }
    Ok(ids)
}

pub async fn profile(
    store: &Store,
    owner: &Owner,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<Hit>> {
    let memories = store.search(owner).await?.profile(filter.agent.as_deref(), limit).await?;
    Ok(Index::build(memories, limit).profile(filter, Utc::now(), limit))
}
