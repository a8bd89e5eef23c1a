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
use memory_writer::eval::{CASES, Case, Checked, request_id};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::terminal::print;

#[derive(clap::Args)]
pub struct Args {
    /// Your own cases, as JSON Lines, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Only write the exact first requests to this file, without their labels
    #[arg(long, value_name = "FILE", conflicts_with_all = ["record", "replies"])]
    requests: Option<PathBuf>,
    /// Add the model's replies to this file; requests that it already answers are not asked again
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
    let mut replies = args.replies.as_deref().map(read_replies).transpose()?.unwrap_or_default();
    ask(cases.iter().map(Case::prompt), &mut replies, &args).await?;
    let mut checked = Vec::new();
    for case in &cases {
        let reply = replies.get(&request_id(&case.prompt())).with_context(|| {
            format!("no reply to {:?}; the case or the prompt may have changed since", case.name)
        })?;
        checked.push(case.check(reply, &embedding).await?);
    }
    ask(checked.iter().filter_map(Checked::second_prompt), &mut replies, &args).await?;
    let (right, lost) = report(checked, &replies)?;
    if let Some(percent) = args.require {
        ensure!(lost == 0, "true memories were lost");
        ensure!(right * 100 >= cases.len() * usize::from(percent), "under {percent}% are right");
    }
    Ok(())
}

/// In the order of their ids, which gives away no case's category.
fn write_requests(cases: &[Case], path: &Path) -> Result<()> {
    let line = |case: &Case| {
        let prompt = case.prompt();
        let Prompt { system, message, schema, .. } = &prompt;
        format!(
            "{}\n",
            json!({"id": request_id(&prompt), "system": system, "message": message, "schema": schema})
        )
    };
    let mut lines: Vec<_> = cases.iter().map(line).collect();
    lines.sort();
    fs::write(path, lines.concat()).with_context(|| format!("writing {}", path.display()))
}

/// Adds the model's replies, unless only recorded ones are scored.
async fn ask(
    prompts: impl Iterator<Item = Prompt>,
    replies: &mut Replies,
    args: &Args,
) -> Result<()> {
    if args.replies.is_some() {
        return Ok(());
    }
    let model = args.models.extraction_model()?.context(Settings::NO_CHAT_MODEL)?;
    let mut record = None;
    if let Some(path) = &args.record {
        let file = File::options().create(true).append(true).open(path);
        record = Some(file.with_context(|| format!("opening {}", path.display()))?);
        *replies = read_replies(path)?;
    }
    let open: Vec<_> =
        prompts.filter(|prompt| !replies.contains_key(&request_id(prompt))).collect();
    let progress = indicatif::ProgressBar::new(open.len() as u64);
    let ask = async |prompt: Prompt| {
        let id = request_id(&prompt);
        let reply = model.complete(&Prompt { max_tokens: args.max_tokens, ..prompt }).await?;
        anyhow::Ok(Recorded { id, reply: reply.text })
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
    Ok(())
}

/// Prints the wrong cases and the scores. Gives the number of right cases and of lost memories.
fn report(cases: Vec<Checked>, replies: &Replies) -> Result<(usize, usize)> {
    let mut categories = BTreeMap::<&str, (usize, usize)>::new();
    let (total, mut lost, mut overruled) = (cases.len(), 0, 0);
    let (mut asked, mut answered, mut believed) = (0, 0, 0);
    for checked in cases {
        let (case, second) = (checked.case, checked.second_prompt());
        let reply = second.as_ref().and_then(|prompt| replies.get(&request_id(prompt)));
        let verdict = checked.score(reply.map(String::as_str))?;
        if !verdict.faults.is_empty() {
            let id = request_id(&case.prompt());
            print(format_args!("wrong: {} ({id}): {}", case.name, verdict.faults.join("; ")))?;
        }
        asked += u32::from(second.is_some());
        answered += u32::from(reply.is_some());
        believed += u32::from(verdict.is_believed);
        let (right, all) = categories.entry(&case.category).or_default();
        (*right, *all) = (*right + usize::from(verdict.faults.is_empty()), *all + 1);
        (lost, overruled) = (lost + verdict.lost, overruled + verdict.overruled);
    }
    print("")?;
    for (category, (right, all)) in &categories {
        print(format_args!("{category:<20}{right:>3} of {all}"))?;
    }
    let right: usize = categories.values().map(|(right, _)| right).sum();
    let percent = 100.0 * right as f64 / total as f64;
    print(format_args!("\nright: {right} of {total} ({percent:.1}%)"))?;
    print(format_args!("second opinions: {asked} needed, {answered} given, {believed} believed"))?;
    print(format_args!("claims overruled: {overruled}\ntrue memories lost: {lost}"))?;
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
