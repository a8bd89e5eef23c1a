//! The items of a large collection that match a query best, by keyword and by meaning.

use std::collections::BTreeSet;
use std::ops::Range;

use chrono::{DateTime, Utc};
use keepsake_recall::text::lexemes;
use keepsake_recall::{Query, Statistics};
use pgvector::HalfVector;
use sqlx::postgres::PgArguments;
use sqlx::query::QueryScalar;
use sqlx::types::Json;
use sqlx::{AssertSqlSafe, Postgres};
use uuid::Uuid;

use super::{INDEXED_DIMENSIONS, SPEAKER, Search, tag};
use crate::Result;

/// A long query is searched by its rarest lexemes.
const MOST_LEXEMES: usize = 16;
/// Lexemes count alone until they occur in so many passages together. Commoner ones count in pairs.
const POSTINGS_READ: usize = 2000;
const MOST_PAIRED: usize = 6;
/// The most passages of a period that are compared with the query.
const PASSAGES_OF_A_PERIOD: usize = 1000;
/// Speakers who said more than this are left to HNSW, which meets them often enough.
const PASSAGES_OF_SPEAKERS: usize = 2500;

/// What the ranker would admit of `items i`, so that nothing else takes a candidate's place.
const ADMITTED: &str = "i.project_id = $1 AND i.user_id = $2 AND i.hidden IS NULL
    AND (NOT i.private OR i.agent_id = $4) AND ($5::text IS NULL OR i.agent_id = $5)
    AND (cardinality($6::text[]) = 0 OR i.kind = ANY($6))
    AND (cardinality($7::text[]) = 0 OR i.memory_type = ANY($7))
    AND (cardinality($8::text[]) = 0 OR i.category = ANY($8))
    AND (cardinality($9::text[]) = 0 OR i.tags @> $9) AND ($10::jsonb = '{}' OR i.metadata @> $10)
    AND ($11::text IS NULL OR i.session_id = $11)
    AND ($12::timestamptz IS NULL OR i.said_at >= $12) AND ($13::timestamptz IS NULL OR i.said_at < $13)
    AND ($14::timestamptz IS NULL OR i.said_at <= $14)
    AND (i.kind <> 'memory' OR coalesce(i.expires_at > coalesce($14, $15), true)
        AND coalesce(i.superseded_at > $14, i.superseded_at IS NULL AND i.superseded_by IS NULL))";

impl Search {
    /// How rare the lexemes of `text` are in the whole collection.
    pub async fn statistics(&mut self, text: &str) -> Result<Statistics> {
        let tag = tag(&self.0.owner);
        let forms = |word| [format!("{tag}{word}"), format!("{tag}{SPEAKER}{word}")];
        let tagged: BTreeSet<_> = lexemes(text).into_iter().flat_map(forms).collect();
        let counts = self.0.query_as::<(String, i32, i64)>(
            "SELECT lexeme, passages, length FROM large_lexemes
             WHERE project_id = $1 AND user_id = $2 AND lexeme = ANY($3 || ''::text)",
        );
        let counts = counts.bind(Vec::from_iter(tagged)).fetch_all(&mut *self.0.tx).await?;
        let mut whole = Statistics::default();
        for (lexeme, passages, length) in counts {
            let passages = passages as usize;
            match lexeme.strip_prefix(&tag).map(|word| (word, word.strip_prefix(SPEAKER))) {
                Some((_, Some(name))) => drop(whole.speakers.insert(name.into(), passages)),
                Some((word, None)) => drop(whole.frequencies.insert(word.into(), passages)),
                None => (whole.passages, whole.length) = (passages, length as usize),
            }
        }
        Ok(whole)
    }

