//! Where and why JSON text does not parse, and how much it would take to parse it.

use crate::base::error::{Error, ErrorKind, Result};

/// serde_json reads no deeper than this.
pub(crate) const MOST_LEVELS: u64 = 127;

/// A value takes up to a hundred times more room in a `serde_json::Value` than as text.
const MOST_VALUES_IN_A_RECORD: u64 = 200_000;

/// The shape of a JSON text, found without building it.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct JsonExtent {
    pub(crate) depth: u64,
    /// An empty list or object counts twice.
    pub(crate) values: u64,
}

impl JsonExtent {
    /// The text need not be valid.
    pub(crate) fn of(text: &[u8]) -> Self {
        let mut extent = Self {
            depth: 0,
            values: 1,
        };
        let mut depth = 0_u64;
        let mut is_in_string = false;

        let mut bytes = text.iter();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => is_in_string = !is_in_string,
                b'\\' => _ = bytes.next(),
                _ if is_in_string => {}
                b'[' | b'{' => {
                    depth += 1;
                    extent.depth = extent.depth.max(depth);
                    extent.values += 1;
                }
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' => extent.values += 1,
                _ => {}
            }
        }
        extent
    }
}

/// Fails if a text that should be a small record, such as an image's config, is far from small.
pub(crate) fn check_record(text: &[u8], subject: &str) -> Result<()> {
    if JsonExtent::of(text).values <= MOST_VALUES_IN_A_RECORD {
        return Ok(());
    }
    let message =
        format!("{subject} has more than {MOST_VALUES_IN_A_RECORD} JSON values (a fixed limit)");
    Err(Error::new(ErrorKind::Limit, message)
        .with_help("no usual tool writes so many; check where it comes from"))
}

/// The offset of the fault, and its cause without the place.
pub(crate) fn fault(text: &[u8], error: &serde_json::Error) -> (usize, String) {
    (offset_of(text, error), cause_of(error))
}

/// An error at the end of the text points at its last visible character.
fn offset_of(text: &[u8], error: &serde_json::Error) -> usize {
    let lines_before = error.line().saturating_sub(1);
    let line_start: usize = text
        .split_inclusive(|&byte| byte == b'\n')
        .take(lines_before)
        .map(<[u8]>::len)
        .sum();

    let offset = line_start + error.column().saturating_sub(1);
    let last_visible = text.trim_ascii_end().len().saturating_sub(1);
    offset.min(last_visible)
}

/// serde_json gives its words only with the place after them.
fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = match message.split_once(" at line ") {
        Some((cause, _)) => cause,
        None => &message,
    };
    cause.replace("EOF", "it ends")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_commas_in_strings_do_not_count() {
        let extent = JsonExtent::of(br#"{"a": [1, "[[,\"[", "\\"], "b": [[2]]}"#);
        assert_eq!(
            extent,
            JsonExtent {
                depth: 3,
                values: 8
            }
        );
    }
}
