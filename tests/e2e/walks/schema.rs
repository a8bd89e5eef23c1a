//! What the database itself enforces, whatever a service asks of it.

use keepsake_tests::prelude::*;
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};

use super::subject::Subject;
use super::{column, start, tables_with};

const NOT_ALLOWED: &str = "42501";
/// Nothing that users say is in these.
const OPEN_TO_SYSTEM: [&str; 7] = [
    "_sqlx_migrations",
    "api_keys",
    "embedding_models",
    "installation",
    "jobs",
    "projects",
    "users",
];

/// The number that `query` gives after `scope`, as the services' login, or else its SQLSTATE.
async fn attempt(stack: &Stack, scope: &str, query: &str) -> Result<i64, String> {
    let mut connection = PgConnection::connect(stack.service_url()).await.unwrap();
    let statements = AssertSqlSafe(format!("BEGIN; {scope}; {query}"));
    let row = sqlx::raw_sql(statements).fetch_one(&mut connection).await;
    row.map(|row| row.get(0)).map_err(|it| it.as_database_error().unwrap().code().unwrap().into())
}

#[tokio::test]
async fn row_level_security_binds_the_services_on_every_table() {
    let (stack, _embedder) = start(Setup::default()).await;
    Subject::fill(&stack, &stack, "Quorline").await;
    Subject::fill(&stack, &stack.new_project("other").await, "Vantrope").await;
    let projects = stack.sql("SELECT project_id FROM projects ORDER BY name").await;
    let [ours, theirs] = &column(projects, "project_id")[..] else { panic!("two projects") };
    let no_project = "SET ROLE keepsake_tenant";
    let tenant = format!("{no_project}; SET keepsake.project = '{ours}'");

    for table in tables_with(&stack, "project_id").await {
        let rows =
            async |id| stack.count(&format!("{table} WHERE project_id = '{id}'")).await as i64;
        let own = rows(ours).await;
        assert!(own > 0 && rows(theirs).await > 0, "{table} is empty: make Subject::write fill it");
        let count = format!("SELECT count(*) FROM {table}");
        assert_eq!(attempt(&stack, &tenant, &count).await, Ok(own), "{table}");
        assert_eq!(attempt(&stack, no_project, &count).await, Ok(0), "{table}");
        let counted =
            |change| format!("WITH hit AS ({change} RETURNING 1) SELECT count(*) FROM hit");
        let delete = counted(format!("DELETE FROM {table} WHERE project_id = '{theirs}'"));
        assert_eq!(attempt(&stack, &tenant, &delete).await, Ok(0), "{table}");
        let give_away = counted(format!("UPDATE {table} SET project_id = '{theirs}'"));
        assert_eq!(attempt(&stack, &tenant, &give_away).await, Err(NOT_ALLOWED.into()), "{table}");
    }

    // A view runs as its owner, so it must keep to the project by itself.
    let views = stack.sql("SELECT viewname FROM pg_views WHERE schemaname = 'public'").await;
    for view in column(views, "viewname") {
        let foreign = format!("{view} WHERE project_id <> '{ours}'");
        assert!(stack.count(&foreign).await == 0, "{view} needs no project");
        let theirs = format!("{no_project}; SET keepsake.project = '{theirs}'");
        let count = format!("SELECT count(*) FROM {foreign}");
        assert!(attempt(&stack, &theirs, &count).await.unwrap() > 0, "{view}");
        assert_eq!(attempt(&stack, &tenant, &count).await, Ok(0), "{view}");
    }

    let relations = "SELECT relname FROM pg_class
        WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')";
    for table in column(stack.sql(relations).await, "relname") {
        // It needs the right to read any one column.
        let count = format!("SELECT count(*) FROM {table}");
        assert_eq!(attempt(&stack, "", &count).await, Err(NOT_ALLOWED.into()), "{table}");
        let by_system = attempt(&stack, "SET ROLE keepsake_system", &count).await;
        assert_eq!(by_system.is_ok(), OPEN_TO_SYSTEM.contains(&table.as_str()), "{table}");
    }
    for scope in ["SET ROLE postgres", "SET ROLE keepsake_tenant; CREATE TABLE spare ()"] {
        assert_eq!(attempt(&stack, scope, "SELECT 1::bigint").await, Err(NOT_ALLOWED.into()));
    }

    let roles = "SELECT rolname FROM pg_roles WHERE pg_has_role('keepsake', oid, 'MEMBER')";
    let mut names = column(stack.sql(roles).await, "rolname");
    names.sort();
    assert_eq!(names, ["keepsake", "keepsake_system", "keepsake_tenant"]);
    let mighty = format!(
        "{roles} AND (rolsuper OR rolbypassrls OR rolcreaterole OR rolcreatedb OR rolreplication
                      OR oid IN (SELECT relowner FROM pg_class))"
    );
    assert_eq!(stack.sql(&mighty).await, [Value::Null; 0]);
}

#[tokio::test]
async fn jobs_which_every_writer_can_see_hold_no_text() {
    let (stack, _embedder) = start(Setup::default()).await;
    stack.model.extraction.fail_once(Fault::Status(400));
    stack.model.extraction.fail(Fault::Status(401));
    let turns = json!([{"role": "user", "text": "Ysolmere", "speaker": "Ysolmere"}]);
    let capture = json!({"userId": "ada", "sessionId": "one", "turns": turns});
    let job = stack.post("Capture", capture).await["extractionJobId"].take();
    stack.execute("UPDATE jobs SET run_at = now() WHERE state = 'queued'").await;
    eventually("it has failed", async || stack.job(&job).await["error"] != "").await;
    assert_eq!(stack.residue("Ysolmere").await, ["table items"]);
}

#[tokio::test]
async fn every_unique_key_of_a_users_table_starts_with_the_shard_key() {
    let (stack, _embedder) = start(Setup::default().writers(0)).await;
    for table in tables_with(&stack, "user_id").await {
        let keys = format!(
            "SELECT pg_get_indexdef(indexrelid) AS key FROM pg_index
             WHERE indrelid = '{table}'::regclass AND indisunique"
        );
        let keys = column(stack.sql(&keys).await, "key");
        let are_sharded = keys.iter().all(|key| key.contains(" USING btree (project_id, user_id"));
        assert!(!keys.is_empty() && are_sharded, "{table}: {keys:?}");
    }
}
