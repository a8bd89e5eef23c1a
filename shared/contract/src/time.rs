//! Times between the wire and the program.

use chrono::{DateTime, Datelike, Utc};
use prost_types::Timestamp;

pub fn to_wire(time: DateTime<Utc>) -> Timestamp {
    Timestamp { seconds: time.timestamp(), nanos: time.timestamp_subsec_nanos().cast_signed() }
}

/// `None` when the time is absent, or outside the years that RFC 3339 can write.
pub fn from_wire(time: Option<Timestamp>) -> Option<DateTime<Utc>> {
    let Timestamp { seconds, nanos } = time?;
    let nanos = u32::try_from(nanos).ok().filter(|&nanos| nanos < 1_000_000_000)?;
    DateTime::from_timestamp(seconds, nanos).filter(|time| (1..=9999).contains(&time.year()))
}
