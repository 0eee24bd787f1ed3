//! A file's bytes, and places in them.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// Lines reach megabytes (icons, one-line JSON), so an excerpt keeps only this many bytes around the fault.
const EXCERPT_BEFORE: usize = 60;
const EXCERPT_AFTER: usize = 100;

/// A place in one of a bundle's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    file: String,
    line: usize,
    column: usize,
    excerpt: Box<Excerpt>,
}

/// The part of a line that a finding shows.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Excerpt {
    pub(crate) before: String,
    pub(crate) marked: String,
    pub(crate) after: String,
}

impl Location {
    /// For a file that is at fault as a whole.
    pub(crate) fn whole_file(path: &str) -> Self {
        Self {
            file: path.to_owned(),
            line: 1,
            column: 1,
            excerpt: Box::default(),
        }
    }

    /// The same place, seen from the directory above `directory`.
    pub(crate) fn inside(self, directory: &str) -> Self {
        Self {
            file: if directory.is_empty() {
                self.file
            } else {
                format!("{directory}/{}", self.file)
            },
            ..self
        }
    }

    /// The file's path from the bundle's root, with `/` between its parts.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The column in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// As much of its line as is kept.
    pub(crate) fn text(&self) -> String {
        [
            &*self.excerpt.before,
            &self.excerpt.marked,
            &self.excerpt.after,
        ]
        .concat()
    }

    pub(crate) fn excerpt(&self) -> Option<&Excerpt> {
        Some(&*self.excerpt).filter(|excerpt| **excerpt != Excerpt::default())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Debug)]
pub(crate) struct Source {
    path: String,
    bytes: Bytes,
    line_starts: OnceLock<Vec<usize>>,
    lines_before: usize,
}

impl Source {
    pub(crate) fn new(path: &str, bytes: Bytes) -> Self {
        Self::part(path, bytes, 0)
    }

    /// A piece from the middle of a file.
    pub(crate) fn part(path: &str, bytes: Bytes, lines_before: usize) -> Self {
        Self {
            path: path.to_owned(),
            bytes,
            line_starts: OnceLock::new(),
            lines_before,
        }
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    pub(crate) fn mentions(&self, word: &str) -> bool {
        // Without NULs, so that UTF-16 text is searched too.
        String::from_utf8_lossy(&self.bytes)
            .replace('\0', "")
            .contains(word)
    }

    /// The place of a byte range. Only its first line is marked.
    pub(crate) fn locate(&self, span: Range<usize>) -> Location {
        let bytes = &self.bytes[..];
        let starts = self.line_starts.get_or_init(|| {
            let breaks = bytes.iter().enumerate().filter(|&(at, &byte)| {
                byte == b'\n' || (byte == b'\r' && bytes.get(at + 1) != Some(&b'\n'))
            });
            let first = if bytes.starts_with(BYTE_ORDER_MARK) {
                BYTE_ORDER_MARK.len()
            } else {
                0
            };
            [first]
                .into_iter()
                .chain(breaks.map(|(at, _)| at + 1).filter(|&at| at < bytes.len()))
                .collect()
        });
        let line = starts.partition_point(|&start| start <= span.start).max(1);
        let line_start = starts[line - 1];
        let mut text = &bytes[line_start..starts.get(line).copied().unwrap_or(bytes.len())];
        while let [rest @ .., b'\n' | b'\r'] = text {
            text = rest;
        }
        let boundary = |at: usize| {
            (0..=at.min(text.len()))
                .rfind(|&at| !continues_character(text, at))
                .unwrap_or(0)
        };
        let start = boundary(span.start.saturating_sub(line_start));
        let (first, last) = (
            boundary(start.saturating_sub(EXCERPT_BEFORE)),
            boundary(start + EXCERPT_AFTER),
        );
        let end = boundary(span.end.saturating_sub(line_start)).clamp(start, last);
        let part = |range: Range<usize>| String::from_utf8_lossy(&text[range]);
        let ellipsis = |cut: bool| if cut { "…" } else { "" };
        Location {
            file: self.path.clone(),
            line: self.lines_before + line,
            column: part(0..start).chars().count() + 1,
            excerpt: Box::new(Excerpt {
                before: format!("{}{}", ellipsis(first > 0), part(first..start)),
                marked: part(start..end).into_owned(),
                after: format!("{}{}", part(end..last), ellipsis(last < text.len())),
            }),
        }
    }
}

fn continues_character(text: &[u8], at: usize) -> bool {
    text.get(at).is_some_and(|byte| byte & 0xC0 == 0x80)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn locate(text: &str, span: Range<usize>) -> Location {
        Source::new("f", Bytes::copy_from_slice(text.as_bytes())).locate(span)
    }

    #[test]
    fn counts_characters_after_a_byte_order_mark_and_crlf() {
        let text = "\u{feff}a: 1\r\né: two\r\n";
        assert_eq!(locate(text, 3..4).to_string(), "f:1:1");
        let two = text.find("two").unwrap();
        let location = locate(text, two..text.len());
        assert_eq!(location.to_string(), "f:2:4");
        assert_eq!(location.excerpt().unwrap().marked, "two");
    }

    #[test]
    fn the_end_of_the_file_is_on_its_last_line() {
        assert_eq!(locate("a: [1\n", 6..6).to_string(), "f:1:6");
        assert_eq!(locate("", 5..9).to_string(), "f:1:1");
    }

    #[test]
    fn shortens_long_lines_at_character_boundaries() {
        let location = locate(&"é".repeat(5000), 4000..9000);
        let excerpt = location.excerpt().unwrap();
        assert_eq!(location.column(), 2001);
        assert_eq!(excerpt.before, format!("…{}", "é".repeat(30)));
        assert_eq!(
            (excerpt.marked.chars().count(), excerpt.after.as_str()),
            (50, "…")
        );
    }
}
