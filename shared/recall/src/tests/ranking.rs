use super::*;

#[test]
fn r1_scores_fall_with_distance_and_a_floor_drops_the_last() {
    let index = index([fact(1, "b").at(0.6), fact(2, "c").at(0.1), fact(3, "d").at(0.95)]);
    let floored = |floor| find(&index, &Query { min_score: Some(floor), ..query("x") }).hits;
    let hits = floored(0.0);
    assert_eq!(numbers(&hits)[..2], [3, 1]);
    assert!(hits.is_sorted_by(|a, b| a.score > b.score));
    assert!(hits.iter().all(|hit| (0.0..=1.0).contains(&hit.score)));
    assert_eq!(numbers(&floored(hits[1].score)), [3, 1]);
    assert_eq!(numbers(&floored(hits[1].score + 0.001)), [3]);
}

#[test]
fn r2_a_filter_does_not_starve_the_results() {
    let tagged = |n| Item { tags: vec!["mine".into()], ..fact(n, "bees").at(0.4) };
    let index = index((0..12).map(tagged).chain((12..900).map(|n| fact(n, "bees").at(0.9))));
    let filter = Filter { tags: vec!["mine".into()], ..Filter::default() };
    let hits = numbers(&find(&index, &Query { filter, ..query("bees") }).hits);
    assert!(hits.len() == 10 && hits.iter().all(|&n| n < 12), "{hits:?}");
}

#[test]
fn r3_an_identifier_beats_closer_vectors() {
    let others = (1..300).map(|n| fact(n, &format!("Locker is QX-{}", 5000 + n)).at(0.8));
    let index = index(others.chain([fact(0, "Locker is QX-4417").at(0.15)]));
    for text in ["QX-4417", "qx4417", "whose locker is QX-4417?"] {
        assert_eq!(top(&index, text)[0], 0, "{text}");
    }
}

#[test]
fn r4_keywords_alone_find_unspaced_scripts() {
    let index =
        index([fact(1, "我的猫叫豆包"), fact(2, "毎朝納豆を食べる"), fact(3, "고양이를 키워요")]);
    for (text, first) in [("豆包", 1), ("納豆", 2), ("猫", 1), ("고양이", 3)] {
        assert_eq!(top(&index, text)[0], first, "{text}");
    }
}

#[test]
fn r5_a_query_is_never_syntax() {
    let index = index([fact(1, "O'Neil likes tea"), fact(2, "Bo likes coffee")]);
    assert_eq!(top(&index, "o'neil & (tea:*"), [1]);
    let long: String = (0..5000).map(|n| format!("word{n} ")).collect();
    for text in ["\\", "of the", "", &long] {
        assert!(top(&index, text).is_empty());
    }
}

#[test]
fn r6_an_off_topic_query_gives_only_standing_memories() {
    for size in [1, 3, 400] {
        let cooking = (1..=size).map(|n| fact(n, "Bakes rye bread").at(0.02 * (n % 7) as f32));
        let french = fact(0, "Reply in French").with(|memory| memory.standing = true).at(0.0);
        let found = find(&index(cooking.chain([french])), &query("tyre pressure"));
        assert_eq!((numbers(&found.standing), numbers(&found.hits)), (vec![0], vec![]));
    }
}

#[test]
fn a_paraphrase_is_found_in_a_tiny_history() {
    assert_eq!(top(&index([said(1, "Our beagle turned four").at(0.27)]), "any pets?"), [1]);
}

#[test]
fn r7_age_does_not_bury_a_fact() {
    let new = |n| fact(n, "Likes noodles").with(|memory| memory.uses = 50).on(now()).at(0.4);
    let old = fact(0, "Allergic to sesame").on(days_ago(730)).at(0.55);
    assert_eq!(top(&index((1..=300).map(new).chain([old])), "my allergies")[0], 0);
}

#[test]
fn a_memory_ranks_above_the_turn_it_came_from() {
    let index = index([
        turn(1, "s", Role::Assistant, "Where do you keep your bees?").at(0.6),
        turn(2, "s", Role::User, "I keep my bees on the roof, since last spring").at(0.7),
        turn(3, "s", Role::Assistant, "Bees do well on a roof").at(0.6),
        fact(4, "Keeps bees on the roof").with(|memory| memory.sources = vec![id(2)]).at(0.6),
    ]);
    assert_eq!(top(&index, "Where do I keep my bees?")[..2], [4, 2]);
}

