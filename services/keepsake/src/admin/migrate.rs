//! `keepsake migrate`: prepares a database for the services.

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;

use crate::terminal::print;

#[derive(clap::Args)]
pub struct Args {
    /// PostgreSQL with pgvector, as the database's owner, and not through a pooler
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_name = "URL")]
    database_url: String,
    /// Also create or update this unprivileged login, for the services to use
    #[arg(long, env = "KEEPSAKE_SERVICE_ROLE", value_name = "NAME", requires = "service_password")]
    service_role: Option<String>,
    /// That login's password
    #[arg(
        long,
        env = "KEEPSAKE_SERVICE_PASSWORD",
        hide_env_values = true,
        value_name = "PASSWORD"
    )]
    #[arg(requires = "service_role", value_parser = NonEmptyStringValueParser::new())]
    service_password: Option<String>,
}

pub async fn run(args: Args) -> Result<()> {
    keepsake_store::migrate(&args.database_url).await.context("cannot migrate")?;
    print("The schema is up to date.")?;
    if let Some((name, password)) = args.service_role.zip(args.service_password) {
        let granted = keepsake_store::grant_service_role(&args.database_url, &name, &password);
        granted.await.with_context(|| format!("cannot set up the login {name}"))?;
        print(format_args!("The services can log in as {name}."))?;
    }
    Ok(())
}
