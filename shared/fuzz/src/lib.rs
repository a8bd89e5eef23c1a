//! Properties that hold for any input. Each is a unit test named `fuzz_*`, beside its parser.
//!
//! `cargo test` tries it on its examples and on seeded splices of them. `shared/fuzz/run` builds
//! the same tests with coverage counters and hands each to libFuzzer, on stable Rust.

#[cfg(feature = "libfuzzer")]
mod guided;

use rand::prelude::*;

const SPLICES: usize = 300;

pub fn text(examples: &[&str], property: fn(&str)) {
    bytes(examples, move |input| property(&String::from_utf8_lossy(input)));
}

pub fn bytes(examples: &[impl AsRef<[u8]>], property: impl Fn(&[u8]) + Send + Sync + 'static) {
    let examples = Vec::from_iter(examples.iter().map(AsRef::as_ref));
    examples.iter().for_each(|example| property(example));
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..SPLICES {
        let [outer, inner] = [(); 2].map(|()| examples[random.random_range(0..examples.len())]);
        let [cut, piece] = [outer, inner].map(|example| {
            let start = random.random_range(0..=example.len());
            start..random.random_range(start..=example.len())
        });
        property(&[&outer[..cut.start], &inner[piece], &outer[cut.end..]].concat());
    }
    #[cfg(feature = "libfuzzer")]
    guided::run(&examples, Box::new(property));
}
