//! The generated API, its limits and its errors.
