use chrono::{DateTime, FixedOffset};
use proptest::prelude::*;

use super::seeded;
use crate::dates::{Dates, Order};

fn read(dates: &mut Dates, text: &str) -> String {
    dates.read(text).map_or("refused".into(), |time| time.format("%F %T").to_string())
}

#[test]
fn usual_forms_are_read_and_others_refused() {
    let days = ["2025-03-14", "2025/3/14", "14.03.2025", "14/03/25", "3/14/2025", "14 Mar 2025"];
    let more = ["14-Mar-25", "March 14th, 2025", "Friday, 14 March 2025", "20250314", "45730"];
    for day in [&days[..], &more].concat() {
        assert_eq!(read(&mut Dates::default(), day), "2025-03-14 12:00:00", "{day}");
    }
    for time in [
        "2025-03-14 18:00",
        "2025-03-14T19:00:00+0100",
        "2025-03-14 13:00:00.000-05",
        "2025-03-14 18:00:00 UTC",
        "Fri, 14 Mar 2025 18:00:00 GMT",
        "3/14/2025 6:00 PM",
        "March 14, 2025 at 6:00\u{202f}pm",
        "1741975200",
        "1.7419752e9",
        "1741975200000",
        "45730.75",
    ] {
        assert_eq!(read(&mut Dates::default(), time), "2025-03-14 18:00:00", "{time}");
    }
    for bad in
        ["2025", "2025-02-30", "soon", "0", "NaN", "1.74E+09", "2025-03-14 18:00 EST", "9:30"]
    {
        assert_eq!(read(&mut Dates::default(), bad), "refused", "{bad}");
    }
    let mut lisbon = Dates::new(None, chrono_tz::Europe::Lisbon);
    assert_eq!(read(&mut lisbon, "2025-07-01 10:00"), "2025-07-01 09:00:00");
    assert_eq!(read(&mut lisbon, "2025-03-30 01:30"), "2025-03-30 01:30:00");
}

#[test]
fn the_order_of_day_and_month_is_shown_by_the_file_or_asked_for() {
    let order = |texts: &[&str]| {
        let mut dates = Dates::default();
        texts.iter().for_each(|text| _ = dates.read(text).unwrap());
        dates.order().map_err(|error| error.to_string())
    };
    assert_eq!(order(&["03/04/2025", "13/04/2025"]), Ok(Some(Order::Dmy)));
    assert_eq!(order(&["4/13/2025", "03/04/2025"]), Ok(Some(Order::Mdy)));
    assert_eq!(order(&["04/04/2025", "03.04.2025"]), Ok(None));
    assert!(order(&["03/04/2025"]).unwrap_err().contains("--date-order"));
    assert!(order(&["03/04/2025", "13/04/2025", "04/13/2025"]).is_err());
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn a_written_time_is_read_back(seconds in 100_000_000..3_000_000_000_i64, quarters in -48..56) {
        let time = DateTime::from_timestamp(seconds, 0).unwrap();
        let local = time.with_timezone(&FixedOffset::east_opt(quarters * 900).unwrap());
        for form in ["%+", "%F %T%z", "%m/%d/%Y %I:%M:%S %p %:z", "%a, %e %b %Y %T %z", "%s", "%s000"] {
            let text = local.format(form).to_string();
            let read = Dates::new(Some(Order::Mdy), Default::default()).read(&text);
            prop_assert_eq!(read.ok(), Some(time), "{}", text);
        }
    }
}
