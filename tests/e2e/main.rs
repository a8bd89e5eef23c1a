//! The end-to-end tests, in one binary so that they link once.

mod chat;
mod keys;
mod overload;
mod providers;
mod tls;
