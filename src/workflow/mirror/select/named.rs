//! An image that the user named, and a name for one that has none.

use std::path::Path;
use std::sync::Arc;

use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::disk;
use crate::oci::store::Resolved;
use crate::oci::store::attachments::LayoutAttachments;
use crate::workflow::mirror::formats::Notes;
use crate::workflow::mirror::naming::path_part;

/// An image that the user named, opened.
pub(super) struct NamedImage {
    pub(super) reference: Reference,
    pub(super) notes: Notes,
    pub(super) content: Resolved,
    /// The attachments beside it, if it is in a layout.
    pub(super) attachments: Option<Arc<LayoutAttachments>>,
}

impl NamedImage {
    pub(super) fn new(reference: Reference, content: Resolved) -> Self {
        Self {
            reference,
            notes: Notes::default(),
            content,
            attachments: None,
        }
    }

    /// An image in a layout or archive. With no reference of its own, it is named after that.
    pub(super) fn on_disk(
        path: &Path,
        reference: Option<Reference>,
        content: Resolved,
    ) -> Result<Self> {
        if let Some(reference) = reference {
            return Ok(Self::new(reference.or_latest(), content));
        }

        let repository = named_after(path)?;
        let reference = match &content.tag {
            Some(tag) => repository.at_tag(tag),
            None => repository.at_digest(content.root.digest()),
        };
        let mut named = Self::new(reference, content);
        named.notes.is_nameless = true;
        Ok(named)
    }
}

/// A repository on `localhost` with the name of a directory, or of a file without its ending.
pub(super) fn named_after(path: &Path) -> Result<Reference> {
    // `.` has no name until it is resolved.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let stem = if disk::is_directory(&path)? {
        path.file_name()
    } else {
        path.file_stem()
    };

    let name = path_part(&stem.unwrap_or_default().to_string_lossy());
    if name.is_empty() {
        return "localhost/image".parse();
    }
    format!("localhost/{name}").parse()
}
