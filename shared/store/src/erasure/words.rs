//! Finding a memory's words in the turns, and cutting them out.

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::{DateTime, Utc};
use sqlx::types::Json;
use uuid::Uuid;

use super::echoes::{self, Subject};
use crate::{Result, Span, Write};

const GAP: &str = "[…]";
/// How far back a change of fact looks for turns that repeat the old one.
const TURNS_SEARCHED_FOR_MENTIONS: i64 = 5000;

impl Write {
    /// All that states or repeats `memories`, `topic` or the user's words in `erased_turns`,
    /// outside those turns. `recent` limits the search to so many turns said before a time.
    pub(crate) async fn words_of(
        &mut self,
        memories: &[Uuid],
        erased_turns: &[Uuid],
        topic: Option<&str>,
        recent: Option<(DateTime<Utc>, i64)>,
    ) -> Result<Vec<Span>> {
        let mut subject = Subject {
            statements: topic.map(Into::into).into_iter().collect(),
            ..Subject::default()
        };
        let texts: Vec<(Uuid, bool, String)> = self
            .query_as(
                "SELECT id, kind = 'memory', text FROM items
                 WHERE project_id = $1 AND user_id = $2 AND kind = 'memory' AND origin <> 'summary'
                     AND (id = ANY($3) OR hidden IS DISTINCT FROM 'withdrawn')
                 UNION ALL
                 SELECT id, false, text FROM items
                 WHERE project_id = $1 AND user_id = $2 AND id = ANY($4) AND role <> 'assistant'",
            )
            .bind(memories)
            .bind(erased_turns)
            .fetch_all(&mut *self.tx)
            .await?;
        for (id, is_memory, text) in texts {
            match is_memory {
                true if memories.contains(&id) => subject.statements.push(text),
                true => subject.kept_texts.push(text),
                false => subject.erased_texts.push(text),
            }
        }

        let spans: Vec<(Uuid, i32, i32)> = self
            .query_as(
                "SELECT source_id, start_byte, end_byte FROM provenance
                 WHERE project_id = $1 AND user_id = $2 AND item_id = ANY($3) AND relation <> 'input'
                     AND source_id <> ALL($4)",
            )
            .bind(memories)
            .bind(erased_turns)
            .fetch_all(&mut *self.tx)
            .await?;
        let span = |(turn, start, end)| Span { turn, range: start as usize..end as usize };
        subject.spans = spans.into_iter().map(span).collect();

        let sources: Vec<_> = subject.spans.iter().map(|span| span.turn).collect();
        let turns: Vec<echoes::Turn> = self
            .query_as(
                "WITH stated AS (
                     SELECT session_id, min(seq) AS seq FROM items
                     WHERE project_id = $1 AND user_id = $2 AND id = ANY($5) GROUP BY session_id)
                 SELECT id, text, role = 'user' AS from_user, coalesce(i.seq > s.seq, false) OR id IN (
                     SELECT item_id FROM provenance
                     WHERE project_id = $1 AND user_id = $2 AND source_id = ANY($3 || $4 || $5)) AS informed
                 FROM items i LEFT JOIN stated s USING (session_id)
                 WHERE project_id = $1 AND user_id = $2 AND kind = 'turn' AND id <> ALL($4)
                     AND said_at < coalesce($6, 'infinity')
                 ORDER BY version DESC LIMIT $7",
            )
            .bind(memories)
            .bind(erased_turns)
            .bind(sources)
            .bind(recent.map(|(before, _)| before))
            .bind(recent.map(|(_, limit)| limit))
            .fetch_all(&mut *self.tx)
            .await?;
        let search = tokio::task::spawn_blocking(move || echoes::find(&subject, &turns));
        Ok(search.await.expect("the search does not panic"))
    }

    /// Links a memory that stopped holding at `until` to the turns that repeat it, so that they
    /// too read as outdated. The turns in `except` state its successor.
    pub(crate) async fn link_mentions(
        &mut self,
        memory: Uuid,
        until: DateTime<Utc>,
        except: &[Uuid],
    ) -> Result<()> {
        let recent = Some((until, TURNS_SEARCHED_FOR_MENTIONS));
        let known = self.memory(memory).await?.memory().sources.clone();
        let mut spans = self.words_of(&[memory], &[], None, recent).await?;
        spans.retain(|span| !known.contains(&span.turn) && !except.contains(&span.turn));
        self.link_words(memory, "mention", &spans).await
    }

    /// Cuts `spans` out of their turns, and gives those turns.
    pub(crate) async fn redact(&mut self, spans: Vec<Span>) -> Result<Vec<Uuid>> {
        let mut cuts = BTreeMap::<_, Vec<_>>::new();
        spans.into_iter().for_each(|span| cuts.entry(span.turn).or_default().push(span.range));
        let ids: Vec<_> = cuts.keys().copied().collect();
        if ids.is_empty() {
            return Ok(ids);
        }
        let turns = self.items_even_hidden(&ids).await?;
        let redactions: BTreeMap<_, _> = turns
            .iter()
            .map(|turn| (turn.id, Redaction::new(&turn.text, &cuts[&turn.id])))
            .collect();

        let update = self.query(
            "UPDATE items SET text = $4::jsonb ->> id::text, version = $5
             WHERE project_id = $1 AND user_id = $2 AND id = ANY($3)",
        );
        let texts = BTreeMap::from_iter(redactions.iter().map(|(id, it)| (id, &it.text)));
        self.run(update.bind(&ids).bind(Json(texts)).bind(self.version)).await?;
        self.move_links(&redactions).await?;
        self.embed_again(ids.clone()).await?;
        Ok(ids)
    }

    /// Other memories go on pointing at what is left of their words.
    async fn move_links(&mut self, redactions: &BTreeMap<Uuid, Redaction>) -> Result<()> {
        let links: Vec<(Uuid, String, Uuid, i32, i32)> = self
            .query_as(
                "DELETE FROM provenance
                 WHERE project_id = $1 AND user_id = $2 AND source_id = ANY($3) AND relation <> 'input'
                 RETURNING item_id, relation, source_id, start_byte, end_byte",
            )
            .bind(redactions.keys().copied().collect::<Vec<_>>())
            .fetch_all(&mut *self.tx)
            .await?;
        let mut moved = BTreeMap::<_, Vec<_>>::new();
        for (memory, relation, turn, start, end) in links {
            let range =
                redactions[&turn].offset(start as usize)..redactions[&turn].offset(end as usize);
            moved.entry((memory, relation)).or_default().push(Span { turn, range });
        }
        for ((memory, relation), spans) in moved {
            self.link_words(memory, &relation, &spans).await?;
        }
        Ok(())
    }
}

