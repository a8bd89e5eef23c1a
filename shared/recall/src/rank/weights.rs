//! The ranker's parameters: a weight for each signal.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::signals::{FITTED, Signal, Values};

/// The weighted sum at which the score is one half.
const HALF_SCORE: f32 = 10.0;

/// As JSON, an object that gives every signal's weight by name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, f32>", into = "BTreeMap<String, f32>")]
pub struct Weights(pub(crate) Values);

static SHIPPED: LazyLock<Arc<Weights>> = LazyLock::new(|| {
    let weights = serde_json::from_str(include_str!("../../weights.json"));
    Arc::new(weights.expect("the shipped weights name every signal"))
});

impl Weights {
    pub fn shipped() -> Arc<Self> {
        SHIPPED.clone()
    }

    /// The priors alone, with every fitted weight at zero.
    pub fn unfitted(&self) -> Self {
        let mut weights = self.clone();
        weights.0.0[..FITTED].fill(0.0);
        weights
    }

    pub(crate) fn sum(&self, values: &Values) -> f32 {
        self.0.0.iter().zip(&values.0).map(|(weight, value)| weight * value).sum()
    }

    /// A score from 0 to 1 that rises with `sum`, and each signal's share of it, largest first.
    pub(crate) fn explain(&self, values: &Values) -> (f32, Vec<(&'static str, f32)>) {
        let sum = self.sum(values);
        let score = sum.max(0.0) / sum.hypot(HALF_SCORE * 3f32.sqrt());
        let share = |signal: Signal| {
            let share = self.0[signal] * values[signal] * score / sum;
            share.is_normal().then(|| (signal.into(), share))
        };
        let mut shares: Vec<_> = Signal::iter().filter_map(share).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        (score, shares)
    }
}

impl TryFrom<BTreeMap<String, f32>> for Weights {
    type Error = String;

    fn try_from(mut named: BTreeMap<String, f32>) -> Result<Self, String> {
        let mut weights = Values::default();
        for signal in Signal::iter() {
            let name: &str = signal.into();
            weights[signal] = (named.remove(name).filter(|weight| weight.abs() <= 1e3))
                .ok_or_else(|| format!("the signal `{name}` needs a weight from -1000 to 1000"))?;
        }
        match named.keys().next() {
            Some(name) => Err(format!("`{name}` is not a signal")),
            None => Ok(Self(weights)),
        }
    }
}

impl From<Weights> for BTreeMap<String, f32> {
    fn from(weights: Weights) -> Self {
        Signal::iter().map(|signal| <&str>::from(signal).to_owned()).zip(weights.0.0).collect()
    }
}
