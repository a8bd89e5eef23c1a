//! Turns and memories from another system. Each source row has a receipt, which outlives what the
//! row gave, so that a later import knows a new row from one that was erased.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::import::bytea;
use super::{Imported, Rejection, Row};
use crate::memories::wording;
use crate::{Result, Write};

/// What the store knows of a row.
#[derive(sqlx::FromRow)]
struct Standing {
    id: Uuid,
    /// Its source has been imported.
    known: bool,
    /// This version of it has.
    same: bool,
    /// The last item that its source gave, of those that are still there.
    stored: Option<Uuid>,
    held_job: Option<Uuid>,
    /// A memory in the same words that still held when this one was said.
    twin: Option<Uuid>,
}

/// The items and the held job that each source gave, by the hash of the source.
pub(super) type Receipts = BTreeMap<[u8; 32], (BTreeSet<Uuid>, Option<Uuid>)>;

pub(super) fn source_hash(kind: &str, source: &str) -> [u8; 32] {
    Sha256::digest(format!("import {kind}\0{source}")).into()
}

impl Row {
    fn source_hash(&self) -> [u8; 32] {
        source_hash(&self.kind, self.source.as_deref().unwrap_or_default())
    }

    /// What it is looked up and compared by.
    fn terms(&self) -> Value {
        let members = &self.members;
        let text = members["text"].as_str().filter(|_| self.kind == "memory");
        json!({
            "id": members["id"],
            "source": bytea(&self.source_hash()),
            "wording": text.map(|text| bytea(&wording(text))),
            "audience": members.get("private").map(|_| &members["agent_id"]),
            "key": members["key"],
            "occurred_on": members["occurred_on"],
            "said_at": members["said_at"],
            "affirmed_at": members.get("affirmed_at").unwrap_or(&members["said_at"]),
            "standing": members["standing"] == true,
            "pinned": members["pinned"] == true,
        })
    }
}

impl Write {
    pub(super) async fn import_sourced(
        &mut self,
        mut rows: Vec<&Row>,
        restore: bool,
        imported: &mut Imported,
    ) -> Result<Option<Rejection>> {
        // A row that repeats an earlier one of the batch waits a round, and then finds it stored.
        while !rows.is_empty() {
            let terms: Vec<_> = rows.iter().map(|row| row.terms()).collect();
            let standings = self.standings(&terms).await?;
            let (mut new, mut folded, mut versions) = (Vec::new(), Vec::new(), Vec::new());
            let (mut receipts, mut wordings) = (Receipts::new(), HashSet::new());
            let round = std::mem::take(&mut rows).into_iter().zip(terms).zip(standings);
            for ((row, mut terms), standing) in round {
                let Standing { id, known, same, stored, held_job, twin } = standing;
                let source = row.source_hash();
                let says = (row.kind == "memory" && terms["key"].is_null())
                    .then(|| ["wording", "audience", "occurred_on"].map(|it| terms[it].clone()));
                if known && stored.is_none() && !restore {
                    imported.erased += 1;
                } else if stored.is_some() && (same || row.kind == "turn") {
                    imported.present += 1;
                    imported.held.extend(held_job.map(|job| (row.at, job)));
                } else if let Some(twin) = twin {
                    imported.present += 1;
                    let (items, _) = receipts.entry(source).or_default();
                    items.extend((!known).then_some(id).into_iter().chain([twin]));
                    versions.extend(stored.filter(|&old| old != twin).map(|old| (old, twin)));
                    terms["id"] = json!(twin);
                    folded.push(terms);
                } else if receipts.contains_key(&source)
                    || says.is_some_and(|says| !wordings.insert(says))
                {
                    rows.push(row);
                } else {
                    receipts.insert(source, ([id].into(), None));
                    versions.extend(stored.map(|old| (old, id)));
                    imported.updated += u32::from(stored.is_some());
                    new.push(row);
                }
            }

            self.affirm_twins(folded).await?;
            if let Some(rejection) = self.add_items(&new, imported).await? {
                return Ok(Some(rejection));
            }
            for (old, new) in versions {
                self.settle_versions(old, new).await?;
            }
            for row in new {
                receipts.entry(row.source_hash()).or_default().1 =
                    imported.held.get(&row.at).copied();
            }
            self.keep_source_receipts(receipts).await?;
        }
        imported.added = imported.added.saturating_sub(imported.updated);
        Ok(None)
    }

