//! `keepsake forget`: erases for good, after saying what will go.

use anyhow::Result;
use clap::ArgGroup;
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use futures::TryStreamExt;
use keepsake_client::List;
use keepsake_contract::v1::{self, ForgetResponse};

use crate::client::{Client, PAGE_SIZE, Server};
use crate::terminal::{Output, confirm, excerpt, note, print};

#[derive(clap::Args)]
#[command(group = ArgGroup::new("owner").required(true).args(["user", "project_wide"]))]
#[command(group = ArgGroup::new("scope").required(true).args(["memory", "session", "document", "all"]))]
pub struct Args {
    /// Whose data to erase
    #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
    user: Option<String>,
    /// Erase from what all the project's users share
    #[arg(long, conflicts_with = "session")]
    project_wide: bool,
    /// A memory, with its earlier versions and the words that state it
    #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
    memory: Option<String>,
    /// A session, with the memories that rest on it alone
    #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
    session: Option<String>,
    /// A document
    #[arg(long, value_name = "ID", value_parser = NonEmpty::new())]
    document: Option<String>,
    /// Everything
    #[arg(long)]
    all: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

pub async fn run(args: Args) -> Result<()> {
    let client = args.server.connect().await?;
    let question = async {
        let owner = args.user.as_ref().map_or("the project".into(), |user| format!("{user:?}"));
        Ok(format!("This erases from {owner}, for good:\n  {}\nErase?", args.loss(&client).await?))
    };
    confirm(args.yes, question).await?;

    let (user_id, project_wide) = (args.user.unwrap_or_default(), args.project_wide);
    let erased = if let Some(document_id) = args.document {
        let request =
            v1::DeleteDocumentRequest { user_id, project_wide, document_id, ..Default::default() };
        client.call(request).await?.erased.unwrap_or_default()
    } else {
        let request = v1::ForgetRequest {
            user_id,
            project_wide,
            memory_id: args.memory.unwrap_or_default(),
            session_id: args.session.unwrap_or_default(),
            all: args.all,
            ..Default::default()
        };
        client.call(request).await?
    };
    if erased.cache_purge_pending {
        note("Redis is away. What it holds is never served, and its removal is queued.");
    }
    args.output.show(&erased, |erased| print(receipt(erased)))
}

impl Args {
    /// What would go.
    async fn loss(&self, client: &Client) -> Result<String> {
        let (user_id, project_wide) = (self.user.clone().unwrap_or_default(), self.project_wide);
        if let Some(memory_id) = self.memory.clone() {
            let found = client.call(v1::GetMemoryRequest { user_id, project_wide, memory_id });
            let v1::GetMemoryResponse { memory, sources, history } = found.await?;
            let memory = memory.unwrap_or_default();
            let earlier = history.iter().take_while(|version| version.id != memory.id).count();
            let (text, sources) = (excerpt(&memory.text), sources.len());
            return Ok(format!(
                "the memory \"{text}\", with its earlier versions ({earlier}), the words that \
                 support it ({sources}) and what repeats it"
            ));
        }
        if let Some(document_id) = self.document.clone() {
            let request =
                v1::GetDocumentRequest { user_id, project_wide, document_id, with_passages: false };
            let found = client.call(request).await?.document.unwrap_or_default();
            return Ok(format!(
                "the document {:?} and its passages ({})",
                found.id, found.passages
            ));
        }
        let page_size = PAGE_SIZE;
        if let Some(session_id) = self.session.clone() {
            let what = format!("the session {session_id:?}");
            let list =
                v1::ListTurnsRequest { user_id, session_id, page_size, ..Default::default() };
            let turns = count(client, list).await?;
            return Ok(format!(
                "{what}, its turns ({turns}) and the memories that rest on it alone"
            ));
        }

        let memories = v1::ListMemoriesRequest {
            user_id: user_id.clone(),
            project_wide,
            page_size,
            ..Default::default()
        };
        let documents = v1::ListDocumentsRequest {
            user_id: user_id.clone(),
            project_wide,
            page_size,
            ..Default::default()
        };
        let sessions = v1::ListSessionsRequest { user_id, page_size, ..Default::default() };
        let sessions = if project_wide { 0 } else { count(client, sessions).await? };
        let (memories, documents) =
            (count(client, memories).await?, count(client, documents).await?);
        Ok(format!(
            "everything: current memories ({memories}) and all history, sessions ({sessions}), \
             documents ({documents}) and agents' state"
        ))
    }
}

async fn count(client: &Client, request: impl List) -> Result<u64> {
    Ok(client.list(request).try_fold(0, |count, _| async move { Ok(count + 1) }).await?)
}

fn receipt(erased: &ForgetResponse) -> String {
    let counts = [
        ("memories", erased.memories),
        ("turns", erased.turns),
        ("words within turns", erased.redacted_turns),
        ("sessions", erased.sessions),
        ("documents", erased.documents),
        ("state keys", erased.state_keys),
    ];
    let counts = counts.iter().filter(|(_, count)| *count > 0);
    match &Vec::from_iter(counts.map(|(what, count)| format!("{what} ({count})")))[..] {
        [] => "There was nothing to erase.".into(),
        counts => format!("Erased: {}.", counts.join(", ")),
    }
}
