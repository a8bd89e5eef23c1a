//! Opens what is to be imported, works out its format, and has it read.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use regex::Regex;
use zip::ZipArchive;

use super::documents::{self, extension, is_document};
use super::text::{HAS_NUL, decode, with_head};
use super::{Finding, Format, Reader};
use super::{export, json, table};

const ZIP: &[u8] = b"PK\x03\x04";
const GZIP: &[u8] = b"\x1f\x8b";

/// It can be read several times.
pub struct Input {
    path: PathBuf,
    /// What came through a pipe.
    copy: Option<File>,
}

impl Input {
    pub fn open(path: PathBuf) -> Result<Self> {
        let copy = match path.to_str() {
            Some("-") => Some(copy_of(io::stdin())?),
            _ if path.is_dir() || path.is_file() => None,
            _ => Some(copy_of(open(&path)?)?),
        };
        Ok(Self { path, copy })
    }
}

pub fn read_all(reader: &mut Reader, inputs: &[Input]) -> Result<()> {
    for Input { path, copy } in inputs {
        let name = if inputs.len() > 1 { path.display().to_string() } else { String::new() };
        reader.file.clone_from(&name);
        match copy {
            Some(copy) => read_file(reader, path, copy.try_clone()?),
            None if path.is_dir() => read_folder(reader, path),
            None => read_file(reader, path, open(path)?),
        }
        .map_err(|error| match &*reader.file {
            "" => error,
            file => error.context(file.to_owned()),
        })?;
    }
    Ok(())
}

fn open(path: &Path) -> Result<File> {
    File::open(path).with_context(|| format!("cannot open {}", path.display()))
}

/// A file with no name, which is gone when the process is.
fn copy_of(mut bytes: impl Read) -> Result<File> {
    let mut copy = tempfile::tempfile().context("cannot make a temporary file; set TMPDIR")?;
    io::copy(&mut bytes, &mut copy).context("cannot copy the input to a temporary file")?;
    Ok(copy)
}

/// Whether a file of a ChatGPT or Claude export has conversations: all, a shard, or a zip of them.
fn has_conversations(path: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?i)(^|[/\\])conversations([-_]\d+\.json|\.json|([-_][^/\\]*)?\.zip)$";
        Regex::new(pattern).expect("the pattern is valid")
    });
    NAME.is_match(path) && !path.contains("__MACOSX")
}

fn read_folder(reader: &mut Reader, folder: &Path) -> Result<()> {
    let paths = documents::walk(folder)
        .max_depth(Some(2))
        .build()
        .flatten()
        .map(ignore::DirEntry::into_path);
    let shards = Vec::from_iter(paths.filter(|path| has_conversations(&path.to_string_lossy())));
    match (reader.options.format, shards.is_empty()) {
        (Some(Format::Documents), _) | (None, true) => documents::read_folder(reader, folder),
        (_, true) => bail!("the folder has no conversations.json; name the files to import"),
        (_, false) => shards.iter().try_for_each(|shard| {
            reader.file = shard.strip_prefix(folder)?.display().to_string();
            read_file(reader, shard, open(shard)?)
        }),
    }
}

fn read_file(reader: &mut Reader, path: &Path, mut file: File) -> Result<()> {
    let about = file.metadata()?;
    reader.file_time = about.modified()?.into();
    reader.progress.set_length(about.len());
    let mut magic = Vec::new();
    file.rewind()?;
    (&file).take(4).read_to_end(&mut magic)?;
    let mut bytes = reader.progress.wrap_read(&file);
    bytes.rewind()?;
    match &magic[..] {
        ZIP => read_zip(reader, &mut bytes, true),
        _ if magic.starts_with(GZIP) => {
            read_text(reader, &path.with_extension(""), &mut MultiGzDecoder::new(bytes))
        }
        _ => read_text(reader, path, &mut bytes),
    }
}

trait Bytes: Read + Seek {}
impl<T: Read + Seek> Bytes for T {}

/// Some exports are a zip of zips.
fn read_zip(reader: &mut Reader, bytes: &mut dyn Bytes, is_outermost: bool) -> Result<()> {
    let mut zip = ZipArchive::new(bytes).context("the zip is damaged or cut short")?;
    let names = zip.file_names().flatten().map(|name| name.into_owned());
    let (mut shards, others): (Vec<_>, Vec<_>) = names.partition(|name| has_conversations(name));
    if shards.is_empty() {
        ensure!(!others.contains(&"xl/workbook.xml".into()), "it is a workbook; save it as CSV");
        bail!("the zip has no conversations.json; unpack it, and import its files or its folder");
    }
    shards.sort();
    reader.file.clear();
    for name in others.iter().filter(|name| !name.ends_with('/') && !name.contains("__MACOSX")) {
        reader.found(name, Finding::Omitted("files that hold no conversations"))?;
    }
    for name in shards {
        let mut entry = zip.by_name(&name).with_context(|| format!("cannot unpack {name}"))?;
        reader.file.clone_from(&name);
        match &*extension(&name) {
            "zip" if is_outermost => read_zip(reader, &mut copy_of(entry)?, false)?,
            "zip" => bail!("its zips are nested too deeply; unpack it"),
            _ => read_text(reader, Path::new(&name), &mut entry)?,
        }
    }
    Ok(())
}

pub fn read_text(reader: &mut Reader, path: &Path, bytes: &mut dyn Read) -> Result<()> {
    let (head, text) = with_head(decode(bytes, reader.options.encoding))?;
    let extension = extension(path);
    let is_content = |line: &&str| !["```", "//"].iter().any(|it| line.starts_with(it));
    let lines = head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let first = lines.clone().find(is_content).context("the file is empty")?;
    let format = match reader.options.format {
        Some(format) => format,
        None => detect(reader, &head, first, &extension)?,
    };
    match format {
        Format::Keepsake => export::read(reader, text),
        Format::Documents => documents::read_single(reader, path, text),
        Format::Csv => table::read(reader, &head, text),
        Format::Json => {
            let is_whole = first.trim_end_matches(',').ends_with('}') && lines.count() > 1;
            let is_named = ["jsonl", "ndjson"].contains(&&*extension) && first != "{";
            json::read(reader, text, !first.starts_with('[') && (is_whole || is_named))
        }
    }
}

fn detect(reader: &Reader, head: &str, first: &str, extension: &str) -> Result<Format> {
    let start = &head[head.find(first).unwrap_or_default()..];
    let tight = String::from_iter(start.chars().filter(|c| !c.is_whitespace()).take(80));
    let is_export = tight.trim_start_matches('[').starts_with(r#"{"header":{"#);
    let is_json = ["{\"", "[{\""].iter().any(|start| tight.starts_with(start));
    let header = table::find_header(head, &reader.options.aliases);
    ensure!(!head.chars().take(4).any(|c| c == '\0'), HAS_NUL);
    Ok(match extension {
        _ if is_export && tight.contains(r#""format":"#) => Format::Keepsake,
        "csv" | "tsv" => Format::Csv,
        "json" | "jsonl" | "ndjson" => Format::Json,
        // Excel saves "Unicode text" under this name.
        "txt" if header.as_ref().is_some_and(|it| it.known > 1 && it.is_first) => Format::Csv,
        "txt" if is_json => Format::Json,
        _ if is_document(extension) => Format::Documents,
        _ if first.starts_with(['{', '[']) => Format::Json,
        _ if header.is_some() => Format::Csv,
        _ => bail!("its format is not one that is known by sight; pass --format, or convert it"),
    })
}
