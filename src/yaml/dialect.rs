//! Where Kubernetes' YAML parser and libyaml part ways.

use std::borrow::Cow;
use std::ops::Range;

use super::events::Problem;
use super::syntax::SyntaxError;

/// Stands in for `\'`, and is as long, so that offsets hold.
const APOSTROPHE: &str = "\u{7ff}";
/// Each patch means parsing again, so their number is bounded.
const MOST_PATCHES: usize = 32;

/// The parser's input, patched in place where only Kubernetes would accept it.
pub(super) struct Input<'a> {
    text: Cow<'a, str>,
    /// Where each double-quoted scalar with patched apostrophes starts.
    apostrophes: Vec<usize>,
    /// The offset of each colon that ends a plain scalar.
    colons: Vec<usize>,
}

impl<'a> Input<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        // Kubernetes ends every line, which matters to a block scalar at the end of the file.
        let text = if text.ends_with('\n') {
            text.into()
        } else {
            format!("{text}\n").into()
        };
        Self {
            text,
            apostrophes: Vec::new(),
            colons: Vec::new(),
        }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Returns whether the problem is one that Kubernetes does not have, and has been patched.
    pub(super) fn patch(&mut self, problem: &Problem) -> bool {
        let at = problem.offset;
        let Some(rest) = self
            .text
            .get(at..)
            .filter(|_| self.apostrophes.len() + self.colons.len() < MOST_PATCHES)
        else {
            return false;
        };
        if problem.text == "found unknown escape character" && rest.starts_with("\\'") {
            let found: Vec<usize> = escapes(rest)
                .filter(|&(_, escaped)| escaped == b'\'')
                .map(|(at, _)| at)
                .collect();
            for offset in found {
                self.text
                    .to_mut()
                    .replace_range(at + offset..at + offset + 2, APOSTROPHE);
            }
            self.apostrophes.push(problem.context_offset);
        } else if problem.text == "found unexpected ':'" && rest.starts_with(':') {
            self.text.to_mut().replace_range(at..=at, "_");
            self.colons.push(at);
        } else {
            return false;
        }
        true
    }

    /// Undoes the patches in a scalar's value.
    pub(super) fn restore<'v>(&self, value: &'v str, span: &Range<usize>) -> Cow<'v, str> {
        if self.apostrophes.iter().any(|start| span.contains(start)) {
            value.replace(APOSTROPHE, "'").into()
        } else if self.colons.iter().any(|colon| span.contains(colon)) {
            format!("{}:", value.strip_suffix('_').unwrap_or(value)).into()
        } else {
            value.into()
        }
    }

    /// Refuses a scalar that only libyaml accepts.
    pub(super) fn check(
        &self,
        span: &Range<usize>,
        plain: bool,
        in_flow: bool,
    ) -> Result<(), SyntaxError> {
        let written = self.text.get(span.clone()).unwrap_or_default();
        if plain
            && in_flow
            && let Some(at) = written.find('?')
        {
            return Err(SyntaxError::at(
                "inside `[ ]` or `{ }`, a value with a `?` must be quoted",
                span.start + at,
            ));
        }
        let quoted = written
            .strip_prefix('"')
            .filter(|quoted| quoted.contains("\\/"));
        match quoted.and_then(|quoted| escapes(quoted).find(|&(_, escaped)| escaped == b'/')) {
            Some((at, _)) => {
                let start = span.start + 1 + at;
                Err(SyntaxError::new(
                    "Kubernetes does not read the escape `\\/`: write `/`",
                    start..start + 2,
                ))
            }
            None => Ok(()),
        }
    }
}

/// The offset and second byte of each escape, up to the closing quote.
fn escapes(quoted: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut bytes = quoted.bytes().enumerate();
    std::iter::from_fn(
        move || match bytes.find(|(_, byte)| matches!(byte, b'\\' | b'"'))? {
            (at, b'\\') => Some((at, bytes.next()?.1)),
            _ => None,
        },
    )
}
