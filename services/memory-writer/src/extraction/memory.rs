//! Makes a memory of what the model offers, if the turns support it.

use chrono::{DateTime, NaiveDate, Utc};
use keepsake_recall::{Item, MemoryType, Origin};
use keepsake_store::Labels;
use keepsake_store::memories::NewMemory;

use super::answer::Offered;
use super::evidence;
use super::guards::statement::adds_nothing;
use super::prompt::Batch;

const MAX_MEMORY_BYTES: usize = 2000;

/// The memory, and the sentences that it rests on.
pub fn supported(
    offered: &Offered,
    batch: &Batch,
    categories: &[&str],
) -> Option<(NewMemory, String)> {
    let text = offered.text.trim();
    if text.len() > MAX_MEMORY_BYTES {
        return None;
    }
    let evidence = evidence::find(text, &offered.evidence, batch)?;
    let memory_type = offered.memory_type.parse().unwrap_or(MemoryType::Semantic);
    let from_user = evidence.origin == Origin::User;
    let is_echo = || batch.known.iter().any(|known| adds_nothing(text, &known.text));
    if !from_user && (memory_type != MemoryType::Episodic || is_echo()) {
        return None;
    }
    let category =
        categories.iter().find(|category| category.eq_ignore_ascii_case(&offered.category));
    let said = evidence.said().own_words();
    let memory = NewMemory {
        said_at: Some(evidence.turn.time),
        memory_type,
        importance: offered.importance.filter(|value| (0.0..=1.0).contains(value)).unwrap_or(0.5),
        category: category.map(|&category| category.into()).unwrap_or_default(),
        standing: offered.standing && memory_type != MemoryType::Episodic,
        occurred_on: day(&offered.date).filter(|_| memory_type == MemoryType::Episodic),
        expires_at: expiry(&offered.expires, evidence.turn, batch),
        labels: Labels::of(evidence.turn),
        support: evidence.spans,
        ..NewMemory::new(text, evidence.origin)
    };
    Some((memory, said))
}

fn day(text: &str) -> Option<NaiveDate> {
    text.parse().ok().filter(|_| text.len() == "YYYY-MM-DD".len())
}

/// The end of the day, where the user is. Nothing expires before it was said.
fn expiry(last_day: &str, turn: &Item, batch: &Batch) -> Option<DateTime<Utc>> {
    let end = day(last_day)?.and_hms_opt(23, 59, 59)?.and_local_timezone(batch.zone).latest()?;
    Some(end.to_utc()).filter(|&end| end > turn.time)
}
