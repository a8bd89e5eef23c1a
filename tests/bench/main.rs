//! Benchmarks, on the end-to-end harness. They print figures; `docs/benchmarks.md` has the commands.

mod adapters;
mod commands;
mod corpus;
mod crowd;
mod imports;
mod large;
mod maintenance;
mod measure;
mod overload;
mod recall;
mod scale;
