//! The wording of one entry of a context.

use chrono_tz::Tz;

use super::block::escape;
use crate::text::clip;
use crate::{Hit, Item, Kind, Memory, Origin, Role};

/// Word pieces of a speaker's name, or a document's title with its headings.
const LONGEST_LABEL: usize = 60;

/// One line for a hit, quoting at most `limit` word pieces of it. Beside turns that await
/// extraction, it says whether the backend confirms a memory, since those turns cannot change that.
pub fn hit_line(hit: &Hit, zone: Tz, limit: usize, has_newest: bool) -> String {
    let text = &hit.item.text;
    let quote = text.get(hit.quote.clone()).map_or(0..text.len(), |_| hit.quote.clone());
    let kept = clip(&text[quote.clone()], limit);
    let dots = |left_out: &str| if left_out.trim().is_empty() { "" } else { "…" };
    let (before, after) = (dots(&text[..quote.start]), dots(&text[quote.start + kept.len()..]));
    let mark = match hit.item.memory().map(|memory| memory.origin) {
        Some(Origin::Backend) if has_newest => "(confirmed by the application) ",
        _ if hit.outdated => "(OUTDATED: some or all of it is no longer true) ",
        _ => "",
    };
    let (date, label) = (date(&hit.item, zone), label(&hit.item));
    format!("- [{date}] {mark}{label}{before}{}{after}\n", escape(kept))
}

/// The line under an outdated turn that says what holds instead.
pub fn current_line(memory: &Item, zone: Tz) -> String {
    format!("  True now [{}]: {}{}\n", date(memory, zone), label(memory), escape(&memory.text))
}

/// The weekday lets a model work out what "last Friday" meant in a turn.
fn date(item: &Item, zone: Tz) -> String {
    let format = if item.turn().is_some() { "%a %Y-%m-%d" } else { "%Y-%m-%d" };
    item.time.with_timezone(&zone).format(format).to_string()
}

fn label(item: &Item) -> String {
    let name = |name: &str| escape(clip(name, LONGEST_LABEL));
    match &item.kind {
        Kind::Memory(memory) => notes(memory),
        Kind::Turn(turn) => match (turn.role, name(&turn.speaker).as_str()) {
            (Role::User, "") => "User said: ".into(),
            (Role::User, speaker) => format!("{speaker} said: "),
            (Role::Assistant, "") => "Assistant said: ".into(),
            (Role::Assistant, speaker) => format!("Assistant ({speaker}) said: "),
            (Role::Tool, "") => "A tool returned: ".into(),
            (Role::Tool, speaker) => format!("A tool ({speaker}) returned: "),
        },
        Kind::Chunk(chunk) => {
            let title = if chunk.title.is_empty() { &chunk.document_id } else { &chunk.title };
            let path: Vec<_> = [title].into_iter().chain(&chunk.headings).cloned().collect();
            format!("From \"{}\": ", name(&path.join(" > ")))
        }
    }
}

fn notes(memory: &Memory) -> String {
    let origin = match memory.origin {
        Origin::Backend | Origin::User => None,
        Origin::Assistant => Some("according to the assistant"),
        Origin::Tool => Some("according to a tool"),
        Origin::Summary => Some("summary of a conversation"),
    };
    let notes = [
        memory.conflicts_with.map(|_| "DISPUTED, another memory disagrees".into()),
        origin.map(String::from),
        memory.occurred_on.map(|day| format!("happened on {day}")),
    ];
    notes.into_iter().flatten().map(|note| format!("({note}) ")).collect()
}