    /// The items of the best `limit` passages by BM25. Those of a named speaker count double.
    pub async fn by_keyword(
        &mut self,
        query: &Query,
        whole: &Statistics,
        limit: usize,
    ) -> Result<Vec<Uuid>> {
        let mut words: Vec<_> = whole.frequencies.iter().map(|(word, &n)| (n, word)).collect();
        if words.iter().any(|(_, word)| !whole.speakers.contains_key(*word)) {
            words.retain(|(_, word)| !whole.speakers.contains_key(*word));
        }
        words.sort();
        words.truncate(MOST_LEXEMES);
        let terms: Vec<_> = words.iter().map(|(_, word)| self.term(word)).collect();
        let speakers = self.any_speaker(whole);
        let rarity = |passages| (whole.passages as f32 / passages as f32).ln_1p();
        let weights: Vec<_> = words.iter().map(|&(passages, _)| rarity(passages)).collect();
        let score = (1..=terms.len())
            .map(|at| format!("(lexemes @@ (SELECT ($17::tsquery[])[{at}]))::int * $19[{at}]"));
        let sql = format!(
            "SELECT item_id FROM (
                 SELECT item_id FROM searchable_keywords
                 WHERE user_id IS NOT DISTINCT FROM $2 AND lexemes @@ (SELECT $16::tsquery)
                 ORDER BY ({}) * (1 + coalesce(lexemes @@ (SELECT $20::tsquery), false)::int)
                     / (6 + length / $18) DESC, said_at DESC OFFSET 0) best
             WHERE (SELECT true FROM items i WHERE i.id = item_id AND {ADMITTED}) LIMIT $3",
            Vec::from_iter(score).join(" + ")
        );

        let mut postings = 0;
        let rare = words.iter().take_while(|(passages, _)| {
            postings += passages;
            postings <= POSTINGS_READ
        });
        let (rare, common) = terms.split_at(rare.count());
        let common = &common[..common.len().min(MOST_PAIRED)];
        let pairs =
            (1..common.len()).map(|at| format!("{} & ({})", common[at], common[..at].join("|")));
        let said = speakers.iter().filter(|_| !common.is_empty());
        let said = said.map(|speakers| format!("({speakers}) & ({})", common.join("|")));
        let likely = rare.iter().cloned().chain(pairs).chain(said);
        let mut attempts = vec![Vec::from_iter(likely), terms.clone()];
        attempts.dedup();
        attempts.retain(|any| !any.is_empty());

