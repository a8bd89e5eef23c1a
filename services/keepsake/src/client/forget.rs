//! `keepsake forget`: erases for good, after saying what will go.

use anyhow::Result;
use clap::ArgGroup;
use clap::builder::NonEmptyStringValueParser as NonEmpty;
use keepsake_client::Client;
use keepsake_contract::v1::{self, ForgetResponse};

use super::Server;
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
    args.output.show(&erased, |erased| print(format_args!("Erased: {}.", counts(erased))))
}

impl Args {
    /// What would go.
    async fn loss(&self, client: &Client) -> Result<String> {
        let (user_id, project_wide) = (self.user.clone().unwrap_or_default(), self.project_wide);
        if let Some(document_id) = self.document.clone() {
            let request =
                v1::GetDocumentRequest { user_id, project_wide, document_id, with_passages: false };
            let found = client.call(request).await?.document.unwrap_or_default();
            return Ok(format!("the document {:?}: passages ({})", found.id, found.passages));
        }
        let preview = v1::PreviewForgetRequest {
            user_id: user_id.clone(),
            project_wide,
            memory_id: self.memory.clone().unwrap_or_default(),
            session_id: self.session.clone().unwrap_or_default(),
            all: self.all,
        };
        let counts = counts(&client.call(preview).await?.erased.unwrap_or_default());
        let what = match (self.memory.clone(), &self.session) {
            (Some(memory_id), _) => {
                let request = v1::GetMemoryRequest { user_id, project_wide, memory_id };
                let memory = client.call(request).await?.memory.unwrap_or_default();
                format!("the memory \"{}\"", excerpt(&memory.text))
            }
            (_, Some(session)) => format!("the session {session:?}"),
            _ => "everything".into(),
        };
        Ok(format!("{what}: {counts}"))
    }
}

fn counts(erased: &ForgetResponse) -> String {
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
        [] => "nothing".into(),
        counts => counts.join(", "),
    }
}
