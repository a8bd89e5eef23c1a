use chrono::{Datelike, Days, NaiveDate};
use proptest::prelude::*;

use super::*;
use crate::dates::{self, Period};

fn periods(text: &str, today: NaiveDate) -> Vec<Period> {
    dates::read(text, today).0
}

fn read(text: &str) -> String {
    let show = |period: &Period| match period.days() {
        1 => period.first.to_string(),
        _ => format!("{}..{}", period.first, period.last),
    };
    periods(text, now().date_naive()).iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn reads_relative_and_calendar_dates() {
    for (text, expected) in [
        ("What did I do yesterday?", "2025-06-17"),
        ("the day before yesterday", "2025-06-16"),
        ("three days ago", "2025-06-15"),
        ("a couple of weeks ago", "2025-06-01..2025-06-07"),
        ("last Wednesday", "2025-06-11"),
        ("next Friday", "2025-06-20"),
        ("last week", "2025-06-09..2025-06-15"),
        ("the past weekend", "2025-06-14..2025-06-15"),
        ("in the past two weeks", "2025-06-04..2025-06-18"),
        ("last month", "2025-05-01..2025-05-31"),
        ("last spring", "2025-03-01..2025-05-31"),
        ("last winter", "2024-12-01..2025-02-28"),
        ("on 8 May", "2025-05-08 2026-05-08"),
        ("May 8th, 2023", "2023-05-08"),
        ("the 29th of February", "2024-02-29"),
        ("the last week of May 2023", "2023-05-01..2023-05-31"),
        ("in 2022", "2022-01-01..2022-12-31"),
        ("since March 2025", "2025-03-01..2025-06-18"),
        ("between 2 May 2024 and 9 May 2024", "2024-05-02 2024-05-02..2024-05-09"),
        ("am 8.5.2024", "2024-05-08"),
        ("5/8/2024", "2024-08-05 2024-05-08"),
    ] {
        assert_eq!(read(text), expected, "{text}");
    }
}

#[test]
fn other_words_and_numbers_are_no_dates() {
    for text in ["I may march", "this may fall", "port 2048", "v1.2.3", "on 31 June", "el mar"] {
        assert_eq!(read(text), "", "{text}");
    }
}

fn any_day() -> impl Strategy<Value = NaiveDate> {
    (0..40_000u64).prop_map(|days| NaiveDate::default() + Days::new(days))
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn a_written_date_is_read_back(day in any_day(), today in any_day()) {
        for format in ["%F", "%-d %B %Y", "%b %-d, %Y", "%d.%m.%Y", "%FT10:00:00Z"] {
            let text = format!("what happened on {}?", day.format(format));
            prop_assert_eq!(periods(&text, today), [Period::day(day)]);
        }
    }

    #[test]
    fn last_weekday_is_in_the_seven_days_before(day in any_day(), today in any_day()) {
        let last = periods(&day.format("last %A").to_string(), today)[0].first;
        prop_assert!(last.weekday() == day.weekday() && (1..=7).contains(&(today - last).num_days()));
    }

    #[test]
    fn any_words_give_ordered_periods(
        text in "((last|next|past|this|in|since|to|ago|years|week|may|winter|few|[0-9]{1,6}|\\PC{1,4}) ){0,9}",
        today in prop_oneof![any_day(), Just(NaiveDate::MIN), Just(NaiveDate::MAX)],
    ) {
        prop_assert!(periods(&text, today).iter().all(|period| period.first <= period.last));
    }
}

#[test]
fn fuzz_dates() {
    let examples = [
        "the day before yesterday, a couple of weeks ago, last Wednesday or next winter",
        "between 2 May 2024 and May 9th, 2024; since March; in the past 999999 years",
        "2024-02-29T10:00:00Z 8.5.2024 5/8/24 the last week of 2023",
    ];
    keepsake_fuzz::text(&examples, |text| {
        for today in [now().date_naive(), NaiveDate::MIN, NaiveDate::MAX] {
            assert!(periods(text, today).iter().all(|period| period.first <= period.last));
        }
    });
}
