//! Maps places in a string's value back to the file, for JSON that is held in an annotation.
//!
//! Folding and indentation change only white space. So the n-th visible character of the value is
//! the n-th visible character, or escape, of the string as it is written.

use std::ops::Range;
use std::str::CharIndices;

/// The letters whose escapes, such as `\n`, stand for white space.
const WHITE_SPACE_ESCAPES: &str = "tnvfrN_LP";

/// Where the characters of one string's value stand in the file.
#[derive(Clone, Debug)]
pub(super) struct Embedding {
    stretches: Vec<Stretch>,
    /// The offsets in the value of the quotes that are written as `\"`, in order.
    escaped_quotes: Vec<usize>,
    /// The string as it is written in the file.
    host: Range<usize>,
}

/// The start of some characters that stand unchanged in the file.
#[derive(Clone, Debug)]
struct Stretch {
    in_value: usize,
    in_file: usize,
}

impl Stretch {
    /// Where an offset in the value would be in the file, if the stretch reached it.
    fn offset_in_file(&self, in_value: usize) -> usize {
        self.in_file + in_value - self.in_value
    }
}

impl Embedding {
    pub(super) fn new(value: &str, file: &[u8], host: Range<usize>) -> Self {
        let written = file
            .get(host.start..host.end.min(file.len()))
            .and_then(|bytes| str::from_utf8(bytes).ok())
            .unwrap_or_default();
        let visible_in_value = value
            .char_indices()
            .filter(|(_, character)| !character.is_whitespace())
            .map(|(offset, _)| offset);

        let mut stretches: Vec<Stretch> = Vec::new();
        let mut escaped_quotes = Vec::new();
        for (in_value, in_written) in visible_in_value.zip(VisibleOffsets::new(written)) {
            if written.starts_with('"') && written[in_written..].starts_with("\\\"") {
                escaped_quotes.push(in_value);
            }

            let in_file = host.start + in_written;
            let continues_last = stretches
                .last()
                .is_some_and(|last| last.offset_in_file(in_value) == in_file);

            if !continues_last {
                stretches.push(Stretch { in_value, in_file });
            }
        }

        Self {
            stretches,
            escaped_quotes,
            host,
        }
    }

    pub(super) fn span_in_file(&self, span: Range<usize>) -> Range<usize> {
        let start = self.offset_in_file(span.start);
        if span.is_empty() {
            return start..start;
        }

        let last = self.offset_in_file(span.end - 1);
        let is_escaped = self.escaped_quotes.binary_search(&(span.end - 1)).is_ok();
        start..last + 1 + usize::from(is_escaped)
    }

    fn offset_in_file(&self, offset: usize) -> usize {
        let begun = self
            .stretches
            .partition_point(|stretch| stretch.in_value <= offset);
        let Some(stretch) = self.stretches[..begun].last() else {
            return self.host.start;
        };

        let last_of_host = self.host.end.saturating_sub(1);
        stretch.offset_in_file(offset).min(last_of_host)
    }
}

/// The offset of each character or escape in a written scalar that is not white space.
struct VisibleOffsets<'a> {
    /// The scalar's first character, which tells how it is quoted.
    opening: Option<char>,
    characters: CharIndices<'a>,
}

impl<'a> VisibleOffsets<'a> {
    fn new(written: &'a str) -> Self {
        let opening = written.chars().next();
        let content_start = match opening {
            Some('|' | '>') => written.find('\n').unwrap_or(written.len()),
            Some('"' | '\'') => 1,
            _ => 0,
        };

        let mut characters = written.char_indices();
        while characters.offset() < content_start {
            characters.next();
        }

        Self {
            opening,
            characters,
        }
    }

    /// Reads what follows a backslash, and returns whether it stands for something visible.
    fn read_escape(&mut self) -> Option<bool> {
        let (_, letter) = self.characters.next()?;
        let digits = match letter {
            'x' => 2,
            'u' => 4,
            'U' => 8,
            _ => return Some(!letter.is_whitespace() && !WHITE_SPACE_ESCAPES.contains(letter)),
        };

        let hex: String = (&mut self.characters)
            .take(digits)
            .map(|(_, digit)| digit)
            .collect();
        let character = u32::from_str_radix(&hex, 16).ok().and_then(char::from_u32);
        Some(!character.is_some_and(char::is_whitespace))
    }
}

impl Iterator for VisibleOffsets<'_> {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        loop {
            let (offset, character) = self.characters.next()?;
            let is_visible = match (self.opening, character) {
                // Two apostrophes stand for one, and a last one closes the scalar.
                (Some('\''), '\'') => self.characters.next().is_some(),
                (Some('"'), '\\') => self.read_escape()?,
                _ => !character.is_whitespace(),
            };

            if is_visible {
                return Some(offset);
            }
        }
    }
}
