//! Recall and the profile: what is known, as items and as text for a prompt.

use chrono::Utc;
use keepsake_contract::Reason;
use keepsake_contract::time::from_wire;
use keepsake_contract::v1::{
    self, Access, GetProfileRequest, GetProfileResponse, RecallRequest, RecallResponse,
};
use keepsake_recall::{Context, Found, Kind, Query, pack};
use keepsake_store::Owner;

use super::stopwatch::Stopwatch;
use super::wire;
use crate::api::Caller;
use crate::error::Result;
use crate::search::{Searched, found_ids};
use crate::{App, secrets};

pub(super) const DEFAULT_LIMIT: u32 = 10;
const DEFAULT_TOKEN_BUDGET: u32 = 2000;
const PLACEHOLDER: &str = "{{memory}}";

impl App {
    pub(crate) async fn recall(
        &self,
        caller: &Caller,
        mut request: RecallRequest,
    ) -> Result<RecallResponse> {
        let owner = caller.owner(&request.user_id);
        let mut watch = Stopwatch::start(request.explain);
        let template = Template::new(&request.template)?;
        secrets::redact(&mut [&mut request.query]);
        let limit = wire::or_default(request.limit, DEFAULT_LIMIT) as usize;
        let query = Query {
            limit,
            as_of: from_wire(request.as_of),
            min_score: request.min_score,
            filter: wire::filter(request.filter, &request.agent_id),
            forced: request.memory_ids.iter().map(|id| wire::id(id)).collect(),
            only_forced: request.skip_search,
            ..Query::new(request.query, from_wire(request.now).unwrap_or_else(Utc::now))
        };

        let mut heads = self.searcher.heads(&owner).await?;
        if let Some(zone) =
            request.time_zone.parse().ok().filter(|&zone| Some(zone) != heads.time_zone)
        {
            heads.time_zone = Some(zone);
            if caller.access() >= Access::Write {
                let mut write = self.writers.begin(&owner).await?;
                write.touch(Some(&request.time_zone)).await?;
                self.writers.commit(write).await?;
            }
        }
        let searched = self.search(&owner, heads, query).await?;
        watch.lap("search");
        let context = self.context(
            &owner,
            &searched,
            wire::or_default(request.token_budget, DEFAULT_TOKEN_BUDGET) as usize,
        );
        let mut items = items(searched.found, limit, request.explain);
        if request.with_sections {
            self.add_sections(&owner, &mut items).await?;
        }
        watch.lap("pack");
        Ok(RecallResponse {
            context: template.fill(&context.text),
            cut_ids: wire::strings(&context.cut),
            tokens: context.tokens as u32,
            degraded: searched.degraded,
            stages: watch.stages,
            items,
        })
    }

    pub(crate) async fn get_profile(
        &self,
        caller: &Caller,
        request: GetProfileRequest,
    ) -> Result<GetProfileResponse> {
        let owner = caller.owner(&request.user_id);
        let heads = self.searcher.heads(&owner).await?;
        let Some(head) = heads.user else { return Ok(GetProfileResponse::default()) };
        let (filter, limit) =
            (wire::filter(None, &request.agent_id), wire::or_default(request.limit, 20));
        let hits = self.searcher.profile(&owner, head, &filter, limit as usize).await?;

        let ids: Vec<_> = hits.iter().map(|hit| hit.item.id).collect();
        let mut records = self.store.read(&owner).await?.memories(&ids).await?;
        records.sort_by_key(|record| ids.iter().position(|&id| id == record.item.id));
        let (standing, hits) = hits.into_iter().partition(|hit| hit.item.is_standing());
        let found = Found { standing, hits, ..Found::default() };
        Ok(GetProfileResponse {
            context: pack(&found, usize::from(u16::MAX), heads.time_zone.unwrap_or_default()).text,
            memories: records.into_iter().map(wire::memory).collect(),
        })
    }

    /// Fails if a memory that the caller forces in cannot be.
    pub(super) async fn search(
        &self,
        owner: &Owner,
        heads: keepsake_store::snapshot::Heads,
        query: Query,
    ) -> Result<Searched> {
        let forced = query.forced.clone();
        let searched = self.searcher.search(owner, heads, query).await?;
        match forced.iter().position(|id| found_ids(&searched.found).all(|found| found != *id)) {
            Some(at) => Err(Reason::NotFound
                .in_field(&format!("memoryIds[{at}]"), "is not a current memory")
                .into()),
            None => Ok(searched),
        }
    }

    /// Packs what was found, and counts a use of each memory that fits.
    pub(super) fn context(&self, owner: &Owner, searched: &Searched, budget: usize) -> Context {
        let context = pack(&searched.found, budget, searched.zone);
        let project = Owner::project_wide(owner.project);
        let memories =
            searched.found.hits.iter().filter(|hit| matches!(hit.item.kind, Kind::Memory(_)));
        for id in memories.map(|hit| hit.item.id).filter(|id| context.used.contains(id)) {
            self.writers
                .count_use(if searched.project_wide.contains(&id) { &project } else { owner }, id);
        }
        context
    }
}

/// The hits and the standing memories, best first.
pub(super) fn items(found: Found, limit: usize, explain: bool) -> Vec<v1::Item> {
    let limit = limit.max(found.hits.len());
    let mut all: Vec<_> = found.standing.into_iter().chain(found.hits).collect();
    all.sort_by(|a, b| b.score.total_cmp(&a.score));
    all.into_iter().take(limit).map(|hit| wire::hit(hit, explain)).collect()
}

/// The caller's text around the context.
pub(super) struct Template<'a>(pub &'a str);

impl<'a> Template<'a> {
    pub fn new(template: &'a str) -> Result<Self> {
        match template.matches(PLACEHOLDER).count() {
            0 if template.is_empty() => Ok(Self(PLACEHOLDER)),
            1 => Ok(Self(template)),
            _ => Err(Reason::FieldInvalid
                .in_field("template", format!("must hold {PLACEHOLDER} once"))
                .into()),
        }
    }

    pub fn fill(&self, context: &str) -> String {
        self.0.replace(PLACEHOLDER, context)
    }
}
