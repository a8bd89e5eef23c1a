//! Documents: adding, replacing, reading and erasing them.

use keepsake_chunking::{Chunk, Chunking, Format, Strategy};
use keepsake_contract::{Reason, v1};
use keepsake_recall::Kind;
use keepsake_store::documents::{Document, MOST_PASSAGES, NewDocument};
use keepsake_store::erasure::Scope;
use keepsake_store::receipts::{Receipt, RequestId};
use keepsake_store::{Labels, Owner};
use tokio::task::spawn_blocking;
use tokio::time::Instant;
use uuid::Uuid;

use super::paging::Page;
use super::wire;
use crate::api::Caller;
use crate::error::Result;
use crate::{App, secrets};

const DEFAULT_SIZE: u32 = 1000;
const SMALLEST_SIZE: u32 = 100;
/// Every passage has a copy of them.
const MOST_LABEL_BYTES: usize = 4096;

impl App {
    pub(crate) async fn put_document(
        &self,
        caller: &Caller,
        request: v1::PutDocumentRequest,
    ) -> Result<v1::PutDocumentResponse> {
        let (owner, wait) = (caller.owner(&request.user_id), request.wait);
        let cleaned = spawn_blocking(move || clean(request));
        let (new, request_id) = cleaned.await.expect("cleaning does not panic")?;
        let id = new.id.clone();

        // With a request id there is a receipt to check and to keep.
        let is_held =
            request_id.is_none() && self.store.read(&owner).await?.holds_document(&new).await?;
        let jobs =
            if is_held { None } else { self.store_document(&owner, new, request_id).await? };
        if wait {
            self.wait_for_document(&owner, &id).await?;
        }
        Ok(v1::PutDocumentResponse {
            document: Some(message(self.store.read(&owner).await?.document(&id).await?)),
            unchanged: jobs.is_none(),
            job_ids: wire::strings(&jobs.unwrap_or_default()),
        })
    }

    pub(crate) async fn get_document(
        &self,
        caller: &Caller,
        request: v1::GetDocumentRequest,
    ) -> Result<v1::GetDocumentResponse> {
        let id = &request.document_id;
        let mut read = self.store.read(&caller.owner(&request.user_id)).await?;
        let document = Some(message(read.document(id).await?));
        let limit = if request.with_passages { MOST_PASSAGES } else { 0 };
        let passages = read.passages(id, 0, limit).await?.into_iter().filter_map(|item| {
            let Kind::Chunk(chunk) = item.kind else { return None };
            let (id, headings, context) = (item.id.to_string(), chunk.headings, chunk.context);
            Some(v1::Passage { id, text: item.text, headings, context })
        });
        let passages = passages.collect();
        Ok(v1::GetDocumentResponse {
            document,
            text: read.document_text(id, None).await?,
            passages,
        })
    }

    pub(crate) async fn list_documents(
        &self,
        caller: &Caller,
        request: v1::ListDocumentsRequest,
    ) -> Result<v1::ListDocumentsResponse> {
        let page = Page::<String>::of(&request)?;
        let mut read = self.store.read(&caller.owner(&request.user_id)).await?;
        let found = read.documents(page.after.as_deref().unwrap_or_default(), page.limit()).await?;
        let (documents, next_page_token) = page.close(found, |d| d.document_id.clone(), message);
        Ok(v1::ListDocumentsResponse { documents, next_page_token })
    }

    pub(crate) async fn delete_document(
        &self,
        caller: &Caller,
        request: v1::DeleteDocumentRequest,
    ) -> Result<v1::DeleteDocumentResponse> {
        let scope = Scope::Document(request.document_id);
        let erased = self.forget_scope(caller, &request.user_id, &scope, &request.request_id);
        Ok(v1::DeleteDocumentResponse { erased: Some(erased.await?) })
    }

    /// Gives the passages among `items` their parent sections.
    pub(super) async fn add_sections(&self, owner: &Owner, items: &mut [v1::Item]) -> Result<()> {
        let passages = items.iter().filter(|item| !item.document_id.is_empty());
        let ids: Vec<_> = passages.map(|item| wire::id(&item.id)).collect();
        let mut sections = self.store.read(owner).await?.sections(&ids).await?;
        for item in items {
            item.section = sections.remove(&wire::id(&item.id)).unwrap_or_default();
        }
        Ok(())
    }

    /// Gives the jobs that it queued, or `None` if there was nothing to change.
    async fn store_document(
        &self,
        owner: &Owner,
        new: NewDocument,
        request_id: Option<RequestId>,
    ) -> Result<Option<Vec<Uuid>>> {
        let cutting = spawn_blocking(move || cut(&new).map(|chunks| (new, chunks)));
        let (new, chunks) = cutting.await.expect("chunking does not panic")?;

        let mut write = self.writers.begin(owner).await?;
        if write.receipt(request_id.as_ref()).await?.is_some() {
            return Ok(None);
        }
        let differs = !write.holds_document(&new).await?;
        if differs {
            write.put_document(&new, chunks.as_deref()).await?;
        }
        write.keep_receipt(request_id.as_ref(), &Receipt::default()).await?;
        let jobs = self.writers.commit(write).await?;
        Ok(differs.then_some(jobs))
    }

