//! Searches for someone who is only looking, so no use of a memory is counted.

use chrono::Utc;
use keepsake_contract::v1;
use keepsake_recall::{Filter, Query, pack};
use keepsake_store::snapshot::Heads;

use super::recall::{DEFAULT_LIMIT, items};
use super::stopwatch::Stopwatch;
use super::wire;
use crate::api::Caller;
use crate::error::Result;
use crate::{App, secrets};

impl App {
    pub(crate) async fn search_memories(
        &self,
        caller: &Caller,
        mut request: v1::SearchMemoriesRequest,
    ) -> Result<v1::SearchMemoriesResponse> {
        secrets::redact(&mut [&mut request.query]);
        let filter = wire::filter(request.filter, &request.agent_id);
        if !filter.admits_kind("memory") {
            return Ok(v1::SearchMemoriesResponse::default());
        }
        let limit = wire::or_default(request.limit, DEFAULT_LIMIT) as usize;
        let query = Query {
            limit,
            min_score: request.min_score,
            filter: Filter { kinds: vec!["memory".into()], ..filter },
            ..Query::new(request.query, Utc::now())
        };
        let owner = caller.owner(&request.user_id);
        let heads = Heads { project: None, ..self.searcher.heads(&owner).await? };
        let mut searched = self.search(&owner, heads, query).await?;
        // Every standing memory comes along; only one that matches has signals.
        searched.found.standing.retain(|hit| !hit.signals.is_empty());
        let ranked = items(searched.found, limit, true);

        let ids: Vec<_> = ranked.iter().map(|item| wire::id(&item.id)).collect();
        let mut records = self.store.read(&owner).await?.memories(&ids).await?;
        let matches = ranked.into_iter().zip(ids).filter_map(|(item, id)| {
            let record = records.swap_remove(records.iter().position(|it| it.item.id == id)?);
            let memory = Some(wire::memory(record));
            Some(v1::MemoryMatch { memory, score: item.score, signals: item.signals })
        });
        Ok(v1::SearchMemoriesResponse { matches: matches.collect(), degraded: searched.degraded })
    }

    pub(crate) async fn preview_context(
        &self,
        caller: &Caller,
        mut request: v1::PreviewContextRequest,
    ) -> Result<v1::PreviewContextResponse> {
        let mut watch = Stopwatch::start(true);
        secrets::redact(&mut [&mut request.message]);
        let query = Query {
            limit: DEFAULT_LIMIT as usize,
            filter: wire::filter(None, &request.agent_id),
            forced: request.memory_ids.iter().map(|id| wire::id(id)).collect(),
            only_forced: request.message.trim().is_empty(),
            ..Query::new(request.message, Utc::now())
        };
        let owner = caller.owner(&request.user_id);
        let searched = self.search(&owner, self.searcher.heads(&owner).await?, query).await?;
        watch.lap("search");
        let token_budget = self.settings.chat_token_budget;
        let context = pack(&searched.found, token_budget as usize, searched.zone);
        watch.lap("pack");
        Ok(v1::PreviewContextResponse {
            context: context.text,
            items: items(searched.found, usize::MAX, true),
            cut_ids: wire::strings(&context.cut),
            tokens: context.tokens as u32,
            token_budget,
            degraded: searched.degraded,
            stages: watch.stages,
        })
    }
}
