//! Turns the model's answer into changes, keeping only what the turns bear out.

use chrono::{DateTime, NaiveDate, Utc};
use keepsake_recall::{Item, MemoryType, Origin};
use keepsake_runtime::embedders::{EmbedError, Embedding};
use keepsake_store::erasure::Topic;
use keepsake_store::memories::NewMemory;
use keepsake_store::{Labels, Span};

use super::answer::{Answer, Offered};
use super::evidence;
use super::guards::change::Claim;
use super::guards::statement::adds_nothing;
use super::guards::{Meanings, request};
use super::prompt::Batch;

const MAX_MEMORY_BYTES: usize = 2000;

#[derive(Default)]
pub struct Plan {
    /// By their place in the answer; `None` where one was dropped.
    pub memories: Vec<Option<Planned>>,
    pub withdrawals: Vec<Withdrawal>,
    /// References to memories that the model was not shown.
    pub unknown_targets: u32,
    /// Claims on a memory that the turns did not bear out.
    pub overruled: u32,
}

pub struct Planned {
    pub memory: NewMemory,
    pub links: Vec<(Link, Target)>,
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

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Known(uuid::Uuid),
    /// An earlier memory of the same plan.
    Planned(usize),
}

/// A memory that the model can name.
pub struct Shown {
    pub target: Target,
    pub text: String,
    pub origin: Origin,
    pub memory_type: MemoryType,
    pub expires: bool,
    labels: Labels,
}

pub struct Withdrawal {
    pub topic: String,
    pub targets: Vec<Target>,
    pub request: Span,
    pub labels: Labels,
}

impl Withdrawal {
    /// Whether a memory was made of the request itself.
    fn is_retold_by(&self, memory: &NewMemory) -> bool {
        memory.support.iter().all(|span| span.turn == self.request.turn)
            && Topic::new(&self.topic).is_named_in(&memory.text)
    }
}

impl Plan {
    pub async fn new(
        answer: &Answer,
        batch: &Batch,
        categories: &[&str],
        embedding: &Embedding,
        trust_changes: bool,
    ) -> Result<Self, EmbedError> {
        let known = batch.known.iter().map(|memory| memory.text.as_str()).collect();
        let (mut plan, mut meanings) = (Self::default(), Meanings::new(embedding, known));
        for offered in &answer.memories {
            let Some((memory, said)) = memory(offered, batch, categories) else {
                plan.memories.push(None);
                continue;
            };
            let targets = plan.resolve(&offered.targets, batch);
            let claimed = offered.relation.parse().unwrap_or_default();
            let mut links = Vec::new();
            for old in &targets {
                let claim = Claim { new: &memory, said: &said, old };
                let link = checked(claimed, claim, trust_changes, &mut meanings).await?;
                plan.overruled += u32::from(link != claimed);
                links.extend((link != Link::New).then_some((link, old.target)));
            }
            plan.memories.push(Some(Planned { memory, links }));
        }
        for asked in &answer.forget {
            let targets = plan.resolve(&asked.targets, batch);
            let withdrawals = request::withdrawals(asked, &targets, batch, &mut meanings).await?;
            let is_spared =
                |old: &&Shown| withdrawals.iter().all(|w| !w.targets.contains(&old.target));
            plan.overruled += targets.iter().filter(is_spared).count() as u32;
            plan.withdrawals.extend(withdrawals);
        }
        for planned in &mut plan.memories {
            planned.take_if(|planned| {
                plan.withdrawals.iter().any(|w| w.is_retold_by(&planned.memory))
            });
        }
        Ok(plan)
    }

    /// The memories that `ids` name.
    fn resolve(&mut self, ids: &[String], batch: &Batch) -> Vec<Shown> {
        let find = |id: &String| {
            let (list, number) = id.split_at_checked(1)?;
            let at = number.parse::<usize>().ok()?.checked_sub(1)?;
            match list {
                "m" => {
                    let item = batch.known.get(at)?;
                    Some(Shown {
                        target: Target::Known(item.id),
                        text: item.text.clone(),
                        origin: item.memory()?.origin,
                        memory_type: item.memory()?.memory_type,
                        expires: item.memory()?.expires_at.is_some(),
                        labels: Labels::of(item),
                    })
                }
                "n" => {
                    let memory = &self.memories.get(at)?.as_ref()?.memory;
                    Some(Shown {
                        target: Target::Planned(at),
                        text: memory.text.clone(),
                        origin: memory.origin,
                        memory_type: memory.memory_type,
                        expires: memory.expires_at.is_some(),
                        labels: memory.labels.clone(),
                    })
                }
                _ => None,
            }
        };
        let found: Vec<_> = ids.iter().filter_map(find).collect();
        self.unknown_targets += (ids.len() - found.len()) as u32;
        found
    }
}

async fn checked(
    claimed: Link,
    claim: Claim<'_>,
    trust_changes: bool,
    meanings: &mut Meanings<'_>,
) -> Result<Link, EmbedError> {
    let Claim { new, old, .. } = claim;
    // What one agent keeps to itself must neither change nor take a memory of the others.
    let same_audience = new.labels.audience() == old.labels.audience();
    match claimed {
        Link::New => Ok(Link::New),
        _ if !same_audience => Ok(Link::New),
        Link::Same if adds_nothing(&new.text, &old.text) => Ok(Link::Same),
        Link::Same => Ok(Link::New),
        _ if old.text.eq_ignore_ascii_case(&new.text) => Ok(Link::Same),
        // An assistant's or a tool's word does not retire the user's.
        _ if new.origin != Origin::User => claim.link(Link::Conflicts, meanings).await,
        _ if trust_changes => Ok(claimed),
        _ => claim.link(claimed, meanings).await,
    }
}

/// The memory, and the sentences that it rests on.
fn memory(offered: &Offered, batch: &Batch, categories: &[&str]) -> Option<(NewMemory, String)> {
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
