//! Fills a store with users by SQL, far faster than the API could.

use futures::future::join_all;
use keepsake_tests::prelude::*;

/// Makes the users `copy1`, `copy2` and so on.
pub async fn copy_user(stack: &Stack, user: &str, copies: u64) {
    copy_as(stack, user, "copy", copies).await;
}

/// The copies' rows are interleaved a version at a time, as those of users who are active together
/// would be.
pub async fn copy_as(stack: &Stack, user: &str, prefix: &str, copies: u64) {
    let tables = ["users", "sessions", "items", "vectors", "provenance"].map(async |table| {
        let version = if table == "provenance" || copies == 1 { "0::int" } else { "version" };
        let columns = format!(
            "SELECT string_agg(quote_ident(column_name), ', ') AS names FROM information_schema.columns
             WHERE table_name = '{table}' AND column_name <> 'user_id' AND is_generated = 'NEVER'"
        );
        let columns = stack.sql(&columns).await[0]["names"].take();
        let columns = columns.as_str().expect("the table has columns");
        let mut copy = "SET session_replication_role = replica; SET jit = off;".to_owned();
        let rows = format!("FROM {table} WHERE user_id = '{user}'");
        for row in stack.sql(&format!("SELECT DISTINCT {version} AS version {rows} ORDER BY 1")).await {
            // OFFSET keeps the planner from turning the loops inside out.
            copy += &format!(
                "WITH original AS MATERIALIZED (SELECT * {rows} AND {version} = {})
                 INSERT INTO {table} (user_id, {columns})
                 SELECT made.* FROM generate_series(1, {copies}) n,
                     LATERAL (SELECT '{prefix}' || n, {columns} FROM original OFFSET 0) made;",
                row["version"]
            );
        }
        stack.execute(&format!("{copy} ANALYZE {table}")).await;
    });
    join_all(tables).await;
}
