//! Edits to a YAML file's bytes that follow the style of what is around them.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Related;
use crate::yaml::{Document, Node};

/// By start: the end, and the text that takes the place. A node that aliases share is edited once.
#[derive(Default)]
pub(super) struct Splices(BTreeMap<usize, (usize, String)>);

fn file(node: Node<'_>) -> &[u8] {
    node.document().source().bytes()
}

fn written(node: Node<'_>) -> &[u8] {
    file(node).get(node.span_in_file()).unwrap_or_default()
}

pub(super) fn is_alias(node: Node<'_>) -> bool {
    written(node).starts_with(b"*")
}

/// Where a node starts, after its anchor and tag.
fn start(node: Node<'_>) -> usize {
    let mut rest = written(node);
    while let [b'&' | b'!', ..] = rest {
        rest = rest[rest
            .iter()
            .position(u8::is_ascii_whitespace)
            .unwrap_or(rest.len())..]
            .trim_ascii_start();
    }
    node.span_in_file().end - rest.len()
}

fn is_flow(node: Node<'_>) -> bool {
    (node.is_map() || node.is_list()) && matches!(file(node).get(start(node)), Some(b'[' | b'{'))
}

/// The end of a node's last value. A block's own span runs on to whatever follows, past blank lines and comments.
fn end(node: Node<'_>) -> usize {
    let last = || {
        node.items()
            .chain(node.entries().map(|(_, value)| value))
            .map(end)
            .max()
    };
    let own = node.span_in_file().start + written(node).trim_ascii_end().len();
    if is_flow(node) || is_alias(node) {
        own
    } else {
        last().unwrap_or(own)
    }
}

fn line_start(bytes: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1)
}

fn next_line(bytes: &[u8], at: usize) -> usize {
    memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |distance| at + distance + 1)
}

fn indentation(bytes: &[u8], at: usize) -> usize {
    bytes[line_start(bytes, at)..]
        .iter()
        .take_while(|&&byte| byte == b' ')
        .count()
}

/// The column of the dashes of a list in block style.
fn dash_column(list: Node<'_>) -> Option<usize> {
    let first = list
        .items()
        .next()
        .filter(|_| !is_flow(list) && !is_alias(list))?;
    let bytes = file(list);
    Some(indentation(
        bytes,
        memchr::memrchr(b'-', &bytes[..first.span_in_file().start])?,
    ))
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Quoted only if YAML would read it as something else.
fn scalar(text: &str) -> String {
    if Document::reads_as_string(text) {
        text.to_owned()
    } else {
        quoted(text)
    }
}

impl Splices {
    fn put(&mut self, range: Range<usize>, text: String) {
        self.0.insert(range.start, (range.end, text));
    }

    pub(super) fn apply(self, bytes: &[u8]) -> Vec<u8> {
        let (mut edited, mut done) = (Vec::with_capacity(bytes.len()), 0);
        for (start, (end, text)) in self.0 {
            edited.extend_from_slice(bytes.get(done..start).unwrap_or_default());
            edited.extend_from_slice(text.as_bytes());
            done = end.max(done);
        }
        [&edited, &bytes[done..]].concat()
    }

    /// Keeps the scalar's quotes or folding, unless escapes hide its text.
    pub(super) fn replace_text(&mut self, node: Node<'_>, new: &str) {
        let (old, span) = (node.text(), start(node)..node.span_in_file().end);
        match memchr::memmem::rfind(&file(node)[span.clone()], old.as_bytes())
            .filter(|_| !is_alias(node))
        {
            Some(offset) => self.put(
                span.start + offset..span.start + offset + old.len(),
                new.to_owned(),
            ),
            None => self.put(span, quoted(new)),
        }
    }

    /// Removes an item's lines from a list in block style. Returns false, and leaves it, if more than the item would go.
    pub(super) fn remove_item(&mut self, previous: Node<'_>, item: Node<'_>) -> bool {
        let bytes = file(item);
        let lines = line_start(bytes, item.span_in_file().start)..next_line(bytes, end(item));
        let text = &bytes[lines.clone()];
        let is_alone = lines.start >= end(previous)
            && text.trim_ascii_start().starts_with(b"-")
            && !text.iter().any(|byte| b"#&".contains(byte));
        if is_alone {
            self.put(lines, String::new());
        }
        is_alone
    }

    /// Adds entries to the list under a mapping's key, which need not be there yet.
    pub(super) fn append(&mut self, owner: Node<'_>, key: &str, entries: &[Related]) {
        let (list, bytes) = (owner.field(key), file(owner));
        let Some((_, first_value)) = owner.entries().next().filter(|_| !entries.is_empty()) else {
            return;
        };
        let in_flow = entries.iter().map(|entry| {
            format!(
                "{{\"name\": {}, \"image\": {}}}",
                quoted(&entry.name),
                quoted(&entry.image)
            )
        });
        let in_flow = Vec::from_iter(in_flow).join(", ");
        let key_column = indentation(bytes, first_value.key().span_in_file().start);
        let column = dash_column(list)
            .or_else(|| owner.entries().find_map(|(_, other)| dash_column(other)))
            .unwrap_or(key_column);
        let pad = " ".repeat(column);
        let lines = entries.iter().map(|entry| {
            format!(
                "{pad}- name: {}\n{pad}  image: {}\n",
                scalar(&entry.name),
                scalar(&entry.image)
            )
        });
        let lines: String = lines.collect();
        match list.items().last() {
            Some(last) if is_flow(list) => self.put(end(last)..end(last), format!(", {in_flow}")),
            Some(_) => self.insert_lines(bytes, next_line(bytes, end(list)), &lines),
            None if is_flow(owner) && list.is_present() => {
                self.put(list.span_in_file(), format!(" [{in_flow}]"))
            }
            None if is_flow(owner) => self.put(
                start(owner) + 1..start(owner) + 1,
                format!("\"{key}\": [{in_flow}], "),
            ),
            None if list.is_present() => {
                let span = list.span_in_file();
                let line = next_line(bytes, span.end);
                self.put(
                    bytes[..span.start].trim_ascii_end().len()..span.end,
                    String::new(),
                );
                self.insert_lines(bytes, line, &lines);
            }
            None => {
                // Generated CSVs have their keys in order.
                let earlier = owner
                    .entries()
                    .take_while(|(other, _)| *other < key)
                    .last()
                    .or(owner.entries().last());
                let mut line = next_line(bytes, end(earlier.map_or(owner, |(_, value)| value)));
                // Blank lines can belong to a block scalar.
                while line < bytes.len()
                    && bytes[line..next_line(bytes, line)].trim_ascii().is_empty()
                {
                    line = next_line(bytes, line);
                }
                self.insert_lines(
                    bytes,
                    line,
                    &format!("{}{key}:\n{lines}", " ".repeat(key_column)),
                );
            }
        }
    }

    fn insert_lines(&mut self, bytes: &[u8], at: usize, lines: &str) {
        let lines = if bytes[..at].ends_with(b"\n") {
            lines.to_owned()
        } else {
            format!("\n{lines}")
        };
        let has_returns = bytes[..next_line(bytes, 0)].ends_with(b"\r\n");
        self.put(
            at..at,
            if has_returns {
                lines.replace('\n', "\r\n")
            } else {
                lines
            },
        );
    }
}
