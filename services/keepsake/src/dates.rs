//! Times as people and spreadsheets write them.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use chrono::{
    DateTime, Datelike, FixedOffset, Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc,
    Weekday,
};
use chrono_tz::Tz;
use regex::Regex;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Order {
    /// Day first: 03/04/2025 is 3 April
    Dmy,
    /// Month first: 03/04/2025 is 4 March
    Mdy,
}

/// Reads the times of one file, and learns from them whether the day or the month comes first.
#[derive(Default)]
pub struct Dates {
    order: Option<Order>,
    zone: Tz,
    shows_day_first: bool,
    shows_month_first: bool,
    /// The first date that could be read both ways.
    pub ambiguous: Option<String>,
    /// Whether a time of day came without an offset.
    pub used_zone: bool,
}

static WITH_CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix) ^(?<day>.+?) (?:T|,?\s+at\s+|,?\s+)
        (?<hour>\d{1,2}) : (?<minute>\d\d) (?: : (?<second>\d\d(?:[.,]\d+)?) )? \s* (?<half>[ap]m)?
        \s* (?<utc>z|utc|gmt)? (?<offset>[+-]\d\d(?::?\d\d)?)? $";
    Regex::new(pattern).expect("the pattern is valid")
});

impl Dates {
    pub fn new(order: Option<Order>, zone: Tz) -> Self {
        Self { order, zone, ..Self::default() }
    }

    /// An ambiguous date is read day first, until [`Self::order`] tells better.
    pub fn read(&mut self, text: &str) -> Result<DateTime<Utc>> {
        let text = text.trim();
        let time = match DateTime::parse_from_rfc3339(text) {
            Ok(time) => Some(time.to_utc()),
            Err(_) => self.number(text).or_else(|| self.written(text)),
        };
        let time = time.filter(|time| (1..=9999).contains(&time.year()));
        time.with_context(|| format!("{:?} is not a time such as 2025-03-04T10:20:30Z", cut(text)))
    }

    /// The order to read the same dates in again. It fails if they need one and do not show it.
    pub fn order(&self) -> Result<Option<Order>> {
        match (&self.ambiguous, self.shows_day_first, self.shows_month_first) {
            (None, ..) => Ok(self.order),
            (_, true, false) => Ok(Some(Order::Dmy)),
            (_, false, true) => Ok(Some(Order::Mdy)),
            (Some(date), ..) => {
                bail!("{date:?} may have the day or the month first; pass --date-order dmy or mdy")
            }
        }
    }

    /// A spreadsheet's serial day, YYYYMMDD, or Unix time in any unit from seconds to nanoseconds.
    fn number(&mut self, text: &str) -> Option<DateTime<Utc>> {
        let number: f64 = text.parse().ok()?;
        // A spreadsheet that shows 1.7E+09 has saved no more than those digits.
        if text.contains("E+") {
            return None;
        }
        let micros = match number {
            1e4..1e5 => {
                let day = NaiveDate::from_ymd_opt(1899, 12, 30)? + TimeDelta::days(number as i64);
                let clock = TimeDelta::seconds((number.fract() * 86_400.0).round() as i64);
                return match clock.is_zero() {
                    true => self.noon(day),
                    false => self.in_zone(day.and_time(NaiveTime::MIN) + clock),
                };
            }
            1e7..1e8 => return self.noon(NaiveDate::parse_from_str(text, "%Y%m%d").ok()?),
            1e8..1e10 => number * 1e6,
            1e11..1e13 => number * 1e3,
            1e14..1e16 => number,
            1e17..1e19 => number / 1e3,
            _ => return None,
        };
        DateTime::from_timestamp_micros(micros.round() as i64)
    }

