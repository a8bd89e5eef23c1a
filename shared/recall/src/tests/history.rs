use super::*;

/// Ghent, then Lyon, then Porto.
fn moves() -> Vec<Item> {
    let lived = |n, text, days| fact(n, text).on(days_ago(days));
    let replaced = |by, days| {
        move |memory: &mut Memory| {
            (memory.superseded_by, memory.superseded_at) = (Some(id(by)), Some(days_ago(days)));
        }
    };
    let ghent = lived(3, "Lives in Ghent", 300).with(|memory| memory.sources = vec![id(1)]);
    vec![
        turn(1, "s", Role::User, "I live in Ghent").on(days_ago(300)).at(0.8),
        turn(2, "s", Role::Assistant, "Try the waffles").on(days_ago(300)).at(0.0),
        ghent.with(replaced(4, 200)).at(0.8),
        lived(4, "Lives in Lyon", 200).with(replaced(5, 100)).at(0.5),
        lived(5, "Moved to Porto", 100).at(0.0),
    ]
}

#[test]
fn an_outdated_turn_comes_marked_and_below_the_current_memory() {
    let found = find(&index(moves()), &query("Ghent"));
    assert_eq!(numbers(&found.hits)[..2], [5, 1]);
    assert!(found.hits.iter().all(|hit| ![3, 4].contains(&hit.item.seq)));
    assert!(found.hits.is_sorted_by(|a, b| a.score >= b.score));
    let text = pack(&found, 500, chrono_tz::UTC).text;
    let expected = "(OUTDATED: some or all of it is no longer true) User said: I live in Ghent\n  \
        True now [2025-03-10]: Moved to Porto\n";
    assert!(text.contains(expected) && !text.contains("Lyon"), "{text}");
}

#[test]
fn an_outdated_neighbour_is_marked_too() {
    let mut found = find(&index(moves()), &query("waffles"));
    found.hits.retain(|hit| hit.item.seq == 2);
    let context = pack(&found, 500, chrono_tz::UTC);
    assert!(
        context
            .text
            .contains("(OUTDATED: some or all of it is no longer true) User said: I live in Ghent")
    );
    assert_eq!(context.used, [id(1), id(5), id(2)]);
}

#[test]
fn as_of_gives_what_was_true_then() {
    let then = |days| {
        let query = Query { as_of: Some(days_ago(days)), ..query("Where do I live?") };
        find(&index(moves()), &query).hits
    };
    assert_eq!(numbers(&then(250))[..2], [3, 1]);
    assert!(then(250).iter().all(|hit| !hit.outdated && hit.item.seq <= 3));
    assert_eq!(numbers(&then(150))[..2], [4, 1]);
}

#[test]
fn an_expired_memory_outdates_its_turn() {
    let expired = |memory: &mut Memory| {
        (memory.expires_at, memory.sources) = (Some(days_ago(1)), vec![id(1)]);
        memory.standing = true;
    };
    let index = index([said(1, "I have a cold"), fact(2, "Has a cold").with(expired)]);
    let found = find(&index, &query("cold"));
    assert_eq!(numbers(&found.hits), [1]);
    assert!(found.hits[0].outdated && found.standing.is_empty());
}

#[test]
fn a_loop_of_successors_ends() {
    let mut items = moves();
    items[3] = items[3].clone().with(|memory| memory.superseded_by = Some(id(3)));
    let hit = &find(&index(items), &query("Ghent")).hits[0];
    assert!(hit.outdated && hit.current.is_empty());
}

#[test]
fn private_items_reach_only_their_agent_by_any_route() {
    let hide = |item: Item| Item { private: true, agent: Some("coach".into()), ..item };
    let mut items = moves();
    items[4] = hide(items[4].clone());
    items.push(hide(turn(6, "s", Role::User, "Secret waffles?").on(days_ago(301)).at(0.9)));
    items.push(hide(fact(7, "Secret rule").with(|memory| memory.standing = true)));
    let index = index(items);
    let text = |agent: Option<&str>| {
        let filter = Filter { agent: agent.map(String::from), ..Filter::default() };
        let query = Query { filter, forced: vec![id(5)], newest: vec![id(6)], ..query("Ghent") };
        pack(&find(&index, &query), 900, chrono_tz::UTC).text
    };
    for secret in ["Porto", "Secret waffles", "Secret rule"] {
        assert!(text(Some("coach")).contains(secret));
        assert!(!text(None).contains(secret) && !text(Some("tutor")).contains(secret));
    }
}

#[test]
fn forced_excluded_and_newest_items() {
    let index = index([fact(1, "Rye"), said(2, "bees"), said(3, "bees"), said(4, "Left-handed")]);
    let (forced, exclude, newest) = (vec![id(1), id(9)], vec![id(2)], vec![id(4), id(2)]);
    let query = Query { forced, exclude, newest, ..query("bees") };
    let found = find(&index, &query);
    assert_eq!((numbers(&found.hits), numbers(&found.newest)), (vec![1, 3], vec![4]));
    assert_eq!(numbers(&find(&index, &Query { only_forced: true, ..query }).hits), [1]);
}

#[test]
fn each_filter_narrows() {
    let index = index([
        Item { agent: Some("coach".into()), ..said(1, "tea").on(days_ago(5)) },
        fact(2, "tea").with(|memory| memory.category = "food".into()),
        fact(3, "tea").with(|memory| memory.memory_type = MemoryType::Episodic),
        Item { metadata: [("k".into(), "v".into())].into(), ..chunk(4, "tea").on(days_ago(90)) },
    ]);
    let all = Filter::default;
    for (filter, only) in [
        (Filter { by_agent: Some("coach".into()), ..all() }, 1),
        (Filter { session: Some("1".into()), ..all() }, 1),
        (Filter { after: Some(days_ago(5)), ..all() }, 1),
        (Filter { categories: vec!["food".into()], ..all() }, 2),
        (Filter { memory_types: vec![MemoryType::Episodic], ..all() }, 3),
        (Filter { kinds: vec!["passage".into()], ..all() }, 4),
        (Filter { metadata: [("k".into(), "v".into())].into(), ..all() }, 4),
        (Filter { before: Some(days_ago(30)), ..all() }, 4),
    ] {
        assert_eq!(numbers(&find(&index, &Query { filter, ..query("tea") }).hits), [only]);
    }
}

#[test]
fn a_profile_is_standing_then_important_and_current() {
    let mut items = moves();
    items.push(fact(6, "Vegan").with(|memory| memory.importance = 0.9));
    items.push(fact(7, "Be brief").with(|memory| memory.standing = true));
    assert_eq!(numbers(&index(items).profile(&Filter::default(), now(), 9)), [7, 6, 5]);
}
