//! `keepsake import`. `input` picks a reader for each file, the readers turn it into records, and
//! `upload` sends those. The input is read once to find its faults before anything is sent, once
//! to store it, and once more to start extraction, if that is wanted. So nothing is kept per row.

mod batches;
mod cells;
mod conversation;
mod documents;
mod fields;
mod input;
mod json;
mod lines;
mod messages;
mod reader;
mod report;
mod rows;
mod scanner;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod upload;

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use keepsake_contract::records::to_line;
use keepsake_contract::v1::record::Body;
use keepsake_contract::v1::{ImportRequest, Record};
use tokio::task::spawn_blocking;

use crate::client::{Client, Server};
use crate::exit::Ending;
use crate::terminal::{Output, ask, can_ask, excerpt, note, print, print_json};
use input::Input;
use reader::{Finding, Options, Reader};
use report::{Survey, Tally};
use upload::Upload;

#[derive(clap::Args)]
pub struct Args {
    /// Files, a folder, a zip, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only check the file, as far as that can be done without a server
    #[arg(long)]
    check: bool,
    /// Only print the records that would be sent, as JSON Lines
    #[arg(long, conflicts_with_all = ["check", "json"])]
    preview: bool,
    /// Return once all is stored, though it may not be embedded yet
    #[arg(long)]
    no_wait: bool,
    /// Form memories from the turns, which costs tokens, without asking
    #[arg(long, short)]
    yes: bool,
    /// Form no memories from the turns, without asking
    #[arg(long, conflicts_with = "yes")]
    no_extract: bool,
    /// Also store what was erased after an earlier import
    #[arg(long)]
    restore_erased: bool,
    /// Also give the place of what is left out on purpose
    #[arg(long, short)]
    verbose: bool,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    server: Server,
}

/// The inputs, and how to read them.
struct Source {
    inputs: Vec<Input>,
    options: Options,
}

pub async fn run(args: Args) -> Result<()> {
    let client = if args.check || args.preview { None } else { Some(args.server.connect().await?) };
    let (files, options, verbose) = (args.files.clone(), args.options.clone(), args.verbose);
    let surveyed = spawn_blocking(move || {
        let inputs = files.into_iter().map(Input::open).collect::<Result<_>>()?;
        let mut source = Source { inputs, options };
        source.survey(verbose).map(|survey| (Arc::new(source), survey))
    });
    let (source, survey) = surveyed.await?.context("nothing was imported")?;

    let tally = RefCell::default();
    let outcome = match &client {
        Some(client) => store(&args, client, &source, &tally).await,
        None if args.preview => {
            let show = |_, record| Ok(print_json(&to_line(&record))?);
            spawn_blocking(move || source.records(ProgressBar::hidden(), show)).await??;
            return survey.ending();
        }
        None => Ok(()),
    };
    let shown = show(&args.output, &survey, client.map(|_| tally.into_inner()));
    outcome.context("the import stopped, and can be run again without making duplicates")?;
    survey.ending().and(shown)
}

async fn store(
    args: &Args,
    client: &Client,
    source: &Arc<Source>,
    tally: &RefCell<Tally>,
) -> Result<()> {
    let send = async |extract: bool, tally: &RefCell<Tally>| {
        let progress = progress(if extract { "Queueing" } else { "Storing" });
        let restore_erased = args.restore_erased && !extract;
        let request = ImportRequest { extract, restore_erased, ..Default::default() };
        let (source, bar) = (source.clone(), progress.clone());
        let upload = Upload { client, request, wait: !args.no_wait && !extract, progress, tally };
        let is_wanted = move |record: &Record| {
            !extract || (!record.source_id.is_empty() && matches!(record.body, Some(Body::Turn(_))))
        };
        let read = move |batches: &mut batches::Batches| {
            source.records(
                bar,
                |place, it| if is_wanted(&it) { batches.add(place, it) } else { Ok(()) },
            )
        };
        upload.run(read).await
    };
    send(false, tally).await?;

    let (turns, can_extract) = (tally.borrow().extraction.turns, tally.borrow().can_extract);
    if turns == 0 {
        return Ok(());
    } else if !can_extract {
        note("The turns can be recalled. The server has no model to form memories from them.");
        return Ok(());
    }
    note(&tally.borrow().extraction);
    if args.yes || (!args.no_extract && can_ask() && ask("Form them now?").await?) {
        send(true, &RefCell::default()).await?;
        let mut tally = tally.borrow_mut();
        (tally.held_turns, tally.queued_turns) = (tally.held_turns - turns, turns);
    } else {
        note("The turns can be recalled. To form their memories, run this again with --yes.");
    }
    Ok(())
}

impl Source {
    /// Reports each skipped row, and settles the order of dates.
    fn survey(&mut self, verbose: bool) -> Result<Survey> {
        let (mut survey, bar) = (Survey::default(), progress("Reading"));
        let tell = |line: String| bar.suspend(|| note(excerpt(&line)));
        let mut sink = |place, finding| {
            match finding {
                Finding::Record(_) => survey.records += 1,
                Finding::Skipped(cause) => {
                    tell(format!("Skipped {place}: {cause}"));
                    survey.skip(place, cause);
                }
                Finding::Omitted(what) => {
                    *survey.omitted.entry(what).or_default() += 1;
                    verbose.then(|| tell(format!("Left out {place}: {what}")));
                }
            }
            Ok(())
        };
        let mut reader = Reader::new(&self.options, bar.clone(), &mut sink);
        input::read_all(&mut reader, &self.inputs)?;
        let Reader { dates, ambiguous_at, undated, unused, .. } = reader;
        ensure!(survey.records > 0 || survey.skipped == 0, "every row was skipped");
        self.options.date_order = dates.order().context(ambiguous_at.unwrap_or_default())?;
        (survey.undated, survey.unused_columns) = (undated, unused);
        survey.assumed_utc = dates.used_zone && self.options.time_zone.is_none();
        Ok(survey)
    }

    fn records(
        &self,
        progress: ProgressBar,
        mut take: impl FnMut(String, Record) -> Result<()>,
    ) -> Result<()> {
        let mut sink = |place, finding| match finding {
            Finding::Record(record) => take(place, *record),
            _ => Ok(()),
        };
        input::read_all(&mut Reader::new(&self.options, progress, &mut sink), &self.inputs)
    }
}

impl Survey {
    fn ending(&self) -> Result<()> {
        ensure!(self.skipped == 0, Ending::Skipped(self.skipped));
        Ok(())
    }
}

fn show(output: &Output, survey: &Survey, tally: Option<Tally>) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Both<'a> {
        #[serde(flatten)]
        tally: &'a Option<Tally>,
        #[serde(flatten)]
        survey: &'a Survey,
    }
    Ok(match &tally {
        _ if output.json => print_json(&serde_json::to_string(&Both { tally: &tally, survey })?),
        Some(tally) => print(format_args!("{tally}{survey}")),
        None => {
            let faults = if survey.skipped == 0 { " and found no fault" } else { "" };
            print(format_args!("Read {} records{faults}.{survey}", survey.records))
        }
    }?)
}

/// It shows only on a terminal.
fn progress(step: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {percent:>3}% {elapsed}");
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar.with_message(step).with_finish(ProgressFinish::AndClear)
}
