//! The second pass: the signals of each candidate.

use strum::{EnumCount, EnumIter, EnumString, IntoStaticStr};

use super::question::Question;
use super::scan::{Match, Scan};
use crate::dates::Period;
use crate::text::english::Cues;
use crate::{Item, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    Meaning,
    Keyword,
    Neighbours,
    Speaker,
    Assistant,
    Date,
    When,
    Identifier,
    Memory,
    Importance,
    Recency,
    Use,
}

pub type Values = [f32; Signal::COUNT];

pub struct Candidate<'a> {
    pub scan: &'a Scan<'a>,
    pub slot: usize,
    pub values: Values,
}

impl<'a> Candidate<'a> {
    pub fn item(&self) -> &'a Item {
        self.scan.index.item(self.slot)
    }
}

pub fn describe<'a>(question: &Question, scans: &'a [Scan], limit: usize) -> Vec<Candidate<'a>> {
    let mut pool: Vec<_> = (scans.iter())
        .flat_map(|scan| scan.matches().map(move |(slot, own)| (scan, slot, own)))
        .filter(|(.., own)| own.meaning > 0.45 || own.keyword > 0.2)
        .collect();
    let strength = |own: &Match| own.meaning + 3.0 * own.keyword;
    pool.sort_by(|a, b| strength(&b.2).total_cmp(&strength(&a.2)));
    pool.truncate(limit.saturating_add(200));
    let describe =
        |(scan, slot, own)| Candidate { scan, slot, values: values(question, scan, slot, own) };
    pool.into_iter().map(describe).collect()
}

fn values(question: &Question, scan: &Scan, slot: usize, own: Match) -> Values {
    let mut values = [0.0; Signal::COUNT];
    let mut set = |signal: Signal, value: f32| values[signal as usize] = value;
    let entry = &scan.index.entries[slot];
    let item = &entry.item;
    let day = item.time.with_timezone(&scan.query.zone).date_naive();
    set(Signal::Meaning, own.meaning);
    set(Signal::Keyword, own.keyword);
    let around = scan.index.session(item).map_or(own.keywords, |(turns, at)| {
        let near = turns[at.saturating_sub(2)..].iter().take(5);
        near.filter_map(|&slot| scan.items[slot as usize]).fold(0, |all, near| all | near.keywords)
    });
    set(Signal::Neighbours, question.coverage(around));
    let is_named = entry.speaker.is_some_and(|speaker| question.names(speaker));
    set(Signal::Speaker, f32::from(is_named || own.keywords & question.speakers != 0));
    let is_assistant = item.turn().is_some_and(|turn| turn.role != Role::User);
    set(Signal::Assistant, f32::from(is_assistant && !question.cues.has(Cues::SECOND_PERSON)));
    set(Signal::Date, f32::from(question.periods.iter().any(|p| p.gap(Period::day(day)) == 0)));
    let has_time = scan.index.rows_of(slot).any(|(_, row)| row.wording.cues.has(Cues::TIME));
    set(Signal::When, f32::from(question.asks_when && has_time));
    set(Signal::Identifier, f32::from(own.keywords & question.identifiers != 0));
    set(Signal::Recency, 0.5f32.powf((question.today - day).num_days().max(0) as f32 / 90.0));
    if let Some(memory) = item.memory() {
        set(Signal::Memory, 1.0);
        set(Signal::Importance, memory.importance);
        set(Signal::Use, 1.0 - 5.0 / (5.0 + memory.uses as f32));
    }
    values
}
