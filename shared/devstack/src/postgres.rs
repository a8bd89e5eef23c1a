//! A PostgreSQL server with pgvector.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use nix::sys::signal::Signal;
use nix::unistd::{User, geteuid};

use crate::install::{Bundle, NEW_STORES};
use crate::{Log, Process, files, free_port, new_password};

const SUPERUSER: &str = "postgres";
/// PostgreSQL's "fast shutdown": it ends the sessions and writes a checkpoint.
const STOP: Signal = Signal::SIGINT;

const SETTINGS: &[&str] = &[
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=500",
    "shared_buffers=256MB",
    // Statements, their parameters and the details of errors can all quote what users said.
    "log_min_error_statement=panic",
    "log_error_verbosity=terse",
    "log_parameter_max_length=0",
    "log_checkpoints=off",
];

/// Whether commits must survive a power cut.
#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    Durable,
    /// Faster, for tests. Commits still survive a crash of the server.
    Throwaway,
}

pub struct Postgres {
    cluster: Cluster,
    process: Process,
}

impl Postgres {
    /// Starts the server whose data is in `dir`, installing and initialising what is missing.
    pub async fn start(dir: &Path, durability: Durability) -> Result<Self> {
        Self::start_or_create(dir, durability, NEW_STORES).await
    }

    /// Only new data gets the version `major`. What is there keeps the one that made it.
    pub(crate) async fn start_or_create(
        dir: &Path,
        durability: Durability,
        major: u32,
    ) -> Result<Self> {
        let dir = dir.join("postgres");
        let programs =
            Bundle::databases(major_of(&dir.join("data"))?.unwrap_or(major)).programs().await?;
        files::create_private_dir(&dir)?;
        let password = files::keep_secret(&dir.join("password"), new_password)?;
        let cluster = Cluster { programs, dir, password, port: free_port()?, durability };
        if !cluster.data().exists() {
            cluster.initialise().await?;
        }
        Ok(Self { process: cluster.run().await?, cluster })
    }

    pub fn port(&self) -> u16 {
        self.cluster.port
    }

    /// The superuser's URL for a database. The one named `postgres` always exists.
    pub fn admin_url(&self, database: &str) -> String {
        self.url(SUPERUSER, &self.cluster.password, database)
    }

    pub fn url(&self, user: &str, password: &str, database: &str) -> String {
        url(user, password, self.port(), database)
    }

    /// As [`Self::admin_url`], for the server that another process runs with its data in `dir`.
    pub fn running_admin_url(dir: &Path, database: &str) -> Result<String> {
        let read = |name: &str| {
            let path = dir.join("postgres").join(name);
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let port = read("data/postmaster.pid")?.lines().nth(3).unwrap_or_default().parse()?;
        Ok(url(SUPERUSER, read("password")?.trim(), port, database))
    }

    pub fn process(&mut self) -> &mut Process {
        &mut self.process
    }

    pub async fn stop(&mut self) -> Result<()> {
        self.process.stop().await
    }

    /// Stops the server if it runs, and starts it on the same port.
    pub async fn restart(&mut self) -> Result<()> {
        self.stop().await?;
        self.process = self.cluster.run().await?;
        Ok(())
    }
}

/// The major version of PostgreSQL that made `data`, if it exists.
fn major_of(data: &Path) -> Result<Option<u32>> {
    let path = data.join("PG_VERSION");
    let read = || anyhow::Ok(fs::read_to_string(&path)?.trim().parse()?);
    data.exists().then(read).transpose().with_context(|| format!("cannot read {}", path.display()))
}

fn url(user: &str, password: &str, port: u16, database: &str) -> String {
    format!("postgres://{user}:{password}@127.0.0.1:{port}/{database}?sslmode=disable")
}

struct Cluster {
    programs: PathBuf,
    dir: PathBuf,
    password: String,
    port: u16,
    durability: Durability,
}

impl Cluster {
    fn data(&self) -> PathBuf {
        self.dir.join("data")
    }

    /// Makes the data folder under another name, so that half of one is never taken for whole.
    async fn initialise(&self) -> Result<()> {
        let log = Log::claim(&self.dir.join("log")).await?;
        let draft = self.dir.join("data.new");
        files::remove_dir(&draft)?;
        files::create_private_dir(&draft)?;
        let draft_dir = open_data(&draft)?;

        let (password, mut pipe) = std::io::pipe()?;
        fchown(&password, Some(draft_dir.metadata()?.uid()), None)?;
        writeln!(pipe, "{}", self.password)?;
        drop(pipe);

        let mut command = self.command("initdb", &draft, &draft_dir)?;
        command.args(["--username", SUPERUSER, "--pwfile=/dev/stdin", "--auth=scram-sha-256"]);
        command.args(["--encoding=UTF8", "--locale=C"]).stdin(password);
        if self.durability == Durability::Throwaway {
            command.arg("--no-sync");
        }
        let mut initdb = Process::spawn("initdb", command, log, STOP)?;
        if !initdb.wait().await?.success() {
            return Err(initdb.error("failed"));
        }
        fs::rename(draft, self.data())?;
        Ok(File::open(&self.dir)?.sync_all()?)
    }

    async fn run(&self) -> Result<Process> {
        let log = Log::claim(&self.dir.join("log")).await?;
        let data = self.data();
        // No earlier server is left, but its id may now be another process's, and stop this one.
        let _ = fs::remove_file(data.join("postmaster.pid"));

        let data_dir = open_data(&data)?;
        let mut command = self.command("postgres", &data, &data_dir)?;
        command.args(["-p", &self.port.to_string()]);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        if self.durability == Durability::Throwaway {
            command.args(["-c", "fsync=off"]);
        }
        let mut process = Process::spawn("PostgreSQL", command, log, STOP)?;
        process.wait_for_line("ready to accept connections").await?;
        Ok(process)
    }

    /// One of PostgreSQL's programs, set to work on `data`, which `handle` has open.
    fn command(&self, program: &str, data: &Path, handle: &File) -> Result<Command> {
        let mut command = Command::new(self.programs.join(program));
        command.env_clear().env("TZ", "UTC").stdin(Stdio::null());
        if geteuid().is_root() {
            // The folder's owner may have no right to the folders above it, such as /root. The
            // links in /proc lead straight in, so it needs no privilege and they stay closed.
            let owner = handle.metadata()?;
            command.uid(owner.uid()).gid(owner.gid());
            command.current_dir(format!("/proc/self/fd/{}", handle.as_raw_fd()));
            command.env("PGDATA", "/proc/self/cwd");
        } else {
            command.current_dir(data).env("PGDATA", data);
        }
        Ok(command)
    }
}

/// Opens a data folder. PostgreSQL refuses to run as root, so one of root's goes to `nobody`.
fn open_data(data: &Path) -> Result<File> {
    let handle = File::open(data).with_context(|| format!("cannot open {}", data.display()))?;
    // A copy from a backup may be open to others, which PostgreSQL refuses.
    handle.set_permissions(Permissions::from_mode(0o700))?;
    if geteuid().is_root() && handle.metadata()?.uid() == 0 {
        let nobody = User::from_name("nobody")?.context("no user `nobody` to run PostgreSQL as")?;
        let (uid, gid) = (nobody.uid.as_raw(), nobody.gid.as_raw());
        files::walk(data, &|path, _| lchown(path, Some(uid), Some(gid)))
            .with_context(|| format!("cannot give {} to the user `nobody`", data.display()))?;
    }
    Ok(handle)
}
