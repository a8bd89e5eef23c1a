//! Tests that walk the contract and the schema, so that no new call, field or table is forgotten.

mod access;
mod limits;
mod plans;
mod requests;
mod residue;
mod schema;
mod subject;

use std::collections::BTreeMap;

use keepsake_tests::prelude::*;

use crate::faults::light_stack;

/// Every collection counts as large, so that the tables for those have rows too.
async fn start(setup: Setup) -> (Stack, FakeEmbeddings) {
    let (stack, embedder) = light_stack(setup.env("KEEPSAKE_LARGE_PASSAGES", 1)).await;
    stack.model.extraction.answer_with(each_turn);
    (stack, embedder)
}

fn column(rows: Vec<Value>, name: &str) -> Vec<String> {
    rows.iter().map(|row| row[name].as_str().unwrap().to_owned()).collect()
}

async fn tables_with(stack: &Stack, name: &str) -> Vec<String> {
    let tables = format!(
        "SELECT relname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
         WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p') AND attname = '{name}'"
    );
    column(stack.sql(&tables).await, "relname")
}

/// A digest of the rows that meet `condition`, for each table that has the column `key`.
async fn digests(stack: &Stack, key: &str, condition: &str) -> BTreeMap<String, Value> {
    let digest = |table| {
        format!(
            "SELECT '{table}' AS name, md5(string_agg(t::text, '' ORDER BY t::text))
             FROM {table} t WHERE {condition}"
        )
    };
    let digests = Vec::from_iter(tables_with(stack, key).await.into_iter().map(digest));
    let rows = stack.sql(&digests.join(" UNION ALL ")).await;
    let mut digests: BTreeMap<_, _> = column(rows.clone(), "name").into_iter().zip(rows).collect();
    // Earlier recalls are counted a little later.
    digests.remove("memory_uses");
    digests
}