        let mut found = Vec::new();
        for any in attempts {
            let search = self.admitting(sql.clone(), query, limit).bind(any.join("|")).bind(&terms);
            let mean_length = whole.length.max(1) as f32 / whole.passages.max(1) as f32;
            found = search
                .bind(mean_length)
                .bind(&weights)
                .bind(&speakers)
                .fetch_all(&mut *self.0.tx)
                .await?;
            if found.len() >= query.limit {
                break;
            }
        }
        Ok(found)
    }

    /// The items of the `limit` nearest passages. HNSW gives up when too many of the nearest are
    /// other users' or filtered out; then all of the collection's are compared.
    pub async fn by_meaning(
        &mut self,
        query: &Query,
        (model, vector): (i16, &[f32]),
        limit: usize,
    ) -> Result<Vec<Uuid>> {
        let indexed = &vector[..vector.len().min(INDEXED_DIMENSIONS)];
        let approximate = format!(
            "SELECT item_id FROM large_vectors
             WHERE project_id = $1 AND user_id = $2 AND model_id = {model}
                 AND (SELECT true FROM items i WHERE i.id = item_id AND {ADMITTED})
             ORDER BY embedding::halfvec({}) <#> $16 LIMIT $3",
            indexed.len()
        );
        let search =
            self.admitting(approximate, query, limit).bind(HalfVector::from_f32_slice(indexed));
        let found = search.fetch_all(&mut *self.0.tx).await?;
        if found.len() == limit {
            return Ok(found);
        }

        let exact = format!(
            "SELECT item_id FROM (
                 SELECT item_id FROM vectors WHERE project_id = $1 AND user_id = $2 AND model_id = {model}
                 ORDER BY embedding <#> $16 OFFSET 0) best
             WHERE (SELECT true FROM items i WHERE i.id = item_id AND {ADMITTED}) LIMIT $3"
        );
        let search = self.admitting(exact, query, limit).bind(HalfVector::from_f32_slice(vector));
        Ok(search.fetch_all(&mut *self.0.tx).await?)
    }

    /// As [`Self::by_meaning`], among what was said at the start of a period.
    pub async fn by_time(
        &mut self,
        query: &Query,
        vector: (i16, &[f32]),
        period: Range<DateTime<Utc>>,
        limit: usize,
    ) -> Result<Vec<Uuid>> {
        let passages = format!(
            "large_keywords WHERE project_id = $1 AND user_id = $2 AND said_at >= $17 AND said_at < $18
             ORDER BY said_at LIMIT {PASSAGES_OF_A_PERIOD}"
        );
        let search = self.nearest_of(&passages, query, vector, limit);
        Ok(search.bind(period.start).bind(period.end).fetch_all(&mut *self.0.tx).await?)
    }

    /// As [`Self::by_meaning`], among what was said by those whom the query names.
    pub async fn by_speaker(
        &mut self,
        query: &Query,
        vector: (i16, &[f32]),
        whole: &Statistics,
        limit: usize,
    ) -> Result<Vec<Uuid>> {
        let are_rare = whole.speakers.values().sum::<usize>() <= PASSAGES_OF_SPEAKERS;
        let Some(speakers) = self.any_speaker(whole).filter(|_| are_rare) else {
            return Ok(Vec::new());
        };
        let passages = "searchable_keywords
            WHERE user_id IS NOT DISTINCT FROM $2 AND lexemes @@ (SELECT $17::tsquery) OFFSET 0";
        let search = self.nearest_of(passages, query, vector, limit).bind(speakers);
        Ok(search.fetch_all(&mut *self.0.tx).await?)
    }

    /// As [`Self::by_meaning`], among some items.
    pub async fn among(
        &mut self,
        query: &Query,
        vector: (i16, &[f32]),
        items: &[Uuid],
        limit: usize,
    ) -> Result<Vec<Uuid>> {
        let passages = "unnest($17::uuid[]) given, LATERAL (
            SELECT item_id, start_byte FROM large_keywords
            WHERE project_id = $1 AND user_id = $2 AND item_id = given OFFSET 0) passages";
        let search = self.nearest_of(passages, query, vector, limit).bind(items);
        Ok(search.fetch_all(&mut *self.0.tx).await?)
    }

    /// Compares each of some `passages` with the vector, which it binds as `$16`.
    fn nearest_of<'q>(
        &self,
        passages: &str,
        query: &'q Query,
        (model, vector): (i16, &[f32]),
        limit: usize,
    ) -> QueryScalar<'q, Postgres, Uuid, PgArguments> {
        let sql = format!(
            "SELECT item_id FROM (
                 SELECT item_id FROM (SELECT item_id, start_byte FROM {passages}) k
                 ORDER BY (
                     SELECT embedding <#> $16 FROM vectors v WHERE project_id = $1 AND user_id = $2
                         AND (v.item_id, model_id, v.start_byte) = (k.item_id, {model}, k.start_byte))
                 OFFSET 0) best
             WHERE (SELECT true FROM items i WHERE i.id = item_id AND {ADMITTED}) LIMIT $3"
        );
        self.admitting(sql, query, limit).bind(HalfVector::from_f32_slice(vector))
    }

    /// A lexeme of the collection, as a `tsquery` has it.
    fn term(&self, lexeme: &str) -> String {
        format!("'{}{}'", tag(&self.0.owner), lexeme.replace('\\', r"\\").replace('\'', "''"))
    }

    /// The `tsquery` of what the named speakers said.
    fn any_speaker(&self, whole: &Statistics) -> Option<String> {
        let terms = whole.speakers.keys().map(|name| self.term(&format!("{SPEAKER}{name}")));
        terms.reduce(|all, term| format!("{all}|{term}"))
    }

    /// Binds the limit as `$3`, and `$4` to `$15` for [`ADMITTED`]. `sql` holds no text of a user's.
    fn admitting<'q>(
        &self,
        sql: String,
        query: &'q Query,
        limit: usize,
    ) -> QueryScalar<'q, Postgres, Uuid, PgArguments> {
        let (owner, filter) = (&self.0.owner, &query.filter);
        sqlx::query_scalar(AssertSqlSafe(sql))
            .bind(owner.project)
            .bind(owner.user.clone())
            .bind(limit as i64)
            .bind(&filter.agent)
            .bind(&filter.by_agent)
            .bind(&filter.kinds)
            .bind(filter.memory_types.iter().map(<&str>::from).collect::<Vec<_>>())
            .bind(&filter.categories)
            .bind(&filter.tags)
            .bind(Json(&filter.metadata))
            .bind(&filter.session)
            .bind(filter.after)
            .bind(filter.before)
            .bind(query.as_of)
            .bind(query.now)
    }
}