    fn written(&mut self, text: &str) -> Option<DateTime<Utc>> {
        let Some(parts) = WITH_CLOCK.captures(text) else {
            let day = self.day(text)?;
            return self.noon(day);
        };
        let part = |name| parts.name(name).map(|part| part.as_str());
        let hour: u32 = parts["hour"].parse().ok()?;
        let hour = match part("half") {
            Some(_) if hour > 12 => return None,
            Some(half) => hour % 12 + if half.eq_ignore_ascii_case("pm") { 12 } else { 0 },
            None => hour,
        };
        let second = part("second").unwrap_or("00").replace(',', ".");
        let clock = format!("{hour:02}:{}:{second}", &parts["minute"]).parse().ok()?;
        let time = self.day(&parts["day"])?.and_time(clock);
        match (part("offset"), part("utc")) {
            (Some(offset), _) => {
                let offset: FixedOffset = format!("{offset:0<5}").parse().ok()?;
                Some(time.and_local_timezone(offset).single()?.to_utc())
            }
            (None, Some(_)) => Some(time.and_utc()),
            (None, None) => self.in_zone(time),
        }
    }

    fn day(&mut self, text: &str) -> Option<NaiveDate> {
        let words = text.split([' ', ',', '.', '/', '-']);
        let words = words.filter(|word| !word.is_empty() && word.parse::<Weekday>().is_err());
        let [a, b, c] = words.collect::<Vec<_>>()[..] else { return None };
        let number =
            |word: &str| word.trim_end_matches(['s', 't', 'n', 'r', 'd', 'h']).parse().ok();
        let named = |word: &str| word.parse::<Month>().ok().map(|month| month.number_from_month());
        let (year, month, day): (_, u32, u32) = match (named(a), named(b)) {
            (Some(month), _) => (c, month, number(b)?),
            (_, month) if a.len() == 4 => (a, month.or(number(b))?, number(c)?),
            (_, Some(month)) => (c, month, number(a)?),
            _ => match (number(a)?, number(b)?) {
                (a, b) if self.is_day_first(text, a, b) => (c, b, a),
                (a, b) => (c, a, b),
            },
        };
        let year = match (year.len(), year.parse().ok()?) {
            (2, year @ ..69) => 2000 + year,
            (2, year) => 1900 + year,
            (4, year) => year,
            _ => return None,
        };
        NaiveDate::from_ymd_opt(year, month, day)
    }

    fn is_day_first(&mut self, text: &str, first: u32, second: u32) -> bool {
        match (self.order, first, second) {
            (Some(order), ..) => return order == Order::Dmy,
            _ if first == second || text.contains('.') => {}
            (_, 13..=31, ..=12) => self.shows_day_first = true,
            (_, ..=12, 13..=31) => {
                self.shows_month_first = true;
                return false;
            }
            (_, 1..=12, 1..=12) => _ = self.ambiguous.get_or_insert_with(|| text.into()),
            _ => {}
        }
        true
    }

    /// At noon it is the same day in nearly every other zone.
    fn noon(&self, day: NaiveDate) -> Option<DateTime<Utc>> {
        Some(day.and_hms_opt(12, 0, 0)?.and_local_timezone(self.zone).earliest()?.to_utc())
    }

    /// A time that the clocks skipped is read as the one an hour later.
    fn in_zone(&mut self, time: NaiveDateTime) -> Option<DateTime<Utc>> {
        self.used_zone = true;
        let placed = |time: NaiveDateTime| time.and_local_timezone(self.zone).earliest();
        Some(placed(time).or_else(|| placed(time + TimeDelta::hours(1)))?.to_utc())
    }
}

/// The value of an option: any time that an import reads, unless it is ambiguous.
pub fn time(text: &str) -> Result<DateTime<Utc>> {
    let mut dates = Dates::default();
    let time = dates.read(text)?;
    dates.order().ok().context("it is ambiguous; write it as YYYY-MM-DD")?;
    Ok(time)
}

/// As much of a value as a message quotes.
pub fn cut(text: &str) -> &str {
    &text[..text.floor_char_boundary(60)]
}
