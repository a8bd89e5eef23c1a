//! The one way in for memories, whether a backend wrote them or a model extracted them.

use chrono::{DateTime, NaiveDate, Utc};
use keepsake_recall::{MemoryType, Origin};
use sha2::{Digest, Sha256};
use sqlx::types::Json;
use uuid::Uuid;

use super::{Record, State};
use crate::{Labels, Result, Span, Write};

#[derive(Clone, Debug)]
pub struct NewMemory {
    pub text: String,
    /// Now by default.
    pub said_at: Option<DateTime<Utc>>,
    pub memory_type: MemoryType,
    pub origin: Origin,
    pub importance: f32,
    pub category: String,
    pub standing: bool,
    pub pinned: bool,
    pub key: Option<String>,
    pub occurred_on: Option<NaiveDate>,
    pub expires_at: Option<DateTime<Utc>>,
    pub labels: Labels,
    pub support: Vec<Span>,
}

impl NewMemory {
    /// A fact of middling importance.
    pub fn new(text: &str, origin: Origin) -> Self {
        Self {
            text: text.trim().to_owned(),
            said_at: None,
            memory_type: MemoryType::Semantic,
            origin,
            importance: 0.5,
            category: String::new(),
            standing: false,
            pinned: false,
            key: None,
            occurred_on: None,
            expires_at: None,
            labels: Labels::default(),
            support: Vec::new(),
        }
    }
}

/// How a new memory stands to one that is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    New,
    Same(Uuid),
    /// Only one of the two can hold; the one said later does.
    Supersedes(Uuid),
    /// It is unclear which holds.
    Conflicts(Uuid),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Effect {
    Added,
    /// A memory already said so.
    Affirmed,
    Superseded,
    /// It was said before the memory that it contradicts, so it is history from the start.
    Outdated,
    Disputed,
}

/// Only case, spacing and a closing full stop are ignored: "7" and "-7" differ, as do "C" and "C#".
pub(crate) fn wording(text: &str) -> [u8; 32] {
    let text = text.trim_end().trim_end_matches(['.', '!', '。']).to_lowercase();
    Sha256::digest(text.split_whitespace().collect::<Vec<_>>().join(" ")).into()
}

fn from_user(record: &Record) -> bool {
    record.memory().origin == Origin::User
}

impl Write {
    /// Stores a memory, or strengthens the one that says the same, and gives its id. The caller
    /// has it embedded.
    pub async fn upsert_memory(
        &mut self,
        new: &NewMemory,
        relation: Relation,
    ) -> Result<(Uuid, Effect)> {
        // A time in the future would put it beyond correction.
        let said_at = new.said_at.map_or(self.now, |time| time.min(self.now));
        let keyed = self.find_by_key(new).await?;
        let twin = match relation {
            Relation::Same(id) => Some(id),
            _ => self.find_twin(new, said_at).await?,
        };
        let (id, mut effect) = match twin {
            Some(id) => (self.affirm(id, new, said_at).await?, Effect::Affirmed),
            None => (self.insert_memory(new, said_at).await?, Effect::Added),
        };
        self.link_words(id, "support", &new.support).await?;

        for relation in keyed.map(Relation::Supersedes).into_iter().chain([relation]) {
            let (Relation::Supersedes(other) | Relation::Conflicts(other)) = relation else {
                continue;
            };
            let other = self.latest_version(other).await?;
            let (ours, theirs) = (self.memory(id).await?, self.memory(other).await?);
            if other != id && ours.state != State::Superseded && theirs.state != State::Superseded {
                let unclear = matches!(relation, Relation::Conflicts(_));
                effect = self.contest(&ours, &theirs, unclear).await?;
            }
        }
        Ok((id, effect))
    }

