//! The end-to-end tests, in one binary so that they link once.

mod chat;
mod keys;
mod manual;
mod overload;
mod providers;
mod tls;