#[test]
fn a_memory_and_its_source_take_one_place_when_others_wait() {
    let found = |source: Item| {
        let source = Item { external_id: Some("msg-1".into()), ..source.at(0.7) };
        let memory = fact(2, "Keeps bees").with(|memory| memory.sources = vec![id(1)]).at(0.7);
        let index = index([source, memory, said(3, "Honey from bees").at(0.5)]);
        find(&index, &Query { limit: 2, ..query("bees") })
    };
    let short = found(said(1, "I keep bees, on the roof"));
    assert_eq!(numbers(&short.hits), [2, 3]);
    assert_eq!(short.hits[0].item.external_id.as_deref(), Some("msg-1"));
    assert!(pack(&short, 500, chrono_tz::UTC).text.contains("on the roof"));

    let long = found(said(1, &format!("I keep bees{}", ", and so on".repeat(40))));
    assert!(numbers(&long.hits).contains(&1));
    let private = found(Item { private: true, agent: Some("a".into()), ..said(1, "I keep bees") });
    assert!(private.hits[0].item.external_id.is_none() && private.hits[0].neighbour.is_none());
}

#[test]
fn an_answer_is_found_through_its_question() {
    let filler = (3..40).map(|n| said(n, "Lovely weather").at(0.12));
    let index = index(filler.chain([
        turn(1, "s", Role::Assistant, "What is your dog called?").at(0.7),
        turn(2, "s", Role::User, "Biscuit").at(0.1),
    ]));
    let hits = find(&index, &query("name of my dog")).hits;
    let answer = hits[..2].iter().find(|hit| hit.item.seq == 2).unwrap();
    assert_eq!(answer.neighbour.as_ref().unwrap().item.seq, 1);
}

#[test]
fn a_named_speaker_counts() {
    let turns = [said(1, "I took up chess").by("Ana Silva"), said(2, "I took up chess").by("Bo")];
    let index = index(turns.map(|turn| turn.at(0.5)));
    assert_eq!(top(&index, "What did Ana take up?")[0], 1);
    assert_eq!(top(&index, "What did Bo take up?")[0], 2);
    assert_eq!(top(&index, "What did Ana tell Bo that she took up?")[0], 1);
    assert_eq!(top(&index, "What did Bo tell Ana that he took up?")[0], 2);
}

#[test]
fn a_question_about_a_speaker_is_embedded_in_the_first_person() {
    let weather = turn(3, "s", Role::Tool, "Rain").by("Weather");
    let index = index([said(1, "hi").by("Ana Silva"), said(2, "hi").by("Bill"), weather]);
    for (asked, embedded) in [
        ("Where did Ana Silva take her dog?", "Where did I take my dog?"),
        ("What did Bill think of Ana's plan?", "What did I think of your plan?"),
        ("What did her bill come to?", "What did her bill come to?"),
        ("What did Weather say?", "What did Weather say?"),
        ("Wo wohnt Ana?", "Wo wohnt Ana?"),
    ] {
        assert_eq!(text_to_embed(&[&index], asked), embedded);
    }
}

#[test]
fn other_forms_of_a_word_match_but_not_other_words() {
    let index = index([fact(1, "Allergic to sesame"), fact(2, "Две кошки"), fact(3, "Alley cat")]);
    assert_eq!((top(&index, "allergies"), top(&index, "кошка")), (vec![1], vec![2]));
}

#[test]
fn a_date_inside_a_turn_counts_from_the_day_it_was_said() {
    let ran = |n, when| said(n, &format!("I ran {when}")).on(days_ago(20)).at(0.4);
    let index = index([ran(1, "ten days ago"), ran(2, "two days ago"), said(3, "Rye").at(0.0)]);
    assert_eq!(top(&index, "my run on 19 May")[0], 1);
    assert_eq!(top(&index, "my run on 27 May")[0], 2);
}

#[test]
fn a_query_of_only_a_date_finds_that_day() {
    let index = index([said(1, "Rye").on(days_ago(1)).at(0.0), said(2, "Oats").at(0.0)]);
    assert_eq!(top(&index, "What happened yesterday?"), [1]);
    assert!(top(&index, "tyre pressure yesterday").is_empty());
}

#[test]
fn an_assistants_turn_wins_when_it_matches_clearly_better() {
    let asked = (1..30).map(|n| said(n, "I am working on my database again").at(0.3));
    let answer = turn(0, "s", Role::Assistant, "Vacuum the database weekly.").at(0.65);
    assert_eq!(top(&index(asked.chain([answer])), "How often should I vacuum my database?")[0], 0);
}

