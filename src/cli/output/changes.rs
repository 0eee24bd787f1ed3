//! `bundle diff` as text, JSON and Markdown.

use std::io::{self, Write};

use serde_json::json;

use super::json::write_value;
use super::text::{BOLD, GREEN, RED, YELLOW};
use crate::base::wording::{count, printable};
use crate::olm::upgrade::{Change, Kind, Section};

/// Descriptions and icons run to many kilobytes. JSON has them whole.
const LONGEST_VALUE: usize = 160;
/// A comment on GitHub ends at 65,536 characters.
const MOST_MARKDOWN_BYTES_OF_A_SECTION: usize = 5000;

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
    let is_short = |text: &&String| text.len() <= LONGEST_VALUE && !text.contains('\n');
    let values: Vec<&String> = [&change.old, &change.new].into_iter().flatten().collect();
    let subject = show(&change.subject);
    match &change.detail {
        Some(detail) => format!("{subject} {}", show(detail)),
        None if values.is_empty() || !values.iter().all(is_short) => subject,
        None => format!(
            "{subject}: {}",
            Vec::from_iter(values.iter().map(|value| show(value))).join(" -> ")
        ),
    }
}

fn summary(changes: &[Change]) -> String {
    match (
        changes.len(),
        changes.iter().filter(|change| change.is_risky).count(),
    ) {
        (0, _) => "No changes".into(),
        (all, 0) => count(all, "change"),
        (all, risky) => format!("{}, {risky} to review (!)", count(all, "change")),
    }
}

pub(crate) fn write_text(
    [old, new]: [&str; 2],
    changes: &[Change],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(
        out,
        "{BOLD}{} -> {}{BOLD:#}",
        printable(old),
        printable(new)
    )?;
    for section in changes.chunk_by(|a, b| a.section == b.section) {
        writeln!(out, "\n{BOLD}{}{BOLD:#}", title(section[0].section))?;
        for change in section {
            let (style, sign) = match change.kind {
                Kind::Added => (GREEN, '+'),
                Kind::Removed => (RED, '-'),
                Kind::Changed => (YELLOW, '~'),
            };
            let (mark, text) = (
                if change.is_risky { '!' } else { ' ' },
                line(change, |text| printable(text).into_owned()),
            );
            writeln!(out, "{RED}{mark}{RED:#} {style}{sign}{style:#} {text}")?;
        }
    }
    writeln!(out, "\n{}", summary(changes))
}

pub(crate) fn write_json(
    [old, new]: [&str; 2],
    changes: &[Change],
    out: &mut dyn Write,
) -> io::Result<()> {
    let entry = |Change {
                     section,
                     kind,
                     subject,
                     old,
                     new,
                     detail,
                     is_risky,
                 }: &Change| json!({"section": section, "kind": kind, "subject": subject, "old": old, "new": new, "detail": detail, "risky": is_risky});
    write_value(
        &json!({"old": old, "new": new, "changes": Vec::from_iter(changes.iter().map(entry))}),
        "  ",
        out,
    )
}

/// A code span, inside which nothing is markup.
fn code(text: &str) -> String {
    let longest_run = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or_default();
    let (fence, space) = (
        "`".repeat(longest_run + 1),
        if longest_run > 0 || text.is_empty() {
            " "
        } else {
            ""
        },
    );
    format!("{fence}{space}{}{space}{fence}", printable(text))
}

pub(crate) fn write_markdown(
    [old, new]: [&str; 2],
    changes: &[Change],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(
        out,
        "## {} to {}\n\n{}.",
        code(old),
        code(new),
        summary(changes)
    )?;
    for section in changes.chunk_by(|a, b| a.section == b.section) {
        writeln!(out, "\n### {}\n", title(section[0].section))?;
        let (mut room, mut risky_first) =
            (MOST_MARKDOWN_BYTES_OF_A_SECTION, Vec::from_iter(section));
        risky_first.sort_by_key(|change| !change.is_risky);
        for (position, change) in risky_first.iter().enumerate() {
            let verb = match change.kind {
                Kind::Added => "Added",
                Kind::Removed => "Removed",
                Kind::Changed => "Changed",
            };
            let verb = if change.is_risky {
                format!("**(!) {verb}**")
            } else {
                verb.to_owned()
            };
            let text = format!("- {verb} {}", line(change, code));
            let Some(left) = room.checked_sub(text.len()) else {
                writeln!(
                    out,
                    "- And {} more, which the text and JSON forms list",
                    section.len() - position
                )?;
                break;
            };
            room = left;
            writeln!(out, "{text}")?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_leaves_its_code_span() {
        assert_eq!(super::code("a`` <b>\n# c"), "``` a`` <b>\\n# c ```");
    }
}