    /// In the order of `terms`.
    async fn standings(&mut self, terms: &[Value]) -> Result<Vec<Standing>> {
        let standings = self.query_as(
            "SELECT g.id, r.item_ids IS NOT NULL AS known, coalesce(g.id = ANY(r.item_ids), false) AS same, (
                     SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND id = ANY(r.item_ids)
                     ORDER BY seq DESC LIMIT 1
                 ) AS stored, (
                     SELECT CASE state WHEN 'held' THEN id END FROM jobs
                     WHERE project_id = $1 AND user_id = $2 AND id = r.job_ids[1]
                 ) AS held_job, (
                     SELECT id FROM items i WHERE project_id = $1 AND user_id = $2 AND i.wording = g.wording
                         AND CASE WHEN private THEN agent_id END IS NOT DISTINCT FROM g.audience
                         AND i.occurred_on IS NOT DISTINCT FROM g.occurred_on AND coalesce(i.key = g.key, true)
                         AND coalesce(superseded_at > g.affirmed_at, true) AND coalesce(expires_at > g.affirmed_at, true)
                     ORDER BY superseded_at DESC NULLS FIRST LIMIT 1
                 ) AS twin
             FROM ROWS FROM (jsonb_to_recordset($3) AS (
                 id uuid, source bytea, wording bytea, audience text, key text, occurred_on date, affirmed_at timestamptz
             )) WITH ORDINALITY g
             LEFT JOIN LATERAL (
                 SELECT * FROM receipts WHERE project_id = $1 AND user_id = $2 AND request_hash = g.source LIMIT 1
             ) r ON true
             ORDER BY g.ordinality",
        );
        Ok(standings.bind(sqlx::types::Json(terms)).fetch_all(&mut *self.tx).await?)
    }

    /// Stored memories gain the times, the key and the rank of the rows that repeat them.
    async fn affirm_twins(&mut self, terms: Vec<Value>) -> Result<()> {
        if terms.is_empty() {
            return Ok(());
        }
        let affirmed = self.scalar::<Uuid>(
            "UPDATE items i SET version = $4, key = coalesce(i.key, g.key),
                 said_at = least(i.said_at, g.said_at), affirmed_at = greatest(i.affirmed_at, g.affirmed_at),
                 standing = i.standing OR g.standing, pinned = i.pinned OR g.pinned
             FROM (
                 SELECT id, min(key) AS key, min(said_at) AS said_at, max(affirmed_at) AS affirmed_at,
                     bool_or(standing) AS standing, bool_or(pinned) AS pinned
                 FROM jsonb_populate_recordset(NULL::items, $3) GROUP BY id) g
             WHERE i.project_id = $1 AND i.user_id = $2 AND i.id = g.id AND i.superseded_at IS NULL
             RETURNING i.id",
        );
        let affirmed = affirmed.bind(Value::from(terms)).bind(self.version);
        let affirmed = affirmed.fetch_all(&mut *self.tx).await?;
        self.settle_keys(&affirmed).await.map(drop)
    }

    pub(super) async fn keep_source_receipts(&mut self, receipts: Receipts) -> Result<()> {
        let row = |(source, (items, job)): (&[u8; 32], &(BTreeSet<Uuid>, Option<Uuid>))| json!({"request_hash": bytea(source), "item_ids": items, "job_ids": job.as_slice()});
        let insert = self.query(
            "INSERT INTO receipts AS r SELECT $1, $2, request_hash, NULL, item_ids, job_ids
             FROM jsonb_populate_recordset(NULL::receipts, $3)
             ON CONFLICT (project_id, user_id, request_hash) DO UPDATE SET job_ids = excluded.job_ids,
                 item_ids = ARRAY(SELECT DISTINCT unnest(r.item_ids || excluded.item_ids))",
        );
        self.run(insert.bind(Value::from_iter(receipts.iter().map(row)))).await.map(drop)
    }
}
