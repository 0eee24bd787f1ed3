//! Sets keys in an annotations file, and leaves the rest of it as the author wrote it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::files::{Entry, Files};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::olm::bundle::Metadata;
use crate::olm::bundle::annotations::{self, Annotations, as_typed};
use crate::yaml::Document;

/// Gives these keys these values, and adds the fixed annotations of a `registry+v1` bundle where they are absent.
pub(crate) fn set(files: &mut Files, values: &[(&str, String)]) -> Result<()> {
    let metadata = Metadata::read(files)?;
    let existing = metadata.annotations();
    let is_blank = |document: &Document| {
        document.syntax_error().is_none()
            && document.root().entries().all(|(_, value)| !value.is_set())
    };
    if existing.is_none()
        && metadata.documents().any(|document| {
            document.path() == annotations::FILE
                && !is_blank(document)
                && !document.source().bytes().is_empty()
        })
    {
        // Replacing a file that does not parse would lose what it holds. Validation says what is wrong with it.
        return Ok(());
    }
    let before = existing.map(Annotations::labels).unwrap_or_default();
    let mut after = before.clone();
    for (key, value) in [
        (annotations::MEDIA_TYPE, annotations::REGISTRY_V1),
        (annotations::MANIFESTS, "manifests/"),
        (annotations::METADATA, "metadata/"),
    ] {
        after
            .entry(key.to_owned())
            .or_insert_with(|| value.to_owned());
    }
    after.extend(
        values
            .iter()
            .map(|(key, value)| ((*key).to_owned(), value.clone())),
    );
    if after == before {
        return Ok(());
    }
    let text = match existing.and_then(|existing| spliced(existing, &after)) {
        Some(text) => text,
        None => after
            .iter()
            .try_fold("annotations:\n".to_owned(), |text, (key, value)| {
                Ok::<_, Error>(format!("{text}  {}: {}\n", scalar(key)?, scalar(value)?))
            })?,
    };
    files.insert(
        existing.map_or(annotations::FILE, |existing| {
            existing.node().document().path()
        }),
        Entry::File(text.into()),
    )
}

/// Edits values in place and adds lines above the first key. `None` if the result does not read back as intended.
fn spliced(existing: Annotations<'_>, wanted: &BTreeMap<String, String>) -> Option<String> {
    let mut text = str::from_utf8(existing.node().document().source().bytes())
        .ok()?
        .to_owned();
    let first_key = existing
        .node()
        .entries()
        .next()?
        .1
        .key()
        .span_in_file()
        .start;
    let indent = text.get(..first_key)?.rsplit('\n').next()?.to_owned();
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut edits = Vec::new();
    for (key, value) in wanted {
        match existing.get(key) {
            old if !old.is_present() => edits.push((
                first_key..first_key,
                format!(
                    "{}: {}{newline}{indent}",
                    scalar(key).ok()?,
                    scalar(value).ok()?
                ),
            )),
            old if as_typed(old) != value => edits.push((old.span_in_file(), scalar(value).ok()?)),
            _ => {}
        }
    }
    edits.sort_by_key(|(span, _)| span.start);
    for (span, replacement) in edits.into_iter().rev() {
        text.get(span.clone())?;
        text.replace_range(span, &replacement);
    }
    let edited = Document::parse(
        Arc::new(Source::new("", text.clone().into())),
        &Limits::default(),
    )
    .ok()?;
    (Annotations::of(&edited)?.labels() == *wanted).then_some(text)
}

/// A string on one line, quoted if YAML 1.1 would read it as anything else.
fn scalar(text: &str) -> Result<String> {
    let written = serde_saphyr::to_string(&text)
        .map_err(|cause| Error::invalid(format!("an annotation cannot be written: {cause}")))?;
    Ok(Some(written.trim_end())
        .filter(|line| !line.contains('\n'))
        .map_or_else(|| serde_json::Value::from(text).to_string(), str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(text: Option<&str>, channels: &str) -> String {
        let mut files = Files::default();
        if let Some(text) = text {
            files
                .insert(
                    annotations::FILE,
                    Entry::File(text.replace("B.", annotations::PREFIX).into()),
                )
                .unwrap();
        }
        set(&mut files, &[(annotations::CHANNELS, channels.into())]).unwrap();
        String::from_utf8_lossy(files.file(annotations::FILE).unwrap())
            .replace(annotations::PREFIX, "B.")
    }

    #[test]
    fn a_new_file_is_sorted_and_quotes_look_alikes() {
        let expected = "annotations:\n  B.channels.v1: \"4.10\"\n  B.manifests.v1: manifests/\n  B.mediatype.v1: registry+v1\n  B.metadata.v1: metadata/\n";
        assert_eq!(after(None, "4.10"), expected);
    }

    #[test]
    fn an_existing_file_keeps_its_comments_keys_and_spelling() {
        let text = "annotations:\r\n    team: 4.10 # ours\r\n    B.channels.v1: 'a' # old\r\n    B.mediatype.v1: registry+v1\r\n    B.manifests.v1: manifests/\r\n";
        let expected = text
            .replace("'a'", "\"yes\"")
            .replace("    team", "    B.metadata.v1: metadata/\r\n    team");
        assert_eq!(after(Some(text), "yes"), expected);
    }

    #[test]
    fn a_file_that_cannot_be_spliced_keeps_its_keys() {
        assert!(after(Some("annotations: {team: 4.10}"), "a,b").contains("  team: \"4.10\"\n"));
    }

    #[test]
    fn a_broken_file_is_left_alone() {
        assert_eq!(after(Some("annotations: [team"), "a"), "annotations: [team");
    }
}
