//! The calls of the contract, as methods of [`App`](crate::App). Their requests are already checked.

mod actions;
mod capture;
mod chat;
mod completion;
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
mod reply;
mod resent;
mod state;
mod stopwatch;
mod transcript;
mod watch;
mod wire;

pub use resent::Sender;
