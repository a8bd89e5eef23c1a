//! `keepsake dev`: both services in one process, over servers that it installs and runs.

mod banner;
mod servers;

use std::fs::File;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use chat_gateway::Gateway;
use clap::Arg;
use keepsake_client::dev::{ADDRESS_FILE, KEY_FILE, default_folder};
use keepsake_devstack::DataDir;
use memory_writer::Writer;
use tokio_util::sync::CancellationToken;

use crate::terminal::print;
use banner::Banner;
pub use servers::DATABASE;
use servers::Servers;

#[derive(clap::Args)]
pub struct DataFolder {
    /// The data folder of `dev` [default: keepsake in the user's data folder]
    #[arg(long, global = true, env = "KEEPSAKE_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

impl DataFolder {
    pub fn given(&self) -> Option<PathBuf> {
        self.data_dir.clone()
    }

    pub fn path(&self) -> Result<PathBuf> {
        Ok(self.given().map_or_else(default_folder, Ok)?)
    }
}

#[derive(clap::Args)]
#[command(mut_args(adapt))]
pub struct Args {
    #[command(flatten)]
    data: DataFolder,
    /// Chat with no account: run this GGUF file, or OWNER/NAME[:QUANTISATION] from the model hub,
    /// in llama.cpp
    #[arg(long, env = "KEEPSAKE_LOCAL_LLM", value_name = "MODEL")]
    local_llm: Option<String>,
    #[command(flatten)]
    gateway: chat_gateway::Settings,
    #[command(flatten)]
    writer: memory_writer::Settings,
    #[command(flatten)]
    store: keepsake_store::Settings,
    #[command(flatten)]
    models: keepsake_models::Settings,
}

/// Takes over the services' options that join the parts. Above all, `dev` must never touch a
/// database that the environment names for something else.
fn adapt(arg: Arg) -> Arg {
    let refuse = |url: &str| url.is_empty().then(String::new).ok_or("dev runs its own servers");
    match arg.get_id().as_str() {
        "database_url" | "redis_url" => {
            arg.env(None).hide(true).required(false).default_value("").value_parser(refuse)
        }
        "writer_url" => arg.env(None).hide(true),
        "writer_addr" => arg.default_value("127.0.0.1:0"),
        _ => arg,
    }
}

pub async fn run(mut args: Args, stop: CancellationToken) -> Result<()> {
    let dir = DataDir::open(&args.data.path()?)?;
    ensure_free(args.gateway.grpc_addr, "KEEPSAKE_GRPC_ADDR")?;
    ensure_free(args.gateway.http_addr, "KEEPSAKE_HTTP_ADDR")?;
    let Some(servers) = stop.run_until_cancelled(Servers::start(&dir, &mut args)).await else {
        return Ok(());
    };
    let mut servers = servers?;
    let outcome = tokio::select! {
        outcome = serve(&dir, args, stop) => outcome,
        failure = servers.failure() => Err(failure),
    };
    outcome.and(servers.stop().await)
}

/// The gateway would find out only after all the downloads.
fn ensure_free(addr: SocketAddr, variable: &str) -> Result<()> {
    TcpListener::bind(addr).map(drop).map_err(|error| {
        anyhow!(
            "cannot listen on {addr}: {error}. Stop the program that has it, or set {variable} to \
             another address, such as 127.0.0.1:0 for any free port"
        )
    })
}

async fn serve(dir: &DataDir, args: Args, stop: CancellationToken) -> Result<()> {
    let Some(started) = stop.run_until_cancelled(start(dir, args)).await else { return Ok(()) };
    let (gateway, writer, _announcement) = started?;
    // The writer stops last, since calls that are draining may wait for their jobs.
    let drained = CancellationToken::new();
    let gateway = async { gateway.serve(stop).await.inspect(|()| drained.cancel()) };
    tokio::try_join!(gateway, writer.serve(drained.clone())).map(drop)
}

async fn start(dir: &DataDir, args: Args) -> Result<(Gateway, Writer, File)> {
    let Args { mut gateway, writer, store, models, .. } = args;
    let own_key = match gateway.api_key.as_deref() {
        None | Some("") => Some(dir.keep_secret(KEY_FILE, keepsake_store::new_api_key)?),
        Some(_) => None,
    };
    let key = own_key.clone().or(gateway.api_key).unwrap_or_default();
    gateway.api_key = Some(key.clone());
    let has_model = models.chat_model()?.is_some();

    let writer = Writer::start(writer, store.clone(), models.clone()).await?;
    gateway.writer_url = vec![format!("http://{}", writer.addr()).parse()?];
    let gateway = Gateway::start(gateway, store, models).await?;

    let (grpc, http) = (gateway.grpc_addr(), gateway.http_addr());
    let (sign_in, own_key) = (&gateway.sign_in_path(key), own_key.as_deref());
    let announcement = dir.announce(ADDRESS_FILE, &grpc.to_string())?;
    print(Banner { grpc, http, sign_in, data: dir.path(), own_key, has_model })?;
    Ok((gateway, writer, announcement))
}
