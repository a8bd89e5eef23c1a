//! Collections above the size limit, which are searched in PostgreSQL.

use keepsake_tests::prelude::*;

const THINGS: [&str; 8] =
    ["kayak", "violin", "orchard", "kiln", "telescope", "bicycle", "beehive", "loom"];
const DEEDS: [&str; 5] = ["repaired", "bought", "painted", "borrowed", "sold"];

async fn start(limit: u32, dimensions: usize) -> (Stack, FakeEmbeddings) {
    let fake = FakeEmbeddings::start(EmbeddingFormat::OpenAi, dimensions).await;
    let setup = Setup::default().embeddings(&fake).env("KEEPSAKE_LARGE_PASSAGES", limit);
    (setup.start().await, fake)
}

async fn reaches(stack: &Stack, user: &str, tier: &str) {
    let rows = format!("users WHERE user_id = '{user}' AND tier = '{tier}'");
    eventually(&rows, async || stack.count(&rows).await == 1).await;
}

/// 40 turns, a day after the session before.
async fn chatter(api: &Api, user: &str, session: u32) {
    let turn = |n: usize| {
        let text = format!("I {} the {}{}", DEEDS[n % 5], THINGS[n % 8], " again".repeat(n % 3));
        json!({"role": "user", "text": text, "time": format!("2024-03-{session:02}T10:00:00Z")})
    };
    let (turns, id) = (Vec::from_iter((0..40).map(turn)), session.to_string());
    let request = json!({"userId": user, "sessionId": id, "turns": turns, "wait": true,
        "tags": [id], "holdExtraction": true});
    api.post("Capture", request).await;
}

#[tokio::test]
async fn the_large_path_answers_as_the_one_in_memory_does() {
    let (stack, _fake) = start(100, 64).await;
    stack.model.extraction.push(facts([fact("Lives in Ghent", 1, "I live in Ghent")]));
    stack.say("ada", "home", &["I live in Ghent"]).await;
    let old = stack.post("ListMemories", json!({"userId": "ada"})).await["memories"][0].take();
    let remember = async |mut memory: Value| {
        memory["userId"] = "ada".into();
        stack.post("Remember", memory).await["memory"]["id"].take()
    };
    let porto = remember(json!({"text": "Moved to Porto", "supersedes": old["id"]})).await;
    remember(json!({"text": "Reply in French", "standing": true})).await;
    remember(json!({"text": "Locker QX-4417", "agentId": "coach", "private": true})).await;
    for session in 1..=10 {
        chatter(&stack, "ada", session).await;
    }
    reaches(&stack, "ada", "large").await;

    let queries = [
        json!({"query": "Where do I live? Ghent?", "limit": 2}),
        json!({"query": "lives in Ghent", "asOf": old["time"], "limit": 2}),
        json!({"query": "QX-4417", "limit": 1}),
        json!({"query": "QX-4417", "agentId": "coach", "limit": 1}),
        // The sessions are alike, and an approximate search may take any of those that tie.
        json!({"query": "who painted the kayak?", "limit": 3, "filter": {"tags": ["8"]}}),
        json!({"query": "the kiln I sold on 2 March 2024", "limit": 1}),
        json!({"query": "borrowed violin", "limit": 1, "filter": {"tags": ["3"]}}),
        json!({"query": "sold loom", "limit": 1, "filter": {"before": "2024-03-02T00:00:00Z"}}),
        json!({"query": "I moved the kayak to Porto", "filter": {"kinds": ["memory"]}}),
        json!({"query": "anything", "skipSearch": true, "memoryIds": [porto]}),
        json!({"query": "o'neil & (tea:* \\", "limit": 1}),
    ];
    let answers = async || {
        let mut answers =
            vec![stack.post("GetProfile", json!({"userId": "ada"})).await["context"].take()];
        for mut query in queries.clone() {
            query["userId"] = "ada".into();
            answers.push(stack.post("Recall", query).await["context"].take());
        }
        answers
    };
    let large = answers().await;
    let holds = |at: usize, words| large[at].as_str().unwrap().contains(words);
    assert!(holds(0, "Porto") && holds(1, "OUTDATED") && holds(1, "Porto") && holds(1, "French"));
    assert!(holds(2, "Lives in Ghent") && !holds(3, "Locker") && holds(4, "Locker"));
    stack.execute("UPDATE users SET tier = 'growing'").await;
    large.iter().zip(answers().await).for_each(|(large, exact)| assert_eq!(large, &exact));
}

