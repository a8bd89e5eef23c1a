//! `keepsake verify`: walks a throwaway user through the whole loop on a running server.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use keepsake_client::{Client, Reason};
use keepsake_contract::v1::{
    CaptureRequest, ChatRequest, ForgetRequest, GetJobRequest, Item, ListMemoriesRequest,
    RecallRequest, RememberRequest, Turn,
};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use super::Server;
use crate::exit::interruptible;
use crate::terminal::print;

const FACT: &str = "My dog is called Marzipan.";
const KEYWORD: &str = "Marzipan";
/// Shares no word with the fact but "is" and "my", so only its meaning can find it.
const QUESTION: &str = "What is my puppy's name?";

#[derive(clap::Args)]
pub struct Args {
    /// How long each check may take
    #[arg(long, default_value = "2m", value_parser = humantime::parse_duration, value_name = "DURATION")]
    timeout: Duration,
    #[command(flatten)]
    server: Server,
}

pub async fn run(args: Args, stop: CancellationToken) -> Result<()> {
    // A retry would hide the fault that this is to find.
    let client = interruptible(&stop, args.server.connect_with(0)).await?;
    let trial =
        Trial { client, user: format!("verify-{}", Uuid::new_v4()), patience: args.timeout };
    // The user is erased whatever happens.
    let checked = interruptible(&stop, trial.check_memory()).await;
    let erased = trial.check("the user is erased", trial.forget()).await;
    checked.and(erased)?;
    print("Keepsake works.")?;
    Ok(())
}

struct Trial {
    client: Client,
    user: String,
    patience: Duration,
}

impl Trial {
    async fn check_memory(&self) -> Result<()> {
        self.check("a turn is stored", self.capture("first", FACT, false, true)).await?;
        self.check("it is found by keyword at once", self.find(KEYWORD)).await?;
        self.check("a memory-writer embeds it", self.capture("first", FACT, true, true)).await?;
        self.check("it is found by meaning", self.find(QUESTION)).await?;
        self.check("another user does not find it", self.stranger()).await?;
        self.check("a memory given twice is kept once", self.remember()).await?;
        match self.within("a chat", self.chat()).await? {
            Some(reply) => {
                print(format_args!(
                    "ok    a new session's chat is given it, and replies {reply:?}"
                ))?;
                let formed =
                    self.check("the model reads a turn for memories", self.extract()).await?;
                print(format_args!("      memories formed: {formed:?}"))?;
            }
            None => print("skip  chat and forming memories: the server has no chat model")?,
        }
        Ok(())
    }

    async fn check<T>(&self, claim: &str, step: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = self.within(claim, step).await?;
        print(format_args!("ok    {claim}"))?;
        Ok(outcome)
    }

    async fn within<T>(&self, claim: &str, step: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = timeout(self.patience, step).await.ok().context("no answer within --timeout");
        outcome.flatten().with_context(|| format!("failed at \"{claim}\""))
    }

    /// Gives the id of the extraction job. A repeat for the same session stores nothing more.
    async fn capture(
        &self,
        session: &str,
        text: &str,
        wait: bool,
        hold_extraction: bool,
    ) -> Result<String> {
        let request = CaptureRequest {
            user_id: self.user.clone(),
            session_id: session.into(),
            request_id: session.into(),
            turns: vec![Turn { role: "user".into(), text: text.into(), ..Turn::default() }],
            wait,
            hold_extraction,
            ..CaptureRequest::default()
        };
        Ok(self.client.call(request).await?.extraction_job_id)
    }

    async fn recall(&self, user: &str, query: &str) -> Result<Vec<Item>> {
        // As many as can be, since what the whole project shares is recalled too.
        let request = RecallRequest {
            user_id: user.into(),
            query: query.into(),
            limit: 200,
            ..Default::default()
        };
        let response = self.client.call(request).await?;
        ensure!(!response.degraded, "the gateway's embedder failed; its log has the cause");
        Ok(response.items)
    }

    async fn find(&self, query: &str) -> Result<()> {
        ensure!(has_fact(&self.recall(&self.user, query).await?), "{query:?} did not recall it");
        Ok(())
    }

    async fn stranger(&self) -> Result<()> {
        let items = self.recall(&format!("{}-stranger", self.user), KEYWORD).await?;
        ensure!(!has_fact(&items), "it was recalled");
        Ok(())
    }

    async fn remember(&self) -> Result<()> {
        let request = RememberRequest {
            user_id: self.user.clone(),
            text: "Plays the oboe.".into(),
            ..Default::default()
        };
        let remember = async || self.client.call(request.clone()).await;
        let id = async || anyhow::Ok(remember().await?.memory.context("no memory came back")?.id);
        ensure!(id().await? == id().await?, "it was stored twice");
        Ok(())
    }

    /// The reply, or `None` if the server has no model. The wording is the model's affair.
    async fn chat(&self) -> Result<Option<String>> {
        let request = ChatRequest {
            user_id: self.user.clone(),
            session_id: "second".into(),
            message: QUESTION.into(),
            ..ChatRequest::default()
        };
        let response = match self.client.call(request).await {
            Err(error) if error.reason() == Some(Reason::ModelNotConfigured) => return Ok(None),
            outcome => outcome?,
        };
        ensure!(has_fact(&response.items), "the first session's turn was not recalled");
        Ok(Some(response.reply.chars().take(200).collect()))
    }

    /// The memories that the model formed, which may be none.
    async fn extract(&self) -> Result<Vec<String>> {
        let job_id = self.capture("third", "I am allergic to sesame.", true, false).await?;
        let request = GetJobRequest { user_id: self.user.clone(), job_id };
        let job = self.client.call(request).await?.job.unwrap_or_default();
        ensure!(job.state == "done", "the job is {}: has the memory-writer a model?", job.state);
        let request = ListMemoriesRequest { user_id: self.user.clone(), ..Default::default() };
        let memories = self.client.call(request).await?.memories;
        Ok(memories.into_iter().filter(|it| it.origin != "backend").map(|it| it.text).collect())
    }

    async fn forget(&self) -> Result<()> {
        let request = ForgetRequest { user_id: self.user.clone(), all: true, ..Default::default() };
        let receipt = self.client.call(request).await?;
        ensure!(receipt.turns > 0, "the receipt counts no turn");
        ensure!(!has_fact(&self.recall(&self.user, KEYWORD).await?), "the turn is still recalled");
        Ok(())
    }
}

fn has_fact(items: &[Item]) -> bool {
    items.iter().any(|item| item.text == FACT)
}
