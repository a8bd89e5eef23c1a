//! `keepsake remember`: stores a memory.

use anyhow::Result;
use chrono::{DateTime, Utc};
use keepsake_contract::time::to_wire;
use keepsake_contract::v1::RememberRequest;

use super::Server;
use super::memories;
use super::whose::Whose;
use crate::dates::time;
use crate::terminal::Output;

#[derive(clap::Args)]
pub struct Args {
    /// What to remember
    #[arg(required = true)]
    text: Vec<String>,
    #[command(flatten)]
    whose: Whose,
    /// Replace the current memory that has this key, such as "plan"
    #[arg(long)]
    key: Option<String>,
    /// Replace this memory
    #[arg(long, value_name = "ID")]
    supersedes: Option<String>,
    /// Put it into every context, whatever the query
    #[arg(long)]
    standing: bool,
    /// Never let it decay
    #[arg(long)]
    pinned: bool,
    #[arg(long, default_value = "semantic", value_parser = ["semantic", "episodic", "procedural"])]
    r#type: String,
    /// From 0 to 1 [default: 0.5]
    #[arg(long)]
    importance: Option<f32>,
    #[arg(long)]
    category: Option<String>,
    #[arg(long)]
    tag: Vec<String>,
    /// When it was said [default: now]
    #[arg(long, value_parser = time)]
    time: Option<DateTime<Utc>>,
    /// When it ceases to hold
    #[arg(long, value_parser = time, value_name = "TIME")]
    expires: Option<DateTime<Utc>>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

pub async fn run(args: Args) -> Result<()> {
    let (user_id, project_wide) = args.whose.fields();
    let request = RememberRequest {
        user_id,
        project_wide,
        text: args.text.join(" "),
        key: args.key.unwrap_or_default(),
        supersedes: args.supersedes.unwrap_or_default(),
        standing: args.standing,
        pinned: args.pinned,
        r#type: args.r#type,
        importance: args.importance,
        category: args.category.unwrap_or_default(),
        tags: args.tag,
        time: args.time.map(to_wire),
        expires_at: args.expires.map(to_wire),
        ..RememberRequest::default()
    };
    let answer = args.server.connect().await?.call(request).await?;
    args.output.show(&answer, |answer| memories::show(&answer.memory))
}