#[tokio::test]
async fn a_rare_speaker_is_found_among_closer_turns_of_others_in_one_search() {
    let (stack, fake) = start(100, 64).await;
    fake.set_vector("pet", &[1.0]);
    fake.set_vector("hamster", &[0.9, 0.44]);
    fake.set_vector("greyhound", &[0.89, 0.0, 0.46]);
    let capture = async |session: &str, turns: Vec<Value>| {
        let request = json!({"userId": "club", "sessionId": session, "turns": turns, "wait": true,
            "holdExtraction": true});
        stack.post("Capture", request).await;
    };
    let turn = |speaker, text: String| json!({"role": "user", "speaker": speaker, "text": text});
    capture("first", vec![turn("Ana Silva", "I adopted a greyhound".into())]).await;
    capture("later", Vec::from_iter((0..400).map(|n| turn("Bo", format!("My hamster {n}"))))).await;
    reaches(&stack, "club", "large").await;

    let before = fake.requests().len();
    assert_eq!(stack.recall("club", "What pet does Ana have?").await[0], "I adopted a greyhound");
    assert_eq!(fake.requests().len(), before + 1);
}

#[tokio::test]
async fn writes_and_erasures_reach_the_mirror_and_a_shrunken_collection_moves_back() {
    let (stack, fake) = start(50, 4096).await;
    chatter(&stack, "bo", 1).await;
    chatter(&stack, "ada", 1).await;
    chatter(&stack, "ada", 2).await;
    reaches(&stack, "ada", "large").await;
    assert_eq!(stack.count("large_vectors").await, 80, "none of Bo's");
    fake.set_vector("watercraft", &[1.0]);
    fake.set_vector("canoe", &[1.0]);
    stack.model.extraction.push(facts([fact(
        "Has a canoe, Quillwort",
        1,
        "My canoe is Quillwort",
    )]));
    stack.say("ada", "boats", &["My canoe is Quillwort. It rains."]).await;
    assert!(stack.recall("ada", "watercraft").await[0].contains("Quillwort"));

    fake.fail(Fault::Status(503));
    let later = [&["The gate code is ZK-9021"][..], &["Fine."; 30]].concat();
    stack.capture("ada", "2", &later[..1], false).await;
    stack.capture("ada", "2", &later[1..], false).await;
    assert_eq!(stack.recall("ada", "ZK-9021").await[0], later[0]);
    fake.heal();

    let memory = stack.post("ListMemories", json!({"userId": "ada"})).await["memories"][0].take();
    stack.post("Forget", json!({"userId": "ada", "memoryId": memory["id"]})).await;
    assert_eq!(stack.residue("Quillwort").await, [""; 0]);
    assert!(stack.recall("ada", "rains").await.concat().contains("It rains"));

    for session in ["2", "boats"] {
        stack.post("Forget", json!({"userId": "ada", "sessionId": session})).await;
    }
    reaches(&stack, "ada", "small").await;
    for table in ["large_vectors", "large_keywords", "large_lexemes"] {
        assert_eq!(stack.count(table).await, 0, "{table}");
    }
    assert!(stack.recall("ada", "violin").await.concat().contains("violin"));
}

