//! `keepsake fit`: fits the ranker's weights to labelled questions, and measures recall.

mod cache;
mod examples;
mod histories;
mod report;

use std::path::PathBuf;

use anyhow::{Context, Result};
use keepsake_recall::Weights;

use self::cache::CachedEmbedder;
use self::report::{COLUMNS, Set};
use crate::terminal::{note, print, table};

#[derive(clap::Args)]
pub struct Args {
    /// Sets of histories with labelled questions, as JSON lines, plain or .gz
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to write the weights
    #[arg(long, short, default_value = "weights.json", value_name = "FILE")]
    output: PathBuf,
    /// Fit from zero, rather than adjust the shipped weights
    #[arg(long)]
    from_scratch: bool,
    /// Where vectors are kept between runs [default: keepsake/vectors in the user's cache folder]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    #[command(flatten)]
    models: keepsake_models::Settings,
}

pub async fn run(args: Args) -> Result<()> {
    // A fault in the last file should not come after an hour of embedding.
    let files: Vec<_> =
        args.files.iter().map(|path| histories::read(path)).collect::<Result<_>>()?;
    let default_dir = || Some(dirs::cache_dir()?.join("keepsake").join("vectors"));
    let cache_dir = args.cache_dir.or_else(default_dir).context("--cache-dir must be set")?;
    let spec = args.models.embedding_model.clone();
    let spec = spec.unwrap_or_else(|| args.models.default_embedding_model());
    let prefixes = [&args.models.embedding_query_prefix, &args.models.embedding_document_prefix];
    let prefixes = prefixes.map(|prefix| prefix.as_deref().unwrap_or_default());
    let mut embedder =
        CachedEmbedder::open(args.models.embedder(&spec).await?, prefixes, &cache_dir)?;
    let calibration = examples::calibrate(&mut embedder).await?;

    let mut sets = Vec::new();
    for (path, histories) in args.files.iter().zip(files) {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        note(format_args!("Embedding {name} with {spec}"));
        let progress = indicatif::ProgressBar::new(histories.len() as u64);
        let mut set = Set { name, histories: Vec::new() };
        for history in progress.wrap_iter(histories.into_iter()) {
            set.histories.push(examples::of(history, &mut embedder, &calibration).await?);
        }
        progress.finish_and_clear();
        sets.push(set);
    }

    let shipped = Weights::shipped();
    let start = if args.from_scratch { shipped.unfitted() } else { (*shipped).clone() };
    let (weights, rows) = tokio::task::spawn_blocking(move || report::fit(&sets, &start)).await?;
    print("recall@10, in percent")?;
    table(COLUMNS, rows, "")?;
    std::fs::write(&args.output, serde_json::to_string_pretty(&weights)? + "\n")
        .with_context(|| format!("cannot write {}", args.output.display()))?;
    print(format_args!("Wrote {}", args.output.display()))?;
    Ok(())
}
