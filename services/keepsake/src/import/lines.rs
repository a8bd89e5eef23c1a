//! Reads an export: a header, one record on each line, and an end.

use std::io::{BufRead, Read};

use anyhow::{Result, anyhow, bail, ensure};
use keepsake_contract::records::from_line;
use keepsake_contract::v1::Record;
use keepsake_contract::v1::record::Body;

use crate::client::printable;

/// The longest document, with every byte escaped.
const MAX_LINE_BYTES: usize = 80 << 20;
const NO_HEADER: &str = r#"an export starts with {"header":{"format":"keepsake","version":1}}"#;

/// Exports that were joined into one file are read one after the other.
pub struct Lines<Text> {
    text: Text,
    line: u64,
    /// How many records followed the header; `None` outside an export.
    records: Option<u64>,
    has_header: bool,
}

impl<Text: BufRead> Lines<Text> {
    pub fn new(text: Text) -> Self {
        Self { text, line: 0, records: None, has_header: false }
    }

    fn next_record(&mut self) -> Result<Option<Record>> {
        while let Some(line) = self.next_line()? {
            if line.trim_ascii().is_empty() {
                continue;
            }
            let record = from_line(line.trim_ascii_end()).map_err(|fault| {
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

impl<Text: BufRead> Iterator for Lines<Text> {
    /// A record with an owner, and its line.
    type Item = Result<(u64, Record)>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = self.next_record().transpose()?;
        let line = self.line;
        Some(record.map(|record| (line, record)).map_err(|error| anyhow!("line {line}: {error}")))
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
        let records = Lines::new(file).map(|numbered| numbered.map(|(_, record)| record));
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
