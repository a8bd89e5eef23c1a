//! How close texts are in meaning. Each is embedded once, and only if words leave a check open.

use std::collections::HashMap;

use keepsake_runtime::embedders::{EmbedError, Embedding};

/// From here two texts are on one subject, where 0 is unrelated and 1 a question and its answer.
pub const CLOSE: f32 = 0.8;
/// What a topic needs to withdraw a memory that does not name it.
pub const VERY_CLOSE: f32 = 1.1;

pub struct Meanings<'a> {
    embedding: &'a Embedding,
    /// The memories that a text could be about.
    known: Vec<&'a str>,
    vectors: HashMap<String, Vec<f32>>,
}

impl<'a> Meanings<'a> {
    pub fn new(embedding: &'a Embedding, known: Vec<&'a str>) -> Self {
        Self { embedding, known, vectors: HashMap::new() }
    }

    pub async fn closeness(&mut self, a: &str, b: &str) -> Result<f32, EmbedError> {
        self.embed(&[a, b]).await?;
        Ok(self.between(a, b))
    }

    /// Whether `memory` is close to `text`, and no known memory is closer.
    pub async fn is_closest(&mut self, memory: &str, text: &str) -> Result<bool, EmbedError> {
        self.embed(&[&self.known[..], &[memory, text]].concat()).await?;
        let closeness = self.between(memory, text);
        Ok(closeness >= CLOSE
            && self.known.iter().all(|other| self.between(other, text) <= closeness))
    }

    async fn embed(&mut self, texts: &[&str]) -> Result<(), EmbedError> {
        let mut new: Vec<String> = texts.iter().map(|&text| text.to_owned()).collect();
        new.retain(|text| !self.vectors.contains_key(text));
        if !new.is_empty() {
            let vectors = self.embedding.documents(new.clone()).await?;
            self.vectors.extend(new.into_iter().zip(vectors));
        }
        Ok(())
    }

    fn between(&self, a: &str, b: &str) -> f32 {
        let cosine = self.vectors[a].iter().zip(&self.vectors[b]).map(|(a, b)| a * b).sum();
        self.embedding.model.calibration.scale(cosine)
    }
}
