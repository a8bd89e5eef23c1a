//! The local models, for real. The default embedder is downloaded on the first run.

use std::sync::Arc;

use axum::Router;
use keepsake_models::{Embedder, Settings};
use keepsake_tests::fake::Server;

use super::{cosine, failure, inherited, owned, settings};

const DEFAULT: &str = "local:Xenova/all-MiniLM-L6-v2";

/// The defaults, with the developer's own cache folder and hub mirror.
fn local(more: &[(&str, &str)]) -> Settings {
    settings(inherited(&["KEEPSAKE_MODEL_DIR", "HF_ENDPOINT"]), more)
}

async fn default_embedder() -> Arc<dyn Embedder> {
    local(&[]).embedder("local:default").await.expect("the default embedder")
}

/// Checks that each query is closest to the document in the same place.
async fn assert_matches(embedder: &dyn Embedder, queries: &[&str], documents: &[&str]) {
    let documents = embedder.embed_documents(owned(documents)).await.expect("vectors");
    for (place, query) in queries.iter().enumerate() {
        let vector = embedder.embed_query(query).await.expect("a vector");
        let scores = Vec::from_iter(documents.iter().map(|document| cosine(&vector, document)));
        assert!(scores.iter().all(|score| *score <= scores[place]), "{query}: {scores:?}");
    }
}

#[tokio::test]
async fn finds_by_meaning() {
    let embedder = default_embedder().await;
    assert_eq!(embedder.name(), DEFAULT);
    let queries = ["Do I have any pets?", "food allergies", "Where is home?"];
    let documents = ["Our beagle is called Rex", "Sesame makes my throat swell", "I live in Porto"];
    assert_matches(&*embedder, &queries, &documents).await;
}

#[tokio::test]
async fn any_text_gets_the_same_unit_vector_alone_or_among_others() {
    let embedder = default_embedder().await;
    let (long, unspaced) = ("word ".repeat(9000), "豆".repeat(9000));
    let texts = ["I keep hens", "", &long, " \0 ", &unspaced, "🐝", "I keep bees and hens"];
    let vectors = embedder.embed_documents(owned(&texts)).await.unwrap();
    assert_eq!(vectors.len(), texts.len());
    for (text, vector) in texts.iter().zip(vectors) {
        assert!(vector.len() == 384 && (cosine(&vector, &vector) - 1.0).abs() < 1e-5);
        assert_eq!(embedder.embed_query(text).await, Ok(vector));
    }
}

#[tokio::test]
async fn a_control_token_is_plain_text() {
    let embedder = default_embedder().await;
    let plain = embedder.embed_query("a [ sep ] b").await.unwrap();
    assert_eq!(embedder.embed_query("a [SEP] b").await, Ok(plain));
}

#[tokio::test]
async fn reads_past_the_128_tokens_that_the_tokenizers_file_stops_at() {
    let ending_in = |end| format!("{}{end}", "word ".repeat(240));
    let texts = vec![ending_in("hens"), ending_in("tax")];
    let vectors = default_embedder().await.embed_documents(texts).await.unwrap();
    assert_ne!(vectors[0], vectors[1]);
}

#[tokio::test]
async fn a_cached_model_needs_no_hub_and_a_copy_of_it_keeps_its_name() {
    default_embedder().await;
    let empty_hub = Server::start(Router::new()).await;
    let offline = local(&[("HF_ENDPOINT", &empty_hub.url)]);
    assert_eq!(offline.embedder(DEFAULT).await.unwrap().name(), DEFAULT);

    let copy = tempfile::tempdir().unwrap();
    let files = [("tokenizer.json", "tokenizer.json"), ("onnx/model_quantized.onnx", "model.onnx")];
    for (from, to) in files {
        let cached = offline.hub().unwrap().download("Xenova/all-MiniLM-L6-v2", from).await;
        std::fs::copy(cached.unwrap(), copy.path().join(to)).unwrap();
    }
    let embedder = offline.embedder(&format!("local:{}", copy.path().display())).await.unwrap();
    assert_eq!(embedder.name(), DEFAULT);
}

#[tokio::test]
async fn refuses_a_model_that_cannot_do_what_is_asked() {
    let resized = local(&[("KEEPSAKE_EMBEDDING_DIMENSIONS", "768")]);
    let error = failure(resized.embedder(DEFAULT).await).to_string();
    assert!(error.contains("768") && error.contains("384"), "{error}");

    let error = failure(local(&[("KEEPSAKE_RERANK_MODEL", DEFAULT)]).reranker().await).to_string();
    assert!(error.contains("not a cross-encoder"), "{error}");
}

/// The model in the folder that `variable` names, or else the one on the hub.
fn large_model(variable: &str, on_hub: &str) -> String {
    format!("local:{}", std::env::var(variable).as_deref().unwrap_or(on_hub))
}

#[tokio::test]
#[ignore = "downloads 120 MB, or needs an ONNX export in the folder KEEPSAKE_TEST_MULTILINGUAL"]
async fn the_multilingual_preset_matches_across_languages() {
    let spec = large_model("KEEPSAKE_TEST_MULTILINGUAL", "multilingual");
    let embedder = local(&[]).embedder(&spec).await.unwrap();
    let queries = ["What is my cat called?", "¿Qué desayuno?", "Что я выращиваю в саду?"];
    let documents = ["我的猫叫豆包", "毎朝納豆を食べる", "Ich züchte Tomaten im Garten"];
    assert_matches(&*embedder, &queries, &documents).await;
    assert_eq!(embedder.embed_query(&"<|return|>豆 ".repeat(900)).await.unwrap().len(), 384);
}

#[tokio::test]
#[ignore = "downloads 24 MB, or needs an ONNX export in the folder KEEPSAKE_TEST_CROSS_ENCODER"]
async fn a_cross_encoder_scores_the_answer_highest() {
    let spec = large_model("KEEPSAKE_TEST_CROSS_ENCODER", "cross-encoder/ms-marco-MiniLM-L6-v2");
    let settings = local(&[("KEEPSAKE_RERANK_MODEL", &spec)]);
    let reranker = settings.reranker().await.unwrap().unwrap();
    let texts = owned(&["Pia plays the oboe.", "Pia lives in Oslo.", "", &"word ".repeat(9000)]);
    let scores = reranker.rerank("Where does Pia live?", texts).await.unwrap();
    assert!((0.9..=1.0).contains(&scores[1]), "{scores:?}");
    assert!([0, 2, 3].iter().all(|&other| (0.0..0.5).contains(&scores[other])), "{scores:?}");
}
