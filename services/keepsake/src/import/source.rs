//! The inputs of an import, which are read once for each pass.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use keepsake_contract::v1::Record;

use super::read::{Finding, Input, Options, Reader, read_all};
use super::report::{Survey, progress};
use crate::terminal::{excerpt, note};

pub struct Source {
    inputs: Vec<Input>,
    options: Options,
}

impl Source {
    pub fn open(files: Vec<PathBuf>, options: Options) -> Result<Self> {
        Ok(Self { inputs: files.into_iter().map(Input::open).collect::<Result<_>>()?, options })
    }

    /// Reports each skipped row, and settles the order of dates.
    pub fn survey(&mut self, verbose: bool) -> Result<Survey> {
        let (mut survey, bar) = (Survey::default(), progress("Reading"));
        let tell = |line: String| bar.suspend(|| note(excerpt(&line)));
        let mut sink = |place, finding| {
            match finding {
                Finding::Record(record) => survey.count(*record),
                Finding::Skipped(cause) => {
                    tell(format!("Skipped {place}: {cause}"));
                    survey.skip(place, cause);
                }
                Finding::Omitted(what) => {
                    *survey.omitted.entry(what).or_default() += 1;
                    verbose.then(|| tell(format!("Left out {place}: {what}")));
                }
            }
            Ok(())
        };
        let mut reader = Reader::new(&self.options, bar.clone(), &mut sink);
        read_all(&mut reader, &self.inputs)?;
        let Reader { dates, ambiguous_at, undated, unused, sources, .. } = reader;
        ensure!(survey.records > 0 || survey.skipped == 0, "every row was skipped");
        self.options.date_order = dates.order().context(ambiguous_at.unwrap_or_default())?;
        (survey.undated, survey.unused_columns, survey.sources) = (undated, unused, sources);
        survey.assumed_utc = dates.used_zone && self.options.time_zone.is_none();
        Ok(survey)
    }

    pub fn records(
        &self,
        progress: ProgressBar,
        mut take: impl FnMut(String, Record) -> Result<()>,
    ) -> Result<()> {
        let mut sink = |place, finding| match finding {
            Finding::Record(record) => take(place, *record),
            _ => Ok(()),
        };
        read_all(&mut Reader::new(&self.options, progress, &mut sink), &self.inputs)
    }
}
