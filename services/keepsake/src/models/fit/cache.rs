//! An embedder behind a file, so that a second fit, or an interrupted one, embeds nothing twice.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use half::f16;
use keepsake_models::Embedder;
use sha2::{Digest, Sha256};

/// The hash of a text, after a letter that tells a query from a document.
type Key = [u8; 32];

pub struct CachedEmbedder {
    embedder: Arc<dyn Embedder>,
    vectors: HashMap<Key, Vec<f16>>,
    /// Records of a key, a count of dimensions and as many halves, little-endian.
    file: File,
}

impl CachedEmbedder {
    /// Each model, with its prefixes, has a file of its own in `dir`.
    pub fn open(embedder: Arc<dyn Embedder>, prefixes: [&str; 2], dir: &Path) -> Result<Self> {
        let model = Sha256::digest([embedder.name(), prefixes[0], prefixes[1]].join("\0"));
        let path = dir.join(hex::encode(&model[..8]));
        let open = || {
            std::fs::create_dir_all(dir)?;
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            file.try_lock().context("another fit is using it")?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let mut rest = &bytes[..];
            let vectors = std::iter::from_fn(|| take_record(&mut rest)).collect();
            // An interrupted run may have left part of a record.
            file.set_len((bytes.len() - rest.len()) as u64)?;
            anyhow::Ok(Self { embedder, vectors, file })
        };
        open().with_context(|| format!("cannot open the cache {}", path.display()))
    }

    pub async fn query(&mut self, text: &str) -> Result<Vec<f32>> {
        let key = key("q", text);
        if !self.vectors.contains_key(&key) {
            let vector = self.embedder.embed_query(text).await?;
            self.keep(key, &vector)?;
        }
        Ok(widen(&self.vectors[&key]))
    }

    pub async fn documents(&mut self, texts: &[&str]) -> Result<Vec<Vec<f16>>> {
        let keys: Vec<_> = texts.iter().map(|text| key("d", text)).collect();
        let mut seen = HashSet::new();
        let (missing, texts): (Vec<Key>, Vec<String>) = (keys.iter().zip(texts))
            .filter(|(key, _)| !self.vectors.contains_key(*key) && seen.insert(*key))
            .map(|(key, text)| (*key, text.to_string()))
            .unzip();
        for (key, vector) in missing.into_iter().zip(self.embedder.embed_documents(texts).await?) {
            self.keep(key, &vector)?;
        }
        Ok(keys.iter().map(|key| self.vectors[key].clone()).collect())
    }

    fn keep(&mut self, key: Key, vector: &[f32]) -> Result<()> {
        let halves: Vec<_> = vector.iter().copied().map(f16::from_f32).collect();
        let mut record = [&key[..], &(halves.len() as u32).to_le_bytes()].concat();
        record.extend(halves.iter().flat_map(|half| half.to_le_bytes()));
        self.file.write_all(&record).context("cannot write to the cache")?;
        self.vectors.insert(key, halves);
        Ok(())
    }
}

pub fn widen(halves: &[f16]) -> Vec<f32> {
    halves.iter().map(|half| half.to_f32()).collect()
}

fn key(purpose: &str, text: &str) -> Key {
    Sha256::new().chain_update(purpose).chain_update(text).finalize().into()
}

fn take_record(bytes: &mut &[u8]) -> Option<(Key, Vec<f16>)> {
    let (key, rest) = bytes.split_first_chunk()?;
    let (dimensions, rest) = rest.split_first_chunk()?;
    let (halves, rest) = rest.split_at_checked(2 * u32::from_le_bytes(*dimensions) as usize)?;
    *bytes = rest;
    Some((*key, halves.as_chunks().0.iter().copied().map(f16::from_le_bytes).collect()))
}
