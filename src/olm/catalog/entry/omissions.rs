//! The parts of a bundle that opm does not read, and so leaves out of its entry.

use std::collections::BTreeSet;

use crate::base::files::Entry;
use crate::base::hint::CatalogHint;
use crate::olm::bundle::Bundle;
use crate::yaml::{Document, Node};

/// Something that an entry lacks.
pub(crate) struct EntryWarning {
    pub(crate) message: String,
    pub(crate) hint: Option<CatalogHint>,
}

impl From<String> for EntryWarning {
    fn from(message: String) -> Self {
        Self {
            message,
            hint: None,
        }
    }
}

/// A warning for each file and document that is left out.
pub(super) fn omissions(bundle: &Bundle) -> Vec<EntryWarning> {
    let mut messages = unread_files(bundle);

    for manifest in bundle.manifests() {
        if let Some(at) = manifest.document().following_content() {
            messages.push(format!(
                "{at}: only a file's first document is read, so this is left out"
            ));
        }
    }

    let metadata = bundle.metadata();
    for document in metadata.documents() {
        if document.syntax_error().is_some()
            || has_unread_list(document, "dependencies", metadata.dependencies())
            || has_unread_list(document, "properties", metadata.properties())
        {
            messages.push(format!(
                "{} is malformed or a second file of its kind, and is left out",
                document.path()
            ));
        }
    }

    messages.into_iter().map(EntryWarning::from).collect()
}

fn unread_files(bundle: &Bundle) -> Vec<String> {
    let read: BTreeSet<&str> = bundle.manifests().map(|manifest| manifest.path()).collect();

    let mut messages = Vec::new();
    for (path, entry) in bundle.files().under(bundle.objects_directory()) {
        match entry {
            Entry::Unreadable(why) => messages.push(format!("{path} {why}, and is left out")),
            Entry::File(bytes) if !read.contains(path) && !bytes.is_empty() => {
                messages.push(format!(
                    "{path} is hidden or in a subdirectory, and is left out"
                ));
            }
            Entry::File(_) | Entry::Directory => {}
        }
    }
    messages
}

/// Whether the document has something under `field`, though it is not the list that was `read`.
fn has_unread_list(document: &Document, field: &str, read: Option<Node<'_>>) -> bool {
    let is_read = read.is_some_and(|list| list.document().path() == document.path());
    !is_read && !document.root().field(field).is_empty()
}
