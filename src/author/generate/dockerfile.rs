//! Writes `bundle.Dockerfile`: the generated instructions, and then what the author has added.

use std::collections::HashMap;

use super::metadata::{AuthorsLines, MetadataSettings, is_generated};
use crate::author::dockerfile::{self, Statement, StatementKind};
use crate::base::error::Result;

// These are operator-sdk's, so that a committed file does not change with the tool.
const CORE_HEADING: &str = "# Core bundle labels.";
const TEST_HEADING: &str = "# Labels for testing.";
const COPY_HEADING: &str = "# Copy files to locations specified by labels.";

const DIRECTORIES: [&str; 2] = ["manifests", "metadata"];
const TEST_DIRECTORY: &str = "tests/scorecard";

/// The new text of the Dockerfile at `path`, for the bundle in `directory`.
///
/// Fails if the `earlier` text does not parse, since it would be lost.
pub(crate) fn dockerfile(
    settings: &MetadataSettings<'_>,
    directory: &str,
    path: &str,
    earlier: &str,
) -> Result<String> {
    let mut generated = format!("\n{CORE_HEADING}\n");
    generated += &label_lines(settings.core_entries());
    if settings.has_scorecard {
        generated += &format!("\n{TEST_HEADING}\n");
        generated += &label_lines(settings.test_entries());
    }

    generated += &format!("\n{COPY_HEADING}\n");
    let tests = settings.has_scorecard.then_some(TEST_DIRECTORY);
    for name in DIRECTORIES.into_iter().chain(tests) {
        generated += &dockerfile::copy_line(&format!("{directory}/{name}"), name);
    }

    let statements = dockerfile::statements(path, earlier)?;
    let last_from = statements
        .iter()
        .rposition(|statement| statement.kind == StatementKind::From);
    let Some(last_from) = last_from else {
        return Ok(format!("FROM scratch\n{generated}"));
    };

    // Earlier stages, and the base image, are the author's.
    let above = &earlier[..statements[last_from].lines.end];
    let above: String = above.lines().map(|line| format!("{line}\n")).collect();
    let below = authors_lines(earlier, &statements[last_from..]);
    Ok(format!("{above}{generated}{}", below.text()))
}

fn label_lines(entries: Vec<(&str, &str)>) -> String {
    let lines = entries.into_iter();
    lines
        .map(|(key, value)| dockerfile::label_line(key, value))
        .collect()
}

/// What the author has added to a stage, whose first statement is its `FROM`.
fn authors_lines(text: &str, stage: &[Statement]) -> AuthorsLines {
    // Where each key is last set, since that is the value that counts.
    let mut last_places = HashMap::new();
    for label in stage.iter().flat_map(Statement::labels) {
        last_places.insert(&label.key, label.word.start);
    }

    let mut kept = AuthorsLines::default();
    let mut read_up_to = stage[0].lines.end;
    for statement in &stage[1..] {
        keep_comments(&text[read_up_to..statement.lines.start], &mut kept);
        read_up_to = statement.lines.end;

        let labels = statement.labels();
        let authors_labels: Vec<&str> = labels
            .iter()
            .filter(|label| !is_generated(&label.key))
            .filter(|label| last_places[&label.key] == label.word.start)
            .map(|label| &text[label.word.clone()])
            .collect();

        if is_generated_copy(statement) || (authors_labels.is_empty() && !labels.is_empty()) {
            kept.skip();
        } else if authors_labels.len() < labels.len() {
            kept.keep(&format!("LABEL {}", authors_labels.join(" ")));
        } else {
            kept.keep(&text[statement.lines.clone()]);
        }
    }

    keep_comments(&text[read_up_to..], &mut kept);
    kept
}

fn keep_comments(lines: &str, kept: &mut AuthorsLines) {
    for line in lines.split_inclusive('\n') {
        if [CORE_HEADING, TEST_HEADING, COPY_HEADING].contains(&line.trim_end()) {
            kept.skip();
        } else {
            kept.keep(line);
        }
    }
}

fn is_generated_copy(statement: &Statement) -> bool {
    let StatementKind::PlainCopy { destination } = &statement.kind else {
        return false;
    };
    DIRECTORIES.contains(&destination.as_str()) || destination == TEST_DIRECTORY
}
