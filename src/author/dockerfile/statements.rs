//! Says where a Dockerfile's instructions and labels are written, for changing it in place.

use std::ops::Range;
use std::sync::LazyLock;

use parse_dockerfile::Instruction;
use regex::Regex;

use super::read::{keyword_span, parse_instructions};
use crate::base::error::Result;
use crate::base::files;

/// A comment between continued lines, or a word with its quotes and escapes.
static COMMENT_OR_WORD: LazyLock<Regex> = LazyLock::new(|| {
    let word = r#"(?:[^\s"'\\]|\\\S|\\ +\S|"(?:[^"\\]|\\(?s:.))*"|'[^']*')+"#;
    Regex::new(&format!(r"\n\s*#.*|(?<word>{word})")).expect("the pattern is valid")
});

/// One instruction.
pub(crate) struct Statement {
    pub(crate) kind: StatementKind,
    /// Its whole lines, without the comments after it.
    pub(crate) lines: Range<usize>,
}

#[derive(PartialEq, Eq)]
pub(crate) enum StatementKind {
    From,
    Label(Vec<WrittenLabel>),
    /// A `COPY` with no flags. The destination is relative to the image's root.
    PlainCopy {
        destination: String,
    },
    Other,
}

/// `KEY=VALUE`, as it stands in the file.
#[derive(PartialEq, Eq)]
pub(crate) struct WrittenLabel {
    /// Without its quotes.
    pub(crate) key: String,
    pub(crate) word: Range<usize>,
    /// With its quotes.
    pub(crate) value: Range<usize>,
}

impl Statement {
    /// None for an instruction other than `LABEL`.
    pub(crate) fn labels(&self) -> &[WrittenLabel] {
        match &self.kind {
            StatementKind::Label(labels) => labels,
            _ => &[],
        }
    }
}

/// Fails if the text does not parse.
pub(crate) fn statements(path: &str, text: &str) -> Result<Vec<Statement>> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }

    let mut statements = Vec::new();
    let mut next_start = text.len();
    for instruction in parse_instructions(path, text)?.iter().rev() {
        let keyword_start = keyword_span(instruction).start.min(next_start);
        let start = text[..keyword_start].rfind('\n').map_or(0, |end| end + 1);

        statements.push(Statement {
            kind: kind_of(instruction, text),
            lines: start..start + without_last_comments(&text[start..next_start]).len(),
        });
        next_start = start;
    }

    statements.reverse();
    Ok(statements)
}

fn without_last_comments(lines: &str) -> &str {
    let comments = lines
        .split_inclusive('\n')
        .rev()
        .take_while(|line| line.trim().is_empty() || line.trim_start().starts_with('#'));
    &lines[..lines.len() - comments.map(str::len).sum::<usize>()]
}

fn kind_of(instruction: &Instruction<'_>, text: &str) -> StatementKind {
    match instruction {
        Instruction::From(_) => StatementKind::From,
        Instruction::Label(label) => written_labels(text, label.arguments.span.clone())
            .map_or(StatementKind::Other, StatementKind::Label),
        Instruction::Copy(copy) if copy.options.is_empty() => StatementKind::PlainCopy {
            destination: files::clean(&copy.dest.value).unwrap_or_default(),
        },
        _ => StatementKind::Other,
    }
}

/// `None` for the old form, `LABEL KEY VALUE`.
fn written_labels(text: &str, arguments: Range<usize>) -> Option<Vec<WrittenLabel>> {
    let mut labels = Vec::new();
    for found in COMMENT_OR_WORD.captures_iter(&text[arguments.clone()]) {
        let Some(word) = found.name("word") else {
            continue;
        };

        let (key, value) = word.as_str().split_once('=')?;
        let end = arguments.start + word.end();
        labels.push(WrittenLabel {
            key: key.replace(['"', '\''], ""),
            word: arguments.start + word.start()..end,
            value: end - value.len()..end,
        });
    }
    Some(labels)
}
