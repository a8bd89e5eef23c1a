//! Backup and restore as the manual gives them, under services that keep running.

use keepsake_devstack::database_programs;
use keepsake_tests::new_dir;
use keepsake_tests::prelude::*;
use reqwest::Url;

use super::{run, tool};

#[tokio::test]
async fn a_restore_brings_back_the_backup_and_nothing_that_was_cached_since() {
    let mut stack = Setup::default().own_postgres().start().await;
    let (programs, dir) = (database_programs().await.unwrap(), new_dir());
    let database = &stack.admin_url().to_owned();
    let name = Url::parse(database).unwrap().path()[1..].to_owned();
    let server = &database.replace(&name, "postgres");
    let pg = async |program: &str, args: &[&str]| {
        let mut command = tool(programs.join(program));
        command.args(args).current_dir(&dir);
        run(command).await.unwrap()
    };

    stack.chat("mira", "talk", "I keep hens.").await;
    stack.remember("jon", "Plays the oboe").await;
    stack.settle().await;
    let other = stack.new_project("other").await;
    pg("pg_dumpall", &["--roles-only", "--file=roles.sql", "--dbname", server]).await;
    pg("pg_dump", &["--format=custom", "--file=keepsake.dump", database]).await;

    // Without a writer, only the calls below raise versions.
    stack.writers.clear();
    stack.chat("mira", "talk", "I keep llamas.").await;
    assert!(stack.recall("mira", "llamas").await.contains(&"I keep llamas.".into()));
    stack.post("Forget", json!({"userId": "jon", "all": true})).await;
    assert_eq!(stack.recall("jon", "oboe").await, [""; 0]);
    let version = "SELECT version, epoch FROM users WHERE user_id = 'mira'";
    let lost = stack.sql(version).await;

    // All that a new server would lack.
    let drop_database = format!("DROP DATABASE {name} WITH (FORCE)");
    let drop_roles = "DROP ROLE keepsake, keepsake_tenant, keepsake_system";
    for statement in [drop_database.as_str(), "DROP DATABASE migrated", drop_roles] {
        pg("psql", &["--command", statement, server]).await;
    }
    pg("psql", &["--file=roles.sql", server]).await;
    pg("pg_restore", &["--create", "--exit-on-error", "--dbname", server, "keepsake.dump"]).await;

    // Other turns bring the user to the very version that the gateway and Redis hold.
    for said in ["I keep geese.", "They are loud."] {
        stack.capture("mira", "talk", &[said], false).await;
    }
    assert_eq!(stack.sql(version).await, lost);
    let recalled = stack.recall("mira", "I keep").await.concat();
    assert!(recalled.contains("hens") && recalled.contains("geese"), "{recalled}");
    assert!(!recalled.contains("llamas"), "{recalled}");
    stack.chat("mira", "talk", "What do I keep?").await;
    let prompt = stack.model.chat.last_request().raw.to_string();
    assert!(prompt.contains("geese") && !prompt.contains("llamas"), "{prompt}");

    // Keys, grants and row-level security are back.
    stack.add_writer().await;
    stack.settle().await;
    assert_eq!(other.recall("mira", "hens").await, [""; 0]);
    assert_eq!(stack.count("pg_class WHERE relname = 'items' AND relrowsecurity").await, 1);

    // So is what was erased after the backup, until it is erased again.
    assert_eq!(stack.recall("jon", "oboe").await, ["Plays the oboe"]);
    stack.post("Forget", json!({"userId": "jon", "all": true})).await;
    stack.settle().await;
    assert_eq!(stack.residue("oboe").await, [""; 0]);
}