#[test]
fn calibration_makes_a_narrow_embedder_rank_and_gate_alike() {
    let narrow = |cosine: f32| 0.75 + 0.25 * cosine;
    let (far, near) = (narrow(0.04), narrow(0.41));
    let queries = [vec![1.0, 0.0], vec![0.0, 1.0]];
    let calibration = &Calibration::measure(&queries, &[vec![near, far], vec![far, near]]);
    let mut vector = vec![0.0; DIMENSIONS];
    vector[0] = -1.0;
    let top = |cosines: &[f32]| {
        let index = &index(cosines.iter().zip(0..).map(|(&c, n)| fact(n, "b").at(narrow(c))));
        numbers(&search(&[Source { index, vector: Some(&vector), calibration }], &query("x")).hits)
    };
    assert_eq!(top(&[0.1, 0.3, 0.6]), [2, 1]);
    assert!(top(&[0.1, 0.15]).is_empty());
}

#[test]
fn dates_are_read_in_the_users_zone() {
    let at = |n, time: &str| said(n, "We ate out").on(time.parse().unwrap()).at(0.4);
    let index = index([at(1, "2025-06-16T18:00:00Z"), at(2, "2025-06-17T18:00:00Z")]);
    let first = |zone| find(&index, &Query { zone, ..query("dinner on 17 June") }).hits[0].item.seq;
    assert_eq!(first(chrono_tz::UTC), 2);
    assert_eq!(first(chrono_tz::Asia::Tokyo), 1);
}

#[test]
fn a_long_turn_is_quoted_where_it_matches() {
    let filler = "The deployment went as planned and nothing else changed. ".repeat(60);
    let text = format!("{filler}Set max_wal_size to 4 GB. {filler}");
    let index = index([turn(1, "s", Role::Assistant, &text).at(0.2)]);
    let hit = &find(&index, &query("max_wal_size")).hits[0];
    assert!(hit.quote.len() < 1000 && text[hit.quote.clone()].contains("4 GB"));
}

#[test]
fn a_passage_of_code_is_quoted_whole() {
    let code = format!("class Refusal(Exception):\n{}", "    self.x[0] = f(y, z)\n".repeat(40));
    let hit = &find(&index([chunk(1, &code).at(0.5)]), &query("Refusal")).hits[0];
    assert_eq!(hit.quote, 0..code.len());
}

#[test]
fn a_document_is_found_by_its_headings() {
    assert_eq!(top(&index([chunk(1, "Six months, unpaid."), fact(2, "Tea")]), "sabbatical"), [1]);
}

#[test]
fn two_sources_rank_as_one() {
    let items = || (0..20).map(|n| fact(n, ["tea", "green tea", "rye"][n as usize % 3]));
    let items = || items().map(|item| item.clone().at(item.seq as f32 / 25.0));
    let (own, shared) = (index(items().take(4)), index(items().skip(4)));
    let query = query("green tea");
    assert_eq!(find_in(&[&own, &shared], &query), find(&index(items()), &query));
}

#[test]
fn statistics_stand_in_for_the_rest_of_a_collection() {
    let first = |oak, elm| {
        let frequencies = [("oak".into(), oak), ("elm".into(), elm)].into();
        let candidates = index([chunk(1, "oak").at(0.4), chunk(2, "elm").at(0.4)]);
        top(
            &candidates.with_statistics(Statistics {
                passages: 9000,
                length: 18_000,
                frequencies,
                ..Default::default()
            }),
            "oak elm",
        )[0]
    };
    assert_eq!((first(2, 4000), first(4000, 2)), (1, 2));
}

#[test]
fn the_signals_sum_to_the_score() {
    let hit = &find(&index([fact(1, "Keeps bees").at(0.6)]), &query("bees")).hits[0];
    let sum: f32 = hit.signals.iter().map(|(_, share)| share).sum();
    assert!(hit.signals.len() > 2 && (sum - hit.score).abs() < 1e-4);
}

#[test]
fn a_weights_file_must_name_every_signal_and_no_other() {
    let shipped = serde_json::to_string(&*Weights::shipped()).unwrap();
    let error = |json: String| serde_json::from_str::<Weights>(&json).unwrap_err().to_string();
    assert!(error(shipped.replace("\"meaning\"", "\"x\"")).contains("`meaning` needs a weight"));
    assert!(error(shipped.replace('{', "{\"x\":1,")).contains("`x` is not a signal"));
}
