//! Bytes as text.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use anyhow::{Context, Result};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use unicode_normalization::UnicodeNormalization;

/// How much of a file its format and its header are looked for in.
const HEAD_BYTES: u64 = 64 << 10;
pub const HAS_NUL: &str = "it is not text, or it is UTF-16 and needs --encoding utf-16le";

/// In `encoding` or else UTF-8, unless a byte order mark announces another.
pub fn decode(bytes: impl Read, encoding: Option<&'static Encoding>) -> impl Read {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The start of a stream, and the whole stream.
pub fn with_head(mut bytes: impl Read) -> io::Result<(String, impl BufRead)> {
    let mut head = Vec::new();
    (&mut bytes).take(HEAD_BYTES).read_to_end(&mut head)?;
    let start = String::from_utf8_lossy(&head).into_owned();
    Ok((start, BufReader::with_capacity(64 << 10, Cursor::new(head).chain(bytes))))
}

pub fn as_utf8(bytes: &[u8]) -> Result<&str> {
    let cause = "it is not UTF-8; name the file's code page, such as --encoding windows-1252";
    str::from_utf8(bytes).ok().context(cause)
}

/// With one kind of line end, and one way to write each accent, as searching needs.
pub fn normalised(text: &str) -> String {
    let text = keepsake_chunking::normalise(text);
    if text.is_ascii() { text } else { text.nfc().collect() }
}

/// Counts lines that end in LF, CR or both.
#[derive(Default)]
pub struct LineCount {
    ended: u64,
    after_return: bool,
}

impl LineCount {
    pub fn pass(&mut self, byte: u8) {
        if byte == b'\r' || (byte == b'\n' && !self.after_return) {
            self.ended += 1;
        }
        self.after_return = byte == b'\r';
    }

    /// The line of the next byte, from 1.
    pub fn current(&self) -> u64 {
        self.ended + 1
    }
}
