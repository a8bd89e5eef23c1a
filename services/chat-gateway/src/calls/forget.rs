//! Erasure, and its audit records.

use keepsake_contract::{Reason, v1};
use keepsake_store::Owner;
use keepsake_store::erasure::{Counts, Erasure, Scope};
use keepsake_store::receipts::{Receipt, RequestId};
use uuid::Uuid;

use super::paging::Page;
use super::wire;
use crate::App;
use crate::api::{Caller, gate};
use crate::error::Result;

impl App {
    pub(crate) async fn forget(
        &self,
        caller: &Caller,
        request: v1::ForgetRequest,
    ) -> Result<v1::ForgetResponse> {
        let scope = scope(&request.memory_id, &request.session_id, request.all)?;
        self.forget_scope(caller, &request.user_id, &scope, &request.request_id).await
    }

    /// Only erasing finds all the words of a memory or session, so that is done and not committed.
    pub(crate) async fn preview_forget(
        &self,
        caller: &Caller,
        request: v1::PreviewForgetRequest,
    ) -> Result<v1::PreviewForgetResponse> {
        let owner = caller.owner(&request.user_id);
        let counts = match scope(&request.memory_id, &request.session_id, request.all)? {
            Scope::User => self.store.read(&owner).await?.count_all().await?,
            part => self.store.write(&owner).await?.erase(&part, None).await?.counts,
        };
        Ok(v1::PreviewForgetResponse { erased: Some(receipt(counts, None)) })
    }

    pub(super) async fn forget_scope(
        &self,
        caller: &Caller,
        user: &str,
        scope: &Scope,
        request_id: &str,
    ) -> Result<v1::ForgetResponse> {
        // The id counts for this scope alone, so that reusing it cannot skip another erasure.
        let request_id = RequestId::new(&format!("forget {scope:?}"), request_id, []);
        let owner = caller.owner(user);
        let erasure = self.erase(caller, &owner, scope, request_id).await?;
        Ok(v1::ForgetResponse {
            cache_purge_pending: !self.purge(&owner).await,
            ..receipt(erasure.counts, Some(erasure.id))
        })
    }

    pub(crate) async fn erase_project(
        &self,
        caller: &Caller,
        request: v1::EraseProjectRequest,
    ) -> Result<v1::EraseProjectResponse> {
        if self.store.project(caller.project()).await?.name != request.name {
            return Err(Reason::FieldInvalid
                .in_field("name", "is not the name of this key's project")
                .into());
        }
        // It takes as long as the project is large.
        gate::step_aside();
        let (mut users, mut counts, mut cache_purge_pending) = (0, Counts::default(), false);
        let mut owners = self.store.owners(caller.project(), None).await?;
        while !owners.is_empty() {
            for owner in &owners {
                let erasure = self.erase(caller, owner, &Scope::User, None).await?;
                users += u32::from(!owner.user.is_empty());
                counts += erasure.counts;
                // Once Redis has failed, the rest is left to the jobs: each try takes seconds.
                cache_purge_pending = cache_purge_pending || !self.purge(owner).await;
            }
            owners = self.store.owners(caller.project(), owners.last()).await?;
        }
        let erased = v1::ForgetResponse { cache_purge_pending, ..receipt(counts, None) };
        Ok(v1::EraseProjectResponse { users, erased: Some(erased) })
    }

    pub(crate) async fn list_erasures(
        &self,
        caller: &Caller,
        request: v1::ListErasuresRequest,
    ) -> Result<v1::ListErasuresResponse> {
        let page = Page::of(&request)?;
        let mut read = self.store.read(&caller.owner(&request.user_id)).await?;
        let records = read.erasures(page.after, page.limit()).await?;
        let (erasures, next_page_token) = page.close(
            records,
            |record| record.id,
            |record| v1::Erasure {
                scope: record.scope,
                key_id: wire::text_of(record.key_id),
                time: wire::time(record.erased_at),
                erased: Some(receipt(record.counts, Some(record.id))),
            },
        );
        Ok(v1::ListErasuresResponse { erasures, next_page_token })
    }

    /// Gives the audit record. Redis is still to be purged.
    async fn erase(
        &self,
        caller: &Caller,
        owner: &Owner,
        scope: &Scope,
        request_id: Option<RequestId>,
    ) -> Result<Erasure> {
        let mut write = self.writers.begin(owner).await?;
        let erasure = match write.receipt(request_id.as_ref()).await? {
            Some(earlier) => write.erasure(earlier.item_ids[0]).await?,
            None => {
                let erasure = write.erase(scope, Some(caller.key.id)).await?;
                let receipt = Receipt { item_ids: vec![erasure.id], job_ids: Vec::new() };
                write.keep_receipt(request_id.as_ref(), &receipt).await?;
                erasure
            }
        };
        self.writers.commit(write).await?;
        self.searcher.evict(owner);
        Ok(erasure)
    }

    /// Whether Redis is clean now. If not, a job sees to it.
    async fn purge(&self, owner: &Owner) -> bool {
        self.store.purge_cache(owner).await.unwrap_or(false)
    }
}

fn scope(memory: &str, session: &str, all: bool) -> Result<Scope> {
    match (memory.parse().ok(), wire::some(session), all) {
        (Some(memory), None, false) => Ok(Scope::Memory(memory)),
        (None, Some(session), false) => Ok(Scope::Session(session)),
        (None, None, true) => Ok(Scope::User),
        _ => Err(Reason::FieldInvalid
            .in_field("memoryId", "or sessionId or all must be set, and only one of them")
            .into()),
    }
}

pub(super) fn receipt(counts: Counts, id: Option<Uuid>) -> v1::ForgetResponse {
    let Counts { memories, turns, redacted_turns, sessions, documents, state_keys } = counts;
    let erasure_id = wire::text_of(id);
    v1::ForgetResponse {
        memories,
        turns,
        redacted_turns,
        sessions,
        documents,
        state_keys,
        erasure_id,
        cache_purge_pending: false,
    }
}
