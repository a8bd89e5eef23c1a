//! `keepsake memories`: lists memories, and shows, archives or restores one.

use std::io;

use anyhow::Result;
use futures::{StreamExt, TryStreamExt};
use keepsake_contract::v1::{
    ArchiveMemoryRequest, Filter, GetMemoryRequest, GetMemoryResponse, ListMemoriesRequest,
    ListMemoriesResponse, Memory, RestoreMemoryRequest,
};

use super::whose::Whose;
use super::{PAGE_SIZE, Server};
use crate::terminal::{Output, day, print, table};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    whose: Whose,
    /// Only memories in this state [default: current]
    #[arg(long, global = true)]
    #[arg(value_parser = ["current", "superseded", "expired", "archived", "withdrawn"])]
    state: Vec<String>,
    /// Only memories of this category
    #[arg(long, global = true)]
    category: Vec<String>,
    /// Only memories with this tag
    #[arg(long, global = true)]
    tag: Vec<String>,
    /// The most to list [default: all]
    #[arg(long, global = true)]
    limit: Option<usize>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List memories, the last recorded first (the default)
    List,
    /// Show a memory in full, with its sources and its history
    Show { id: String },
    /// Take a memory out of recall, restorably
    Archive { id: String },
    /// Make a memory current again
    Restore { id: String },
}

pub async fn run(args: Args) -> Result<()> {
    let (client, output) = (args.server.connect().await?, args.output);
    let (user_id, project_wide) = args.whose.fields();
    match args.action.unwrap_or(Action::List) {
        Action::List => {
            let filter = Filter { categories: args.category, tags: args.tag, ..Filter::default() };
            let request = ListMemoriesRequest {
                user_id,
                project_wide,
                filter: Some(filter),
                states: args.state,
                page_size: PAGE_SIZE,
                ..ListMemoriesRequest::default()
            };
            let listed = client.list(request).take(args.limit.unwrap_or(usize::MAX));
            let memories = listed.try_collect().await?;
            output.show(&ListMemoriesResponse { memories, ..Default::default() }, |answer| {
                show(&answer.memories)
            })
        }
        Action::Show { id: memory_id } => {
            let request = GetMemoryRequest { user_id, project_wide, memory_id };
            output.show(&client.call(request).await?, show_in_full)
        }
        Action::Archive { id: memory_id } => {
            let request = ArchiveMemoryRequest { user_id, project_wide, memory_id };
            output.show(&client.call(request).await?, |answer| show(&answer.memory))
        }
        Action::Restore { id: memory_id } => {
            let request = RestoreMemoryRequest { user_id, project_wide, memory_id };
            output.show(&client.call(request).await?, |answer| show(&answer.memory))
        }
    }
}

pub fn show<'a>(memories: impl IntoIterator<Item = &'a Memory>) -> io::Result<()> {
    let row = |memory: &Memory| {
        let mark = if memory.standing { "(standing) " } else { "" };
        let text = format!("{mark}{}", memory.text);
        [memory.id.clone(), day(memory.time), memory.state.clone(), text]
    };
    table(["ID", "DATE", "STATE", "TEXT"], memories.into_iter().map(row), "There are no memories.")
}

fn show_in_full(answer: &GetMemoryResponse) -> io::Result<()> {
    let Some(memory) = &answer.memory else { return Ok(()) };
    print(format_args!("{}\n", memory.text))?;
    let metadata = memory.metadata.iter().map(|(name, value)| format!("{name}={value}"));
    let fields = [
        ("state", memory.state.clone()),
        ("said", day(memory.time)),
        ("expires", day(memory.expires_at)),
        ("type", memory.r#type.clone()),
        ("origin", memory.origin.clone()),
        ("importance", memory.importance.to_string()),
        ("category", memory.category.clone()),
        ("key", memory.key.clone()),
        ("agent", memory.agent_id.clone()),
        ("tags", memory.tags.join(", ")),
        ("metadata", metadata.collect::<Vec<_>>().join(", ")),
        ("disputes", memory.conflicts_with.clone()),
    ];
    let fields = fields.into_iter().filter(|(_, value)| !value.is_empty());
    table(["FIELD", "VALUE"], fields.map(|(name, value)| [name.into(), value]), "")?;
    if !answer.sources.is_empty() {
        print("\nSources:")?;
        let sources = answer.sources.iter();
        let rows = sources.map(|it| [it.session_id.clone(), day(it.time), it.quote.clone()]);
        table(["SESSION", "DATE", "QUOTE"], rows, "")?;
    }
    if answer.history.len() > 1 {
        print("\nHistory:")?;
        show(&answer.history)?;
    }
    Ok(())
}
