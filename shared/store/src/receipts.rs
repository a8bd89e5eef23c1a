//! What each request id did, so that a retry does nothing more.

use sha2::{Digest, Sha256};
use sqlx::FromRow;
use uuid::Uuid;

use crate::{Error, Read, Result, Write};

/// A caller's request id, with what the request said.
pub struct RequestId {
    hash: [u8; 32],
    fingerprint: [u8; 32],
}

#[derive(Debug, Default, FromRow)]
pub struct Receipt {
    pub item_ids: Vec<Uuid>,
    pub job_ids: Vec<Uuid>,
}

impl RequestId {
    /// `None` for an empty id. Each `call` has ids of its own.
    pub fn new<'a>(
        call: &str,
        id: &str,
        content: impl IntoIterator<Item = &'a str>,
    ) -> Option<Self> {
        (!id.is_empty()).then(|| Self { hash: digest([call, id]), fingerprint: digest(content) })
    }
}

fn digest<'a>(parts: impl IntoIterator<Item = &'a str>) -> [u8; 32] {
    let add = |hash: Sha256, part| hash.chain_update(part).chain_update([0]);
    parts.into_iter().fold(Sha256::new(), add).finalize().into()
}

impl Read {
    /// What an earlier request with this id did. Fails if that request said something else, since
    /// passing over this one would lose it.
    pub async fn receipt(&mut self, request: Option<&RequestId>) -> Result<Option<Receipt>> {
        let Some(request) = request else { return Ok(None) };
        let found: Option<(bool, Vec<Uuid>, Vec<Uuid>)> = self
            .query_as(
                "SELECT coalesce(fingerprint = $4, true), item_ids, job_ids FROM receipts
                 WHERE project_id = $1 AND user_id = $2 AND request_hash = $3",
            )
            .bind(request.hash)
            .bind(request.fingerprint)
            .fetch_optional(&mut *self.tx)
            .await?;
        match found {
            Some((false, ..)) => Err(Error::RequestIdReused),
            found => Ok(found.map(|(_, item_ids, job_ids)| Receipt { item_ids, job_ids })),
        }
    }

    /// Whether there was a request with this id that said the same.
    pub async fn has_receipt(&mut self, request: Option<&RequestId>) -> Result<bool> {
        match self.receipt(request).await {
            Err(Error::RequestIdReused) => Ok(false),
            found => Ok(found?.is_some()),
        }
    }
}

impl Write {
    pub async fn keep_receipt(
        &mut self,
        request: Option<&RequestId>,
        receipt: &Receipt,
    ) -> Result<()> {
        let Some(request) = request else { return Ok(()) };
        let insert = self
            .query(
                "INSERT INTO receipts VALUES ($1, $2, $3, $4, $5, $6)
                 ON CONFLICT (project_id, user_id, request_hash) DO UPDATE SET item_ids = $5, job_ids = $6",
            )
            .bind(request.hash)
            .bind(request.fingerprint)
            .bind(&receipt.item_ids)
            .bind(&receipt.job_ids);
        self.run(insert).await.map(drop)
    }
}
