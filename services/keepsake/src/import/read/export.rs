//! Reads Keepsake's own export: a header, one record on each line, and an end.

use std::io::{BufRead, Read};

use anyhow::{Result, anyhow, bail, ensure};
use chrono::SecondsFormat;
use keepsake_contract::Fault;
use keepsake_contract::records::from_line;
use keepsake_contract::size::check_json;
use keepsake_contract::v1::Record;
use keepsake_contract::v1::record::Body;
use prost_reflect::{MessageDescriptor, ReflectMessage};
use serde_json::Value;

use super::{Finding, Reader};
use crate::dates::Dates;
use crate::terminal::printable;

/// The longest document, with every byte escaped.
const MAX_LINE_BYTES: usize = 80 << 20;
const NO_HEADER: &str = r#"an export starts with {"header":{"format":"keepsake","version":1}}"#;

/// Its records rest on one another, so a bad one stops the import.
pub fn read(reader: &mut Reader, text: impl BufRead) -> Result<()> {
    let mut lines = Lines::new(text);
    while let Some(mut record) = lines.next(&mut reader.dates)? {
        let place = format!("line {}", lines.line);
        if record.project_wide {
            let is_free = reader.options.user.is_none();
            ensure!(is_free, "{place}: --user needs a file of one user, and this holds more");
        } else if let Some(owned) = reader.owned(&place, &record.user_id)? {
            record.user_id = owned.user_id;
        }
        reader.found(&place, Finding::Record(Box::new(record)))?;
    }
    Ok(())
}

/// Exports that were joined into one file are read one after the other.
struct Lines<Text> {
    text: Text,
    line: u64,
    /// How many records followed the header; `None` outside an export.
    records: Option<u64>,
    has_header: bool,
}

impl<Text: BufRead> Lines<Text> {
    fn new(text: Text) -> Self {
        Self { text, line: 0, records: None, has_header: false }
    }

    /// The next record that has an owner.
    fn next(&mut self, dates: &mut Dates) -> Result<Option<Record>> {
        self.next_record(dates).map_err(|error| anyhow!("line {}: {error}", self.line))
    }

    fn next_record(&mut self, dates: &mut Dates) -> Result<Option<Record>> {
        while let Some(line) = self.next_line()? {
            if line.trim_ascii().is_empty() {
                continue;
            }
            let record = parse(line.trim_ascii_end(), dates).map_err(|fault| {
                let cause = printable(&fault.message).replace(" at line 1 column", " at column");
                match self.records {
                    None => anyhow!("{cause}; {NO_HEADER}"),
                    Some(_) if line.ends_with(b"\n") => anyhow!(cause),
                    Some(_) => anyhow!("{cause}; the file ends here, so it may be cut short"),
                }
            })?;
            match (&record.body, self.records) {
                (Some(Body::Header(_)), None) => (self.records, self.has_header) = (Some(0), true),
                (_, None) => bail!("{NO_HEADER}"),
                (Some(Body::Header(_)), _) => bail!("the export before this header is cut short"),
                (Some(Body::End(end)), Some(found)) => {
                    let promised = end.records.map_or(found, u64::from);
                    ensure!(
                        promised == found,
                        r#"the export had {promised} records and now has {found}; if that is meant, make this line {{"end":{{}}}}"#
                    );
                    self.records = None;
                }
                (_, Some(found)) => {
                    ensure!(
                        record.project_wide == record.user_id.is_empty(),
                        "userId is required, unless projectWide is set"
                    );
                    self.records = Some(found + 1);
                    return Ok(Some(record));
                }
            }
        }
        ensure!(self.has_header, "the file is empty");
        ensure!(self.records.is_none(), r#"the export is cut short: {{"end":{{}}}} is missing"#);
        Ok(None)
    }

    fn next_line(&mut self) -> Result<Option<Vec<u8>>> {
        self.line += 1;
        let mut line = Vec::new();
        (&mut self.text).take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line)?;
        ensure!(line.len() <= MAX_LINE_BYTES, "it is longer than {MAX_LINE_BYTES} bytes");
        Ok((!line.is_empty()).then_some(line))
    }
}

/// The contract takes times in one form only, and a data tool may have written them in another.
fn parse(line: &[u8], dates: &mut Dates) -> Result<Record, Fault> {
    from_line(line).or_else(|fault| {
        check_json(line)?;
        let mut record = serde_json::from_slice(line).unwrap_or_default();
        match respell_times(&mut record, &Record::default().descriptor(), dates) {
            0 => Err(fault),
            _ => from_line(record.to_string().as_bytes()),
        }
    })
}

