//! Maps places in a string's value back to the file, for JSON that is held in an annotation.

use std::ops::Range;

/// Folding and indentation change only white space, so the n-th other character of the value is the n-th of the file.
#[derive(Debug)]
pub(super) struct Embedding {
    /// For each run of characters that stands unchanged in the file: its offsets in the value and in the file.
    runs: Vec<(usize, usize)>,
    host: Range<usize>,
}

impl Embedding {
    pub(super) fn new(value: &str, file: &[u8], host: Range<usize>) -> Self {
        let written = file
            .get(host.start..host.end.min(file.len()))
            .and_then(|bytes| str::from_utf8(bytes).ok());
        let in_value = value
            .char_indices()
            .filter(|(_, character)| !character.is_whitespace());
        let mut runs: Vec<(usize, usize)> = Vec::new();
        for ((from, _), to) in in_value.zip(visible_offsets(written.unwrap_or_default())) {
            let to = host.start + to;
            if runs
                .last()
                .is_none_or(|&(run_from, run_to)| run_to + from != to + run_from)
            {
                runs.push((from, to));
            }
        }
        Self { runs, host }
    }

    pub(super) fn span_in_file(&self, span: Range<usize>) -> Range<usize> {
        let start = self.offset_in_file(span.start);
        start..if span.is_empty() {
            start
        } else {
            self.offset_in_file(span.end - 1) + 1
        }
    }

    fn offset_in_file(&self, offset: usize) -> usize {
        match self.runs[..self.runs.partition_point(|&(from, _)| from <= offset)].last() {
            Some(&(from, to)) => (to + offset - from).min(self.host.end.saturating_sub(1)),
            None => self.host.start,
        }
    }
}

/// The offset of each character or escape in a written scalar that stands for something other than white space.
fn visible_offsets(written: &str) -> impl Iterator<Item = usize> {
    let style = written.chars().next();
    let start = match style {
        Some('|' | '>') => written.find('\n').unwrap_or(written.len()),
        Some('"' | '\'') => 1,
        _ => 0,
    };
    let mut characters = written
        .char_indices()
        .skip_while(move |&(at, _)| at < start);
    std::iter::from_fn(move || {
        loop {
            let (at, character) = characters.next()?;
            let visible = match (style, character) {
                (Some('\''), '\'') => characters.next().is_some(),
                (Some('"'), '\\') => {
                    let digits = match characters.next()?.1 {
                        'x' => 2,
                        'u' => 4,
                        'U' => 8,
                        escaped if escaped.is_whitespace() || "tnvfrN_LP".contains(escaped) => {
                            continue;
                        }
                        _ => return Some(at),
                    };
                    let hex: String = characters
                        .by_ref()
                        .take(digits)
                        .map(|(_, digit)| digit)
                        .collect();
                    !u32::from_str_radix(&hex, 16)
                        .ok()
                        .and_then(char::from_u32)
                        .is_some_and(char::is_whitespace)
                }
                _ => !character.is_whitespace(),
            };
            if visible {
                return Some(at);
            }
        }
    })
}
