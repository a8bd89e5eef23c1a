//! The calls of the contract, as methods of [`App`](crate::App). Their requests are already checked.

mod capture;
mod chat;
mod directory;
mod documents;
mod embedding;
mod exchange;
mod export;
mod forget;
mod import;
mod jobs;
mod keys;
mod memories;
mod merge;
mod paging;
mod previews;
mod project;
mod recall;
mod state;
mod stopwatch;
mod watch;
mod wire;
