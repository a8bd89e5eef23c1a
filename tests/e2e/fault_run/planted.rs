//! The run's checks can fail: each kind of breach is planted in the database, and found.

use keepsake_tests::prelude::*;
use rand::prelude::*;

use super::Run;
use super::client::{Action, Client};
use super::ledger::{Breach, Owner, sentence};

/// Makes the gateways load every user again.
const RELOAD: &str = "UPDATE users SET epoch = epoch + 1";

#[tokio::test]
async fn each_planted_breach_is_caught() {
    let run = Run::start(Setup::default()).await;
    let client = |project, user| {
        let seed = (10 * project + user) as u64;
        Client::new(run.caller(Owner { project, user }), StdRng::seed_from_u64(seed))
    };
    let mut ours = client(0, 0);
    // The facts 0 to 3.
    ours.act(Action::Chat, "erased").await;
    ours.act(Action::ForgetSession, "erased").await;
    ours.act(Action::Chat, "kept").await;
    client(0, 1).act(Action::Chat, "kept").await;
    client(1, 0).act(Action::Chat, "kept").await;
    let [erased, kept, other_users, other_projects] = [0, 1, 2, 3].map(sentence);

    let breaches = async || {
        run.audit().await;
        std::mem::take(&mut run.world.ledger.lock().breaches)
    };
    let clean = breaches().await;
    assert!(clean.is_empty(), "{clean:?}");

    let turn = format!("kind = 'turn' AND text = '{kept}'");
    let plant = |text: &str| {
        format!(
            "INSERT INTO items (project_id, user_id, id, version, kind, text, said_at, session_id,
                                role, speaker)
             SELECT project_id, user_id, gen_random_uuid(), version, kind, '{text}', said_at,
                    session_id, role, 'planted'
             FROM items WHERE {turn};
             INSERT INTO vectors (project_id, user_id, item_id, model_id, start_byte, end_byte,
                                  version, embedding)
             SELECT i.project_id, i.user_id, id, model_id, 0, length(text), i.version, embedding
             FROM items i, (SELECT * FROM vectors LIMIT 1) v WHERE speaker = 'planted'"
        )
    };
    let uproot = "DELETE FROM items WHERE speaker = 'planted'".to_owned();
    let set_jobs = |state| format!("UPDATE jobs SET state = '{state}' WHERE kind = 'purge'");
    let move_turn = |session| format!("UPDATE items SET session_id = '{session}' WHERE {turn}");
    for (breach, planting, undoing) in [
        (Breach::Lost, move_turn("nowhere"), move_turn("kept")),
        (Breach::StoredTwice, plant(&kept), uproot.clone()),
        (Breach::Crossed, plant(&other_users), uproot.clone()),
        (Breach::Crossed, plant(&other_projects), uproot.clone()),
        (Breach::ErasedReturned, plant(&erased), uproot.clone()),
        (Breach::JobUnfinished, set_jobs("dead"), set_jobs("done")),
    ] {
        run.stack.execute(&planting).await;
        assert_eq!(Vec::from_iter(breaches().await.into_keys()), [breach], "{planting}");
        run.stack.execute(&undoing).await;
    }

    // What reaches only the model is caught too.
    run.stack.execute(&format!("{}; {RELOAD}", plant(&format!("{erased} {other_users}")))).await;
    ours.act(Action::Chat, "kept").await;
    run.stack.execute(&uproot).await;
    let found = breaches().await;
    for breach in [Breach::Crossed, Breach::ErasedReturned] {
        assert!(found[&breach].iter().any(|case| case.contains("a chat prompt")), "{found:?}");
    }
}
