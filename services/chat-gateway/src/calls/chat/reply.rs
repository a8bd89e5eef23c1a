//! Storing a model's reply, unless something that it rests on has been erased meanwhile.

use keepsake_contract::{Fault, Reason};
use keepsake_models::Usage;
use keepsake_recall::Context;
use keepsake_store::receipts::Receipt;
use keepsake_store::turns::NewTurn;
use keepsake_store::{Labels, Owner, Write};
use uuid::Uuid;

use crate::App;
use crate::calls::capture::store_turns;
use crate::error::Result;
use crate::search::{Searched, found_ids};

/// A stored message that awaits its reply.
pub(in crate::calls) struct Pending {
    pub owner: Owner,
    pub message: Uuid,
    pub session: String,
    pub labels: Labels,
    /// The stored turns that the model sees with it.
    pub history: Vec<Uuid>,
    /// The user's, when the message was stored.
    pub version: i64,
    pub epoch: i64,
}

/// What a search gave for a reply.
#[derive(Default)]
pub(in crate::calls) struct Inputs {
    /// The user's own items that are in the prompt.
    recalled: Vec<Uuid>,
    /// All that was found, in the prompt or not: the user's own, and the project's.
    own: Vec<Uuid>,
    shared: Vec<Uuid>,
}

impl Inputs {
    pub fn new(searched: &Searched, context: &Context) -> Self {
        let is_own = |id: &Uuid| !searched.project_wide.contains(id);
        let (own, shared) = found_ids(&searched.found).partition(is_own);
        Self { recalled: context.used.iter().copied().filter(is_own).collect(), own, shared }
    }
}

impl Pending {
    /// Fails if the message, its history or one of the user's `inputs` has been erased since.
    pub async fn check(&self, write: &mut Write, inputs: &Inputs) -> Result<()> {
        if write.epoch == self.epoch {
            return Ok(());
        }
        if write.items(&[self.message]).await?.is_empty() {
            return Err(erased().into());
        }
        let seen = [&[self.message][..], &self.history, &inputs.recalled, &inputs.own].concat();
        match write.unchanged_since(&seen, self.version).await? {
            true => Ok(()),
            false => Err(erased_meanwhile().into()),
        }
    }
}

impl App {
    pub(in crate::calls) async fn meter_reply(&self, project: Uuid, usage: Usage) -> Result<()> {
        keepsake_runtime::metrics::tokens_used("chat", usage);
        Ok(self.store.meter(project, "chat", usage.input_tokens, usage.output_tokens).await?)
    }

    /// Fails if one of the project's `inputs` has been erased since.
    pub(in crate::calls) async fn check_shared(
        &self,
        project: Uuid,
        inputs: &Inputs,
    ) -> Result<()> {
        let (project, shared) = (Owner::project_wide(project), &inputs.shared);
        if !shared.is_empty()
            && self.store.read(&project).await?.items(shared).await?.len() < shared.len()
        {
            return Err(erased_meanwhile().into());
        }
        Ok(())
    }

    /// Stores a reply that is already cleaned, linked to what was recalled for it.
    pub(in crate::calls) async fn add_reply(
        &self,
        write: &mut Write,
        pending: &Pending,
        reply: &[NewTurn; 1],
        inputs: &Inputs,
    ) -> Result<Receipt> {
        let Pending { session, labels, .. } = pending;
        let receipt = store_turns(write, session, reply, labels, self.when_idle()).await?;
        write.link_inputs(receipt.item_ids[0], &inputs.recalled).await?;
        Ok(receipt)
    }
}

fn erased_meanwhile() -> Fault {
    Reason::ErasedMeanwhile
        .because("something that the model had seen was erased meanwhile; send the message again")
}

pub(in crate::calls) fn erased() -> Fault {
    Reason::Erased.because("this message has been erased since it was sent")
}
