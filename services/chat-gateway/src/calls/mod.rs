//! The calls of the contract, as methods of [`App`](crate::App). Their requests are already checked.

mod actions;
mod capture;
mod chat;
mod completion;
mod directory;
mod documents;
mod embedding;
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

pub use completion::Sender;
