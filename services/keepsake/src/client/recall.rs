//! `keepsake recall`: finds what matters for a query.

use std::io;

use anyhow::Result;
use chrono::{DateTime, Utc};
use clap::builder::NonEmptyStringValueParser;
use keepsake_contract::time::to_wire;
use keepsake_contract::v1::{Filter, Item, RecallRequest};

use super::Server;
use crate::dates::time;
use crate::terminal::{Output, day, note, print, table};

#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    query: Vec<String>,
    /// Whose memory to search
    #[arg(long, default_value = "me", value_name = "ID")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    user: String,
    /// The most items
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Only items of this kind
    #[arg(long, value_parser = ["turn", "memory", "passage"])]
    kind: Vec<String>,
    /// Only items with this tag
    #[arg(long)]
    tag: Vec<String>,
    /// Ask as this agent, which also sees its private items
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// Answer with what held at this time
    #[arg(long, value_parser = time, value_name = "TIME")]
    as_of: Option<DateTime<Utc>>,
    /// Print the text for a prompt, in place of the table
    #[arg(long, conflicts_with = "json")]
    context: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

pub async fn run(args: Args) -> Result<()> {
    let request = RecallRequest {
        user_id: args.user,
        query: args.query.join(" "),
        limit: args.limit,
        agent_id: args.agent.unwrap_or_default(),
        as_of: args.as_of.map(to_wire),
        filter: Some(Filter { kinds: args.kind, tags: args.tag, ..Filter::default() }),
        ..RecallRequest::default()
    };
    let answer = args.server.connect().await?.call(request).await?;
    if answer.degraded {
        note("The embedder failed, so only keywords were searched.");
    }
    args.output.show(&answer, |answer| match args.context {
        true => print(&answer.context),
        false => show(&answer.items),
    })
}

pub fn show(items: &[Item]) -> io::Result<()> {
    table(["ID", "SCORE", "DATE", "KIND", "TEXT"], items.iter().map(row), "Nothing was recalled.")
}

fn row(item: &Item) -> [String; 5] {
    let text = if item.quote.is_empty() { &item.text } else { &item.quote };
    let mark = if item.outdated { "(outdated) " } else { "" };
    let score = format!("{:.2}", item.score);
    [item.id.clone(), score, day(item.time), item.kind.clone(), format!("{mark}{text}")]
}
