//! From ranked candidates to what a caller is given.

use rustc_hash::FxHashSet;

use crate::context::SHORT_QUOTE;
use crate::rank::signals::Values;
use crate::rank::{Place, Ranking};
use crate::text::{is_question, tokens, word_pieces};
use crate::{Found, Hit, Index, Item, Kind, Query, Role, Source};

/// A turn of at most this many tokens seldom makes sense without the one before.
const SHORT_TURN: usize = 16;
/// A document was cut to be read by the piece, so one of up to this many bytes is quoted whole.
const WHOLE_CHUNK: usize = 2000;

/// Ranks the items of all the sources together.
pub fn search(sources: &[Source], query: &Query) -> Found {
    let indexes = || sources.iter().map(|source| source.index);
    let lookup = |id| indexes().find_map(|index| Some((index, index.get(id)?)));
    let is_usable = |item: &Item| query.filter.may_see(item) && query.moment().includes(item);

    let mut hits: Vec<Hit> = (query.forced.iter().filter_map(|&id| lookup(id)))
        .filter(|(_, item)| is_usable(item))
        .map(|(index, item)| hit(index, item, query, "forced"))
        .collect();
    let forced = hits.len();
    if !query.only_forced {
        hits.extend(ranked(sources, query));
    }

    let is_standing = |item: &Item| item.is_standing() && query.filter.may_see(item);
    let mut standing: Vec<Hit> = (indexes())
        .flat_map(|index| index.memories(query.moment(), is_standing))
        .map(|item| match hits.iter().find(|hit| hit.item.id == item.id) {
            Some(matching) => matching.clone(),
            None => Hit { score: 0.0, signals: Vec::new(), ..Hit::given(item, "") },
        })
        .collect();
    let rank = |id| hits.iter().position(|hit| hit.item.id == id).unwrap_or(usize::MAX);
    standing.sort_by_cached_key(|hit| rank(hit.item.id));

    let (mut seen, mut position, mut kept) = (FxHashSet::default(), 0, 0);
    hits.retain(|hit| {
        position += 1;
        let is_wanted = position <= forced || kept < query.limit;
        let keep = is_wanted && !hit.item.is_standing() && seen.insert(hit.item.id);
        kept += usize::from(keep);
        keep
    });

    let mut newest: Vec<Hit> = (query.newest.iter().filter(|id| !query.exclude.contains(id)))
        .filter_map(|&id| lookup(id))
        .filter(|(_, item)| query.filter.admits(item) && is_usable(item))
        .map(|(index, item)| hit(index, item, query, "newest"))
        .collect();
    newest.sort_by_key(|hit| hit.item.order());
    Found { standing, hits, newest }
}

/// The best hits, with enough to spare for those that are standing. A memory that replaced what
/// a turn said goes just above that turn, unless it is already higher. A turn that a higher memory
/// quotes as its source gets a place of its own only if one is left over.
fn ranked(sources: &[Source], query: &Query) -> Vec<Hit> {
    let ranking = Ranking::new(sources, query);
    let mut scored: Vec<_> = (ranking.candidates().into_iter())
        .map(|(place, values)| (query.weights.sum(&values), place, values))
        .collect();
    scored.sort_by(|(a, first, _), (b, second, _)| {
        b.total_cmp(a).then_with(|| second.item().order().cmp(&first.item().order()))
    });
    let (mut hits, mut counted, mut quoted) = (Vec::<Hit>::new(), 0, Vec::new());
    for (_, place, values) in &scored {
        if counted >= query.limit {
            break;
        }
        let hit = scored_hit(*place, values, query);
        if query.min_score.is_some_and(|floor| hit.score < floor) {
            break;
        }
        if !hit.outdated && hits.iter().any(|higher| quotes_whole(higher, &hit.item)) {
            quoted.push(hit);
            continue;
        }
        let replacements: Vec<_> = (hit.current.iter().filter(|item| query.filter.admits(item)))
            .map(|item| Hit {
                score: hit.score,
                signals: vec![("replaces", hit.score)],
                ..self::hit(place.scan.index, item, query, "")
            })
            .collect();
        for hit in replacements.into_iter().chain([hit]) {
            if hits.iter().all(|other| other.item.id != hit.item.id) {
                counted += usize::from(!hit.item.is_standing());
                hits.push(hit);
            }
        }
    }
    hits.extend(quoted.into_iter().take(query.limit.saturating_sub(counted)));
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits
}

/// Whether a context with this memory has all of `turn` too.
fn quotes_whole(memory: &Hit, turn: &Item) -> bool {
    memory.neighbour.as_ref().is_some_and(|source| source.item.id == turn.id)
        && memory.item.memory().is_some()
        && !memory.item.is_standing()
        && word_pieces(&turn.text) <= SHORT_QUOTE
}

fn scored_hit(place: Place, values: &Values, query: &Query) -> Hit {
    let scan = place.scan;
    let quoting = |slot: usize| {
        let mut hit = hit(scan.index, scan.index.item(slot), query, "neighbour");
        let is_whole = match hit.item.kind {
            Kind::Memory(_) => true,
            Kind::Chunk(_) => hit.item.text.len() <= WHOLE_CHUNK,
            Kind::Turn(_) => false,
        };
        if let Some((row, _)) = scan.best_passage(slot).filter(|_| !is_whole) {
            hit.quote = row.range();
        }
        hit
    };
    let (score, signals) = query.weights.explain(values);
    let source = scan.index.source(place.item(), &query.filter);
    let neighbour = (source.and_then(|turn| scan.index.slot(turn.id)))
        .or_else(|| needed_neighbour(scan.index, place.slot))
        .filter(|&slot| scan.items[slot].is_some())
        .map(|slot| Box::new(quoting(slot)));
    Hit { score, signals, neighbour, ..quoting(place.slot) }
}

/// A hit that is marked if it is outdated. A memory has the external id of its source.
fn hit(index: &Index, item: &Item, query: &Query, reason: &'static str) -> Hit {
    let replacements = index.replacements(item, query.moment()).into_iter();
    let mut hit = Hit {
        outdated: index.is_outdated(item, query.moment()),
        current: replacements.filter(|item| query.filter.may_see(item)).cloned().collect(),
        ..Hit::given(item, reason)
    };
    if let Some(source) = index.source(item, &query.filter) {
        hit.item.external_id.clone_from(&source.external_id);
    }
    hit
}

/// A question needs its answer. An answer, a reply or a short turn needs the turn before.
fn needed_neighbour(index: &Index, slot: usize) -> Option<usize> {
    let (item, (turns, at)) = (index.item(slot), index.session(slot)?);
    let asks = |item: &Item| is_question(&item.text);
    let before = at.checked_sub(1).map(|at| turns[at] as usize).filter(|&slot| {
        item.turn().is_some_and(|turn| turn.role != Role::User)
            || asks(index.item(slot))
            || tokens(&item.text) <= SHORT_TURN
    });
    let after = turns.get(at + 1).map(|&slot| slot as usize);
    let is_users = item.turn().is_some_and(|turn| turn.role == Role::User);
    after.filter(|_| is_users && asks(item)).or(before)
}
