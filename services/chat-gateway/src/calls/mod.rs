//! The calls of the contract, as methods of [`App`](crate::App). Their requests are already checked.

mod capture;
mod chat;
mod directory;
mod documents;
mod exchange;
mod forget;
mod jobs;
mod keys;
mod memories;
mod paging;
mod project;
mod recall;
mod wire;
