//! Fits the weights to labelled questions, by making their evidence likely under a softmax over
//! each question's candidates. The problem is convex, so the result has no seed and no luck in it.

use uuid::Uuid;

use super::Ranking;
use super::scan::Match;
use super::signals::{FITTED, Values};
use crate::{Query, Source, Weights};

/// The pull of each weight towards its starting value, and what a handful of questions adds to it.
const RIDGE: f64 = 0.0003;
const RIDGE_QUESTIONS: f64 = 0.5;

/// A labelled question, reduced to what fitting needs.
pub struct Example {
    /// Each candidate's signals, and whether it is evidence.
    candidates: Vec<(Values, bool)>,
    evidence: usize,
    limit: usize,
    /// The share of the evidence within the query's limit by cosine alone, and by BM25 alone.
    pub by_cosine: f64,
    pub by_keywords: f64,
}

impl Example {
    /// `evidence` holds distinct ids, at least one.
    pub fn new(sources: &[Source], query: &Query, evidence: &[Uuid]) -> Self {
        let ranking = Ranking::new(sources, query);
        let is_evidence = |place: super::Place| evidence.contains(&place.item().id);
        let alone = |signal: fn(&Match) -> f32| {
            let all = ranking.places().map(|(place, own)| (signal(own), is_evidence(place)));
            recall(all.collect(), query.limit, evidence.len())
        };
        let candidates = ranking.candidates().into_iter();
        Self {
            candidates: candidates.map(|(place, values)| (values, is_evidence(place))).collect(),
            evidence: evidence.len(),
            limit: query.limit,
            by_cosine: alone(|own| own.meaning),
            by_keywords: alone(|own| own.keyword),
        }
    }

    /// The share of the evidence that `weights` rank within the query's limit.
    pub fn recall(&self, weights: &Weights) -> f64 {
        let scored = self.candidates.iter().map(|(values, label)| (weights.sum(values), *label));
        recall(scored.collect(), self.limit, self.evidence)
    }

    /// Whether the query was taken to be off topic, and so found nothing.
    pub fn is_gated(&self) -> bool {
        self.candidates.is_empty()
    }

    /// Adds `share` times the slope and curvature of this question's loss.
    fn add_derivatives(&self, weights: &Weights, share: f64, total: &mut Derivatives) {
        let sums = self.candidates.iter().map(|(values, _)| f64::from(weights.sum(values)));
        let top = sums.clone().fold(f64::MIN, f64::max);
        let odds: Vec<f64> = sums.map(|sum| (sum - top).exp()).collect();
        let all: f64 = odds.iter().sum();
        let mut mean = [0.0; FITTED];
        for ((values, _), odds) in self.candidates.iter().zip(&odds) {
            mean.iter_mut().zip(values.0).for_each(|(mean, x)| *mean += f64::from(x) * odds / all);
        }
        let each = share / self.evidence as f64;
        let found = each * self.candidates.iter().filter(|(_, label)| *label).count() as f64;
        for ((values, label), odds) in self.candidates.iter().zip(odds) {
            let apart: [f64; FITTED] = std::array::from_fn(|i| f64::from(values.0[i]) - mean[i]);
            for (i, row) in total.curvature.iter_mut().enumerate() {
                total.slope[i] -= each * f64::from(*label) * apart[i];
                let factor = found * odds / all * apart[i];
                row.iter_mut().zip(&apart).for_each(|(cell, other)| *cell += factor * other);
            }
        }
    }
}

fn recall(mut scored: Vec<(f32, bool)>, limit: usize, evidence: usize) -> f64 {
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.iter().take(limit).filter(|(_, label)| *label).count() as f64 / evidence as f64
}

#[derive(Default)]
struct Derivatives {
    slope: [f64; FITTED],
    curvature: [[f64; FITTED]; FITTED],
}

impl Derivatives {
    /// Newton's step, solved by Gauss-Seidel sweeps.
    fn step(&self) -> [f64; FITTED] {
        let mut step = [0.0; FITTED];
        for i in (0..FITTED).cycle().take(500 * FITTED) {
            let reached: f64 = self.curvature[i].iter().zip(&step).map(|(a, b)| a * b).sum();
            step[i] += (self.slope[i] - reached) / self.curvature[i][i];
        }
        step
    }
}

/// The weights that best fit `sets`, held near `start`, whose priors they keep. Each set counts
/// the same, so that a large one does not drown the others.
pub fn fit(sets: &[Vec<&Example>], start: &Weights) -> Weights {
    let size = |set: &Vec<&Example>| set.len() as f64;
    let ridge = RIDGE + RIDGE_QUESTIONS / sets.iter().map(size).sum::<f64>().max(1.0);
    let mut weights = start.clone();
    for _ in 0..40 {
        let mut total = Derivatives::default();
        for set in sets {
            let share = 1.0 / (size(set) * sets.len() as f64);
            set.iter().for_each(|example| example.add_derivatives(&weights, share, &mut total));
        }
        for i in 0..FITTED {
            total.slope[i] += ridge * f64::from(weights.0.0[i] - start.0.0[i]);
            total.curvature[i][i] += ridge;
        }
        let step = total.step();
        // Far from the optimum a whole step can overshoot.
        let largest = step.iter().fold(0.0, |largest, part| part.abs().max(largest));
        let moved = weights.0.0.iter_mut().zip(step);
        moved.for_each(|(weight, part)| *weight -= (part / largest.max(1.0)) as f32);
        if largest < 0.002 {
            break;
        }
    }
    weights.0.0.iter_mut().for_each(|weight| *weight = (*weight * 100.0).round() / 100.0);
    weights
}
