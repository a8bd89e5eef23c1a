//! The changes that one answer of the model comes to.

use keepsake_recall::{MemoryType, Origin};
use keepsake_store::memories::NewMemory;
use keepsake_store::{Labels, Span};

#[derive(Default)]
pub struct Plan {
    /// By their place in the answer; `None` where one was dropped.
    pub memories: Vec<Option<Planned>>,
    pub withdrawals: Vec<Withdrawal>,
    /// References to memories that the model was not shown.
    pub unknown_targets: u32,
    /// Claims on a memory that the turns did not bear out.
    pub overruled: u32,
    /// Those among them that a second opinion may still confirm.
    pub doubts: Vec<Doubt>,
    pub confirmed: u32,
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
    pub labels: Labels,
}

pub struct Withdrawal {
    pub topic: String,
    pub targets: Vec<Target>,
    pub request: Span,
    pub labels: Labels,
}

/// A claim that what the user `said` takes the memory `known` out of recall.
pub struct Doubt {
    pub known: String,
    pub said: String,
    pub change: Change,
}

pub enum Change {
    /// By the plan's memory at `by`, whose text is `new`.
    Supersede {
        old: Target,
        by: usize,
        new: String,
    },
    Withdraw(Withdrawal),
}

impl Plan {
    /// Makes the changes of the doubts at these places.
    pub fn confirm(&mut self, places: &[usize]) {
        for (doubt, _) in self.doubts.drain(..).zip(0..).filter(|(_, at)| places.contains(at)) {
            match doubt.change {
                Change::Supersede { old, by, .. } => {
                    let Some(Planned { links, .. }) = &mut self.memories[by] else { continue };
                    links.retain(|&(_, target)| target != old);
                    links.push((Link::Supersedes, old));
                }
                Change::Withdraw(withdrawal) => self.withdrawals.push(withdrawal),
            }
            self.overruled -= 1;
            self.confirmed += 1;
        }
    }
}
