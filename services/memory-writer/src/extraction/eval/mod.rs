//! Scores a model on short conversations, through the prompt, parser and checks that jobs use.

mod case;
mod outcome;

use anyhow::{Context, Result};
use keepsake_models::Prompt;
use keepsake_runtime::embedders::Embedding;
use keepsake_store::projects::ProjectSettings;
use sha2::{Digest, Sha256};

use super::answer;
use super::plan::Plan;
use super::prompt::{self, Room};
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
}

impl Case {
    pub fn prompt(&self) -> Prompt {
        prompt::prompt(&self.batch(), &ProjectSettings::default(), Room::default())
    }

    /// Names the request, so that a recorded reply counts only for the words that it answered.
    pub fn id(&self) -> String {
        let Prompt { system, message, .. } = self.prompt();
        hex::encode(&Sha256::digest(system + message.as_str())[..6])
    }

    pub async fn score(
        &self,
        reply: &str,
        embedding: &Embedding,
        trust_changes: bool,
    ) -> Result<Verdict> {
        let Some(answer) = answer::parse(reply) else {
            let faults = vec!["the answer is cut off or not the JSON asked for".into()];
            return Ok(Verdict { faults, lost: 0, overruled: 0 });
        };
        let (batch, project) = (self.batch(), ProjectSettings::default());
        let plan =
            Plan::new(&answer, &batch, &prompt::categories(&project), embedding, trust_changes)
                .await?;
        let verdict = Outcome::of(&plan, &batch).judge(self, plan.overruled);
        verdict.with_context(|| format!("in the case {:?}", self.name))
    }
}
