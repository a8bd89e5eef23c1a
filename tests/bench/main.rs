//! Benchmarks, on the end-to-end harness. They print figures; `docs/benchmarks.md` has the commands.

mod corpus;
mod crowd;
mod large;
mod maintenance;
mod measure;
mod overload;
mod recall;
mod scale;
mod timings;
