//! The version, the name, the replaced version and the annotations.

use super::draft::CsvDraft;
use crate::base::error::Result;
use crate::olm::bundle::Csv;

pub(super) fn set_version(draft: &mut CsvDraft, version: &str) -> Result<()> {
    let name = name_for(draft.csv(), version);
    draft.edit("the name", |editor, csv| {
        editor.put_field(csv.root().field("metadata"), "name", &name)
    })?;
    draft.edit("the version", |editor, csv| {
        editor.put_field(csv.root().field("spec"), "version", version)
    })
}

/// The CSV's name with another version in it. A name that has none gets one.
fn name_for(csv: Csv<'_>, version: &str) -> String {
    let name = csv.name().text();
    let old_version = in_name(csv.spec("version").as_written().unwrap_or_default());

    let stem = name.strip_suffix(&old_version).filter(|stem| {
        let before_v = stem.strip_suffix('v').unwrap_or(stem);
        !old_version.is_empty() && before_v.ends_with(['.', '-'])
    });
    match stem {
        Some(stem) => format!("{stem}{}", in_name(version)),
        None => format!("{}.v{}", without_version(&name), in_name(version)),
    }
}

/// What stands before `.v1…` or `.1…`, or before a placeholder such as `.vX.Y.Z`.
fn without_version(name: &str) -> &str {
    let starts_version = |rest: &str| {
        let rest = rest.strip_prefix('v').unwrap_or(rest);
        !rest.starts_with(|first: char| first.is_ascii_lowercase())
    };
    let mut dots = name.match_indices('.').map(|(dot, _)| dot);
    let end = dots.find(|dot| starts_version(&name[dot + 1..]));
    &name[..end.unwrap_or(name.len())]
}

/// A name can have neither `+` nor capitals.
fn in_name(version: &str) -> String {
    version.replace('+', "-").to_lowercase()
}

pub(super) fn set_replaces(draft: &mut CsvDraft, name: &str) -> Result<()> {
    if draft.csv().name().text() == name {
        let message = format!("the CSV would replace itself, `{name}`");
        return Err(draft
            .refusal(message)
            .with_help("name the version before it"));
    }
    draft.edit("`spec.replaces`", |editor, csv| {
        editor.put_field(csv.root().field("spec"), "replaces", name)
    })
}

pub(super) fn set_annotation(draft: &mut CsvDraft, key: &str, value: &str) -> Result<()> {
    draft.edit(&format!("the annotation `{key}`"), |editor, csv| {
        editor.put_in(csv.root().field("metadata"), "annotations", key, value)
    })
}
