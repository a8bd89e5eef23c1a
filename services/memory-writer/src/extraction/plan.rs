//! Turns the model's answer into changes, keeping only what the turns bear out.

use chrono::{DateTime, NaiveDate, Utc};
use keepsake_recall::{Item, MemoryType, Origin, Role};
use keepsake_store::memories::NewMemory;
use keepsake_store::{Labels, Span};

use super::answer::{Answer, Offered, Request};
use super::evidence::{self, Words};
use super::prompt::Batch;
use super::role;

const MAX_MEMORY_BYTES: usize = 2000;

/// A request to forget must hold one of these, so that no misreading alone can erase a memory.
const FORGETTING: [&str; 40] = [
    "forget",
    "delete",
    "erase",
    "remove",
    "remember",
    "wipe",
    "vergiss",
    "vergess",
    "lösch",
    "oubli",
    "effac",
    "supprim",
    "olvid",
    "borr",
    "elimin",
    "esquec",
    "esqueç",
    "apag",
    "dimentic",
    "cancell",
    "vergeet",
    "verwijder",
    "glöm",
    "glem",
    "unohda",
    "zapomn",
    "usuń",
    "unut",
    "забуд",
    "удал",
    "忘",
    "删",
    "刪",
    "消して",
    "잊",
    "지워",
    "भूल",
    "انس",
    "שכח",
    "lupakan",
];

#[derive(Default)]
pub struct Plan {
    /// By their place in the answer; `None` where one was dropped.
    pub memories: Vec<Option<Planned>>,
    pub withdrawals: Vec<Withdrawal>,
    /// References to memories that the model was not shown.
    pub unknown_targets: u32,
}

pub struct Planned {
    pub memory: NewMemory,
    pub link: Link,
    pub targets: Vec<Target>,
}

#[derive(Clone, Copy, PartialEq, Eq, Default, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum Link {
    #[default]
    New,
    Same,
    Supersedes,
    Conflicts,
}

#[derive(Clone, Copy)]
pub enum Target {
    Known(uuid::Uuid),
    /// An earlier memory of the same plan.
    Planned(usize),
}

pub struct Withdrawal {
    pub topic: String,
    pub targets: Vec<Target>,
    pub request: Span,
    pub labels: Labels,
}

impl Plan {
    pub fn new(answer: &Answer, batch: &Batch, categories: &[&str]) -> Self {
        let mut plan = Self::default();
        for offered in &answer.memories {
            let planned = memory(offered, batch, categories)
                .map(|memory| plan.relate(memory, offered, batch));
            plan.memories.push(planned);
        }
        for request in &answer.forget {
            let withdrawal = plan.withdrawal(request, batch);
            plan.withdrawals.extend(withdrawal);
        }
        plan
    }

    fn relate(&mut self, memory: NewMemory, offered: &Offered, batch: &Batch) -> Planned {
        let link = offered.relation.parse().unwrap_or_default();
        let mut targets = self.resolve(&offered.targets, batch);
        targets.retain(|(_, text, labels)| match link {
            Link::New => false,
            Link::Same => adds_nothing(&memory.text, text),
            // What one agent keeps to itself must not take a fact from the others.
            Link::Supersedes | Link::Conflicts => labels.audience() == memory.labels.audience(),
        });
        // An assistant's or a tool's word does not retire the user's.
        let link = match link {
            Link::Supersedes if memory.origin != Origin::User => Link::Conflicts,
            link => link,
        };
        Planned { memory, link, targets: targets.into_iter().map(|(target, ..)| target).collect() }
    }

    fn withdrawal(&mut self, request: &Request, batch: &Batch) -> Option<Withdrawal> {
        let turn = &batch.turns[evidence::turn_of(&request.asked, batch)?];
        let range = evidence::locate(&request.asked.quote, &turn.text)?;
        let asked = turn.text[range.clone()].to_lowercase();
        if role(turn) != Role::User || !FORGETTING.iter().any(|word| asked.contains(word)) {
            return None;
        }
        let topic = if Words::of(&request.topic).share_in(&asked) == 1.0 {
            request.topic.trim()
        } else {
            ""
        };
        let targets: Vec<_> =
            self.resolve(&request.targets, batch).into_iter().map(|(t, ..)| t).collect();
        (!topic.is_empty() || !targets.is_empty()).then(|| Withdrawal {
            topic: topic.to_owned(),
            targets,
            request: Span { turn: turn.id, range },
            labels: Labels::of(turn),
        })
    }

    /// Each id that names a memory, with that memory's text and labels.
    fn resolve(&mut self, ids: &[String], batch: &Batch) -> Vec<(Target, String, Labels)> {
        let find = |id: &String| {
            let (list, number) = id.split_at_checked(1)?;
            let at = number.parse::<usize>().ok()?.checked_sub(1)?;
            match list {
                "m" => batch
                    .known
                    .get(at)
                    .map(|m| (Target::Known(m.id), m.text.clone(), Labels::of(m))),
                "n" => {
                    let NewMemory { text, labels, .. } = &self.memories.get(at)?.as_ref()?.memory;
                    Some((Target::Planned(at), text.clone(), labels.clone()))
                }
                _ => None,
            }
        };
        let found: Vec<_> = ids.iter().filter_map(find).collect();
        self.unknown_targets += (ids.len() - found.len()) as u32;
        found
    }
}

fn memory(offered: &Offered, batch: &Batch, categories: &[&str]) -> Option<NewMemory> {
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
    Some(NewMemory {
        said_at: Some(evidence.turn.time),
        memory_type,
        importance: offered.importance.filter(|value| (0.0..=1.0).contains(value)).unwrap_or(0.5),
        category: category.map(|&category| category.into()).unwrap_or_default(),
        standing: offered.standing && from_user,
        occurred_on: day(&offered.date).filter(|_| memory_type == MemoryType::Episodic),
        expires_at: expiry(&offered.expires, evidence.turn, batch),
        labels: Labels::of(evidence.turn),
        support: evidence.spans,
        ..NewMemory::new(text, evidence.origin)
    })
}

/// Whether calling `new` the same as `old` loses nothing: it shares words with it, and brings no
/// name or number of its own.
fn adds_nothing(new: &str, old: &str) -> bool {
    let is_particular = |&(at, word): &(usize, &str)| {
        word.contains(char::is_numeric) || (at > 0 && word.starts_with(char::is_uppercase))
    };
    let mut particulars = new.split_whitespace().enumerate().filter(is_particular);
    Words::of(new).share_in(old) > 0.5
        && particulars.all(|(_, word)| Words::of(word).share_in(old) > 0.0)
}

fn day(text: &str) -> Option<NaiveDate> {
    text.parse().ok().filter(|_| text.len() == "YYYY-MM-DD".len())
}

/// The end of the day, where the user is. Nothing expires before it was said.
fn expiry(last_day: &str, turn: &Item, batch: &Batch) -> Option<DateTime<Utc>> {
    let end = day(last_day)?.and_hms_opt(23, 59, 59)?.and_local_timezone(batch.zone).latest()?;
    Some(end.to_utc()).filter(|&end| end > turn.time)
}
