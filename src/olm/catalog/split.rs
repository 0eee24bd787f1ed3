//! Cuts a stream of JSON objects or YAML documents into its pieces, holding only one at a time.

use std::io::{self, BufRead, Read};
use std::mem;

use crate::base::location::BYTE_ORDER_MARK;

/// The text of one object, and where it stands in its file.
#[derive(Clone)]
pub(crate) struct Piece {
    pub(crate) bytes: Vec<u8>,
    pub(crate) offset: u64,
    pub(crate) lines_before: usize,
    pub(crate) is_json: bool,
}

/// The pieces of one file.
pub(crate) struct Pieces<R> {
    reader: R,
    /// A longer piece is cut off there, so that the caller can refuse it.
    longest: usize,
    offset: u64,
    lines: usize,
    is_json: bool,
    /// The `---` line that ended the last YAML document, and starts the next.
    marker: Vec<u8>,
}

impl<R: BufRead> Pieces<R> {
    /// The reader's buffer must be large enough to show how the stream starts.
    pub(crate) fn new(mut reader: R, longest: usize) -> io::Result<Self> {
        let mut offset = 0;
        if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            reader.consume(BYTE_ORDER_MARK.len());
            offset = BYTE_ORDER_MARK.len() as u64;
        }
        let is_json = starts_as_json(reader.fill_buf()?);

        Ok(Self {
            reader,
            longest,
            offset,
            lines: 0,
            is_json,
            marker: Vec::new(),
        })
    }

    /// Each piece in turn.
    pub(crate) fn each(mut self) -> impl Iterator<Item = io::Result<Piece>> {
        std::iter::from_fn(move || self.next_piece().transpose())
    }

    fn next_piece(&mut self) -> io::Result<Option<Piece>> {
        let bytes = if self.is_json {
            self.read_json()?
        } else {
            self.read_yaml()?
        };
        if bytes.is_empty() {
            return Ok(None);
        }

        let piece = Piece {
            bytes,
            offset: self.offset,
            lines_before: self.lines,
            is_json: self.is_json,
        };
        self.offset += piece.bytes.len() as u64;
        self.lines += memchr::memchr_iter(b'\n', &piece.bytes).count();
        Ok(Some(piece))
    }

    /// Up to the brace that closes the next object.
    fn read_json(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut braces = BraceCounter::default();
        while bytes.len() <= self.longest {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                break;
            }

            let end = braces.find_end(buffer);
            let length = end.unwrap_or(buffer.len());
            bytes.extend_from_slice(&buffer[..length]);
            self.reader.consume(length);
            if end.is_some() {
                break;
            }
        }
        Ok(bytes)
    }

    /// Up to the next line that starts with `---`.
    fn read_yaml(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = mem::take(&mut self.marker);
        while bytes.len() <= self.longest {
            let line_start = bytes.len();
            let mut bounded = self.reader.by_ref().take(self.longest as u64 + 1);
            if bounded.read_until(b'\n', &mut bytes)? == 0 {
                break;
            }

            if line_start > 0 && bytes[line_start..].starts_with(b"---") {
                self.marker = bytes.split_off(line_start);
                break;
            }
        }
        Ok(bytes)
    }
}

/// Flow YAML starts with a brace too, but seldom quotes its first key.
fn starts_as_json(start: &[u8]) -> bool {
    let Some(inside) = start.trim_ascii_start().strip_prefix(b"{") else {
        return false;
    };
    match inside.trim_ascii_start().first() {
        None | Some(b'"' | b'}') => true,
        // A pasted quote or space, which the JSON parser will name.
        Some(byte) => !byte.is_ascii(),
    }
}

/// Finds the end of a JSON object that comes in several buffers, without parsing it.
#[derive(Default)]
struct BraceCounter {
    depth: usize,
    is_in_string: bool,
    /// Whether the last byte was a backslash.
    is_escaped: bool,
}

impl BraceCounter {
    /// The offset after the closing brace, if that is in this buffer.
    fn find_end(&mut self, buffer: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < buffer.len() {
            if self.is_escaped {
                self.is_escaped = false;
                at += 1;
                continue;
            }

            at += if self.is_in_string {
                memchr::memchr2(b'"', b'\\', &buffer[at..])?
            } else {
                memchr::memchr3(b'"', b'{', b'}', &buffer[at..])?
            };
            match buffer[at] {
                b'"' => self.is_in_string = !self.is_in_string,
                b'\\' => self.is_escaped = true,
                b'{' => self.depth += 1,
                _ if self.depth <= 1 => return Some(at + 1),
                _ => self.depth -= 1,
            }
            at += 1;
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str, buffer_size: usize) -> Vec<String> {
        let reader = io::BufReader::with_capacity(buffer_size, text.as_bytes());
        let pieces = Pieces::new(reader, 99).unwrap().each();
        pieces
            .map(|piece| String::from_utf8(piece.unwrap().bytes).unwrap())
            .collect()
    }

    #[test]
    fn pieces_do_not_depend_on_the_buffer() {
        let json = [r#"{"a": "}\"\\", "b": {}}"#, "\n{}", "\n"];
        let yaml = ["a: |\n  ---\n", "---\nb: 1\n", "--- # c\n"];

        for pieces in [json, yaml] {
            for buffer_size in [4, 5, 7, 100] {
                assert_eq!(split(&pieces.concat(), buffer_size), pieces);
            }
        }
    }
}
