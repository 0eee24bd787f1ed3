//! What `bundle diff` prints: text, JSON or Markdown.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::json::write_value;
use super::text::{BOLD, GREEN, RED, YELLOW};
use crate::base::wording::{count, printable};
use crate::olm::upgrade::{Change, ChangeKind, Section};
use crate::workflow::cluster::Diff;

/// Descriptions and icons run to many kilobytes. JSON has them whole.
const LONGEST_VALUE: usize = 160;
/// A comment on GitHub ends at 65,536 characters.
const MOST_MARKDOWN_BYTES_OF_A_SECTION: usize = 5000;

pub(crate) fn write_text(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let old = printable(&diff.old_name);
    let new = printable(&diff.new_name);
    writeln!(out, "{BOLD}{old} -> {new}{BOLD:#}")?;

    for section in sections(diff) {
        writeln!(out, "\n{BOLD}{}{BOLD:#}", title(section[0].section))?;
        for change in section {
            let mark = if change.is_risky { '!' } else { ' ' };
            let sign = match change.kind {
                ChangeKind::Added => format!("{GREEN}+{GREEN:#}"),
                ChangeKind::Removed => format!("{RED}-{RED:#}"),
                ChangeKind::Changed => format!("{YELLOW}~{YELLOW:#}"),
            };
            let text = line(change, |text| printable(text).into_owned());
            writeln!(out, "{RED}{mark}{RED:#} {sign} {text}")?;
        }
    }
    writeln!(out, "\n{}", summary(&diff.changes))
}

pub(crate) fn write_json(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    let changes: Vec<Value> = diff.changes.iter().map(as_json).collect();
    let whole = json!({"old": diff.old_name, "new": diff.new_name, "changes": changes});
    write_value(&whole, "  ", out)
}

fn as_json(change: &Change) -> Value {
    json!({
        "section": change.section,
        "kind": change.kind,
        "subject": change.subject,
        "old": change.old,
        "new": change.new,
        "detail": change.detail,
        "risky": change.is_risky,
    })
}

pub(crate) fn write_markdown(diff: &Diff, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "## {} to {}",
        code(&diff.old_name),
        code(&diff.new_name)
    )?;
    writeln!(out, "\n{}.", summary(&diff.changes))?;

    for section in sections(diff) {
        writeln!(out, "\n### {}\n", title(section[0].section))?;
        write_markdown_items(section, out)?;
    }
    Ok(())
}

/// As many of a section's changes as there is room for, the risky ones first.
fn write_markdown_items(section: &[Change], out: &mut dyn Write) -> io::Result<()> {
    let mut changes: Vec<&Change> = section.iter().collect();
    changes.sort_by_key(|change| !change.is_risky);

    let mut bytes = 0;
    for (position, change) in changes.iter().enumerate() {
        let item = markdown_item(change);
        bytes += item.len();
        if bytes > MOST_MARKDOWN_BYTES_OF_A_SECTION {
            let rest = changes.len() - position;
            return writeln!(out, "- And {rest} more, which the text and JSON forms list");
        }
        writeln!(out, "{item}")?;
    }
    Ok(())
}

fn markdown_item(change: &Change) -> String {
    let verb = match change.kind {
        ChangeKind::Added => "Added",
        ChangeKind::Removed => "Removed",
        ChangeKind::Changed => "Changed",
    };
    let text = line(change, code);

    if change.is_risky {
        format!("- **(!) {verb}** {text}")
    } else {
        format!("- {verb} {text}")
    }
}

/// A code span, inside which nothing is markup.
fn code(text: &str) -> String {
    let runs_of_backticks = text.split(|character| character != '`');
    let longest_run = runs_of_backticks.map(str::len).max().unwrap_or_default();

    let fence = "`".repeat(longest_run + 1);
    let space = if longest_run > 0 || text.is_empty() {
        " "
    } else {
        ""
    };
    format!("{fence}{space}{}{space}{fence}", printable(text))
}

/// The changes of each section that has any.
fn sections(diff: &Diff) -> impl Iterator<Item = &[Change]> {
    diff.changes.chunk_by(|a, b| a.section == b.section)
}

fn title(section: Section) -> &'static str {
    match section {
        Section::Release => "Release",
        Section::Channels => "Channels",
        Section::InstallModes => "Install modes",
        Section::Apis => "APIs",
        Section::Fields => "Schema fields",
        Section::Permissions => "Permissions",
        Section::Images => "Images",
        Section::Dependencies => "Dependencies",
        Section::Deployments => "Deployments",
        Section::Webhooks => "Webhooks",
        Section::Objects => "Other objects",
        Section::Listing => "Listing",
    }
}

/// One line, in which `show` has wrapped each piece of the bundles' text.
fn line(change: &Change, show: impl Fn(&str) -> String) -> String {
    let subject = show(&change.subject);
    if let Some(detail) = &change.detail {
        return format!("{subject} {}", show(detail));
    }

    let values: Vec<&String> = change.old.iter().chain(&change.new).collect();
    if values.is_empty() || !values.iter().all(|value| fits_in_line(value)) {
        return subject;
    }
    let shown: Vec<String> = values.into_iter().map(|value| show(value)).collect();
    format!("{subject}: {}", shown.join(" -> "))
}

fn fits_in_line(value: &str) -> bool {
    value.len() <= LONGEST_VALUE && !value.contains('\n')
}

fn summary(changes: &[Change]) -> String {
    if changes.is_empty() {
        return "No changes".to_owned();
    }

    let all = count(changes.len(), "change");
    match changes.iter().filter(|change| change.is_risky).count() {
        0 => all,
        risky => format!("{all}, {risky} to review (!)"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_leaves_its_code_span() {
        assert_eq!(super::code("a`` <b>\n# c"), "``` a`` <b>\\n# c ```");
    }
}