    /// Settles two memories that cannot both hold.
    async fn contest(&mut self, ours: &Record, theirs: &Record, unclear: bool) -> Result<Effect> {
        let from_backend = |record: &Record| record.memory().origin == Origin::Backend;
        let (ours_outranks, theirs_outranks) = (
            from_backend(ours) && !from_backend(theirs),
            from_backend(theirs) && !from_backend(ours),
        );
        if ours.affirmed_at < theirs.affirmed_at && !unclear && !ours_outranks {
            self.supersede(ours, theirs, theirs.item.time.max(ours.affirmed_at)).await?;
            Ok(Effect::Outdated)
        } else if unclear || theirs_outranks {
            self.dispute(ours, theirs).await?;
            Ok(Effect::Disputed)
        } else {
            self.supersede(theirs, ours, ours.affirmed_at.max(theirs.item.time)).await?;
            // Rewording a disputed claim does not settle the dispute, but the user's latest word
            // is not put in doubt by their earlier ones.
            let disputed = theirs.memory().conflicts_with.filter(|&id| id != ours.item.id);
            if let Some(rival) = disputed
                && !from_backend(ours)
                && !(from_user(ours) && from_user(&self.memory(rival).await?))
            {
                self.set_conflict(ours.item.id, disputed).await?;
            }
            Ok(Effect::Superseded)
        }
    }

    /// Marks our new claim as the doubtful one, or of two things that the user said, the earlier.
    /// A doubt never silences a standing memory, such as an allergy, for one that is not.
    async fn dispute(&mut self, ours: &Record, theirs: &Record) -> Result<()> {
        let doubts_theirs = from_user(ours)
            && from_user(theirs)
            && theirs.affirmed_at <= ours.affirmed_at
            && (ours.memory().standing || !theirs.memory().standing);
        let (doubted, other) = if doubts_theirs { (theirs, ours) } else { (ours, theirs) };
        if other.memory().conflicts_with == Some(doubted.item.id) {
            self.set_conflict(other.item.id, None).await?;
        }
        self.set_conflict(doubted.item.id, Some(other.item.id)).await
    }

