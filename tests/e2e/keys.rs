//! Making, rotating and revoking keys and projects.

use keepsake_tests::prelude::*;

async fn printed(mut command: tokio::process::Command) -> String {
    let output = command.output().await.expect("the command runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

async fn works(api: &Api) -> bool {
    api.try_post("GetProfile", json!({"userId": "mira"})).await.is_ok()
}

#[tokio::test]
async fn a_key_is_made_rotated_and_revoked_on_every_replica() {
    let mut stack = Setup::default().writers(0).start().await;
    let other = stack.add_gateway().await;
    let newest =
        async || printed(stack.cli(&["keys", "list"])).await.lines().next().unwrap().to_owned();

    let first =
        printed(stack.cli(&["keys", "create", "app", "--access", "read", "--user", "mira"])).await;
    assert!(works(&other.with_key(&first)).await);
    assert_eq!(stack.residue(&first).await, [""; 0]);
    let line = newest().await;
    assert!(line.ends_with("read   app  (only mira)"), "{line}");

    let second = printed(stack.cli(&["keys", "rotate", &line[..36], "--overlap", "1h"])).await;
    let rotated = other.with_key(&second);
    assert!(works(&rotated).await && works(&stack.with_key(&first)).await);
    assert_eq!(
        rotated.refused("GetProfile", json!({"userId": "jon"})).await.reason,
        "KEY_NOT_ALLOWED"
    );

    printed(stack.cli(&["keys", "revoke", &newest().await[..36]])).await;
    eventually("the other gateway refuses the key", async || !works(&rotated).await).await;
    assert!(!works(&stack.with_key(&second)).await);
}

#[tokio::test]
async fn an_operator_makes_a_project_with_its_own_data() {
    let stack = Setup::default().writers(0).start().await;
    stack.remember("mira", "Keeps hens").await;
    let key = printed(stack.cli(&[
        "project",
        "shop",
        "--database-url",
        stack.service_url(),
        "--redis-url",
        &stack.redis.url(),
    ]))
    .await;
    let shop = stack.with_key(&key);
    assert_eq!(shop.post("GetProject", json!({})).await["name"], "shop");
    assert_eq!(shop.memories("mira").await, [""; 0]);
}