/// Gives how many times it changed.
fn respell_times(value: &mut Value, message: &MessageDescriptor, dates: &mut Dates) -> usize {
    match value {
        Value::Array(list) => list.iter_mut().map(|it| respell_times(it, message, dates)).sum(),
        Value::Object(members) => {
            let respell = |(name, value): (&String, _)| {
                let field =
                    message.get_field_by_json_name(name).or(message.get_field_by_name(name));
                Some(respell_times(value, field?.kind().as_message()?, dates))
            };
            members.iter_mut().filter_map(respell).sum()
        }
        Value::String(text) if message.full_name() == "google.protobuf.Timestamp" => {
            let Ok(time) = dates.read(text) else { return 0 };
            let written =
                std::mem::replace(text, time.to_rfc3339_opts(SecondsFormat::AutoSi, true));
            usize::from(written != *text)
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use keepsake_contract::records::{header, to_line};
    use keepsake_contract::v1::{EndRecord, TurnRecord};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn turns() -> impl Strategy<Value = Vec<Record>> {
        let turn = |(text, note): (String, String)| Record {
            user_id: "ada".into(),
            body: Some(Body::Turn(TurnRecord {
                id: uuid::Uuid::max().to_string(),
                session_id: "one".into(),
                role: "user".into(),
                said_at: Some(Default::default()),
                metadata: [("note".into(), note)].into(),
                text,
                ..TurnRecord::default()
            })),
            ..Record::default()
        };
        let text = "([\n\r\"\\\\{}\u{2028}\u{feff}]|[^\\x00]){0,12}";
        prop::collection::vec((text, text).prop_map(turn), 1..4)
    }

    fn lines(records: &[Record]) -> Vec<String> {
        let end = Body::End(EndRecord { records: Some(records.len() as u32) });
        let end = Record { body: Some(end), ..Record::default() };
        [&[header()], records, &[end]].concat().iter().map(to_line).collect()
    }

    fn read(file: &[u8]) -> Result<Vec<Record>, String> {
        let (mut lines, mut dates) = (Lines::new(file), Dates::default());
        let records = std::iter::from_fn(|| lines.next(&mut dates).transpose());
        records.collect::<Result<_>>().map_err(|error| error.to_string())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 96, ..ProptestConfig::default() })]
        #[test]
        fn what_is_written_is_read_whatever_ends_its_lines(records in turns(), end in " ?\r?\n{1,2}") {
            prop_assert_eq!(read(lines(&records).join(&end).as_bytes()), Ok(records));
        }

        #[test]
        fn a_cut_or_a_lost_line_is_noticed(records in turns(), place: prop::sample::Index) {
            let mut lines = lines(&records);
            let file = lines.join("\n").into_bytes();
            prop_assert!(read(&file[..place.index(file.len())]).is_err());
            lines.remove(place.index(lines.len()));
            prop_assert!(read(lines.join("\n").as_bytes()).is_err());
        }

        #[test]
        fn rubbish_is_reported_with_its_line(records in turns(), place: prop::sample::Index, bytes: Vec<u8>) {
            let mut lines: Vec<_> = lines(&records).into_iter().map(String::into_bytes).collect();
            let at = place.index(lines.len());
            lines[at].pop();
            lines[at].extend(bytes.into_iter().filter(|byte| !b"\n}".contains(byte)));
            let error = read(&lines.join(&b'\n')).unwrap_err();
            prop_assert!(error.starts_with(&format!("line {}: ", at + 1)), "{}", error);
        }
    }

    #[test]
    fn a_respelled_time_is_read_and_text_that_looks_like_one_is_kept() {
        let file = |time: &str| {
            let turn = serde_json::json!({"id": uuid::Uuid::max().to_string(), "sessionId": "one", "role": "user",
                "text": "2025-03-04 10:20:30Z", "metadata": {"saidAt": "2025-03-04 10:20"}, "saidAt": time});
            let line = serde_json::json!({"userId": "ada", "turn": turn});
            read(format!("{}\n{line}\n{{\"end\":{{}}}}", to_line(&header())).as_bytes())
        };
        let clean = file("2025-03-04T10:20:30Z").unwrap();
        for time in ["2025-03-04 10:20:30Z", "2025-03-04 11:20:30+01:00", "2025-03-04 10:20:30"] {
            assert_eq!(file(time).unwrap(), clean);
        }
        assert!(file("soon").unwrap_err().starts_with("line 2: turn.saidAt"));
    }

    #[test]
    fn fuzz_import_lines() {
        let file = r#"{"header":{"format":"keepsake","version":1}}
            {"userId":"a","user":{"timeZone":"UTC","lastActiveAt":"2026-01-01T00:00:00Z"}}
            {"projectWide":true,"settings":{"categories":["a\u00e9"],"dailyTokenCap":7}}
            {"end":{"records":2}}"#;
        assert_eq!(read(file.as_bytes()).unwrap().len(), 2);
        keepsake_fuzz::bytes(&[file], |file| match read(file) {
            Ok(records) => assert_eq!(read(lines(&records).join("\n").as_bytes()), Ok(records)),
            Err(error) => assert!(error.starts_with("line ") && !error.contains('\u{1b}')),
        });
    }
}
