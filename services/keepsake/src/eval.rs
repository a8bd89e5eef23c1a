//! `keepsake eval`: scores how well a model forms memories. It needs no server and no database.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream};
use keepsake_models::{Prompt, Settings};
use keepsake_runtime::embedders::Embedding;
use memory_writer::eval::{CASES, Case};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(clap::Args)]
pub struct Args {
    /// Your own cases, as JSON Lines, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Only write the exact requests to this file, without their labels
    #[arg(long, value_name = "FILE", conflicts_with_all = ["record", "replies"])]
    requests: Option<PathBuf>,
    /// Add the model's replies to this file; cases that it already answers are not asked again
    #[arg(long, value_name = "FILE", conflicts_with = "replies")]
    record: Option<PathBuf>,
    /// Score recorded replies, and call no chat model
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    /// How many requests run at once
    #[arg(long, default_value = "4")]
    jobs: NonZeroUsize,
    /// The room for one answer; one that needs more counts as wrong
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: u32,
    /// Fail if a smaller percentage of the cases is right, or if a true memory is lost
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(..=100))]
    require: Option<u8>,
    /// Score as a writer with this setting would
    #[arg(long, env = "KEEPSAKE_TRUST_CHANGES", default_value_t = false, action = clap::ArgAction::Set)]
    trust_changes: bool,
    #[command(flatten)]
    models: Settings,
}

#[derive(Serialize, Deserialize)]
struct Recorded {
    id: String,
    reply: String,
}

/// By the id of their request.
type Replies = HashMap<String, String>;

pub async fn run(args: Args) -> Result<()> {
    let cases: Vec<Case> = args.cases.as_deref().map_or_else(|| parse_lines(CASES), read_lines)?;
    ensure!(!cases.is_empty(), "there are no cases");
    if let Some(path) = &args.requests {
        return write_requests(&cases, path);
    }
    let embedding = Embedding::standalone(&args.models).await?;
    let replies = match &args.replies {
        Some(path) => read_replies(path)?,
        None => ask(&cases, &args).await?,
    };
    let (right, lost) = report(&cases, &replies, &embedding, args.trust_changes).await?;
    if let Some(percent) = args.require {
        ensure!(lost == 0, "true memories were lost");
        ensure!(right * 100 >= cases.len() * usize::from(percent), "under {percent}% are right");
    }
    Ok(())
}

/// In the order of their ids, which gives away no case's category.
fn write_requests(cases: &[Case], path: &Path) -> Result<()> {
    let line = |case: &Case| {
        let Prompt { system, message, schema, .. } = case.prompt();
        format!(
            "{}\n",
            json!({"id": case.id(), "system": system, "message": message, "schema": schema})
        )
    };
    let mut lines: Vec<_> = cases.iter().map(line).collect();
    lines.sort();
    fs::write(path, lines.concat()).with_context(|| format!("writing {}", path.display()))
}

async fn ask(cases: &[Case], args: &Args) -> Result<Replies> {
    let model = args.models.extraction_model()?.context(Settings::NO_CHAT_MODEL)?;
    let (mut replies, mut record) = (Replies::new(), None);
    if let Some(path) = &args.record {
        let file = File::options().create(true).append(true).open(path);
        record = Some(file.with_context(|| format!("opening {}", path.display()))?);
        replies = read_replies(path)?;
    }
    let open: Vec<_> = cases.iter().filter(|case| !replies.contains_key(&case.id())).collect();
    let progress = indicatif::ProgressBar::new(open.len() as u64);
    let ask = async |case: &Case| {
        let reply =
            model.complete(&Prompt { max_tokens: args.max_tokens, ..case.prompt() }).await?;
        anyhow::Ok(Recorded { id: case.id(), reply: reply.text })
    };
    let mut answers = stream::iter(open).map(ask).buffer_unordered(args.jobs.get());
    while let Some(recorded) = answers.next().await.transpose()? {
        if let Some(file) = &mut record {
            file.write_all(format!("{}\n", json!(recorded)).as_bytes())?;
        }
        replies.insert(recorded.id, recorded.reply);
        progress.inc(1);
    }
    progress.finish_and_clear();
    Ok(replies)
}

/// Prints the wrong cases and the scores. Gives the number of right cases and of lost memories.
async fn report(
    cases: &[Case],
    replies: &Replies,
    embedding: &Embedding,
    trust_changes: bool,
) -> Result<(usize, usize)> {
    let mut categories = BTreeMap::<&str, (usize, usize)>::new();
    let (mut lost, mut overruled) = (0, 0);
    for case in cases {
        let reply = replies.get(&case.id()).with_context(|| {
            format!("no reply to {:?}; the case or the prompt may have changed since", case.name)
        })?;
        let verdict = case.score(reply, embedding, trust_changes).await?;
        if !verdict.faults.is_empty() {
            println!("wrong: {} ({}): {}", case.name, case.id(), verdict.faults.join("; "));
        }
        let (right, all) = categories.entry(&case.category).or_default();
        (*right, *all) = (*right + usize::from(verdict.faults.is_empty()), *all + 1);
        (lost, overruled) = (lost + verdict.lost, overruled + verdict.overruled);
    }
    println!();
    for (category, (right, all)) in &categories {
        println!("{category:<20}{right:>3} of {all}");
    }
    let right: usize = categories.values().map(|(right, _)| right).sum();
    let percent = 100.0 * right as f64 / cases.len() as f64;
    println!("\nright: {right} of {} ({percent:.1}%)", cases.len());
    println!("claims overruled: {overruled}\ntrue memories lost: {lost}");
    Ok((right, lost))
}

fn read_replies(path: &Path) -> Result<Replies> {
    Ok(read_lines(path)?.into_iter().map(|Recorded { id, reply }| (id, reply)).collect())
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let parsed = fs::read_to_string(path).map_err(Into::into).and_then(|text| parse_lines(&text));
    parsed.with_context(|| format!("reading {}", path.display()))
}

fn parse_lines<T: DeserializeOwned>(text: &str) -> Result<Vec<T>> {
    Ok(serde_json::Deserializer::from_str(text).into_iter().collect::<Result<_, _>>()?)
}
