//! What every Keepsake process needs around its own work: telemetry, a gRPC server, and a drain.

pub mod embedders;
pub mod grpc;
pub mod metrics;
pub mod shutdown;
pub mod telemetry;
pub mod tls;

use std::process::ExitCode;

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio_util::sync::CancellationToken;

/// Runs a program with telemetry, and with a token that SIGINT or SIGTERM cancels.
pub fn main(
    service_name: &'static str,
    run: impl AsyncFnOnce(CancellationToken) -> anyhow::Result<()>,
) -> ExitCode {
    allow_open_files();
    let outcome = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(async {
            let _telemetry = telemetry::init(service_name).await?;
            run(shutdown::on_signal()).await
        });
        // The drain is over: blocking work that outlasted it must not hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{service_name}: {}", describe(&error));
            ExitCode::FAILURE
        }
    }
}

/// An open chat takes two sockets, and containers often start with room for 1,024. If the system
/// refuses more, the limit stands.
fn allow_open_files() {
    let limits = getrlimit(Resource::RLIMIT_NOFILE);
    limits.and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most, most)).ok();
}

/// An error with its causes, less those that the error before them already quotes.
fn describe(error: &anyhow::Error) -> String {
    error.chain().skip(1).map(ToString::to_string).fold(error.to_string(), |text, cause| {
        if text.contains(&cause) { text } else { format!("{text}: {cause}") }
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_error_names_each_cause_once() {
        let error = anyhow::anyhow!("refused").context("no link: refused").context("cannot start");
        assert_eq!(super::describe(&error), "cannot start: no link: refused");
    }
}