/// A text with some ranges replaced by a gap; blank when no word is left.
struct Redaction {
    text: String,
    /// Each stretch that was kept, and where it now starts.
    kept: Vec<(Range<usize>, usize)>,
}

impl Redaction {
    fn new(original: &str, cuts: &[Range<usize>]) -> Self {
        let mut cuts = cuts.to_vec();
        cuts.sort_by_key(|cut| cut.start);
        let (mut text, mut kept, mut from) = (String::new(), Vec::new(), 0);
        let mut keep = |text: &mut String, range: Range<usize>| {
            kept.push((range.clone(), text.len()));
            text.push_str(&original[range]);
        };
        for cut in cuts.into_iter().filter(|cut| !cut.is_empty()) {
            if cut.start > from || text.is_empty() {
                keep(&mut text, from..original.floor_char_boundary(cut.start));
                text.push_str(GAP);
            }
            from = from.max(original.ceil_char_boundary(cut.end.min(original.len())));
        }
        keep(&mut text, from..original.len());
        match text.contains(char::is_alphanumeric) {
            true => Self { text, kept },
            false => Self { text: String::new(), kept: Vec::new() },
        }
    }

    /// Where an offset of the original now lies.
    fn offset(&self, original: usize) -> usize {
        let stretch = self.kept.iter().rev().find(|(range, _)| range.start <= original);
        stretch.map_or(0, |(range, start)| start + original.min(range.end) - range.start)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn other_words_keep_their_place() {
        let redaction = Redaction::new("I live in Liège and I keep hens", &[0..16, 7..12]);
        assert_eq!(redaction.text, "[…] and I keep hens");
        assert_eq!(&redaction.text[redaction.offset(21)..redaction.offset(32)], "I keep hens");
        assert_eq!(Redaction::new("All gone.", &[0..3, 4..8]).text, "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn nothing_cut_remains_and_offsets_stay_valid(cuts in prop::collection::vec((0..12usize, 0..6usize), 0..5)) {
            let original = "abcdéfgh豆ijk";
            let at = |n: usize| original.char_indices().nth(n).map_or(original.len(), |(at, _)| at);
            let cuts: Vec<_> = cuts.into_iter().map(|(start, length)| at(start)..at(start + length)).collect();
            let redaction = Redaction::new(original, &cuts);
            for (at, letter) in original.char_indices() {
                let is_cut = cuts.iter().any(|cut| cut.contains(&at));
                prop_assert_eq!(redaction.text.contains(letter), !is_cut);
                prop_assert!(redaction.text.is_char_boundary(redaction.offset(at)));
                prop_assert!(is_cut || redaction.text[redaction.offset(at)..].starts_with(letter));
            }
        }
    }
}
