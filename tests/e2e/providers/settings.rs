//! Which models the settings choose, and how bad ones are reported. Nothing here makes a call.

use keepsake_models::{Result, Settings};
use keepsake_tests::fake::PROVIDER_KEY;

use super::{PRIVATE, failure, settings};

const CLAUDE: (&str, &str) = ("ANTHROPIC_API_KEY", PROVIDER_KEY);
const SERVER: (&str, &str) = ("KEEPSAKE_OPENAI_BASE_URL", "http://localhost/v1");

fn names(variables: &[(&str, &str)]) -> Option<[String; 2]> {
    let settings = settings(Vec::new(), variables);
    let models = [settings.chat_model(), settings.extraction_model()];
    let [chat, extraction] = models.map(|model| model.expect("valid settings"));
    Some([chat?.name().into(), extraction?.name().into()])
}

async fn build_all(settings: Settings) -> Result<()> {
    settings.chat_model()?;
    settings.reranker().await?;
    if let Some(spec) = &settings.embedding_model {
        settings.embedder(spec).await?;
    }
    Ok(())
}

#[test]
fn chooses_the_chat_provider() {
    assert_eq!(names(&[]), None);
    assert_eq!(names(&[CLAUDE]).unwrap(), ["claude-sonnet-5-6", "claude-haiku-5-5"]);
    assert_eq!(names(&[CLAUDE, SERVER]).unwrap(), ["default", "default"]);
    let chat = ("KEEPSAKE_CHAT_MODEL", "big");
    assert_eq!(names(&[SERVER, chat]).unwrap(), ["big", "big"]);
    let extraction = ("KEEPSAKE_EXTRACTION_MODEL", "small");
    assert_eq!(names(&[SERVER, chat, extraction]).unwrap(), ["big", "small"]);
}

#[test]
fn a_new_store_embeds_with_voyage_only_given_its_key() {
    assert_eq!(Settings::default().default_embedding_model(), "local:Xenova/all-MiniLM-L6-v2");
    let with_key = settings(Vec::new(), &[("VOYAGE_API_KEY", PROVIDER_KEY)]);
    assert_eq!(with_key.default_embedding_model(), "voyage:voyage-4");
    assert!(!format!("{with_key:?}").contains(PROVIDER_KEY));
}

#[tokio::test]
async fn an_error_names_the_setting_at_fault() {
    let embedder = |spec| ("KEEPSAKE_EMBEDDING_MODEL", spec);
    let (bad_key, bad_url) = (format!("{PRIVATE}\n{PRIVATE}"), format!("me:{PRIVATE}@host"));
    for (variables, named) in [
        (vec![("ANTHROPIC_API_KEY", &*bad_key)], "ANTHROPIC_API_KEY"),
        (vec![CLAUDE, ("ANTHROPIC_BASE_URL", &bad_url)], "ANTHROPIC_BASE_URL"),
        (vec![CLAUDE, ("KEEPSAKE_TEMPERATURE", "1")], "KEEPSAKE_TEMPERATURE"),
        (vec![SERVER, ("KEEPSAKE_TEMPERATURE", "NaN")], "KEEPSAKE_TEMPERATURE"),
        (vec![("KEEPSAKE_OPENAI_API_KEY", PROVIDER_KEY)], "KEEPSAKE_CHAT_MODEL"),
        (vec![embedder("minilm")], "KEEPSAKE_EMBEDDING_MODEL"),
        (vec![embedder("local:./no/such/folder")], "KEEPSAKE_EMBEDDING_MODEL"),
        (vec![embedder("voyage:voyage-4")], "VOYAGE_API_KEY"),
        (vec![embedder("openai:nomic")], "KEEPSAKE_EMBEDDING_BASE_URL"),
        (vec![("KEEPSAKE_RERANK_MODEL", "openai:x")], "KEEPSAKE_RERANK_MODEL"),
    ] {
        let error = failure(build_all(settings(Vec::new(), &variables)).await).to_string();
        assert!(error.starts_with(named), "{error}");
    }
    assert!(Settings::from_variables([("KEEPSAKE_CHAT_TIMEOUT", "0s")]).is_err());
}
