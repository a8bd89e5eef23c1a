//! The model providers, through their public traits: remote ones against fakes, local ones real.

mod chat;
mod embeddings;
mod hub;
mod live;
mod local;
mod settings;

use keepsake_models::{Error, Settings};
use keepsake_tests::fake::PROVIDER_KEY;

/// A word of the user's that no error may repeat.
const PRIVATE: &str = "Zorblat";

/// Makes a test of each named function for each format.
macro_rules! suite {
    ($formats:tt: $($test:ident),* $(,)?) => { $(crate::providers::suite!(@one $test $formats);)* };
    (@one $test:ident [$($name:ident = $format:expr),*]) => {
        mod $test {
            use super::*;
            $(#[tokio::test] async fn $name() { super::$test($format).await })*
        }
    };
}
use suite;

fn settings(mut variables: Vec<(String, String)>, more: &[(&str, &str)]) -> Settings {
    variables.extend(more.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    Settings::from_variables(variables).expect("valid settings")
}

/// Those of these variables that the tests were started with.
fn inherited(names: &[&str]) -> Vec<(String, String)> {
    names.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))).collect()
}

/// The error of a result, which must not leak the key or the user's text.
#[track_caller]
fn failure<T>(result: Result<T, Error>) -> Error {
    let error = result.err().expect("the call should have failed");
    let shown = format!("{error} {error:?}");
    assert!(!shown.contains(PROVIDER_KEY) && !shown.contains(PRIVATE), "{shown}");
    error
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn owned(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}
