//! All SQL and Redis, and the job queue.
