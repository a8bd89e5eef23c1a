//! Walks JSON of any size, and hands its small values to serde_json. Unlike a parser of the whole,
//! it holds one value at a time, and can go on after one that is too large or malformed.

use std::io::BufRead;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::{Captures, Regex};
use serde_json::Value;

use super::text::{LineCount, as_utf8};

const MAX_VALUE_BYTES: usize = 16 << 20;

/// The structure is broken, so the scanner has lost its place.
#[derive(Debug, thiserror::Error)]
#[error("it is not valid JSON: {0}")]
pub struct Malformed(String);

impl Malformed {
    pub fn new(cause: impl Into<String>) -> Self {
        Self(cause.into())
    }
}

pub struct Scanner<Text> {
    text: Text,
    pub lines: LineCount,
    /// No value runs across lines, as in JSON Lines.
    pub by_line: bool,
    raw: Vec<u8>,
}

impl<Text: BufRead> Scanner<Text> {
    pub fn new(text: Text, by_line: bool) -> Self {
        Self { text, lines: LineCount::default(), by_line, raw: Vec::new() }
    }

    /// The first byte of the next value at the top level.
    pub fn next_top(&mut self) -> Result<Option<u8>> {
        loop {
            match self.peek()? {
                Some(byte) if byte == b',' || byte.is_ascii_whitespace() => self.take(byte),
                // A comment, or the fence of a code block.
                Some(b'/' | b'`') => self.skip_line()?,
                other => return Ok(other),
            }
        }
    }

    /// The first byte of what comes next within a value.
    pub fn next(&mut self) -> Result<u8> {
        loop {
            match self.peek()? {
                None => bail!(cut_short()),
                Some(b'\n' | b'\r') if self.by_line => bail!(cut_short()),
                Some(byte) if byte.is_ascii_whitespace() => self.take(byte),
                Some(b'/') => self.skip_line()?,
                Some(byte) => return Ok(byte),
            }
        }
    }

    /// Steps into the list or object that comes next.
    pub fn enter(&mut self) -> Result<()> {
        self.next().map(|bracket| self.take(bracket))
    }

    /// Steps to the next entry, or out through `close`.
    pub fn has_entry(&mut self, close: u8) -> Result<bool> {
        if self.next()? == b',' {
            self.take(b',');
        }
        let is_closed = self.next()? == close;
        if is_closed {
            self.take(close);
        }
        Ok(!is_closed)
    }

    /// The name of the object's next member, whose value comes next.
    pub fn next_name(&mut self) -> Result<Option<String>> {
        if !self.has_entry(b'}')? {
            return Ok(None);
        }
        let name = if self.next()? == b'"' { self.value()?.ok() } else { None };
        match (name, self.next()?) {
            (Some(Value::String(name)), b':') => {
                self.take(b':');
                Ok(Some(name))
            }
            _ => bail!(Malformed::new("a name in double quotes and a colon are expected")),
        }
    }

    /// The next value, or why it cannot be used.
    pub fn value(&mut self) -> Result<Result<Value, String>> {
        self.skip()?;
        if self.raw.len() > MAX_VALUE_BYTES
            || keepsake_contract::size::check_json(&self.raw).is_err()
        {
            return Ok(Err("it has a value of more than 16 MiB or 200,000 parts".into()));
        }
        let raw = as_utf8(&self.raw)?;
        let value = raw.parse().or_else(|_| mend(raw).parse());
        Ok(value.map_err(|error: serde_json::Error| {
            let error = error.to_string();
            format!("it is not valid JSON: {}", error.split(" at line ").next().unwrap_or_default())
        }))
    }

    /// Passes the next value, and keeps its start in `raw`.
    pub fn skip(&mut self) -> Result<()> {
        let is_bare = match self.next()? {
            byte @ (b',' | b':' | b']' | b'}') => {
                bail!(Malformed(format!("a value is expected before {}", char::from(byte))))
            }
            first => !b"\"[{".contains(&first),
        };
        let (mut depth, mut in_string, mut escaped, mut done) = (0_usize, false, false, false);
        self.raw.clear();
        while !done {
            let chunk = self.text.fill_buf()?;
            let (mut used, mut is_cut) = (0, chunk.is_empty());
            while used < chunk.len() && !done {
                let byte = chunk[used];
                match byte {
                    b',' | b']' | b'}' | b' ' | b'\t' | b'\n' | b'\r' if is_bare => done = true,
                    _ if is_bare => {}
                    b'\n' | b'\r' if self.by_line => (done, is_cut) = (true, true),
                    _ if escaped => escaped = false,
                    b'\\' => escaped = true,
                    b'"' => in_string = !in_string,
                    _ if in_string => {}
                    b'[' | b'{' => depth += 1,
                    b']' | b'}' => depth -= 1,
                    _ => {}
                }
                if !done {
                    used += 1;
                    self.lines.pass(byte);
                    done = !is_bare && !in_string && depth == 0;
                }
            }
            if self.raw.len() <= MAX_VALUE_BYTES {
                self.raw.extend_from_slice(&chunk[..used]);
            }
            self.text.consume(used);
            if is_cut {
                return if is_bare { Ok(()) } else { Err(cut_short().into()) };
            }
        }
        Ok(())
    }

    pub fn skip_line(&mut self) -> Result<()> {
        while let Some(byte) = self.peek()?.filter(|byte| !b"\r\n".contains(byte)) {
            self.take(byte);
        }
        Ok(())
    }

    fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.text.fill_buf()?.first().copied())
    }

    fn take(&mut self, byte: u8) {
        self.lines.pass(byte);
        self.text.consume(1);
    }
}

fn cut_short() -> Malformed {
    Malformed::new("it ends inside a value, so it may be cut short")
}

/// Mends what other programs write and JSON forbids: half an emoji, NaN, a trailing comma.
fn mend(json: &str) -> String {
    static FLAWS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let escapes = r"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..";
        let structure = r#"("(?:[^"\\]|\\.)*")|,\s*([\]}])|NaN"#;
        [escapes, structure].map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let keep_or = |otherwise: &'static str| {
        move |found: &Captures| {
            found.get(1).or(found.get(2)).map_or(otherwise, |kept| kept.as_str()).to_owned()
        }
    };
    let json = FLAWS[0].replace_all(json, keep_or("\u{fffd}"));
    FLAWS[1].replace_all(&json, keep_or("null")).into_owned()
}
