//! Markdown's headings and blocks.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use text_splitter::MarkdownSplitter;

use crate::split::{ranges, windowed};
use crate::{Part, heading};

struct Heading {
    range: Range<usize>,
    level: HeadingLevel,
    text: String,
}

/// Keeps code blocks, tables and list items whole where they fit.
pub fn split(text: &str, size: usize) -> Vec<Range<usize>> {
    let splitter = MarkdownSplitter::new(size);
    windowed(text, size, |window| ranges(splitter.chunk_indices(window)))
}

/// A part for each heading. One with nothing under it but a deeper heading opens that one's part.
pub fn parts(text: &str) -> impl Iterator<Item = Part> {
    let mut path: Vec<Heading> = Vec::new();
    let mut start = 0;
    headings(text).map(Some).chain([None]).filter_map(move |next| {
        let end = next.as_ref().map_or(text.len(), |next| next.range.start);
        let is_bare = path.last().zip(next.as_ref()).is_some_and(|(last, next)| {
            last.level < next.level && text[last.range.end.min(end)..end].trim().is_empty()
        });
        let part = (!is_bare).then(|| Part {
            range: std::mem::replace(&mut start, end)..end,
            headings: path.iter().map(|above| heading(&above.text)).collect(),
        });
        if let Some(next) = next {
            path.retain(|above| above.level < next.level);
            path.push(next);
        }
        part
    })
}

/// Those outside quotes and lists.
fn headings(text: &str) -> impl Iterator<Item = Heading> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let (mut depth, mut open) = (0, None::<Heading>);
    Parser::new_ext(text, options).into_offset_iter().filter_map(move |(event, range)| {
        depth += i32::from(matches!(event, Event::Start(_)));
        depth -= i32::from(matches!(event, Event::End(_)));
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 1 => {
                open = Some(Heading { range, level, text: String::new() });
            }
            Event::Text(words) | Event::Code(words) => open.as_mut()?.text.push_str(&words),
            Event::SoftBreak | Event::HardBreak => open.as_mut()?.text.push(' '),
            Event::End(TagEnd::Heading(_)) => return open.take(),
            _ => {}
        }
        None
    })
}
