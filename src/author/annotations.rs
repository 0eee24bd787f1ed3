//! Sets keys in an annotations file, and leaves the rest of it as the author wrote it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::files::{Entry, Files};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::olm::bundle::Metadata;
use crate::olm::bundle::annotations::{self, Annotations, as_typed};
use crate::yaml::edit::{self, Editor};
use crate::yaml::write::one_line;
use crate::yaml::{Document, Node};

/// What every `registry+v1` bundle has.
const FIXED_ANNOTATIONS: [(&str, &str); 3] = [
    (annotations::MEDIA_TYPE, annotations::REGISTRY_V1),
    (annotations::MANIFESTS, "manifests/"),
    (annotations::METADATA, "metadata/"),
];

/// Gives these keys these values, and adds the fixed annotations where they are absent.
pub(crate) fn set(files: &mut Files, values: &[(&str, String)]) -> Result<()> {
    let metadata = Metadata::read(files)?;
    let existing = metadata.annotations();

    // Replacing a file that does not parse would lose what it holds. Validation says what is
    // wrong with it.
    if existing.is_none() && metadata.documents().any(is_annotations_file_with_content) {
        return Ok(());
    }

    let before = existing.map(Annotations::labels).unwrap_or_default();
    let wanted = with_values(before.clone(), values);
    if wanted == before {
        return Ok(());
    }

    let Some(existing) = existing else {
        return files.insert(annotations::FILE, Entry::File(new_file(&wanted)?.into()));
    };
    let bytes = match edit_in_place(existing, &wanted) {
        Some(edited) => edited,
        None => new_file(&wanted)?,
    };
    files.insert(existing.node().document().path(), Entry::File(bytes.into()))
}

/// The annotations file with these values, and with no other byte changed.
pub(crate) fn stamp(
    document: &Document,
    values: &[(&str, String)],
    limits: &Limits,
) -> Result<Vec<u8>> {
    let map = document.root().field("annotations");

    let mut editor = Editor::new(document);
    values
        .iter()
        .try_for_each(|(key, value)| editor.put(map, key, value))
        .and_then(|()| editor.finish(limits))
        .map_err(|cause| cause.about("the annotations", document.path()))
}

fn is_annotations_file_with_content(document: &Document) -> bool {
    if document.path() != annotations::FILE || document.source().bytes().is_empty() {
        return false;
    }

    let has_values = document.root().entries().any(|(_, value)| value.is_set());
    has_values || document.syntax_error().is_some()
}

fn with_values(
    mut all: BTreeMap<String, String>,
    values: &[(&str, String)],
) -> BTreeMap<String, String> {
    for (key, value) in FIXED_ANNOTATIONS {
        all.entry(key.to_owned()).or_insert(value.to_owned());
    }
    for (key, value) in values {
        all.insert(key.to_string(), value.clone());
    }
    all
}

/// A file with these annotations and nothing else.
fn new_file(wanted: &BTreeMap<String, String>) -> Result<Vec<u8>> {
    let mut text = String::from("annotations:\n");
    for (key, value) in wanted {
        text += &format!("  {}: {}\n", one_line(key)?, one_line(value)?);
    }
    Ok(text.into_bytes())
}

/// Changes values where they stand, and adds lines above the first key.
///
/// `None` if the file's layout has no place for that, and so it must be written anew.
fn edit_in_place(existing: Annotations<'_>, wanted: &BTreeMap<String, String>) -> Option<Vec<u8>> {
    let map = existing.node();
    let mut editor = Editor::new(map.document());

    for (key, value) in wanted {
        let old = existing.get(key);
        if old.is_present() && as_typed(old) == value {
            continue;
        }

        let has_place = if edit::is_flow(map) {
            old.is_present()
        } else {
            !is_left_empty(old)
        };
        if !has_place {
            return None;
        }

        let value = one_line(value).ok()?;
        if old.is_present() {
            editor.set(old, &value).ok()?;
        } else {
            editor.insert(map, &one_line(key).ok()?, &value).ok()?;
        }
    }

    let edited = editor.finish(&Limits::default()).ok()?;
    (labels_in(&edited)? == *wanted).then_some(edited)
}

/// Whether a key has nothing after its colon.
fn is_left_empty(value: Node<'_>) -> bool {
    value.is_present() && value.span_in_file().is_empty()
}

/// The editor compares values. Labels are values as typed, in which `4.10` is not `4.1`.
pub(super) fn labels_in(file: &[u8]) -> Option<BTreeMap<String, String>> {
    let source = Source::new(annotations::FILE, file.to_vec().into());
    let document = Document::parse(Arc::new(source), &Limits::default()).ok()?;
    Some(Annotations::of(&document)?.labels())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The file after the channels are set. `B.` stands for the prefix of the keys.
    fn after(text: Option<&str>, channels: &str) -> String {
        let mut files = Files::default();
        if let Some(text) = text {
            let file = Entry::File(text.replace("B.", annotations::PREFIX).into());
            files.insert(annotations::FILE, file).unwrap();
        }

        set(&mut files, &[(annotations::CHANNELS, channels.into())]).unwrap();
        String::from_utf8_lossy(files.file(annotations::FILE).unwrap())
            .replace(annotations::PREFIX, "B.")
    }

    #[test]
    fn a_new_file_is_sorted_and_quotes_look_alikes() {
        let expected = "annotations:\n  B.channels.v1: \"4.10\"\n  B.manifests.v1: manifests/\n  \
                        B.mediatype.v1: registry+v1\n  B.metadata.v1: metadata/\n";
        assert_eq!(after(None, "4.10"), expected);
    }

    #[test]
    fn an_existing_file_keeps_its_comments_keys_and_spelling() {
        let text = "annotations:\r\n    team: 4.10 # ours\r\n    B.channels.v1: 'a' # old\r\n    \
                    B.mediatype.v1: registry+v1\r\n    B.manifests.v1: manifests/\r\n";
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
    fn a_file_in_flow_style_that_has_every_key_is_edited_in_place() {
        let text = "annotations: {B.channels.v1: , B.mediatype.v1: registry+v1, \
                    B.manifests.v1: manifests/, B.metadata.v1: metadata/}";
        assert_eq!(after(Some(text), "a"), text.replace(": ,", ": a,"));
    }

    #[test]
    fn a_broken_file_is_left_alone() {
        assert_eq!(after(Some("annotations: [team"), "a"), "annotations: [team");
    }
}
