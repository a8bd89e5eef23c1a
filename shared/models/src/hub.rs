//! Downloads from the Hugging Face hub, or a mirror of it, into a folder that processes share.

use std::fs::TryLockError;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::header::AUTHORIZATION;
use reqwest::{Client, Response, Url};
use serde_json::Value;
use tokio::fs::{self, File};
use tokio::io::AsyncWriteExt;

use crate::http::{self, CONNECT_TIMEOUT, USER_AGENT, json};
use crate::{Error, Result, Secret};

/// A download may take any time, but not stand still for longer than this.
const STALL_TIMEOUT: Duration = Duration::from_secs(60);
const PROGRESS: &str = "{msg} [{bar:24}] {bytes}/{total_bytes} {eta}";
/// GGUF quantisations, from the most wanted.
const QUANTISATIONS: [&str; 4] = ["q4_k_m", "q4_0", "q5_k_m", "q8_0"];

/// The model hub and its cache. What is cached is served without the network.
#[derive(Debug, Clone)]
pub struct Hub {
    pub(crate) endpoint: Url,
    pub(crate) token: Option<Secret>,
    pub(crate) cache: PathBuf,
}

impl Hub {
    /// The path of `file` of the repository `OWNER/NAME`, downloaded if it is missing.
    pub async fn download(&self, repo: &str, file: &str) -> Result<PathBuf> {
        let path = self.folder(repo)?.join(checked(file)?);
        if !path.is_file() {
            let fetched = self.fetch(repo, file, &path).await;
            fetched.map_err(|error| error.about(&format!("downloading {file} of {repo}")))?;
        }
        Ok(path)
    }

    /// Downloads the GGUF file that `OWNER/NAME` or `OWNER/NAME:QUANTISATION` names.
    pub async fn download_gguf(&self, name: &str) -> Result<PathBuf> {
        let (repo, wanted) = name.split_once(':').unwrap_or((name, ""));
        let cached = std::fs::read_dir(self.folder(repo)?).into_iter().flatten().flatten();
        let cached = cached.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let file = match pick_gguf(cached, wanted) {
            Some(file) => file,
            None => pick_gguf(self.list(repo).await?, wanted).ok_or_else(|| {
                Error::unavailable(format!("{name} names no single-file .gguf model on the hub"))
            })?,
        };
        self.download(repo, &file).await
    }

    /// Where the files of `repo` are cached.
    pub(crate) fn folder(&self, repo: &str) -> Result<PathBuf> {
        if repo.matches('/').count() != 1 {
            return Err(Error::unavailable(format!("{repo} is not a hub name (OWNER/NAME)")));
        }
        Ok(self.cache.join(checked(repo)?))
    }

    /// The names of the files of `repo`.
    pub(crate) async fn list(&self, repo: &str) -> Result<Vec<String>> {
        let fetch = async {
            json::parse::<Value>(&self.get(&format!("api/models/{repo}")).await?.text().await?)
        };
        let info = fetch.await.map_err(|error| error.about(&format!("looking up {repo}")))?;
        let files = info["siblings"].as_array().into_iter().flatten();
        Ok(files.filter_map(|file| Some(file["rfilename"].as_str()?.to_owned())).collect())
    }

    async fn get(&self, path: &str) -> Result<Response> {
        let client = Client::builder()
            .user_agent(USER_AGENT)
            .default_headers(self.token.iter().map(|it| (AUTHORIZATION, it.bearer())).collect())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(STALL_TIMEOUT)
            .build()?;
        let response = client.get(http::join(&self.endpoint, path)).send().await;
        let advice = "the first use needs the hub; check the network, HTTPS_PROXY or HF_ENDPOINT";
        let response = response.map_err(|error| Error::from(error).about(advice))?;
        let cause = match response.status().as_u16() {
            200 => return Ok(response),
            401 | 403 | 404 => "the hub has no such model, or it needs HF_TOKEN",
            _ => "the hub failed",
        };
        Err(Error::unavailable(format!("{cause} (HTTP {})", response.status().as_u16())))
    }

    /// Writes beside `path` and renames, so that a file with its final name is always whole.
    async fn fetch(&self, repo: &str, file: &str, path: &Path) -> Result<()> {
        let unwritable = |error: io::Error| {
            let cache = self.cache.display();
            Error::unavailable(format!("cannot write to {cache} (KEEPSAKE_MODEL_DIR): {error}"))
        };
        let _lock = lock(&path.with_added_extension("lock")).await.map_err(unwritable)?;
        if path.is_file() {
            return Ok(());
        }
        tracing::info!(repo, file, "downloading");
        let mut response = self.get(&format!("{repo}/resolve/main/{file}")).await?;
        let style = ProgressStyle::with_template(PROGRESS).expect("the template is valid");
        let bar = ProgressBar::new(response.content_length().unwrap_or(0))
            .with_style(style.progress_chars("=> "))
            .with_message(format!("{repo} {file}"))
            .with_finish(ProgressFinish::AndClear);

        let partial = path.with_added_extension("partial");
        let mut output = File::create(&partial).await.map_err(unwritable)?;
        while let Some(chunk) = response.chunk().await? {
            output.write_all(&chunk).await.map_err(unwritable)?;
            bar.inc(chunk.len() as u64);
        }
        output.flush().await.map_err(unwritable)?;
        output.sync_all().await.map_err(unwritable)?;
        fs::rename(&partial, path).await.map_err(unwritable)
    }
}

/// Waits for a lock that the system releases even when its holder is killed.
async fn lock(path: &Path) -> io::Result<std::fs::File> {
    fs::create_dir_all(path.parent().unwrap_or(path)).await?;
    let file = File::create(path).await?.into_std().await;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(50)).await,
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
}

/// Refuses a name that would lead out of the cache folder.
fn checked(name: &str) -> Result<&str> {
    let plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':']);
    if name.split('/').all(plain) {
        return Ok(name);
    }
    Err(Error::unavailable(format!("{name} is not a valid name on the hub")))
}

/// The best whole model among `files` whose name holds `wanted`: no shard, no vision projector.
fn pick_gguf(files: Vec<String>, wanted: &str) -> Option<String> {
    let rank = |file: &str| {
        let file = file.to_lowercase();
        let whole = file.ends_with(".gguf") && !file.contains("-of-") && !file.contains("mmproj");
        let rank = QUANTISATIONS.iter().take_while(|it| !file.contains(**it)).count();
        (whole && file.contains(&wanted.to_lowercase())).then_some(rank)
    };
    files.into_iter().filter_map(|file| Some((rank(&file)?, file))).min().map(|(_, file)| file)
}
