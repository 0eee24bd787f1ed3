//! The state of a translation. `structure` and `characters` add the grammar to it.

use std::collections::BTreeMap;
use std::fmt::Write;

/// Reads a pattern from left to right, and writes its translation as it goes.
pub(super) struct Translator<'a> {
    /// What has not been read yet.
    pub(super) rest: &'a str,
    pub(super) output: String,
    /// Whether `rest` may still hold a `:]`. Once it is known not to, it is not searched again.
    pub(super) may_end_posix_class: bool,
    /// The Unicode classes that have been met, by name. Looking one up is slow.
    pub(super) unicode_classes: BTreeMap<&'a str, String>,
}

impl<'a> Translator<'a> {
    pub(super) fn new(pattern: &'a str) -> Self {
        Self {
            rest: pattern,
            output: String::new(),
            may_end_posix_class: true,
            unicode_classes: BTreeMap::new(),
        }
    }

    /// Reads `prefix` if it comes next, and returns whether it did.
    pub(super) fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else {
            return false;
        };
        self.rest = rest;
        true
    }

    pub(super) fn take_character(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.take(character.len_utf8());
        Some(character)
    }

    /// Reads this many bytes.
    pub(super) fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    /// Reads past the next `end`, and returns what stood before it. With none, reads nothing.
    pub(super) fn take_until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    /// Writes a character by its number, so that it cannot mean anything but itself.
    pub(super) fn write_literal(&mut self, character: char) {
        // Writing to a string cannot fail.
        let _ = write!(self.output, "\\x{{{:x}}}", u32::from(character));
    }
}
