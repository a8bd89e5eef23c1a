//! What can go wrong in the store.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("PostgreSQL is unavailable: {0}")]
    Unavailable(sqlx::Error),
    #[error("a query failed: {0}")]
    Query(sqlx::Error),
    #[error("Redis is unavailable: {0}")]
    Cache(String),
    #[error("{0}")]
    Setup(String),
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("{0}")]
    WrongState(String),
    #[error("it has changed since it was read")]
    Changed,
    #[error("the request id was already used for something else")]
    RequestIdReused,
    #[error("the job's lease was lost")]
    LeaseLost,
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error::{Database, Io, PoolClosed, PoolTimedOut, Protocol, Tls};
        // The SQLSTATEs of connections, idle timeouts, conflicts, resources, locks and shutdowns.
        const PASSING: [&str; 6] = ["08", "25P03", "40", "53", "55P03", "57"];
        let passing = match &error {
            Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | PoolClosed => true,
            Database(refusal) => {
                refusal.code().is_some_and(|code| PASSING.iter().any(|c| code.starts_with(c)))
            }
            _ => false,
        };
        if passing { Self::Unavailable(error) } else { Self::Query(error) }
    }
}
