//! `keepsake fetch-models`: fills the model folder ahead of time, as the image's build does.

use anyhow::Result;
use keepsake_models::Settings;

use crate::terminal::print;

/// Loads each model too, so that one that cannot run fails here and not in a service.
pub async fn run(models: &Settings) -> Result<()> {
    let spec = models.embedding_model.clone().unwrap_or_else(|| models.default_embedding_model());
    print(format_args!("Embeds with {}.", models.embedder(&spec).await?.name()))?;
    if models.reranker().await?.is_some() {
        print("The reranker is ready.")?;
    }
    Ok(())
}
