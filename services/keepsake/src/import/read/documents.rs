//! Reads files as documents, dated by when they were last changed.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use ignore::{DirEntry, WalkBuilder};
use keepsake_contract::time::to_wire;
use keepsake_contract::v1::record::Body;
use keepsake_contract::v1::{ChunkingRecord, DocumentRecord, Record};

use super::rows::id_of;
use super::text::{HAS_NUL, as_utf8, decode, normalised};
use super::{Finding, Reader};

/// As for PutDocument.
const MAX_BYTES: u64 = 8 << 20;
const PASSAGE_SIZE: u32 = 1000;
const MARKDOWN: [&str; 3] = ["md", "markdown", "mdx"];
const TEXT: [&str; 12] =
    ["txt", "text", "rst", "adoc", "org", "tex", "toml", "yaml", "yml", "ini", "proto", "css"];
const CODE: [&str; 21] = [
    "c", "cc", "cpp", "cs", "go", "h", "hpp", "java", "js", "jsx", "kt", "mjs", "php", "py", "rb",
    "rs", "sh", "sql", "swift", "ts", "tsx",
];
/// Prose that a user may expect to be imported, unlike an image or a lock file.
const NEEDS_CONVERTING: [&str; 10] =
    ["doc", "docx", "epub", "htm", "html", "odt", "pdf", "ppt", "pptx", "rtf"];
const LITTER: [&str; 4] = ["__MACOSX", "Thumbs.db", "desktop.ini", "node_modules"];

/// In a document's metadata, it holds the mark of the folder that the document came from.
pub const FOLDER_KEY: &str = "source_folder";

#[derive(Clone)]
pub struct Folder {
    pub path: PathBuf,
    /// What the ids of its documents start with.
    pub prefix: String,
    /// Tells it from other folders, without giving its path away.
    pub mark: String,
}

impl Folder {
    fn new(path: &Path, prefix: Option<&str>) -> Result<Self> {
        let path = path.canonicalize()?;
        let named = format!("{}/", path.file_name().unwrap_or_default().display());
        let mark = id_of(&[&path.to_string_lossy()]).to_string();
        Ok(Self { prefix: normalised(prefix.unwrap_or(&named)), mark, path })
    }
}

/// Where the documents of an import come from.
#[derive(Default)]
pub struct Sources {
    /// The mark of each document's folder, by the document's id.
    pub marks: HashMap<String, String>,
    /// Those that were named whole.
    pub folders: Vec<Folder>,
}

pub fn extension(name: impl AsRef<Path>) -> String {
    name.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn is_document(extension: &str) -> bool {
    [&MARKDOWN[..], &TEXT, &CODE].concat().contains(&extension)
}

/// The files in a folder by name, less hidden ones, litter, and what its `.gitignore` files name.
pub fn walk(folder: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(folder);
    walk.parents(false).git_global(false).require_git(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| LITTER.iter().all(|&name| entry.file_name() != name));
    walk
}

pub fn read_folder(reader: &mut Reader, path: &Path) -> Result<()> {
    let folder = Folder::new(path, reader.options.prefix.as_deref())?;
    // In a repository, what git ignores may be secret, wherever the rule stands.
    let is_in_git = folder.path.ancestors().any(|above| above.join(".git").exists());
    let files = || {
        let is_folder = |entry: &DirEntry| entry.file_type().is_some_and(|it| it.is_dir());
        let entries = walk(&folder.path).parents(is_in_git).require_git(is_in_git).build();
        entries.filter(move |entry| !entry.as_ref().is_ok_and(is_folder))
    };
    let count = files().count();
    ensure!(count > 0, "the folder has no files, or only hidden and ignored ones");
    reader.progress.set_length(count as u64);
    for entry in reader.progress.clone().wrap_iter(files()) {
        let entry = entry.context("cannot list the folder")?;
        let name = entry.path().strip_prefix(&folder.path)?;
        let (place, extension) = (name.to_string_lossy(), extension(name));
        let opened = || {
            ensure!(entry.file_type().is_some_and(|it| it.is_file()), "it is a link or a device");
            let file = File::open(entry.path())?;
            Ok((file.metadata()?.modified()?.into(), decode(file, reader.options.encoding)))
        };
        if NEEDS_CONVERTING.contains(&&*extension) {
            reader.skip(&place, "it is not text, Markdown or code; convert it first")?;
        } else if !extension.is_empty() && !is_document(&extension) {
            reader.found(&place, Finding::Omitted("files that are not text, Markdown or code"))?;
        } else {
            match opened() {
                Ok((time, text)) => read_file(reader, &place, &folder, name, time, text)?,
                Err(cause) => reader.skip(&place, cause)?,
            }
        }
    }
    reader.sources.folders.push(folder);
    Ok(())
}

pub fn read_single(reader: &mut Reader, path: &Path, text: impl Read) -> Result<()> {
    let name = Path::new(path.file_name().unwrap_or_default());
    ensure!(name != Path::new("-"), "a document needs a file's name");
    let folder = Folder::new(&path.with_file_name("."), reader.options.prefix.as_deref())?;
    let place = if reader.file.is_empty() { name.to_string_lossy() } else { "".into() };
    read_file(reader, &place, &folder, name, reader.file_time, text)
}

/// `name` is the file's path within `folder`.
fn read_file(
    reader: &mut Reader,
    place: &str,
    folder: &Folder,
    name: &Path,
    time: DateTime<Utc>,
    text: impl Read,
) -> Result<()> {
    let owned = reader.owned(place, "")?.context("documents need --user ID or --project-wide")?;
    let text = match whole(text) {
        Ok(text) if text.trim().is_empty() => {
            return reader.found(place, Finding::Omitted("empty files"));
        }
        Ok(text) => text,
        Err(cause) => return reader.skip(place, cause),
    };
    // macOS stores the accents of names apart from their letters.
    let document_id = normalised(&format!("{}{}", folder.prefix, name.display()));
    let mark = reader.sources.marks.entry(document_id.clone()).or_insert(folder.mark.clone());
    ensure!(
        *mark == folder.mark,
        "two files would be the document {document_id:?}; import each folder with its own --prefix"
    );
    let (format, language, strategy, overlap) = match &*extension(name) {
        extension if MARKDOWN.contains(&extension) => ("markdown", String::new(), "structure", 0),
        extension if CODE.contains(&extension) => ("code", extension.into(), "structure", 0),
        _ => ("text", String::new(), "size", PASSAGE_SIZE / 10),
    };
    let (format, strategy) = (format.into(), strategy.into());
    let source_id = id_of(&[&document_id]).to_string();
    let document = DocumentRecord {
        title: document_id.clone(),
        document_id,
        text,
        revision: source_id.clone(),
        metadata: [(FOLDER_KEY.into(), folder.mark.clone())].into(),
        chunking: Some(ChunkingRecord { format, language, strategy, size: PASSAGE_SIZE, overlap }),
        created_at: Some(to_wire(time)),
        updated_at: Some(to_wire(time)),
        ..DocumentRecord::default()
    };
    reader.emit(place, Record { source_id, body: Some(Body::Document(document)), ..owned })
}

fn whole(text: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    let size = text.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64;
    ensure!(size <= MAX_BYTES, "a document may have {MAX_BYTES} bytes at most; divide it");
    ensure!(!bytes.contains(&0), HAS_NUL);
    Ok(normalised(as_utf8(&bytes)?.trim_end()))
}
