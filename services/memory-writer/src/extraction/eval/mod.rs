//! Scores a model on short conversations, through the prompt, parser and checks that jobs use.

mod case;
mod outcome;

use anyhow::{Context, Result};
use keepsake_models::Prompt;
use keepsake_runtime::embedders::Embedding;
use keepsake_store::projects::ProjectSettings;
use sha2::{Digest, Sha256};

use super::plan::Plan;
use super::prompt::{self, Room};
use super::{checking, second_opinion};
use crate::json;
pub use case::Case;
use outcome::Outcome;

/// The built-in cases, as JSON Lines.
pub const CASES: &str = include_str!("../../../eval/forming.jsonl");

pub struct Verdict {
    /// Empty when the case is right.
    pub faults: Vec<String>,
    /// Known memories that should have stayed current and did not.
    pub lost: usize,
    /// Claims on a memory that the checks turned down.
    pub overruled: u32,
    /// There was a second reply, and it got the planted pairs right.
    pub is_believed: bool,
}

/// Names a request, so that a recorded reply counts only for the words that it answered.
pub fn request_id(Prompt { system, message, .. }: &Prompt) -> String {
    hex::encode(&Sha256::new_with_prefix(system).chain_update(message).finalize()[..6])
}

impl Case {
    pub fn prompt(&self) -> Prompt {
        prompt::prompt(&self.batch(), &ProjectSettings::default(), Room::default())
    }

    /// Checks the model's reply to [`Self::prompt`].
    pub async fn check(&self, reply: &str, embedding: &Embedding) -> Result<Checked<'_>> {
        let Some(answer) = json::parse(reply) else {
            return Ok(Checked { case: self, plan: None });
        };
        let project = ProjectSettings::default();
        let (batch, categories) = (self.batch(), prompt::categories(&project));
        let plan = checking::plan(&answer, &batch, &categories, embedding).await?;
        Ok(Checked { case: self, plan: Some(plan) })
    }
}

/// A case after its first reply.
pub struct Checked<'a> {
    pub case: &'a Case,
    /// `None` if the reply could not be read.
    plan: Option<Plan>,
}

impl Checked<'_> {
    /// What a job would now ask about the claims left in doubt, if there are any.
    pub fn second_prompt(&self) -> Option<Prompt> {
        Some(second_opinion::quiz(self.plan.as_ref()?)?.prompt)
    }

    /// Without a second reply, it is scored as a job whose second call failed.
    pub fn score(self, second_reply: Option<&str>) -> Result<Verdict> {
        let Some(mut plan) = self.plan else {
            let faults = vec!["the answer is cut off or not the JSON asked for".into()];
            return Ok(Verdict { faults, lost: 0, overruled: 0, is_believed: false });
        };
        let asked = second_opinion::quiz(&plan).zip(second_reply.and_then(json::parse));
        let agreed = asked.and_then(|(quiz, answer)| quiz.agreed(&answer));
        plan.confirm(agreed.as_deref().unwrap_or_default());
        let judged = Outcome::of(&plan, &self.case.batch()).judge(self.case);
        let (faults, lost) = judged.with_context(|| format!("in the case {:?}", self.case.name))?;
        Ok(Verdict { faults, lost, overruled: plan.overruled, is_believed: agreed.is_some() })
    }
}
