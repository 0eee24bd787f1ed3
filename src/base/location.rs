//! A file's bytes, and places in them.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;

use crate::base::files;

pub(crate) const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Lines reach megabytes (icons, one-line JSON), so an excerpt keeps only this many bytes around
/// the fault.
const EXCERPT_BEFORE: usize = 60;
const EXCERPT_AFTER: usize = 100;

/// In a longer line than this, a column is not counted from the line's start.
const BYTES_BETWEEN_MILESTONES: usize = 1024;

/// A place in one of a bundle's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    file: String,
    line: usize,
    column: usize,
    /// Empty for a whole file.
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
    pub(crate) fn inside(mut self, directory: &str) -> Self {
        self.file = files::join(directory, &self.file);
        self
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
        let excerpt = &self.excerpt;
        format!("{}{}{}", excerpt.before, excerpt.marked, excerpt.after)
    }

    /// `None` if there is no text to show.
    pub(crate) fn excerpt(&self) -> Option<&Excerpt> {
        if *self.excerpt == Excerpt::default() {
            return None;
        }
        Some(&self.excerpt)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A line and a column of some file. Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

/// A file's path and bytes, which can turn offsets into lines and columns.
#[derive(Debug)]
pub(crate) struct Source {
    path: String,
    bytes: Bytes,
    /// Worked out when a place is first asked for.
    line_starts: OnceLock<Vec<usize>>,
    /// Worked out when a place far into a line is first asked for.
    milestones: OnceLock<Vec<Milestone>>,
    /// The number of lines that the file has before these bytes.
    lines_before: usize,
}

/// The start of a character, and the number of characters that the file has before it.
#[derive(Clone, Copy, Debug, Default)]
struct Milestone {
    offset: usize,
    characters: usize,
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
            milestones: OnceLock::new(),
            lines_before,
        }
    }

    pub(crate) fn path(&self) -> &str {
        &self.path
    }

    pub(crate) fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Whether a word stands anywhere in the file, whether or not that parses.
    pub(crate) fn mentions(&self, word: &str) -> bool {
        self.searchable_text().contains(word)
    }

    /// Without NULs, so that UTF-16 text is searched too.
    pub(crate) fn searchable_text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).replace('\0', "")
    }

    /// The place of a byte range. Only its first line is marked.
    pub(crate) fn locate(&self, span: Range<usize>) -> Location {
        let line_starts = self.line_starts.get_or_init(|| line_starts(&self.bytes));
        let lines_begun = line_starts.partition_point(|&start| start <= span.start);
        let line_number = lines_begun.max(1);

        let line_start = line_starts[line_number - 1];
        let line_end = match line_starts.get(line_number) {
            Some(&next_start) => next_start,
            None => self.bytes.len(),
        };
        let line = without_line_break(&self.bytes[line_start..line_end]);

        let start = character_start(line, span.start.saturating_sub(line_start));
        let end = character_start(line, span.end.saturating_sub(line_start));
        let characters_before = self.characters_in(line_start..line_start + start);

        Location {
            file: self.path.clone(),
            line: self.lines_before + line_number,
            column: characters_before + 1,
            excerpt: Box::new(excerpt(line, start..end)),
        }
    }

    /// The place between two characters. After a final line break, that is a line of its own.
    pub(crate) fn position(&self, offset: usize) -> Position {
        let Location { line, column, .. } = self.locate(offset..offset);
        if offset >= self.bytes.len() && self.bytes.ends_with(b"\n") {
            let line = line + 1;
            return Position { line, column: 1 };
        }
        Position { line, column }
    }

    fn characters_in(&self, range: Range<usize>) -> usize {
        if range.len() <= BYTES_BETWEEN_MILESTONES {
            return count_characters(&self.bytes[range]);
        }
        self.characters_before(range.end) - self.characters_before(range.start)
    }

    fn characters_before(&self, offset: usize) -> usize {
        let milestones = self.milestones.get_or_init(|| milestones(&self.bytes));
        let passed = milestones.partition_point(|milestone| milestone.offset <= offset);
        let last = milestones[..passed].last().copied().unwrap_or_default();
        last.characters + count_characters(&self.bytes[last.offset..offset])
    }
}

/// The offset of each line. A line ends in LF, CRLF or a lone CR.
fn line_starts(bytes: &[u8]) -> Vec<usize> {
    let first = if bytes.starts_with(BYTE_ORDER_MARK) {
        BYTE_ORDER_MARK.len()
    } else {
        0
    };

    let mut starts = vec![first];
    for offset in memchr::memchr2_iter(b'\n', b'\r', bytes) {
        let opens_crlf = bytes[offset..].starts_with(b"\r\n");
        let next = offset + 1;
        if !opens_crlf && next < bytes.len() {
            starts.push(next);
        }
    }
    starts
}

fn milestones(bytes: &[u8]) -> Vec<Milestone> {
    let mut milestones = Vec::new();
    let mut last = Milestone::default();
    for offset in (0..bytes.len()).step_by(BYTES_BETWEEN_MILESTONES) {
        let offset = character_start(bytes, offset);
        let characters = last.characters + count_characters(&bytes[last.offset..offset]);
        last = Milestone { offset, characters };
        milestones.push(last);
    }
    milestones
}

fn count_characters(bytes: &[u8]) -> usize {
    String::from_utf8_lossy(bytes).chars().count()
}

fn without_line_break(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\n' | b'\r'] = line {
        line = rest;
    }
    line
}

/// The text around a range of a line, with `…` where the line was cut.
fn excerpt(line: &[u8], marked: Range<usize>) -> Excerpt {
    let start = marked.start;
    let kept_start = character_start(line, start.saturating_sub(EXCERPT_BEFORE));
    let kept_end = character_start(line, start + EXCERPT_AFTER);
    let end = marked.end.clamp(start, kept_end);

    let mut excerpt = Excerpt {
        before: String::from_utf8_lossy(&line[kept_start..start]).into_owned(),
        marked: String::from_utf8_lossy(&line[start..end]).into_owned(),
        after: String::from_utf8_lossy(&line[end..kept_end]).into_owned(),
    };
    if kept_start > 0 {
        excerpt.before.insert(0, '…');
    }
    if kept_end < line.len() {
        excerpt.after.push('…');
    }
    excerpt
}

/// The start of the character around `offset`, or the end of the line if that comes first.
fn character_start(line: &[u8], offset: usize) -> usize {
    if offset >= line.len() {
        return line.len();
    }

    // A longer run of continuing bytes is no UTF-8, and may be cut anywhere.
    let mut candidates = offset.saturating_sub(3)..=offset;
    let start = candidates.rfind(|&start| !continues_character(line[start]));
    start.unwrap_or(offset)
}

/// In UTF-8, each byte of a character but the first starts with the bits `10`.
fn continues_character(byte: u8) -> bool {
    byte & 0b1100_0000 == 0b1000_0000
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
    fn counts_characters_far_into_a_later_line() {
        let text = format!("{}\n{}", "€".repeat(700), "é€".repeat(2000));
        for pairs in [0, 204, 205, 1999] {
            let offset = 2101 + 5 * pairs;
            assert_eq!(locate(&text, offset..offset).column(), 2 * pairs + 1);
        }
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
        assert_eq!(excerpt.marked.chars().count(), 50);
        assert_eq!(excerpt.after, "…");
    }
}
