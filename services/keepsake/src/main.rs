use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = keepsake::Command::parse();
    keepsake_runtime::main("keepsake", async |stop| command.run(stop).await)
}
