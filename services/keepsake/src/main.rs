use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = keepsake::Command::parse();
    let mut own_code = None;
    let code = keepsake_runtime::main("keepsake", async |stop| {
        let (code, outcome) = keepsake::conclude(command.run(stop).await);
        own_code = Some(ExitCode::from(code));
        outcome
    });
    own_code.unwrap_or(code)
}
