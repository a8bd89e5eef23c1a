//! `keepsake import`. `read` turns files into records, and `upload` sends those in `batches`. The
//! `source` is read once to find its faults before anything is sent, once to store it, and once
//! more to start extraction, if that is wanted. So nothing is kept per row.

mod batches;
mod erasures;
mod folders;
mod read;
mod report;
mod source;
mod upload;

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use keepsake_client::Client;
use keepsake_contract::records::to_line;
use keepsake_contract::v1::record::Body;
use keepsake_contract::v1::{ImportRequest, Record};
use tokio::task::spawn_blocking;

use crate::client::Server;
use crate::exit::Ending;
use crate::terminal::{Output, ask, can_ask, note, print, print_json};
use read::Options;
use report::{Survey, Tally, progress};
use source::Source;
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
    /// Erase, for good, the documents of an imported folder whose file is gone
    #[arg(long, conflicts_with_all = ["check", "preview"])]
    prune: bool,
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

pub async fn run(args: Args) -> Result<()> {
    let client = if args.check || args.preview { None } else { Some(args.server.connect().await?) };
    let (files, options, verbose) = (args.files.clone(), args.options.clone(), args.verbose);
    let surveyed = spawn_blocking(move || {
        let mut source = Source::open(files, options)?;
        source.survey(verbose).map(|survey| (Arc::new(source), survey))
    });
    let (source, survey) = surveyed.await?.context("nothing was imported")?;

    let tally = RefCell::<Tally>::default();
    let outcome = match &client {
        Some(client) => {
            if !args.restore_erased {
                erasures::confirm(client, &survey.last_active).await?;
            }
            let compared = folders::compare(client, &args.options, &survey.sources).await;
            tally.borrow_mut().fileless = compared.context("nothing was imported")?;
            store(&args, client, &source, &tally).await
        }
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
    if args.prune {
        let fileless = tally.borrow().fileless.clone();
        folders::prune(client, &args.options, fileless).await?;
        tally.borrow_mut().pruned = true;
    }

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
