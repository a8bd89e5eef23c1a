//! The days that a text names, in English or in digits. Date libraries parse a string that is one
//! instant; a search needs the spans of days that occur anywhere in a sentence.

use chrono::{Datelike, Days, Month, Months, NaiveDate, TimeDelta, Weekday};

/// A span of days, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub first: NaiveDate,
    pub last: NaiveDate,
}

impl Period {
    pub fn day(day: NaiveDate) -> Self {
        Self { first: day, last: day }
    }

    pub fn days(self) -> i64 {
        (self.last - self.first).num_days() + 1
    }

    /// Days between the two; 0 if they overlap.
    pub fn gap(self, other: Self) -> i64 {
        (other.first - self.last).max(self.first - other.last).num_days().max(0)
    }

    /// 1 for the same days, less as the lengths differ, and 0 without an overlap.
    pub fn likeness(self, other: Self) -> f32 {
        let (a, b) = (self.days() as f32, other.days() as f32);
        f32::from(self.gap(other) == 0) * (a.min(b) / a.max(b)).powf(0.25)
    }

    fn from_days(first: NaiveDate, days: u64) -> Option<Self> {
        Some(Self { first, last: first.checked_add_days(Days::new(days - 1))? })
    }

    fn from_months(year: i32, month: u32, months: u32) -> Option<Self> {
        let first = NaiveDate::from_ymd_opt(year, month, 1)?;
        Some(Self { first, last: first.checked_add_months(Months::new(months))?.pred_opt()? })
    }
}

/// The periods that `text` names when it is said on `today`, and the words that name them. A date
/// without a year gives its last and its next occurrence, and 5/8/2024 gives both its readings.
pub fn read(text: &str, today: NaiveDate) -> (Vec<Period>, String) {
    let text = text.to_lowercase();
    let words: Vec<&str> = text
        .split(|c: char| !c.is_ascii_alphanumeric() && !c.is_lowercase() && !"-/.".contains(c))
        .map(|word| word.trim_matches(['-', '/', '.']))
        .flat_map(|word| word.strip_prefix("mid-").map_or(["", word], |rest| ["mid", rest]))
        .filter(|word| !["", "the", "of"].contains(word))
        .collect();
    let mut found: Vec<Period> = Vec::new();
    let (mut at, mut last_end, mut naming) = (0, 0, Vec::new());
    while at < words.len() {
        let before = at.checked_sub(1).map_or("", |before| words[before]);
        let rest = &words[at..];
        let Some((used, mut named)) = relative(rest, today)
            .map(|(used, period)| (used, vec![period]))
            .or_else(|| calendar(before, rest, today))
        else {
            at += 1;
            continue;
        };
        let joins = at == last_end + 1 && ["to", "until", "through"].contains(&before)
            || at == last_end + 1
                && before == "and"
                && words[at.saturating_sub(5)..at].contains(&"between");
        if let Some(period) = named.first_mut() {
            let start = found.iter().rev().take(2).find(|start| start.first <= period.first);
            match start {
                Some(start) if joins => period.first = start.first,
                _ if before == "since" => period.last = period.last.max(today),
                _ => {}
            }
        }
        found.extend(named);
        naming.extend_from_slice(&rest[..used]);
        at += used;
        last_end = at;
    }
    (found, naming.join(" "))
}

/// A period counted from today at the start of `words`, and how many words name it.
fn relative(words: &[&str], today: NaiveDate) -> Option<(usize, Period)> {
    let day = |offset| shift(today, offset).map(Period::day);
    let since = |count: i64, unit| {
        Some(Period { first: shift(today, -count * unit_days(unit)?)?, last: today })
    };
    Some(match *words {
        ["day", "before", "yesterday", ..] => (3, day(-2)?),
        ["day", "after", "tomorrow", ..] => (3, day(2)?),
        ["yesterday", ..] => (1, day(-1)?),
        ["last", "night", ..] => (2, day(-1)?),
        ["today" | "tonight", ..] => (1, day(0)?),
        ["this", "morning" | "afternoon" | "evening", ..] => (2, day(0)?),
        ["tomorrow", ..] => (1, day(1)?),
        [count, unit, "ago", ..] => (3, ago(count, unit, today)?),
        ["last" | "past", count, unit, ..] if number(count).and(unit_days(unit)).is_some() => {
            (3, since(number(count)?, unit)?)
        }
        ["past", unit @ ("week" | "month" | "year"), ..] => (2, since(1, unit)?),
        // "The last week of May" is not last week.
        ["last", _, month, ..] if month_number(month).is_some() => return None,
        ["last" | "past", name, ..] => (2, step(name, -1, today)?),
        ["this", name, ..] if name != "may" => (2, step(name, 0, today)?),
        ["next", name, ..] => (2, step(name, 1, today)?),
        ["on", name, ..] if name.ends_with("day") => (2, step(name, -1, today)?),
        _ => return None,
    })
}

/// People round: "two weeks ago" is any day within half a week of it.
fn ago(count: &str, unit: &str, today: NaiveDate) -> Option<Period> {
    let unit = unit_days(unit)?;
    let slack = unit / 2 + if matches!(count, "few" | "several") { unit } else { 0 };
    let centre = -number(count)? * unit;
    Some(Period { first: shift(today, centre - slack)?, last: shift(today, centre + slack)? })
}

