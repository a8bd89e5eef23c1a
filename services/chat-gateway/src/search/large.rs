//! The read path of a large collection: a small index of one query's candidates, for the same ranker.

use std::collections::HashSet;
use std::sync::Arc;

use chrono::Utc;
use keepsake_recall::{Calibration, Filter, Hit, Index, Query, Source, Statistics};
use keepsake_store::large::Search;
use keepsake_store::snapshot::Head;
use keepsake_store::{Owner, Store};
use tokio::sync::RwLock;
use uuid::Uuid;

use super::QueryVector;
use super::indexes::{Loaded, View};
use crate::error::Result;

/// Candidates beyond the query's limit.
const BY_MEANING: usize = 290;
const BY_KEYWORD: usize = 70;
const BY_TIME: usize = 20;
const MOST_PERIODS: usize = 2;
const NEWEST: usize = 10;
/// How many turns on each side bear on a turn's score, and on its place in its session.
const REACH: usize = 12;
/// Turns ranked this far below the limit get their neighbours too, which may lift them.
const RUNNERS_UP: usize = 5;
const MOST_ROUNDS: usize = 4;

/// Keywords are searched while the query is being embedded, and no connection waits for that.
pub async fn view(
    store: &Store,
    (owner, head): (&Owner, Head),
    query: &Query,
    vectors: impl Future<Output = Vec<QueryVector>>,
) -> Result<View> {
    let (statistics, mut ids) = leads(store.search(owner).await?, query).await?;
    let vectors = vectors.await;

    let mut search = store.search(owner).await?;
    let head = search.0.heads().await?.user.unwrap_or(head);
    let embedded = vectors.iter().flatten().find(|(it, _)| it.model.id == head.model_id);
    if let Some((_, vector)) = embedded {
        let vector = (head.model_id, &vector[..]);
        ids.extend(search.by_meaning(query, vector, query.limit + BY_MEANING).await?);
        for period in query.periods().into_iter().take(MOST_PERIODS) {
            ids.extend(search.by_time(query, vector, period, query.limit + BY_TIME).await?);
        }
    }

    // A turn's score depends on its neighbours, so the best get theirs until the best stay the same.
    let mut index = Index::default().with_statistics(statistics);
    let (uncalibrated, mut surrounded) = (Calibration::default(), HashSet::new());
    let probe = Query { limit: query.limit + RUNNERS_UP, min_score: None, ..query.clone() };
    for round in 0.. {
        ids.retain(|&id| index.get(id).is_none());
        let items = search.load(&ids, head.model_id).await?;
        items.into_iter().for_each(|item| index.upsert(item));
        if round == MOST_ROUNDS {
            break;
        }
        let source = Source {
            index: &index,
            vector: embedded.map(|(_, vector)| &vector[..]),
            calibration: embedded.map_or(&uncalibrated, |(it, _)| &it.model.calibration),
        };
        let best = keepsake_recall::search(&[source], &probe).hits;
        let turns = best.iter().filter(|hit| hit.item.turn().is_some()).map(|hit| hit.item.id);
        let turns: Vec<_> = turns.filter(|&id| surrounded.insert(id)).collect();
        if turns.is_empty() {
            break;
        }
        ids = search.neighbours(&turns, REACH).await?;
    }
    Ok(Arc::new(RwLock::new(Loaded { head: Some(head), index })).read_owned().await)
}

/// The candidates that need no vector.
async fn leads(mut search: Search, query: &Query) -> Result<(Statistics, Vec<Uuid>)> {
    let mut ids = search.standing_and_newest(NEWEST).await?;
    ids.extend(query.forced.iter().chain(&query.newest));
    let statistics = search.statistics(&query.text).await?;
    if !query.only_forced {
        let limit = query.limit + query.exclude.len() + BY_KEYWORD;
        ids.extend(search.by_keyword(query, &statistics, limit).await?);
    }
    Ok((statistics, ids))
}

pub async fn profile(
    store: &Store,
    owner: &Owner,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<Hit>> {
    let memories = store.search(owner).await?.profile(filter.agent.as_deref(), limit).await?;
    let mut index = Index::default();
    memories.into_iter().for_each(|memory| index.upsert(memory));
    Ok(index.profile(filter, Utc::now(), limit))
}
