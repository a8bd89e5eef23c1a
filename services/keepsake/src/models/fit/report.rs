//! Fits on everything, and measures on questions that each fit has not seen.

use keepsake_recall::{Example, Weights};

const FOLDS: usize = 5;
pub const COLUMNS: [&str; 8] = [
    "set",
    "questions",
    "cosine",
    "BM25",
    "shipped",
    "cross-validated",
    "set left out",
    "off topic",
];

/// One file's examples, by history.
pub struct Set {
    pub name: String,
    pub histories: Vec<Vec<Example>>,
}

/// The weights fitted to all the sets, and a table of recall@10 in percent.
pub fn fit(sets: &[Set], start: &Weights) -> (Weights, Vec<[String; COLUMNS.len()]>) {
    // Takes a set's number and a history's, and fits on those that it accepts, if any.
    let fit_on = |accepts: &dyn Fn(usize, usize) -> bool| {
        let examples = sets.iter().enumerate().map(|(number, set)| {
            let histories = set.histories.iter().enumerate().filter(|(at, _)| accepts(number, *at));
            histories.flat_map(|(_, examples)| examples).collect::<Vec<_>>()
        });
        let examples: Vec<_> = examples.filter(|set| !set.is_empty()).collect();
        (!examples.is_empty()).then(|| keepsake_recall::fit(&examples, start))
    };
    let fold_of = |set: usize, history: usize| (set + history) % FOLDS;
    let folds: Vec<_> =
        (0..FOLDS).map(|fold| fit_on(&|set, history| fold_of(set, history) != fold)).collect();

    let mut rows = Vec::new();
    for (number, set) in sets.iter().enumerate() {
        let histories = set.histories.iter().enumerate();
        let all: Vec<_> =
            histories.flat_map(|(at, all)| all.iter().map(move |e| (at, e))).collect();
        let percent = |share: &dyn Fn(usize, &Example) -> Option<f64>| {
            let sum: Option<f64> = all.iter().map(|&(at, example)| share(at, example)).sum();
            sum.map_or("-".into(), |sum| format!("{:.1}", 100.0 * sum / all.len() as f64))
        };
        let left_out = fit_on(&|set, _| set != number);
        rows.push([
            set.name.clone(),
            all.len().to_string(),
            percent(&|_, example| Some(example.by_cosine)),
            percent(&|_, example| Some(example.by_keywords)),
            percent(&|_, example| Some(example.recall(&Weights::shipped()))),
            percent(&|at, example| Some(example.recall(folds[fold_of(number, at)].as_ref()?))),
            percent(&|_, example| Some(example.recall(left_out.as_ref()?))),
            percent(&|_, example| Some(example.is_gated().into())),
        ]);
    }
    (fit_on(&|_, _| true).unwrap_or_else(|| start.clone()), rows)
}