    /// Cutting and writing context both queue further jobs, and embedding comes last.
    async fn wait_for_document(&self, owner: &Owner, id: &str) -> Result<()> {
        let deadline = Instant::now() + self.settings.wait_timeout;
        loop {
            let mut read = self.store.read(owner).await?;
            let revision = read.document(id).await?.revision;
            let own = read.document_jobs(revision).await?;
            let is_last = own.is_empty();
            let jobs = if is_last { read.open_embed_jobs().await? } else { own };
            drop(read);
            self.writers.wait_for(owner, &jobs, deadline.duration_since(Instant::now())).await?;
            if is_last {
                return Ok(());
            }
        }
    }
}

/// The document as it is to be stored.
fn clean(request: v1::PutDocumentRequest) -> Result<(NewDocument, Option<RequestId>)> {
    let chunking = chunking(&request)?;
    let labels = wire::labels(&request.agent_id, request.private, request.tags, request.metadata)?;
    check_size(&labels)?;
    let (mut title, mut text) = (request.title, keepsake_chunking::normalise(&request.text));
    if text.trim().is_empty() {
        return Err(Reason::FieldMissing.in_field("text", "is required").into());
    }
    secrets::redact(&mut [&mut title, &mut text]);
    let (id, add_context) = (request.document_id, request.add_context);
    let request_id = RequestId::new("put document", &request.request_id, [&*id, &title, &text]);
    Ok((NewDocument { id, title, text, chunking, add_context, labels }, request_id))
}

fn chunking(request: &v1::PutDocumentRequest) -> Result<Chunking> {
    let invalid = |field: &str, why: &str| Err(Reason::FieldInvalid.in_field(field, why).into());
    let (asked, language) = (request.chunking.clone().unwrap_or_default(), &request.language);
    let implied = if language.is_empty() { Format::Text } else { Format::Code };
    let format = request.format.parse().unwrap_or(implied);
    let usual = if format == Format::Text { Strategy::Size } else { Strategy::Structure };
    let strategy = asked.strategy.parse().unwrap_or(usual);
    let size = wire::or_default(asked.size, DEFAULT_SIZE);
    let overlap = asked.overlap.unwrap_or(if strategy == Strategy::Size { size / 10 } else { 0 });
    if !language.is_empty() && format != Format::Code {
        return invalid("language", "needs the format code");
    } else if size < SMALLEST_SIZE {
        return invalid("chunking.size", &format!("must be {SMALLEST_SIZE} or more"));
    } else if overlap > 0 && strategy != Strategy::Size {
        return invalid("chunking.overlap", "needs the strategy size");
    } else if overlap > size / 2 {
        return invalid("chunking.overlap", "may be half the size at most");
    }
    let (size, overlap) = (size as usize, overlap as usize);
    Ok(Chunking { format, language: language.clone(), strategy, size, overlap })
}

pub(super) fn check_size(labels: &Labels) -> Result<()> {
    let strings = labels.tags.iter().chain(labels.metadata.keys()).chain(labels.metadata.values());
    if strings.map(String::len).sum::<usize>() > MOST_LABEL_BYTES {
        let why = format!("and tags may have {MOST_LABEL_BYTES} bytes in all");
        return Err(Reason::FieldTooLarge.in_field("metadata", why).into());
    }
    Ok(())
}

/// `None` when the writer is to cut it. It is cut by size even then, to refuse what is too long.
fn cut(new: &NewDocument) -> Result<Option<Vec<Chunk>>> {
    let chunks = keepsake_chunking::chunks(&new.text, &new.chunking, MOST_PASSAGES);
    let why = format!("may give {MOST_PASSAGES} passages at most; divide it or raise the size");
    let chunks = chunks.ok_or_else(|| Reason::FieldTooLarge.in_field("text", why))?;
    Ok((new.chunking.strategy != Strategy::Meaning).then_some(chunks))
}

fn message(document: Document) -> v1::Document {
    let Chunking { format, language, strategy, size, overlap } = document.chunking;
    v1::Document {
        id: document.document_id,
        title: document.title,
        format: <&str>::from(format).into(),
        language,
        chunking: Some(v1::Chunking {
            strategy: <&str>::from(strategy).into(),
            size: size as u32,
            overlap: Some(overlap as u32),
        }),
        add_context: document.add_context,
        bytes: document.bytes.cast_unsigned(),
        passages: document.passages as u32,
        agent_id: document.agent_id.unwrap_or_default(),
        private: document.private,
        tags: document.tags,
        metadata: document.metadata,
        created_at: wire::time(document.created_at),
        updated_at: wire::time(document.updated_at),
    }
}