#[tokio::test]
async fn a_large_collection_follows_its_vectors_to_another_model() {
    let old = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 64).await;
    let new = FakeEmbeddings::start(EmbeddingFormat::Voyage, 256).await;
    ["poultry", "hens"].iter().for_each(|word| new.set_vector(word, &[1.0]));
    let setup = Setup::default().no_model().embeddings(&new).embeddings(&old);
    let stack = setup.env("KEEPSAKE_LARGE_PASSAGES", 50).start().await;
    stack.say("ada", "farm", &["I keep hens"]).await;
    chatter(&stack, "ada", 1).await;
    chatter(&stack, "ada", 2).await;
    reaches(&stack, "ada", "large").await;

    let mut reembed = stack.cli(&["reembed", new.spec()]);
    assert!(reembed.envs(stack.env.iter().cloned()).output().await.unwrap().status.success());
    assert_eq!(stack.recall("ada", "poultry").await[0], "I keep hens");
    assert_eq!(stack.count("users WHERE tier = 'large' AND passages = 81").await, 1);
    assert_eq!(stack.count("large_vectors").await, 81);
    assert_eq!(stack.count("large_vectors JOIN installation USING (model_id)").await, 81);
}

/// R2. The foreign rows and their index are made in bulk, which is much faster.
#[tokio::test]
async fn fifty_thousand_closer_foreign_facts_do_not_starve_a_search() {
    let (stack, fake) = start(10, 64).await;
    fake.set_vector("Fact", &[0.8, 0.6]);
    fake.set_vector("wanted", &[1.0]);
    for number in 0..12 {
        stack.remember("ines", &format!("Fact {number}")).await;
    }
    reaches(&stack, "ines", "large").await;
    stack.capture("ines", "later", &[""; 12], false).await;
    let crowd = "SET session_replication_role = replica; SET maintenance_work_mem = '256MB';
        DROP INDEX large_vectors_of_model_1;
        INSERT INTO large_vectors SELECT project_id, 'crowd', gen_random_uuid(), 1, 0, l2_normalize(
            (ARRAY[1, random() / 4, random() / 4, random() / 4] || array_fill(0::float8, '{60}'))::halfvec)
        FROM users, generate_series(1, 50000) WHERE user_id = 'ines';
        CREATE INDEX ON large_vectors USING hnsw ((embedding::halfvec(64)) halfvec_ip_ops)
            WITH (m = 4, ef_construction = 8) WHERE model_id = 1";
    stack.execute(crowd).await;
    let found = stack.recall("ines", "wanted").await;
    assert!(found.len() == 10 && found.iter().all(|text| text.starts_with("Fact")), "{found:?}");
}

/// O8. The plans are those of the services' own role, as the server's counters show them.
#[tokio::test]
async fn tenants_share_the_indexes_and_searches_use_them() {
    let (mut stack, _fake) = start(50, 64).await;
    let relations = "pg_class WHERE relnamespace = 'public'::regnamespace";
    let before = stack.count(relations).await;
    let tenants =
        "INSERT INTO projects SELECT gen_random_uuid(), n::text FROM generate_series(1, 10000) n;
        INSERT INTO users (project_id, user_id, model_id, tier)
        SELECT project_id, 'someone', 1, 'large' FROM projects";
    stack.execute(tenants).await;
    let other = stack.new_project("other").await;
    for (api, user) in [(&*stack, "ada"), (&other, "bo")] {
        chatter(api, user, 1).await;
        chatter(api, user, 2).await;
        reaches(&stack, user, "large").await;
        assert!(api.recall(user, "violin").await.concat().contains("violin"));
    }
    assert_eq!(stack.count(relations).await, before);
    assert_eq!(other.post("Forget", json!({"userId": "bo", "all": true})).await["turns"], 80);
    assert!(other.recall("bo", "violin").await.is_empty());

    let as_tenant = "SET ROLE keepsake_tenant;
        SELECT set_config('keepsake.project', gen_random_uuid()::text, false);
        DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM searchable_keywords); END $$";
    stack.execute(as_tenant).await;
    // A connection reports its counters when it closes, at the latest.
    stack.gateways[0].terminate().await;
    let used = "pg_stat_user_indexes WHERE idx_scan > 0
        AND indexrelname IN ('large_vectors_of_model_1', 'large_keywords_by_lexeme')";
    eventually("both indexes were searched", async || stack.count(used).await == 2).await;
}
