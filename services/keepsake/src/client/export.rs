//! `keepsake export`: writes a user or a project as JSON Lines.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use keepsake_client::Error;
use keepsake_contract::records::to_line;
use keepsake_contract::v1::ExportRequest;
use tempfile::NamedTempFile;
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::Server;
use crate::terminal::json_for_terminal;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("scope").required(true).args(["user", "project"]))]
pub struct Args {
    /// Export this user
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    user: Option<String>,
    /// Export the key's whole project; needs an admin key
    #[arg(long)]
    project: bool,
    /// A file to create, which only you can read [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    server: Server,
}

pub async fn run(args: Args) -> Result<()> {
    let request =
        ExportRequest { user_id: args.user.unwrap_or_default(), whole_project: args.project };
    let draft = args.output.as_deref().map(draft_of).transpose()?;
    let mut gateway = args.server.connect().await?.gateway();
    let mut messages = gateway.export(request).await.map_err(Error::from)?.into_inner();
    let mut output: Box<dyn AsyncWrite + Unpin> = match &draft {
        None => Box::new(tokio::io::stdout()),
        Some(draft) => Box::new(tokio::fs::File::from_std(draft.as_file().try_clone()?)),
    };
    // It would mix with an export that goes to the terminal.
    let is_shown = args.output.is_none() && std::io::stdout().is_terminal();
    let progress = if is_shown { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
    let style = ProgressStyle::with_template("{spinner} {human_pos} records {elapsed}")?;
    let progress = progress.with_style(style).with_finish(ProgressFinish::AndClear);
    let written = async {
        while let Some(message) = messages.message().await.map_err(Error::from)? {
            let line = |record| json_for_terminal(&to_line(record)) + "\n";
            let lines: String = message.records.iter().map(line).collect();
            progress.inc(message.records.len() as u64);
            output.write_all(lines.as_bytes()).await?;
        }
        anyhow::Ok(output.flush().await?)
    };
    written.await.context("the export is not complete")?;
    if let Some((draft, path)) = draft.zip(args.output) {
        draft.as_file().sync_all()?;
        draft.persist_noclobber(&path).with_context(|| format!("cannot create {path:?}"))?;
    }
    Ok(())
}

/// A private file that takes the name `path` only once it is whole. An earlier export is never
/// replaced.
fn draft_of(path: &Path) -> Result<NamedTempFile> {
    ensure!(!path.exists(), "cannot create {path:?}: it exists");
    let draft = NamedTempFile::new_in(path.parent().unwrap_or(path));
    draft.with_context(|| format!("cannot create {path:?}"))
}