/// The previous (-1), present (0) or next (1) week, month, year, weekday, season or named month.
fn step(name: &str, direction: i32, today: NaiveDate) -> Option<Period> {
    let monday = shift(today, -i64::from(today.weekday().num_days_from_monday()))?;
    let in_week = |offset: i64, days, weeks: i32| {
        Period::from_days(shift(monday, offset + 7 * i64::from(weeks))?, days)
    };
    let nearest = |occurrence: &dyn Fn(i32) -> Option<Period>| {
        let mut all = (-2..=1).filter_map(occurrence);
        match direction {
            -1 => all.rfind(|period| period.last < today),
            0 => all.min_by_key(|period| period.gap(Period::day(today))),
            _ => all.find(|period| period.first > today),
        }
    };
    match name {
        "week" => in_week(0, 7, direction),
        "weekend" => nearest(&|weeks| in_week(5, 2, weeks)),
        "month" => {
            let month = today.year() * 12 + today.month0() as i32 + direction;
            Period::from_months(month.div_euclid(12), month.rem_euclid(12) as u32 + 1, 1)
        }
        "year" => Period::from_months(today.year() + direction, 1, 12),
        _ => match name.parse::<Weekday>() {
            Ok(day) => nearest(&|weeks| in_week(day.num_days_from_monday().into(), 1, weeks)),
            Err(_) => {
                let (month, months) = part_of_year(name)?;
                nearest(&|years| Period::from_months(today.year() + years, month, months))
            }
        },
    }
}

/// The readings of a calendar date at the start of `words`, and how many words name it.
fn calendar(before: &str, words: &[&str], today: NaiveDate) -> Option<(usize, Vec<Period>)> {
    let word = |at: usize| words.get(at).copied().unwrap_or_default();
    let in_years = |used: usize, period: &dyn Fn(i32) -> Option<Period>| {
        if let Some(year) = year_number(word(used)) {
            return Some((used + 1, vec![period(year)?]));
        }
        let all = || (-4..=1).filter_map(|years| period(today.year() + years));
        let last = all().rfind(|period| period.first <= today);
        Some((used, last.into_iter().chain(all().find(|period| period.first > today)).collect()))
    };
    let day_and_month = |day, month| day_number(day).zip(month_number(month));
    if let Some((day, month)) = day_and_month(word(0), word(1)).or(day_and_month(word(1), word(0)))
    {
        return in_years(2, &|year| NaiveDate::from_ymd_opt(year, month, day).map(Period::day));
    }
    // Alone, "may", "march" and "fall" are verbs, and 2048 is a number.
    let is_introduced =
        ["in", "during", "since", "from", "until", "between", "early", "mid", "late", "week"]
            .contains(&before);
    if let Some((month, months)) = part_of_year(word(0))
        && (is_introduced || year_number(word(1)).is_some())
    {
        return in_years(1, &|year| Period::from_months(year, month, months));
    }
    if let Some(year) = year_number(word(0)).filter(|_| is_introduced) {
        return Some((1, vec![Period::from_months(year, 1, 12)?]));
    }
    let digits = word(0).split('t').next().filter(|w| w.starts_with(|c: char| c.is_numeric()))?;
    let formats = ["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y"];
    let days = formats.iter().filter_map(|format| NaiveDate::parse_from_str(digits, format).ok());
    let readings: Vec<_> =
        days.filter(|day| YEARS.contains(&day.year())).map(Period::day).collect();
    (!readings.is_empty()).then_some((1, readings))
}

const YEARS: std::ops::Range<i32> = 1900..2100;

fn shift(day: NaiveDate, days: i64) -> Option<NaiveDate> {
    day.checked_add_signed(TimeDelta::try_days(days)?)
}

/// The first month and the length of a month or a northern season.
fn part_of_year(word: &str) -> Option<(u32, u32)> {
    match word {
        "spring" => Some((3, 3)),
        "summer" => Some((6, 3)),
        "autumn" | "fall" => Some((9, 3)),
        "winter" => Some((12, 3)),
        _ => Some((month_number(word)?, 1)),
    }
}

fn month_number(word: &str) -> Option<u32> {
    let word = if word == "sept" { "sep" } else { word };
    word.parse::<Month>().ok().map(|month| month.number_from_month())
}

fn day_number(word: &str) -> Option<u32> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix));
    digits.unwrap_or(word).parse().ok().filter(|day| (1..=31).contains(day))
}

fn year_number(word: &str) -> Option<i32> {
    word.parse().ok().filter(|year| YEARS.contains(year))
}

fn unit_days(word: &str) -> Option<i64> {
    match word.strip_suffix('s').unwrap_or(word) {
        "day" | "night" => Some(1),
        "week" | "weekend" => Some(7),
        "month" => Some(30),
        "year" => Some(365),
        _ => None,
    }
}

fn number(word: &str) -> Option<i64> {
    let names = "one two three four five six seven eight nine ten eleven twelve";
    match word {
        "a" => Some(1),
        "couple" => Some(2),
        "few" | "several" => Some(3),
        _ => (word.parse::<u16>().ok().filter(|&count| count > 0).map(i64::from))
            .or_else(|| names.split(' ').zip(1..).find(|(name, _)| *name == word).map(|(_, n)| n)),
    }
}
