//! Installs programs from conda-forge, once for each user.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use nix::unistd::geteuid;
use rattler::install::{IndicatifReporter, Installer};
use rattler::package_cache::PackageCache;
use rattler_conda_types::{
    Channel, ChannelConfig, MatchSpec, ParseStrictness, RepoDataRecord, Subdir,
};
use rattler_repodata_gateway::Gateway;
use rattler_solve::{SolverImpl, SolverTask, resolvo};
use rattler_virtual_packages::{VirtualPackageOverrides, VirtualPackages};
use sha2::{Digest, Sha256};

use crate::files;

/// The major version of PostgreSQL that a new store gets.
pub const NEW_STORES: u32 = 18;
/// The room that a package's programs have for the path of their folder.
const LONGEST_PREFIX: usize = 255;

/// Packages that are installed together.
pub struct Bundle {
    title: &'static str,
    name: String,
    specs: Vec<String>,
}

impl Bundle {
    /// A store works only with the major version of PostgreSQL that made it.
    pub fn databases(major: u32) -> Self {
        let postgres = format!("postgresql {major}.*");
        Self {
            title: "PostgreSQL, pgvector and Redis",
            name: format!("postgres{major}"),
            specs: vec![postgres, "pgvector 0.8.*".into(), "redis-server 8.*".into()],
        }
    }

    pub fn llama() -> Self {
        Self { title: "llama.cpp", name: "llama".into(), specs: vec!["llama.cpp".into()] }
    }

    /// The folder of the bundle's programs. Only the first call needs the network.
    pub async fn programs(&self) -> Result<PathBuf> {
        let cache = cache_dir()?;
        let prefix = self.prefix(&cache);
        let complete = prefix.join(".complete");
        if !complete.exists() {
            ensure!(
                prefix.as_os_str().len() <= LONGEST_PREFIX,
                "the cache folder's path is too long to install {} in: set XDG_CACHE_HOME to a \
                 shorter one",
                self.title
            );
            let lock = fs::create_dir_all(&cache)
                .with_context(|| format!("cannot create the folder {}", cache.display()))
                .and_then(|()| files::open_private(&prefix.with_extension("lock")))
                .context("set XDG_CACHE_HOME to a folder that you can write to")?;
            if !files::try_lock(&lock)? {
                eprintln!("Waiting for another process to install {}", self.title);
                files::lock(&lock).await?;
            }
            if !complete.exists() {
                eprintln!("Installing {} in {}", self.title, prefix.display());
                let installed = self.install(&cache, &prefix).await;
                installed.with_context(|| format!("cannot install {}", self.title))?;
                File::create(complete)?;
            }
        }
        Ok(prefix.join("bin"))
    }

    /// Programs are never updated in place, and do not work once moved. So other specs, or a cache
    /// in another place, give another folder, and what an earlier release runs stays as it is.
    fn prefix(&self, cache: &Path) -> PathBuf {
        let place = Sha256::new().chain_update(cache.as_os_str().as_encoded_bytes());
        let hash = place.chain_update(self.specs.join(",")).finalize();
        cache.join(format!("{}-{}", self.name, hex::encode(&hash[..4])))
    }

    async fn install(&self, cache: &Path, prefix: &Path) -> Result<()> {
        // Programs have their prefix written into them, so they cannot be staged elsewhere.
        // Instead, whatever an interrupted install left is removed.
        let downloads = prefix.with_extension("downloads");
        files::remove_dir(prefix)?;
        files::remove_dir(&downloads)?;

        let client = reqwest::Client::builder()
            .user_agent(concat!("keepsake/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(Duration::from_secs(30))
            .read_timeout(Duration::from_secs(120))
            .build()?;
        let spinner = ProgressBar::new_spinner().with_message("choosing packages");
        spinner.enable_steady_tick(Duration::from_millis(100));
        let packages = self.solve(client.clone(), &downloads).await;
        spinner.finish_and_clear();

        Installer::new()
            .with_download_client(client)
            .with_package_cache(PackageCache::new(downloads.join("packages")))
            .with_reporter(IndicatifReporter::builder().clear_when_done(true).finish())
            .install(prefix, packages?)
            .await?;
        files::remove_dir(&downloads)?;

        if geteuid().is_root() {
            // Whatever root's umask, the id that runs PostgreSQL must be able to read it.
            fs::set_permissions(cache, Permissions::from_mode(0o755))?;
            files::walk(prefix, &|path, metadata| {
                let runs = metadata.permissions().mode() & 0o100 != 0;
                fs::set_permissions(path, Permissions::from_mode(if runs { 0o755 } else { 0o644 }))
            })?;
        }
        Ok(())
    }

    /// The newest packages for this machine that meet the specs, with all that they need.
    async fn solve(&self, client: reqwest::Client, scratch: &Path) -> Result<Vec<RepoDataRecord>> {
        let platform = Subdir::current().context("this platform has no packages")?;
        let config = ChannelConfig::default_with_root_dir(scratch.to_owned());
        let channel = Channel::from_str("conda-forge", &config)?;
        let specs = (self.specs.iter())
            .map(|spec| MatchSpec::from_str(spec, ParseStrictness::Strict))
            .collect::<Result<Vec<_>, _>>()?;
        let available = Gateway::builder()
            .with_client(client)
            .with_cache_dir(scratch.join("index"))
            .finish()
            .query([channel], [platform, Subdir::NoArch], specs.clone())
            .recursive(true)
            .execute()
            .await
            .context("the first start needs conda-forge; check the network, or set HTTPS_PROXY")?;
        let machine = VirtualPackages::detect(&VirtualPackageOverrides::default(), None)?;
        let task = SolverTask {
            specs,
            virtual_packages: machine.into_generic_virtual_packages().collect(),
            ..SolverTask::from_iter(&available.repodata)
        };
        Ok(resolvo::Solver.solve(task)?.records)
    }
}

/// Root's programs go in the system's cache, since its home is closed to PostgreSQL's id.
fn cache_dir() -> Result<PathBuf> {
    let base = if geteuid().is_root() { Some("/var/cache".into()) } else { dirs::cache_dir() };
    Ok(base.context("no cache folder: set HOME or XDG_CACHE_HOME")?.join("keepsake"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_specs_or_a_moved_cache_give_another_folder() {
        let name = |bundle: &Bundle, cache: &str| {
            bundle.prefix(Path::new(cache)).file_name().unwrap().to_owned()
        };
        let (now, mut later) = (Bundle::databases(18), Bundle::databases(18));
        assert_eq!(name(&now, "/a"), name(&later, "/a"));
        assert_ne!(name(&now, "/a"), name(&now, "/b"));
        later.specs[1] = "pgvector 0.9.*".into();
        assert_ne!(name(&now, "/a"), name(&later, "/a"));
    }
}
