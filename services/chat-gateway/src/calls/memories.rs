//! Remember, and the calls that read and manage memories.

use keepsake_contract::time::from_wire;
use keepsake_contract::{Reason, v1};
use keepsake_recall::{MemoryType, Origin};
use keepsake_store::Write;
use keepsake_store::memories::{Edit, Listing, NewMemory, Relation, State};
use keepsake_store::receipts::{Receipt, RequestId};
use uuid::Uuid;

use super::paging::Page;
use super::wire;
use crate::api::Caller;
use crate::error::Result;
use crate::{App, secrets};

impl App {
    pub(crate) async fn remember(
        &self,
        caller: &Caller,
        mut request: v1::RememberRequest,
    ) -> Result<v1::RememberResponse> {
        secrets::redact(&mut [&mut request.text]);
        let request_id = RequestId::new("remember", &request.request_id, [request.text.as_str()]);
        let plain = NewMemory::new(&request.text, Origin::Backend);
        let new = NewMemory {
            said_at: from_wire(request.time),
            memory_type: request.r#type.parse().unwrap_or(MemoryType::Semantic),
            importance: request.importance.unwrap_or(plain.importance),
            category: request.category,
            standing: request.standing,
            pinned: request.pinned,
            key: wire::some(&request.key),
            expires_at: from_wire(request.expires_at),
            labels: wire::labels(
                &request.agent_id,
                request.private,
                request.tags,
                request.metadata,
            )?,
            ..plain
        };

        let mut write = self.writers.begin(&caller.owner(&request.user_id)).await?;
        if let Some(receipt) = write.receipt(request_id.as_ref()).await? {
            let memory = write.memories(&receipt.item_ids).await?.pop();
            let memory = memory.ok_or_else(|| {
                Reason::Erased.because("this request's memory has been erased since")
            })?;
            return Ok(v1::RememberResponse { memory: Some(wire::memory(memory)) });
        }
        let relation = match request.supersedes.parse() {
            Ok(old) => Relation::Supersedes(write.memory(old).await?.item.id),
            Err(_) => Relation::New,
        };
        let (id, _) = write.upsert_memory(&new, relation).await?;
        let receipt = Receipt { item_ids: vec![id], job_ids: vec![write.embed(vec![id]).await?] };
        write.keep_receipt(request_id.as_ref(), &receipt).await?;
        write.touch(None).await?;
        Ok(v1::RememberResponse { memory: self.commit_memory(write, id).await? })
    }

    pub(crate) async fn list_memories(
        &self,
        caller: &Caller,
        request: v1::ListMemoriesRequest,
    ) -> Result<v1::ListMemoriesResponse> {
        let page = Page::of(&request)?;
        let current = [<&str>::from(State::Current).to_owned()];
        let listing = Listing {
            filter: &wire::filter(request.filter, ""),
            states: if request.states.is_empty() { &current } else { &request.states },
            in_conflict: request.in_conflict,
            before: page.after,
            limit: page.limit(),
        };
        let mut read = self.store.read_page(&caller.owner(&request.user_id)).await?;
        let records = read.list_memories(listing).await?;
        let (memories, next_page_token) =
            page.close(records, |record| record.item.seq, wire::memory);
        Ok(v1::ListMemoriesResponse { memories, next_page_token })
    }

    pub(crate) async fn get_memory(
        &self,
        caller: &Caller,
        request: v1::GetMemoryRequest,
    ) -> Result<v1::GetMemoryResponse> {
        let id = wire::id(&request.memory_id);
        let mut read = self.store.read(&caller.owner(&request.user_id)).await?;
        let memory = Some(wire::memory(read.memory(id).await?));
        let sources = read.sources_of(id).await?.into_iter().map(|source| v1::Source {
            turn_id: source.turn_id.to_string(),
            session_id: source.session_id,
            role: source.role,
            time: wire::time(source.said_at),
            quote: source.quote,
        });
        let history = read.history(id).await?.into_iter().map(wire::memory).collect();
        Ok(v1::GetMemoryResponse { memory, sources: sources.collect(), history })
    }

    pub(crate) async fn edit_memory(
        &self,
        caller: &Caller,
        mut request: v1::EditMemoryRequest,
    ) -> Result<v1::EditMemoryResponse> {
        if let Some(text) = &mut request.text {
            *text = wire::some(text.trim())
                .ok_or_else(|| Reason::FieldMissing.in_field("text", "may not be blank"))?;
            secrets::redact(&mut [text]);
        }
        let (tags, metadata) = request.labels.map(|labels| (labels.tags, labels.metadata)).unzip();
        let edit = Edit {
            // An etag that is no number matches no version.
            if_version: wire::some(&request.etag).map(|etag| etag.parse().unwrap_or(-1)),
            text: request.text,
            memory_type: request.r#type.and_then(|name| name.parse().ok()),
            importance: request.importance,
            category: request.category,
            standing: request.standing,
            pinned: request.pinned,
            tags,
            metadata,
            expires_at: if request.never_expires {
                Some(None)
            } else {
                from_wire(request.expires_at).map(Some)
            },
        };
        let (mut write, id) = self.begin_on(caller, &request.user_id, &request.memory_id).await?;
        write.edit_memory(id, edit).await?;
        Ok(v1::EditMemoryResponse { memory: self.commit_memory(write, id).await? })
    }

    pub(crate) async fn archive_memory(
        &self,
        caller: &Caller,
        request: v1::ArchiveMemoryRequest,
    ) -> Result<v1::ArchiveMemoryResponse> {
        let (mut write, id) = self.begin_on(caller, &request.user_id, &request.memory_id).await?;
        write.archive_memory(id).await?;
        Ok(v1::ArchiveMemoryResponse { memory: self.commit_memory(write, id).await? })
    }

    pub(crate) async fn restore_memory(
        &self,
        caller: &Caller,
        request: v1::RestoreMemoryRequest,
    ) -> Result<v1::RestoreMemoryResponse> {
        let (mut write, id) = self.begin_on(caller, &request.user_id, &request.memory_id).await?;
        write.restore_memory(id).await?;
        Ok(v1::RestoreMemoryResponse { memory: self.commit_memory(write, id).await? })
    }

    pub(crate) async fn resolve_conflict(
        &self,
        caller: &Caller,
        request: v1::ResolveConflictRequest,
    ) -> Result<v1::ResolveConflictResponse> {
        let (mut write, id) = self.begin_on(caller, &request.user_id, &request.memory_id).await?;
        write.resolve_conflict(id, request.keep_both).await?;
        Ok(v1::ResolveConflictResponse { memory: self.commit_memory(write, id).await? })
    }

    async fn begin_on(&self, caller: &Caller, user: &str, memory: &str) -> Result<(Write, Uuid)> {
        Ok((self.writers.begin(&caller.owner(user)).await?, wire::id(memory)))
    }

    /// Commits, and gives the memory as the write left it.
    async fn commit_memory(&self, mut write: Write, id: Uuid) -> Result<Option<v1::Memory>> {
        let (record, jobs) = (write.memory(id).await?, write.queued());
        self.writers.commit_embedded(write, &jobs).await?;
        Ok(Some(wire::memory(record)))
    }
}
