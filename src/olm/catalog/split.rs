//! Cuts a stream of JSON objects or YAML documents into its pieces, holding only one at a time.

use std::io::{self, BufRead};

use crate::base::location::BYTE_ORDER_MARK;

pub(crate) struct Piece {
    pub(crate) bytes: Vec<u8>,
    pub(crate) offset: u64,
    pub(crate) lines_before: usize,
    pub(crate) is_json: bool,
}

pub(crate) struct Pieces<R> {
    reader: R,
    /// A longer piece is cut off there, so that the caller can refuse it.
    longest: usize,
    offset: u64,
    lines: usize,
    is_json: bool,
}

impl<R: BufRead> Pieces<R> {
    /// The reader's buffer must be large enough to show how the stream starts.
    pub(crate) fn new(mut reader: R, longest: usize) -> io::Result<Self> {
        let mark = if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK.len()
        } else {
            0
        };
        reader.consume(mark);
        // Flow YAML starts with a brace too, but seldom quotes its first key. A pasted quote or space is not ASCII.
        let start = reader.fill_buf()?.trim_ascii_start().strip_prefix(b"{");
        let is_json = start.is_some_and(|rest| {
            matches!(
                rest.trim_ascii_start().first(),
                None | Some(b'"' | b'}' | 0x80..)
            )
        });
        Ok(Self {
            reader,
            longest,
            offset: mark as u64,
            lines: 0,
            is_json,
        })
    }

    fn read_json(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
        while bytes.len() <= self.longest {
            let buffer = self.reader.fill_buf()?;
            let (mut at, mut is_whole) = (0, buffer.is_empty());
            while at < buffer.len() && !is_whole {
                if std::mem::take(&mut is_escaped) {
                    at += 1;
                    continue;
                }
                let next = if in_string {
                    memchr::memchr2(b'"', b'\\', &buffer[at..])
                } else {
                    memchr::memchr3(b'"', b'{', b'}', &buffer[at..])
                };
                at = next.map_or(buffer.len(), |distance| at + distance + 1);
                match next.map(|_| buffer[at - 1]) {
                    Some(b'"') => in_string = !in_string,
                    Some(b'\\') => is_escaped = true,
                    Some(b'{') => depth += 1,
                    Some(_) => (is_whole, depth) = (depth <= 1, depth.saturating_sub(1)),
                    None => {}
                }
            }
            bytes.extend_from_slice(&buffer[..at]);
            self.reader.consume(at);
            if is_whole {
                break;
            }
        }
        Ok(())
    }

    /// Up to the next line that starts with `---`.
    fn read_yaml(&mut self, bytes: &mut Vec<u8>, carried: &mut Vec<u8>) -> io::Result<()> {
        bytes.append(carried);
        while bytes.len() <= self.longest {
            let start = bytes.len();
            if io::Read::take(&mut self.reader, self.longest as u64 + 1).read_until(b'\n', bytes)?
                == 0
            {
                break;
            }
            if start > 0 && bytes[start..].starts_with(b"---") {
                *carried = bytes.split_off(start);
                break;
            }
        }
        Ok(())
    }

    pub(crate) fn each(mut self) -> impl Iterator<Item = io::Result<Piece>> {
        let mut carried = Vec::new();
        std::iter::from_fn(move || {
            let mut bytes = Vec::new();
            let read = if self.is_json {
                self.read_json(&mut bytes)
            } else {
                self.read_yaml(&mut bytes, &mut carried)
            };
            let (offset, lines_before) = (self.offset, self.lines);
            self.offset += bytes.len() as u64;
            self.lines += memchr::memchr_iter(b'\n', &bytes).count();
            read.map(|()| {
                (!bytes.is_empty()).then_some(Piece {
                    bytes,
                    offset,
                    lines_before,
                    is_json: self.is_json,
                })
            })
            .transpose()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_do_not_depend_on_the_buffer() {
        for pieces in [
            &[r#"{"a": "}\"\\", "b": {}}"#, "\n{}", "\n"][..],
            &["a: |\n  ---\n", "---\nb: 1\n", "--- # c\n"],
        ] {
            for size in [4, 5, 7, 100] {
                let whole = pieces.concat();
                let found = Pieces::new(io::BufReader::with_capacity(size, whole.as_bytes()), 99)
                    .unwrap()
                    .each();
                assert_eq!(
                    Vec::from_iter(
                        found.map(|piece| String::from_utf8(piece.unwrap().bytes).unwrap())
                    ),
                    pieces
                );
            }
        }
    }
}
