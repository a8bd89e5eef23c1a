//! `keepsake project`: makes a project, or a new admin key for one whose keys are lost.

use anyhow::Result;

use crate::terminal::{note, print};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: String,
    #[command(flatten)]
    store: keepsake_store::Settings,
}

pub async fn run(args: Args) -> Result<()> {
    let key = keepsake_store::new_api_key();
    keepsake_store::Store::open(&args.store).await?.adopt_key(&args.name, &key).await?;
    note(format_args!("An admin key of the project {}:", args.name));
    print(&key)?;
    Ok(())
}
