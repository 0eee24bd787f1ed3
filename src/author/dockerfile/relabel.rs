//! Changes a Dockerfile's labels, and leaves every other byte as the author wrote it.

use std::collections::BTreeMap;

use super::read::labels;
use super::statements::{Statement, StatementKind, statements};
use super::words;
use super::writing::label_line;
use crate::base::error::{Error, Result};

/// Gives a label of the last stage a value. A new label goes below the others.
pub(crate) fn set_label(path: &str, text: &str, key: &str, value: &str) -> Result<String> {
    let mut expected = values_of(path, text);
    if expected.insert(key.to_owned(), value.to_owned()).as_deref() == Some(value) {
        return Ok(text.to_owned());
    }

    let all = statements(path, text)?;
    let stages = all.rsplit(|statement| statement.kind == StatementKind::From);
    let edited = edit(
        text,
        stages.into_iter().next().unwrap_or_default(),
        key,
        value,
    );

    if values_of(path, &edited) != expected {
        let message = format!("the label `{key}` of {path} cannot be changed in place");
        return Err(Error::invalid(message).with_help("write it as `LABEL KEY=VALUE`"));
    }
    Ok(edited)
}

fn values_of(path: &str, text: &str) -> BTreeMap<String, String> {
    let all = labels(path, text).into_iter();
    all.map(|label| (label.key, label.value)).collect()
}

fn edit(text: &str, stage: &[Statement], key: &str, value: &str) -> String {
    let mut edited = text.to_owned();

    // From the end, so that the places of the others still hold.
    let written = stage.iter().flat_map(Statement::labels).rev();
    let mut is_written = false;
    for label in written.filter(|label| label.key == key) {
        let old = &text[label.value.clone()];
        edited.replace_range(label.value.clone(), &in_quotes_of(old, value));
        is_written = true;
    }

    let last_label = stage.iter().rfind(|one| !one.labels().is_empty());
    if !is_written && let Some(last_label) = last_label {
        let end = last_label.lines.end;
        let mut line = label_line(key, value);
        if !text[..end].ends_with('\n') {
            line.insert(0, '\n');
        }
        if text.contains("\r\n") {
            line = line.replace('\n', "\r\n");
        }
        edited.insert_str(end, &line);
    }
    edited
}

/// A value, in the quotes that the old one had if it can be.
fn in_quotes_of(old: &str, value: &str) -> String {
    match old.chars().next() {
        Some('\'') if !value.contains('\'') => format!("'{value}'"),
        Some('"') if words::is_plain(value) => format!("\"{value}\""),
        _ => words::quoted(value),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_keeps_its_place_and_its_quotes() {
        for (before, after) in [
            ("LABEL a=1\nLABEL b=2\n", "LABEL a=x,y\nLABEL b=2\n"),
            ("label \"a\"='1' b=2\n", "label \"a\"='x,y' b=2\n"),
            (
                "LABEL b=\"a=1\" \\\n  # a=1\n  a=\"1 2\"\n",
                "LABEL b=\"a=1\" \\\n  # a=1\n  a=\"x,y\"\n",
            ),
            (
                "LABEL b=2\r\n\r\n# Files\r\nCOPY a /\r\n",
                "LABEL b=2\r\nLABEL a=x,y\r\n\r\n# Files\r\nCOPY a /\r\n",
            ),
            ("LABEL b=2", "LABEL b=2\nLABEL a=x,y\n"),
        ] {
            let start = "FROM tools\nLABEL a=0\nFROM scratch\n";
            let edited = set_label("Dockerfile", &format!("{start}{before}"), "a", "x,y");
            assert_eq!(edited.unwrap(), format!("{start}{after}"));
        }
    }
}
