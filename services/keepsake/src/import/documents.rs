//! Reads files as documents, dated by when they were last changed.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use keepsake_contract::time::to_wire;
use keepsake_contract::v1::record::Body;
use keepsake_contract::v1::{ChunkingRecord, DocumentRecord, Record};

use super::reader::{Finding, Reader};
use super::rows::id_of;
use super::text::{HAS_NUL, as_utf8, decode, normalised};

/// As for PutDocument.
const MAX_BYTES: u64 = 8 << 20;
const PASSAGE_SIZE: u32 = 1000;
const MARKDOWN: [&str; 3] = ["md", "markdown", "mdx"];
const TEXT: [&str; 6] = ["txt", "text", "rst", "adoc", "org", "tex"];
const CODE: [&str; 21] = [
    "c", "cc", "cpp", "cs", "go", "h", "hpp", "java", "js", "jsx", "kt", "mjs", "php", "py", "rb",
    "rs", "sh", "sql", "swift", "ts", "tsx",
];
const LITTER: [&str; 4] = ["__MACOSX", "Thumbs.db", "desktop.ini", "node_modules"];

pub fn extension(name: impl AsRef<Path>) -> String {
    name.as_ref().extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn is_document(extension: &str) -> bool {
    [&MARKDOWN[..], &TEXT, &CODE].concat().contains(&extension)
}

/// The files in a folder by name, less hidden ones, litter, and what its `.gitignore` files name.
pub fn walk(folder: &Path, depth: Option<usize>) -> ignore::Walk {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.parents(false).git_global(false).require_git(false).max_depth(depth);
    walk.filter_entry(|entry| LITTER.iter().all(|&name| entry.file_name() != name));
    walk.sort_by_file_name(Ord::cmp).build()
}

pub fn read_folder(reader: &mut Reader, folder: &Path) -> Result<()> {
    let files = || {
        let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|it| it.is_dir());
        walk(folder, None).filter(move |entry| !entry.as_ref().is_ok_and(is_folder))
    };
    reader.progress.set_length(files().count() as u64);
    for entry in reader.progress.clone().wrap_iter(files()) {
        let entry = entry.context("cannot list the folder")?;
        let name = entry.path().strip_prefix(folder)?;
        let place = name.to_string_lossy();
        let opened = || {
            ensure!(entry.file_type().is_some_and(|it| it.is_file()), "it is a link or a device");
            let is_known = name.extension().is_none() || is_document(&extension(name));
            ensure!(is_known, "it is not text, Markdown or code; convert it first");
            let file = File::open(entry.path())?;
            Ok((file.metadata()?.modified()?.into(), file))
        };
        match opened() {
            Ok((time, file)) => read_file(reader, &place, folder, name, time, file)?,
            Err(cause) => reader.skip(&place, cause)?,
        }
    }
    Ok(())
}

/// `name` is the file's path within `folder`.
pub fn read_file(
    reader: &mut Reader,
    place: &str,
    folder: &Path,
    name: &Path,
    time: DateTime<Utc>,
    file: impl Read,
) -> Result<()> {
    let owned = reader.owned(place, "")?.context("documents need --user ID or --project-wide")?;
    let text = match text(reader, file) {
        Ok(text) if text.trim().is_empty() => {
            return reader.found(place, Finding::Omitted("empty files"));
        }
        Ok(text) => text,
        Err(cause) => return reader.skip(place, cause),
    };
    let prefix = match &reader.options.prefix {
        Some(prefix) => prefix.clone(),
        None => format!("{}/", folder.canonicalize()?.file_name().unwrap_or_default().display()),
    };
    // macOS stores the accents of names apart from their letters.
    let document_id = normalised(&format!("{prefix}{}", name.display()));
    let (format, language, strategy, overlap) = match &*extension(name) {
        extension if MARKDOWN.contains(&extension) => ("markdown", String::new(), "structure", 0),
        extension if CODE.contains(&extension) => ("code", extension.into(), "structure", 0),
        _ => ("text", String::new(), "size", PASSAGE_SIZE / 10),
    };
    let (format, strategy) = (format.into(), strategy.into());
    let source_id = id_of(&[&document_id]).to_string();
    let document = DocumentRecord {
        document_id,
        text,
        revision: source_id.clone(),
        title: normalised(&name.file_stem().unwrap_or_default().to_string_lossy()),
        chunking: Some(ChunkingRecord { format, language, strategy, size: PASSAGE_SIZE, overlap }),
        created_at: Some(to_wire(time)),
        updated_at: Some(to_wire(time)),
        ..DocumentRecord::default()
    };
    reader.emit(place, Record { source_id, body: Some(Body::Document(document)), ..owned })
}

fn text(reader: &Reader, file: impl Read) -> Result<String> {
    let (mut bytes, mut text) = (Vec::new(), Vec::new());
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        bail!("a document may have {MAX_BYTES} bytes at most; divide it");
    }
    // A folder may mix old files with new ones, which the old code page would garble.
    let is_utf8 = str::from_utf8(&bytes).is_ok_and(|text| !text.contains('\0'));
    decode(&bytes[..], reader.options.encoding.filter(|_| !is_utf8)).read_to_end(&mut text)?;
    ensure!(!text.contains(&0), HAS_NUL);
    Ok(normalised(as_utf8(&text)?.trim_end()))
}