    /// Makes `old` history from `at`. What disputed it now disputes its successor.
    pub(super) async fn supersede(
        &mut self,
        old: &Record,
        new: &Record,
        at: DateTime<Utc>,
    ) -> Result<()> {
        let update = self.query(
            "WITH disputes AS (
                 UPDATE items SET conflicts_with = nullif($4, id), version = $6
                 WHERE project_id = $1 AND user_id = $2 AND conflicts_with = $3 AND id <> $3)
             UPDATE items SET superseded_by = $4, superseded_at = $5, conflicts_with = NULL, version = $6,
                 hidden = nullif(hidden, 'archived')
             WHERE project_id = $1 AND user_id = $2 AND id = $3",
        );
        self.run(update.bind(old.item.id).bind(new.item.id).bind(at).bind(self.version)).await?;
        self.link_mentions(old.item.id, at, &new.memory().sources).await
    }

    pub(super) async fn set_conflict(&mut self, id: Uuid, other: Option<Uuid>) -> Result<()> {
        let update = self.query(
            "UPDATE items SET conflicts_with = $4, version = $5
             WHERE project_id = $1 AND user_id = $2 AND id = $3",
        );
        self.run(update.bind(id).bind(other).bind(self.version)).await.map(drop)
    }

    async fn find_by_key(&mut self, new: &NewMemory) -> Result<Option<Uuid>> {
        let Some(key) = &new.key else { return Ok(None) };
        let found = self.scalar(
            "SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND key = $3
                 AND superseded_at IS NULL AND hidden IS DISTINCT FROM 'withdrawn'
                 AND CASE WHEN private THEN agent_id END IS NOT DISTINCT FROM $4
             ORDER BY seq DESC LIMIT 1",
        );
        Ok(found.bind(key).bind(new.labels.audience()).fetch_optional(&mut *self.tx).await?)
    }

    /// A memory in the same words, for the same audience, that still held when `new` was said.
    async fn find_twin(&mut self, new: &NewMemory, said_at: DateTime<Utc>) -> Result<Option<Uuid>> {
        let found = self
            .scalar(
                "SELECT id FROM items WHERE project_id = $1 AND user_id = $2 AND wording = $3
                     AND CASE WHEN private THEN agent_id END IS NOT DISTINCT FROM $4
                     AND occurred_on IS NOT DISTINCT FROM $5 AND coalesce(key = $6, true)
                     AND hidden IS DISTINCT FROM 'withdrawn'
                     AND coalesce(superseded_at > $7, true) AND coalesce(expires_at > $7, true)
                 ORDER BY superseded_at NULLS LAST LIMIT 1",
            )
            .bind(wording(&new.text))
            .bind(new.labels.audience())
            .bind(new.occurred_on)
            .bind(&new.key)
            .bind(said_at);
        Ok(found.fetch_optional(&mut *self.tx).await?)
    }

    /// What is said in chat never changes the terms of what the backend wrote, and what the
    /// backend confirms is no longer in dispute. Nor does chat give a lasting memory an expiry.
    async fn affirm(&mut self, id: Uuid, new: &NewMemory, said_at: DateTime<Utc>) -> Result<Uuid> {
        let update = self
            .query(
                "UPDATE items SET version = $4, hidden = NULL, hidden_at = NULL, recorded_at = now(),
                     affirmed_at = greatest(affirmed_at, $5), said_at = least(said_at, $5),
                     importance = greatest(importance, $7), standing = standing OR $8, pinned = pinned OR $9,
                     origin = CASE WHEN $6 THEN 'backend' ELSE origin END, key = coalesce($10, key),
                     conflicts_with = CASE WHEN NOT $6 THEN conflicts_with END,
                     expires_at = CASE WHEN $5 >= affirmed_at AND ($6 OR expires_at IS NOT NULL) THEN $11
                         ELSE expires_at END,
                     category = CASE WHEN $6 AND $14 <> '' THEN $14 ELSE category END,
                     tags = tags || ARRAY(SELECT unnest($12::text[]) EXCEPT SELECT unnest(tags)),
                     metadata = metadata || $13
                 WHERE project_id = $1 AND user_id = $2 AND id = $3 AND ($6 OR origin <> 'backend')",
            )
            .bind(id)
            .bind(self.version)
            .bind(said_at)
            .bind(new.origin == Origin::Backend)
            .bind(new.importance)
            .bind(new.standing)
            .bind(new.pinned)
            .bind(&new.key)
            .bind(new.expires_at)
            .bind(&new.labels.tags)
            .bind(Json(&new.labels.metadata))
            .bind(&new.category);
        self.run(update).await.map(|_| id)
    }

    pub(super) async fn insert_memory(
        &mut self,
        new: &NewMemory,
        said_at: DateTime<Utc>,
    ) -> Result<Uuid> {
        let id = Uuid::now_v7();
        let insert = self
            .query(
                "INSERT INTO items (project_id, user_id, id, version, kind, text, wording, said_at, affirmed_at,
                     memory_type, origin, importance, category, standing, pinned, key, occurred_on,
                     expires_at, agent_id, private, tags, metadata, uses)
                 VALUES ($1, $2, $3, $4, 'memory', $5, $6, $7, $7,
                     $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, 0)",
            )
            .bind(id)
            .bind(self.version)
            .bind(&new.text)
            .bind(wording(&new.text))
            .bind(said_at)
            .bind(<&str>::from(new.memory_type))
            .bind(<&str>::from(new.origin))
            .bind(new.importance)
            .bind(&new.category)
            .bind(new.standing)
            .bind(new.pinned)
            .bind(&new.key)
            .bind(new.occurred_on)
            .bind(new.expires_at)
            .bind(&new.labels.agent)
            .bind(new.labels.private)
            .bind(&new.labels.tags)
            .bind(Json(&new.labels.metadata));
        self.run(insert).await.map(|_| id)
    }
}

#[cfg(test)]
mod tests {
    use super::wording;

    #[test]
    fn wording_ignores_form_and_keeps_every_symbol() {
        assert_eq!(wording("I keep  hens."), wording("i keep hens"));
        for (a, b) in
            [("Writes C", "Writes C#"), ("Balance is 7", "Balance is -7"), ("v1.2", "v12")]
        {
            assert_ne!(wording(a), wording(b));
        }
    }
}
