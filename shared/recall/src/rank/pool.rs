//! Which items are worth describing in full, and whether the query is on topic at all.

use rustc_hash::FxHashSet;

use super::question::Question;
use super::scan::Match;
use super::{Place, Ranking};

/// Candidates taken on their own match, beyond the query's limit.
const SEEDS: usize = 110;
/// How many of the best bring the turns around them.
const ANCHORS: usize = 20;
/// The evidence that a turn needs once the query is on topic, unless its speaker is named.
/// Memories and passages of documents say all that they are about, so they need more.
const TURN_FLOOR: f32 = 0.25;
const FLOOR: f32 = 0.42;

/// The strongest matches and their neighbours. A `min_score` of 0 lifts both the gate and the floors.
pub fn gather<'a>(ranking: &'a Ranking) -> Vec<Place<'a>> {
    let question = &ranking.question;
    let is_gated = ranking.query.min_score.is_none_or(|floor| floor > 0.0);
    let gate = gate(question.passages);
    let best_keyword = ranking.best().1.max(0.3);
    let mut is_on_topic = !is_gated;
    let mut seeds = Vec::new();
    for (place, own) in ranking.places() {
        let evidence = evidence(question, own);
        is_on_topic |= evidence >= gate;
        if evidence >= TURN_FLOOR || own.speaker == 1.0 || !is_gated {
            let keyword = own.keyword / best_keyword;
            let identifier = f32::from(own.exact & question.identifiers != 0);
            let promise = own.meaning + keyword + 0.6 * own.speaker + own.time + 2.0 * identifier;
            seeds.push((promise, evidence, place));
        }
    }
    if !is_on_topic {
        return Vec::new();
    }

    let by_promise = |a: &(f32, f32, Place), b: &(f32, f32, Place)| {
        b.0.total_cmp(&a.0).then_with(|| b.2.item().order().cmp(&a.2.item().order()))
    };
    let wanted = ranking.query.limit.saturating_add(SEEDS);
    if seeds.len() > wanted {
        seeds.select_nth_unstable_by(wanted, by_promise);
        seeds.truncate(wanted);
    }
    seeds.sort_unstable_by(by_promise);
    seeds.retain(|(_, evidence, place)| {
        !is_gated || *evidence >= FLOOR || place.item().turn().is_some()
    });

    let anchors = seeds.iter().take(ANCHORS).filter(|(_, evidence, _)| *evidence >= FLOOR);
    let neighbours = anchors.flat_map(|&(.., place)| around(place));
    let mut seen = FxHashSet::default();
    (seeds.iter().map(|&(.., place)| place).chain(neighbours))
        .filter(|place| !place.scan.index.entries[place.slot].rows.is_empty())
        .filter(|place| seen.insert(place.item().id))
        .collect()
}

/// The evidence that the best item must have. Chance matches grow with the collection.
fn gate(passages: usize) -> f32 {
    (0.45 + 0.032 * (passages.max(1) as f32).ln()).min(0.7)
}

/// How surely an item has to do with the question, on the scale of calibrated cosines.
fn evidence(question: &Question, own: &Match) -> f32 {
    let coverage = question.coverage(own.exact);
    // "What did I do yesterday?" and "Who is Ana?" have no subject to match.
    let time = own.time * if question.subjects <= 1 { 1.0 } else { 0.2 };
    let is_named = question.subjects == 0 && own.speaker == 1.0;
    let is_certain = coverage >= 0.6 || own.exact & question.identifiers != 0 || is_named;
    // A long query is matched by no one passage as a whole, but shares several words with it.
    let shared = (own.exact & !question.speakers).count_ones().clamp(1, 4) - 1;
    own.meaning + 0.5 * coverage + 0.08 * shared as f32 + time + f32::from(is_certain)
}

/// The admitted turns from one before to two after, where an answer lies.
fn around(place: Place<'_>) -> impl Iterator<Item = Place<'_>> {
    let (turns, at) = place.scan.index.session(place.slot).unwrap_or_default();
    let near = &turns[at.saturating_sub(1)..turns.len().min(at + 3)];
    let places = near.iter().map(move |&slot| Place { slot: slot as usize, ..place });
    places.filter(|place| place.scan.items[place.slot].is_some())
}
