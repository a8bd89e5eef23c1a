//! Reads items together with their vectors.

use futures::TryStreamExt;
use half::f16;
use keepsake_recall::{Item, Passage};
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::query::Query;
use sqlx::{FromRow, Postgres, Row};
use uuid::Uuid;

use crate::items::ItemRow;
use crate::{Read, Result};

/// Selects a row for each passage that has a vector of the model `$3`, or one for an item with
/// none. Only an item's first passage brings its text. The arguments continue the query.
macro_rules! select_embedded {
    ($($rest:expr),*) => {
        concat!(
            "SELECT ",
            $crate::items::item_columns!("CASE WHEN coalesce(v.start_byte, 0) = 0 OR NOT EXISTS (
                SELECT FROM vectors earlier WHERE project_id = $1 AND user_id = $2 AND item_id = i.id
                    AND model_id = $3 AND earlier.start_byte < v.start_byte) THEN i.text END"),
            ", i.hidden IS NOT NULL AS is_hidden, v.start_byte, v.end_byte, halfvec_send(v.embedding)
             FROM items i LEFT JOIN vectors v
                 ON v.project_id = $1 AND v.user_id = $2 AND v.item_id = i.id AND v.model_id = $3
             WHERE i.project_id = $1 AND i.user_id = $2 ",
            $($rest),*
        )
    };
}
pub(crate) use select_embedded;

pub(crate) struct Embedded {
    pub item: Item,
    pub is_hidden: bool,
}

impl Read {
    /// Gives each item of a [`select_embedded`] as it arrives. An item's rows must stand together.
    pub(crate) async fn each_embedded(
        &mut self,
        query: Query<'_, Postgres, PgArguments>,
        mut each: impl FnMut(Embedded),
    ) -> Result<()> {
        let mut finish = |mut whole: Embedded| {
            whole.item.passages.sort_by_key(|passage| passage.range.start);
            each(whole);
        };
        let (mut rows, mut open) = (query.fetch(&mut *self.tx), None::<Embedded>);
        while let Some(row) = rows.try_next().await? {
            let id: Uuid = row.try_get_unchecked(0)?;
            open.take_if(|open| open.item.id != id).map(&mut finish);
            let Embedded { item, .. } = match &mut open {
                Some(open) => {
                    open.item.text +=
                        row.try_get_unchecked::<Option<&str>, _>(3)?.unwrap_or_default();
                    open
                }
                None => open.insert(Embedded {
                    item: ItemRow::from_row(&row)?.0,
                    is_hidden: row.try_get_unchecked(row.len() - 4)?,
                }),
            };
            item.passages.extend(passage(&row)?);
        }
        open.map(finish);
        Ok(())
    }
}

/// From the last three columns. A vector is sent as two words of header and a word for each value.
fn passage(row: &PgRow) -> sqlx::Result<Option<Passage>> {
    let last = row.len() - 1;
    let Some(sent) = row.try_get_unchecked::<Option<&[u8]>, _>(last)? else { return Ok(None) };
    let (start, end): (i32, i32) =
        (row.try_get_unchecked(last - 2)?, row.try_get_unchecked(last - 1)?);
    let values = sent.as_chunks().0[2..].iter().copied().map(f16::from_be_bytes);
    Ok(Some(Passage { range: start as usize..end as usize, vector: values.collect() }))
}
