//! `keepsake reembed`: moves the whole installation to another embedding model. The writers do the
//! work, so it goes on when this command ends.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use keepsake_devstack::Postgres;
use keepsake_runtime::embedders;
use keepsake_store::Store;
use keepsake_store::reembedding::Progress;

use crate::dev::{DATABASE, DataFolder};
use crate::terminal::print;

#[derive(clap::Args)]
pub struct Args {
    /// local:NAME, voyage:MODEL or openai:MODEL, with @SIZE for a remote model's dimensions
    /// [default: go on with the store's model]
    model: Option<String>,
    /// Queue the work and report once
    #[arg(long)]
    no_wait: bool,
    /// The services' PostgreSQL [default: that of `dev`, which must be running]
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: Option<String>,
    #[command(flatten)]
    data: DataFolder,
    #[command(flatten)]
    models: keepsake_models::Settings,
}

pub async fn run(mut args: Args) -> Result<()> {
    let store = Store::open_database(&args.database_url()?).await?;
    let id = match &args.model {
        Some(spec) => {
            // The variable may still be the old model's, so a size in the name comes first.
            args.models.embedding_dimensions.take_if(|_| spec.contains('@'));
            let embedder = args.models.embedder(spec).await?;
            Some(embedders::record(&store, &args.models, &*embedder).await?)
        }
        None => None,
    };
    let mut models = store.embedding_models().await?.into_iter();
    let model = models.find(|model| id.map_or(model.current, |id| id == model.id));
    let model = model.context("the store has no embedding model yet; name one")?;
    store.switch_embedding_model(model.id).await?;
    store.queue_reembedding().await?;
    print(format_args!("The store's model is {} ({} dimensions).", model.name, model.dimensions))?;

    let mut shown = String::new();
    loop {
        let progress = store.reembedding_progress(None).await?;
        let report = describe(&progress);
        if report != shown {
            print(&report)?;
            shown = report;
        }
        let Progress { users_left, open_jobs, dead_jobs, .. } = progress;
        if open_jobs == 0 {
            ensure!(dead_jobs == 0, "{dead_jobs} jobs failed for good; run this again to retry");
            // A user who was being created at the switch may have got the old model.
            store.queue_reembedding().await?;
        }
        if args.no_wait || users_left + open_jobs == 0 {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

impl Args {
    /// A data folder that was asked for outranks a variable that may be meant for something else.
    fn database_url(&self) -> Result<String> {
        match self.database_url.clone().filter(|url| !url.is_empty() && self.data.given().is_none())
        {
            Some(url) => Ok(url),
            None => Postgres::running_admin_url(&self.data.path()?, DATABASE)
                .context("set DATABASE_URL, or start `keepsake dev` with the same data folder"),
        }
    }
}

fn describe(Progress { users, users_left, passages, error, .. }: &Progress) -> String {
    let mut report = format!("{} of {users} users are on it", users - users_left);
    if *users_left > 0 {
        report += &format!("; {passages} passages of the others are embedded");
    }
    if let Some(error) = error {
        report += &format!("; a job last failed with: {error}");
    }
    report + "."
}
