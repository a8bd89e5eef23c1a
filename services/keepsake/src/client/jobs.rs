//! `keepsake jobs`: looks at background work, and starts what waits.

use std::io;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use futures::{StreamExt, TryStreamExt};
use keepsake_contract::time::from_wire;
use keepsake_contract::v1::{
    BackfillRequest, GetJobRequest, Job, ListJobsRequest, ListJobsResponse, RequeueJobRequest,
};

use super::{PAGE_SIZE, Server};
use crate::terminal::{Output, confirm, note, print, table};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Only this user's jobs
    #[arg(long, global = true, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    user: Option<String>,
    /// Only jobs in this state
    #[arg(long, global = true, value_parser = ["queued", "running", "done", "held", "dead"])]
    state: Vec<String>,
    /// The most to list
    #[arg(long, global = true, default_value_t = 50)]
    limit: u32,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    server: Server,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List jobs, newest first (the default)
    List,
    /// Show one job
    Show { id: String },
    /// Give a dead job a fresh set of attempts
    Retry { id: String },
    /// Start the held jobs, which costs tokens; needs an admin key
    Backfill {
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
}

pub async fn run(args: Args) -> Result<()> {
    let (client, output) = (args.server.connect().await?, args.output);
    let user_id = args.user.unwrap_or_default();
    let list = |states, page_size| {
        let user_id = user_id.clone();
        client.list(ListJobsRequest { user_id, states, page_size, ..Default::default() })
    };
    match args.action.unwrap_or(Action::List) {
        Action::List => {
            let mut listed = list(args.state, args.limit.min(PAGE_SIZE - 1) + 1);
            let jobs = listed.by_ref().take(args.limit as usize).try_collect().await?;
            output.show(&ListJobsResponse { jobs, ..Default::default() }, |it| show(&it.jobs))?;
            if listed.try_next().await?.is_some() {
                note("There are more; raise --limit to see them.");
            }
            Ok(())
        }
        Action::Show { id: job_id } => {
            let answer = client.call(GetJobRequest { user_id, job_id }).await?;
            output.show(&answer, |answer| show(&answer.job))
        }
        Action::Retry { id: job_id } => {
            let answer = client.call(RequeueJobRequest { user_id, job_id }).await?;
            output.show(&answer, |answer| show(&answer.job))
        }
        Action::Backfill { yes } => {
            let question = async {
                let held = list(vec!["held".into()], PAGE_SIZE);
                let held = held.try_fold(0, |count, _| async move { Ok(count + 1) }).await?;
                Ok(format!(
                    "Held jobs: {held}. Each makes one paid model call or more. Start them?"
                ))
            };
            confirm(yes, question).await?;
            output.show(&client.call(BackfillRequest { user_id }).await?, |started| {
                print(format_args!("Jobs started: {}. Turns: {}.", started.jobs, started.turns))
            })
        }
    }
}

fn show<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> io::Result<()> {
    let row = |job: &Job| {
        let Job { id, user_id, kind, state, error, .. } = job.clone();
        let created = from_wire(job.created_at).unwrap_or_default().format("%F %T").to_string();
        let report = job.report.iter().map(|(what, count)| format!("{what} {count}"));
        let outcome = if error.is_empty() { Vec::from_iter(report).join(", ") } else { error };
        [id, created, user_id, kind, state, job.attempts.to_string(), outcome]
    };
    let header = ["ID", "CREATED (UTC)", "USER", "KIND", "STATE", "TRIES", "OUTCOME"];
    table(header, jobs.into_iter().map(row), "There are no jobs.")
}
