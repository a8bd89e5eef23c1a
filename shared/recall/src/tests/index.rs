use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::sample::select;

use super::*;

fn any_text() -> impl Strategy<Value = String> {
    let words = select(&["tea", "bees", "QX-4417", "I", "yesterday.", "Ana", "豆包", "roof?"][..]);
    let text = |length| prop::collection::vec(words.clone(), length).prop_map(|all| all.join(" "));
    prop_oneof![9 => text(0..6), 1 => text(150..200)]
}

fn any_item() -> impl Strategy<Value = Item> {
    let cosine = prop::option::weighted(0.8, 0.0..1.0f32);
    (0..16u32, 0..6, any_text(), cosine, 0..3i64, 0..16u32).prop_map(
        |(n, kind, text, cosine, days, other)| {
            let session = ["a", "b"][other as usize % 2];
            let item = match kind {
                0 => turn(n, session, Role::User, &text).by("Ana"),
                1 => turn(n, session, Role::User, &text),
                2 => turn(n, session, Role::Assistant, &text),
                3 => chunk(n, &text),
                _ => fact(n, &text).with(|memory| {
                    memory.sources = vec![id(other), id(other / 2)];
                    memory.superseded_by = (kind == 4).then(|| id(15 - other));
                    memory.standing = other == 3;
                }),
            };
            cosine.into_iter().fold(item.on(days_ago(days)), Item::at)
        },
    )
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn an_updated_index_equals_one_built_from_scratch(
        steps in prop::collection::vec((any_item(), prop::bool::weighted(0.25)), 0..60),
        texts in prop::collection::vec(any_text(), 3),
    ) {
        let (mut updated, mut live) = (Index::default(), BTreeMap::new());
        for (item, removes) in steps {
            if removes {
                updated.remove(item.id);
                live.remove(&item.id);
            } else {
                updated.upsert(item.clone());
                live.insert(item.id, item);
            }
        }
        let fresh = index(live.into_values());
        prop_assert_eq!(updated.len(), fresh.len());
        prop_assert_eq!(updated.passage_count(), fresh.passage_count());
        for text in texts {
            prop_assert_eq!(find(&updated, &query(&text)), find(&fresh, &query(&text)));
        }
    }

    #[test]
    fn passages_hold_all_the_text_and_fit_the_embedder(
        text in "(\\PC{0,40}[ .\n]{0,2}|[a-f0-9]{300}|[가-힣]{90}){0,12}",
        speaker in "\\PC{0,200}",
    ) {
        let pieces = passages(&said(1, &text).by(&speaker));
        let joined: String = pieces.iter().map(|(range, _)| &text[range.clone()]).collect();
        let solid = |text: &str| text.split_whitespace().collect::<String>();
        prop_assert_eq!(solid(&joined), solid(&text));
        for (range, embedded) in pieces {
            prop_assert!(!range.is_empty() && embedded.ends_with(&text[range]));
            prop_assert!(text::word_pieces(&embedded) <= 220);
        }
    }

    #[test]
    fn any_text_is_found_by_itself(text in "\\PC{0,60}") {
        let found = top(&index([fact(1, &text)]), &text);
        prop_assert_eq!(found.is_empty(), text::lexemes(&text).is_empty());
    }
}

#[test]
fn a_passage_takes_under_a_kilobyte_beside_its_text() {
    let text = |n: u32| (0..20).map(|k| format!("{} ", n * k % 3001)).collect::<String>();
    let items: Vec<_> =
        (0..2500).map(|n| turn(n, &(n / 25).to_string(), Role::User, &text(n)).at(0.3)).collect();
    let text_bytes: usize = items.iter().map(|item| item.text.len()).sum();
    let mut index = index(items);
    let full = index.bytes();
    let each = (full - text_bytes) / index.passage_count();
    assert!((DIMENSIONS..1000).contains(&each), "{each} bytes");
    (0..2500).for_each(|n| index.remove(id(n)));
    assert!(index.is_empty() && index.bytes() < full / 2);
}

#[test]
fn passages_that_do_not_fit_the_text_are_ignored() {
    let item = Item { text: "豆包".into(), ..fact(1, "a longer text than it has now").at(0.9) };
    assert_eq!(top(&index([item]), "豆包"), [1]);
}
