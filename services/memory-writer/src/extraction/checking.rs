//! Turns the model's answer into a plan, keeping only what the turns bear out.

use keepsake_recall::Origin;
use keepsake_runtime::embedders::{EmbedError, Embedding};
use keepsake_store::Labels;
use keepsake_store::erasure::Topic;
use keepsake_store::memories::NewMemory;

use super::answer::{Answer, Offered, Request};
use super::guards::Meanings;
use super::guards::change::Claim;
use super::guards::request::Order;
use super::memory;
use super::plan::{Change, Doubt, Link, Plan, Planned, Shown, Target, Withdrawal};
use super::prompt::Batch;

pub async fn plan(
    answer: &Answer,
    batch: &Batch,
    categories: &[&str],
    embedding: &Embedding,
) -> Result<Plan, EmbedError> {
    let known = batch.known.iter().map(|memory| memory.text.as_str()).collect();
    let meanings = Meanings::new(embedding, known);
    let mut checker = Checker { plan: Plan::default(), batch, meanings };
    for offered in &answer.memories {
        let planned = match memory::supported(offered, batch, categories) {
            Some((memory, said)) => Some(checker.link(offered, memory, &said).await?),
            None => None,
        };
        checker.plan.memories.push(planned);
    }
    for request in &answer.forget {
        checker.withdraw(request).await?;
    }
    let mut plan = checker.plan;
    for planned in &mut plan.memories {
        planned.take_if(|planned| plan.withdrawals.iter().any(|w| retells(&planned.memory, w)));
    }
    Ok(plan)
}

/// Whether a memory was made of the request to forget itself.
fn retells(memory: &NewMemory, withdrawal: &Withdrawal) -> bool {
    memory.support.iter().all(|span| span.turn == withdrawal.request.turn)
        && Topic::new(&withdrawal.topic).is_named_in(&memory.text)
}

struct Checker<'a> {
    plan: Plan,
    batch: &'a Batch,
    meanings: Meanings<'a>,
}

impl Checker<'_> {
    /// The plan's next memory, with the links that the user's words bear out.
    async fn link(
        &mut self,
        offered: &Offered,
        memory: NewMemory,
        said: &str,
    ) -> Result<Planned, EmbedError> {
        let claimed = offered.relation.parse().unwrap_or_default();
        let mut links = Vec::new();
        for old in self.resolve(&offered.targets) {
            let claim = Claim { new: &memory, said, old: &old };
            let link = claim.link(claimed, &mut self.meanings).await?;
            links.extend((link != Link::New).then_some((link, old.target)));
            self.plan.overruled += u32::from(link != claimed);
            let keeps_both = matches!(link, Link::New | Link::Conflicts);
            if claimed == Link::Supersedes && keeps_both && claim.could_supersede() {
                let (by, new) = (self.plan.memories.len(), memory.text.clone());
                let change = Change::Supersede { old: old.target, by, new };
                self.doubt(old, said, change);
            }
        }
        Ok(Planned { memory, links })
    }

    async fn withdraw(&mut self, request: &Request) -> Result<(), EmbedError> {
        let mut targets = self.resolve(&request.targets);
        let Some(order) = Order::quoted(request, self.batch) else {
            self.plan.overruled += targets.len() as u32;
            return Ok(());
        };
        let withdrawals = order.withdrawals(&targets, &mut self.meanings).await?;
        targets.retain(|old| withdrawals.iter().all(|w| !w.targets.contains(&old.target)));
        self.plan.withdrawals.extend(withdrawals);
        for spared in targets {
            self.plan.overruled += 1;
            // With no topic, it hides no memory but the one that the model is asked about.
            let change = Change::Withdraw(order.withdrawal("", vec![spared.target]));
            self.doubt(spared, &order.words, change);
        }
        Ok(())
    }

    /// No opinion lets chat take back the backend's word, so none is sought on it.
    fn doubt(&mut self, old: Shown, said: &str, change: Change) {
        if old.origin != Origin::Backend && !said.trim().is_empty() {
            self.plan.doubts.push(Doubt { known: old.text, said: said.into(), change });
        }
    }

    /// The memories that `ids` name.
    fn resolve(&mut self, ids: &[String]) -> Vec<Shown> {
        let find = |id: &String| {
            let (list, number) = id.split_at_checked(1)?;
            let at = number.parse::<usize>().ok()?.checked_sub(1)?;
            match list {
                "m" => {
                    let item = self.batch.known.get(at)?;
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
                    let memory = &self.plan.memories.get(at)?.as_ref()?.memory;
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
        self.plan.unknown_targets += (ids.len() - found.len()) as u32;
        found
    }
}
