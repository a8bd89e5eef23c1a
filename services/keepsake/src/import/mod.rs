//! `keepsake import`: a reader for each format turns a file into records, which `upload` sends.

mod lines;
mod upload;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use keepsake_contract::v1::Record;
use tokio::sync::mpsc;

use crate::client::Server;
use upload::Upload;

#[derive(clap::Args)]
pub struct Args {
    /// The file, or - for standard input
    file: PathBuf,
    #[arg(long, value_enum, default_value = "keepsake")]
    format: Format,
    /// Store a file of one user under this id
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    user: Option<String>,
    /// Only check the file, as far as that can be done without a server
    #[arg(long)]
    check: bool,
    /// Return once all is stored, though it may not be embedded yet
    #[arg(long)]
    no_wait: bool,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// What `keepsake export` writes
    Keepsake,
}

/// A record with an owner, and the line where it starts. Reading a file again gives the same ids.
type Numbered = (u64, Record);
type Records = Box<dyn Iterator<Item = Result<Numbered>>>;

impl Format {
    fn read(self, text: impl BufRead + 'static) -> Records {
        match self {
            Self::Keepsake => Box::new(lines::Lines::new(text)),
        }
    }
}

pub async fn run(args: Args) -> Result<()> {
    // A pipe can be read only once.
    if args.check || args.file.is_file() {
        let (mut records, mut count) = (args.records(), 0);
        while let Some(record) = records.recv().await {
            record.context("nothing was imported")?;
            count += 1;
        }
        if args.check {
            println!("Read {count} records and found no fault.");
            return Ok(());
        }
    }
    let mut upload = Upload::new(args.server.connect().await?, !args.no_wait);
    let mut records = args.records();
    let sent = async {
        while let Some(record) = records.recv().await {
            upload.add(record?).await?;
        }
        upload.finish().await
    };
    let outcome = sent.await;
    print!("{}", upload.tally);
    outcome.context("the import stopped, and can be run again without making duplicates")
}

impl Args {
    /// Reads on a thread of its own, a few records ahead, up to the first error.
    fn records(&self) -> mpsc::Receiver<Result<Numbered>> {
        let (file, format, user) = (self.file.clone(), self.format, self.user.clone());
        let (sender, receiver) = mpsc::channel(16);
        let read = move |sender: &mpsc::Sender<_>| {
            let mut only_owner = None;
            for numbered in format.read(open(&file)?) {
                let (line, mut record) = numbered?;
                if let Some(user) = &user {
                    let owner = std::mem::replace(&mut record.user_id, user.clone());
                    let is_only = *only_owner.get_or_insert_with(|| owner.clone()) == owner;
                    ensure!(
                        is_only && !record.project_wide,
                        "line {line}: --user needs a file of one user, and this holds more"
                    );
                }
                if sender.blocking_send(Ok((line, record))).is_err() {
                    break;
                }
            }
            anyhow::Ok(())
        };
        tokio::task::spawn_blocking(move || {
            if let Err(error) = read(&sender) {
                sender.blocking_send(Err(error)).ok();
            }
        });
        receiver
    }
}

/// UTF-8, or whatever a byte order mark announces.
fn open(path: &Path) -> Result<impl BufRead + 'static> {
    let bytes: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path).with_context(|| format!("cannot open {}", path.display()))?),
    };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok(BufReader::new(text))
}
