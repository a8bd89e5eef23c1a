use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Keepsake's public service: retrieves memories, replies and captures turns.
#[derive(Parser)]
#[command(name = "chat-gateway", version)]
struct Options {
    #[command(flatten)]
    gateway: chat_gateway::Settings,
    #[command(flatten)]
    store: keepsake_store::Settings,
    #[command(flatten)]
    models: keepsake_models::Settings,
}

fn main() -> ExitCode {
    let Options { gateway, store, models } = Options::parse();
    keepsake_runtime::main("chat-gateway", async |stop| {
        chat_gateway::Gateway::start(gateway, store, models).await?.serve(stop).await
    })
}
