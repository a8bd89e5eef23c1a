//! The programs that `dev` runs beside itself.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use futures::future::select_all;
use keepsake_devstack::{DataDir, Durability, Llama, Postgres, Redis, new_password};

use super::Args;

pub const DATABASE: &str = "postgres";
const SERVICE_ROLE: &str = "keepsake";

pub struct Servers {
    postgres: Postgres,
    redis: Redis,
    llama: Option<Llama>,
}

impl Servers {
    /// Starts the servers, and points the settings in `args` at them.
    pub async fn start(dir: &DataDir, args: &mut Args) -> Result<Self> {
        let mut llama = None;
        if let Some(name) = &args.local_llm {
            let model = find_model(name, &args.models).await.context("--local-llm")?;
            let llama = llama.insert(Llama::start(dir.path(), &model).await?);
            args.models.openai_base_url = Some(llama.url());
            args.models.openai_api_key = Some(llama.api_key().to_owned().into());
        }

        let postgres = Postgres::start(dir.path(), Durability::Durable).await?;
        let (owner_url, password) = (postgres.admin_url(DATABASE), new_password());
        keepsake_store::migrate(&owner_url).await?;
        keepsake_store::grant_service_role(&owner_url, SERVICE_ROLE, &password).await?;
        args.store.database_url = postgres.url(SERVICE_ROLE, &password, DATABASE);

        let redis = Redis::start(dir.path()).await?;
        args.store.redis_url = redis.url();
        Ok(Self { postgres, redis, llama })
    }

    /// Waits for one of them to end, which none should.
    pub async fn failure(&mut self) -> anyhow::Error {
        let processes = [self.postgres.process(), self.redis.process()];
        let processes = processes.into_iter().chain(self.llama.as_mut().map(Llama::process));
        select_all(processes.map(|process| Box::pin(process.failure()))).await.0
    }

    /// PostgreSQL is given time to shut down. The others hold nothing, and end when dropped.
    pub async fn stop(mut self) -> Result<()> {
        self.postgres.stop().await
    }
}

async fn find_model(name: &str, models: &keepsake_models::Settings) -> Result<PathBuf> {
    if Path::new(name).is_file() {
        return Ok(name.into());
    }
    ensure!(!name.ends_with(".gguf"), "there is no file {name}");
    Ok(models.hub()?.download_gguf(name).await?)
}
