use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Keepsake's background worker: embeds turns, forms memories from them and ages them.
#[derive(Parser)]
#[command(name = "memory-writer", version)]
struct Options {
    #[command(flatten)]
    writer: memory_writer::Settings,
    #[command(flatten)]
    store: keepsake_store::Settings,
    #[command(flatten)]
    models: keepsake_models::Settings,
}

fn main() -> ExitCode {
    let Options { writer, store, models } = Options::parse();
    keepsake_runtime::main("memory-writer", async |stop| {
        memory_writer::Writer::start(writer, store, models).await?.serve(stop).await
    })
}
