//! Writes `metadata/annotations.yaml`: the generated keys, and then what the author has added.

use std::collections::{BTreeMap, BTreeSet};

use super::metadata::{AuthorsLines, MetadataSettings, is_generated};
use crate::author::annotations::labels_in;
use crate::base::error::{Error, Result};
use crate::olm::bundle::annotations::Annotations;
use crate::yaml::Document;
use crate::yaml::write::one_line;

// These are operator-sdk's, so that a committed file does not change with the tool.
const CORE_HEADING: &str = "  # Core bundle annotations.";
const TEST_HEADING: &str = "  # Annotations for testing.";

/// The new text of the file. Fails if the `earlier` one cannot be read, since it would be lost.
pub(crate) fn annotations_file(
    settings: &MetadataSettings<'_>,
    earlier: Option<&Document>,
) -> Result<String> {
    let mut generated = format!("annotations:\n{CORE_HEADING}\n");
    generated += &entry_lines(settings.core_entries())?;
    if settings.has_scorecard {
        generated += &format!("\n{TEST_HEADING}\n");
        generated += &entry_lines(settings.test_entries())?;
    }

    let Some(earlier) = earlier.map(readable).transpose()?.flatten() else {
        return Ok(generated);
    };
    let mut authors = earlier.labels();
    authors.retain(|key, _| !is_generated(key));

    let with_comments = with_authors_lines(&generated, earlier);
    if labels_in(with_comments.as_bytes()) == with_entries(&generated, &authors) {
        return Ok(with_comments);
    }

    // The file has another layout, such as `{ }`, so only its values can be kept.
    let entries = authors.iter().map(|(key, value)| (&**key, &**value));
    Ok(generated + &entry_lines(entries)?)
}

/// `None` for a file with no content.
fn readable(document: &Document) -> Result<Option<Annotations<'_>>> {
    const HELP: &str = "correct or delete the file: writing it anew would lose what it holds";

    if document.source().bytes().is_empty() {
        return Ok(None);
    }
    if let Some((location, message)) = document.syntax_error() {
        return Err(Error::invalid(message).with_help(HELP).about(location));
    }
    if let Some(location) = document.following_content() {
        let error = Error::invalid("the file has a second document").with_help(HELP);
        return Err(error.about(location));
    }

    let root = document.root();
    let is_blank = root.is_null() || (root.is_map() && !root.children().any(|node| node.is_set()));
    match Annotations::of(document) {
        Some(annotations) => Ok(Some(annotations)),
        None if is_blank => Ok(None),
        None => Err(
            Error::invalid("`annotations` is not a mapping of keys to text")
                .with_help(HELP)
                .about(root.field("annotations").location()),
        ),
    }
}

fn entry_lines<'a>(entries: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<String> {
    let mut lines = String::new();
    for (key, value) in entries {
        lines += &format!("  {}: {}\n", one_line(key)?, one_line(value)?);
    }
    Ok(lines)
}

fn with_entries(
    generated: &str,
    authors: &BTreeMap<String, String>,
) -> Option<BTreeMap<String, String>> {
    let mut all = labels_in(generated.as_bytes())?;
    all.extend(authors.clone());
    Some(all)
}

/// The generated text, with the earlier file's other lines above and below it as they were.
fn with_authors_lines(generated: &str, earlier: Annotations<'_>) -> String {
    let map = earlier.node();
    let document = map.document();

    let generated_keys = map.entries().filter(|(key, _)| is_generated(key));
    let repeated_keys = document.repeated_keys().map(|(lost, _)| lost);
    let replaced_lines: BTreeSet<usize> = generated_keys
        .map(|(_, value)| value.key())
        .chain(repeated_keys)
        .map(|key| key.location().line())
        .collect();
    let first_line = map.key().location().line();

    let text = String::from_utf8_lossy(document.source().bytes());
    let mut above = String::new();
    let mut below = AuthorsLines::default();
    for (number, line) in (1..).zip(text.lines()) {
        let is_ours = number == first_line
            || replaced_lines.contains(&number)
            || [CORE_HEADING, TEST_HEADING].contains(&line);

        if number < first_line {
            above += &format!("{line}\n");
        } else if is_ours {
            below.skip();
        } else {
            below.keep(&format!("{line}\n"));
        }
    }
    format!("{above}{generated}{}", below.text())
}
