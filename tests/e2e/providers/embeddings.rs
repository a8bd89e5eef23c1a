//! One suite for both remote embedders, and Voyage's reranker.

use std::sync::Arc;

use keepsake_models::{Embedder, Retry};
use keepsake_tests::fake::{Caps, EmbeddingFormat, FakeEmbeddings, Fault};

use super::{PRIVATE, cosine, failure, owned, settings, suite};

suite!([openai = EmbeddingFormat::OpenAi, voyage = EmbeddingFormat::Voyage]:
    gives_unit_vectors_in_order,
    keeps_within_caps_whether_told_or_not,
    a_fault_is_never_a_result,
    the_name_gives_the_same_model_again,
);

async fn start(
    format: EmbeddingFormat,
    more: &[(&str, &str)],
) -> (FakeEmbeddings, Arc<dyn Embedder>) {
    let fake = FakeEmbeddings::start(format, 96).await;
    let embedder = settings(fake.env(), more).embedder(fake.spec()).await;
    (fake, embedder.expect("an embedder"))
}

async fn gives_unit_vectors_in_order(format: EmbeddingFormat) {
    let (fake, embedder) = start(format, &[("KEEPSAKE_EMBEDDING_QUERY_PREFIX", "find: ")]).await;
    fake.set_vector("hens", &[3.0, 4.0]);
    let vectors = embedder.embed_documents(owned(&["I keep hens", "", "a\0b"])).await;
    let vectors = vectors.expect("vectors");
    assert_eq!(vectors[0][..3], [0.6, 0.8, 0.0]);
    assert!(vectors.iter().all(|it| it.len() == 96 && (cosine(it, it) - 1.0).abs() < 1e-5));
    assert_eq!(embedder.embed_query("hens?").await.as_ref(), Ok(&vectors[0]));
    assert_eq!(embedder.embed_documents(Vec::new()).await, Ok(Vec::new()));

    let [documents, query] = &fake.requests()[..] else { panic!("expected two calls") };
    assert_eq!((&*documents.texts[2], &*query.texts[0]), ("ab", "find: hens?"));
    if format == EmbeddingFormat::Voyage {
        assert_eq!([&documents.raw["input_type"], &query.raw["input_type"]], ["document", "query"]);
    }
}

async fn keeps_within_caps_whether_told_or_not(format: EmbeddingFormat) {
    let told = [
        ("KEEPSAKE_EMBEDDING_BATCH_TEXTS", "16"),
        ("KEEPSAKE_EMBEDDING_BATCH_TOKENS", "2000"),
        ("KEEPSAKE_EMBEDDING_TEXT_TOKENS", "512"),
    ];
    for more in [&told[..], &[]] {
        let (fake, embedder) = start(format, more).await;
        fake.set_caps(Caps { texts: 16, tokens: 2000, tokens_per_text: 512 });
        let texts = (0..90).map(|index| {
            let mut axis = [0.0; 90];
            axis[index] = 1.0;
            fake.set_vector(&format!("#{index} "), &axis);
            format!("#{index} {}", "豆 ".repeat(if index == 41 { 9000 } else { 3 * index }))
        });
        let vectors = embedder.embed_documents(texts.collect()).await.expect("vectors");
        let axes = vectors.iter().map(|vector| vector.iter().position(|x| *x == 1.0));
        assert!(axes.eq((0..90).map(Some)));
    }
}

async fn a_fault_is_never_a_result(format: EmbeddingFormat) {
    let (fake, embedder) = start(format, &[("KEEPSAKE_EMBEDDING_TIMEOUT", "2s")]).await;
    let embed = || embedder.embed_documents(owned(&[PRIVATE, "b", "c"]));
    let statuses = [401, 429, 503].map(Fault::Status);
    let others = [Fault::WrongCount, Fault::ZeroVector, Fault::Cut, Fault::Stall];
    for fault in statuses.into_iter().chain(others) {
        fake.fail(fault);
        assert_eq!(failure(embed().await).retry(), Retry::Later(None), "{fault:?}");
    }

    let (fake, embedder) = start(format, &[]).await;
    fake.fail(Fault::Status(400));
    assert_eq!(failure(embedder.embed_query(PRIVATE).await).retry(), Retry::Never);
    fake.heal();
    fake.fail_once(Fault::WrongCount);
    assert_eq!(embedder.embed_query(PRIVATE).await.map(|it| it.len()), Ok(96));
}

async fn the_name_gives_the_same_model_again(format: EmbeddingFormat) {
    let (fake, embedder) = start(format, &[("KEEPSAKE_EMBEDDING_DIMENSIONS", "256")]).await;
    assert_eq!(embedder.name(), format!("{}@256", fake.spec()));
    let again = settings(fake.env(), &[]).embedder(embedder.name()).await.expect("an embedder");
    assert_eq!(again.name(), embedder.name());
    assert_eq!(again.embed_query("hens").await.map(|it| it.len()), Ok(256));

    let other = settings(fake.env(), &[("KEEPSAKE_EMBEDDING_DIMENSIONS", "512")]);
    let error = failure(other.embedder(embedder.name()).await).to_string();
    assert!(error.contains("512") && error.contains("256"), "{error}");
}

#[tokio::test]
async fn voyage_scores_any_number_of_texts_in_their_order() {
    let fake = FakeEmbeddings::start(EmbeddingFormat::Voyage, 8).await;
    let settings = settings(fake.env(), &[("KEEPSAKE_RERANK_MODEL", "voyage:rerank-2.5")]);
    let reranker = settings.reranker().await.unwrap().unwrap();
    let texts = owned(&["", "my hens", "my brown hens"].repeat(400));
    assert_eq!(reranker.rerank("brown hens", texts).await, Ok([0.0, 0.5, 1.0].repeat(400)));

    fake.reranks().fail(Fault::WrongCount);
    let error = failure(reranker.rerank("hens", owned(&[PRIVATE, "b"])).await);
    assert_eq!(error.retry(), Retry::Later(None));
}
