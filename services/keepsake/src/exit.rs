//! How a command ends: its exit code, which `docs/cli.md` lists, and its last words.

use std::io::{self, ErrorKind};

use anyhow::{Error, Result, anyhow};
use keepsake_client::Code;
use tokio_util::sync::CancellationToken;

use crate::terminal::printable;

/// Endings that have an exit code of their own.
#[derive(Debug, thiserror::Error)]
pub enum Ending {
    #[error("rows that were skipped: {0}")]
    Skipped(u64),
    #[error("nothing was done, as it was not confirmed")]
    Declined,
    #[error("nothing was done: there is no terminal to confirm on, so pass --yes")]
    Unconfirmed,
    #[error("interrupted")]
    Interrupted,
}

/// Runs work that may be dropped at any point, and fails if it is.
pub async fn interruptible<T>(
    stop: &CancellationToken,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    stop.run_until_cancelled(work).await.unwrap_or_else(|| Err(Ending::Interrupted.into()))
}

/// The exit code of an outcome, and the outcome as it may be shown. That the reader of the output
/// has gone is no failure.
pub fn conclude(outcome: Result<()>) -> (u8, Result<()>) {
    let is_closed = |error: &io::Error| error.kind() == ErrorKind::BrokenPipe;
    match outcome {
        Err(error) if !error.downcast_ref().is_some_and(is_closed) => {
            let causes = error.chain().rev().map(|cause| printable(&cause.to_string()));
            let mut causes = causes.collect::<Vec<_>>().into_iter();
            let root = anyhow!(causes.next().unwrap_or_default());
            (code(&error), Err(causes.fold(root, Error::context)))
        }
        _ => (0, Ok(())),
    }
}

fn code(error: &Error) -> u8 {
    use keepsake_client::Error::{Call, Unreachable};
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Ending::Skipped(_)), _) => 3,
        (Some(Ending::Declined | Ending::Unconfirmed), _) => 4,
        (Some(Ending::Interrupted), _) => 130,
        (_, Some(Unreachable { .. })) => 7,
        (_, Some(Call(failure))) => match failure.code {
            Code::NotFound => 5,
            Code::Unauthenticated | Code::PermissionDenied => 6,
            _ if failure.may_pass() => 7,
            _ => 1,
        },
        _ => 1,
    }
}
