use proptest::prelude::{ProptestConfig, prop, prop_assert, prop_assert_eq, proptest};
use proptest::test_runner::RngSeed;

use super::*;

fn how(format: Format, language: &str, strategy: Strategy, size: usize) -> Chunking {
    Chunking { format, language: language.into(), strategy, size, overlap: size / 4 }
}

/// For meaning, a unit is about tea or it is not.
fn cut(text: &str, how: &Chunking) -> Vec<Chunk> {
    if how.strategy != Strategy::Meaning {
        return chunks(text, how, usize::MAX).unwrap();
    }
    let (units, mut drift) = (meaning::units(text, how), meaning::Drift::default());
    for unit in &units {
        let tea = f32::from(text[unit.clone()].contains("tea"));
        drift.push(vec![tea, 1.0 - tea]);
    }
    meaning::chunks(text, how, usize::MAX, &units, &drift).unwrap()
}

fn outline<'a>(text: &'a str, how: &Chunking) -> Vec<(String, &'a str)> {
    cut(text, how).into_iter().map(|c| (c.headings.join(" > "), text[c.range].trim())).collect()
}

#[test]
fn markdown_is_cut_at_its_headings_and_not_at_lookalikes() {
    let text =
        "Intro\n\n# Shop\n## `Returns`\nFree.\n```sh\n# a comment\n```\nPost\n----\n> # Quoted\n";
    let expected = [
        ("".into(), "Intro"),
        ("Shop > Returns".into(), "# Shop\n## `Returns`\nFree.\n```sh\n# a comment\n```"),
        ("Shop > Post".into(), "Post\n----\n> # Quoted"),
    ];
    assert_eq!(outline(text, &how(Format::Markdown, "", Strategy::Structure, 200)), expected);
}

#[test]
fn functions_stay_whole_with_or_without_a_grammar() {
    let method = |name| format!("def {name}(self):\n        a = 1\n\n        return a");
    let text = format!("class Till:\n    {}\n\n    {}\n", method("open"), method("shut"));
    for language in ["python", "unheard-of"] {
        let chunks = outline(&text, &how(Format::Code, language, Strategy::Structure, 70));
        assert_eq!(chunks.last().unwrap(), &("class Till".into(), &*method("shut")), "{language}");
    }
}

#[test]
fn every_grammar_loads() {
    for language in ["go", "java", "py", "rs", "ts", "js"] {
        assert_eq!(cut("f(x)", &how(Format::Code, language, Strategy::Structure, 50)).len(), 1);
    }
}

#[test]
fn chunks_by_size_overlap_across_windows() {
    let text: String = (0..2000).map(|n| format!("w{n} ")).collect();
    let chunks = cut(&text, &how(Format::Text, "", Strategy::Size, 100));
    assert!(chunks.windows(2).all(|pair| pair[1].range.start < pair[0].range.end));
}

#[test]
fn meaning_cuts_where_the_subject_changes() {
    let (tea, rain) = ("Green tea wants cooler water. ", "It rained for all of Monday. ");
    let text = tea.repeat(7) + &rain.repeat(5);
    let chunks = outline(&text, &how(Format::Text, "", Strategy::Meaning, 1000));
    assert_eq!(chunks, [("".into(), tea.repeat(7).trim()), ("".into(), rain.repeat(5).trim())]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
    #[test]
    fn chunks_fit_are_in_order_and_leave_nothing_out(
        text in r"(#{1,3} |\n|\n\n|\n    |```|---|def f\(|[{}():]|tea|é豆🐝|word |\. ){0,200}",
        format in prop::sample::select(&[Format::Text, Format::Markdown, Format::Code][..]),
        language in prop::sample::select(&["", "py", "rs"][..]),
        strategy in prop::sample::select(&[Strategy::Size, Strategy::Structure, Strategy::Meaning][..]),
        size in 8..60usize,
    ) {
        let (mut start, mut covered) = (0, 0);
        for Chunk { range, section, .. } in cut(&text, &how(format, language, strategy, size)) {
            prop_assert!((1..=size).contains(&text[range.clone()].chars().count()));
            prop_assert!(start <= range.start && section.start <= range.start && range.end <= section.end);
            prop_assert_eq!(text[covered.min(range.start)..range.start].trim(), "");
            (start, covered) = (range.start, range.end);
        }
        prop_assert_eq!(text[covered..].trim(), "");
    }
}
