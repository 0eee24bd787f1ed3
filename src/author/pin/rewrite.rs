//! Edits the CSV's file in steps. Each reads what the one before it wrote.

use std::collections::{BTreeMap, BTreeSet};

use super::images::uses;
use super::names::{RelatedEntry, missing_entries};
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::olm::bundle::images::ImageUse;
use crate::olm::bundle::{Csv, Manifest};
use crate::yaml::Node;
use crate::yaml::edit::{self, EditError, Editor};

const RELATED_IMAGES: &str = "relatedImages";

/// The CSV's file after pinning, and what happened to `relatedImages`.
pub(crate) struct PinnedCsv {
    pub(crate) bytes: Vec<u8>,
    pub(crate) added: Vec<RelatedEntry>,
    /// The number of entries that only repeated another.
    pub(crate) repeats_removed: usize,
}

/// Pins the images, and makes `relatedImages` list each once.
///
/// `pins` has the new text for each image as written. Fails if more than that would change.
pub(crate) fn apply(
    csv: Csv<'_>,
    pins: &BTreeMap<String, String>,
    limits: &Limits,
) -> Result<PinnedCsv> {
    edit_in_steps(csv, pins, limits).map_err(|cause| match cause {
        EditError::Limit(error) => error,
        cause => not_editable(csv).with_source(cause),
    })
}

fn not_editable(csv: Csv<'_>) -> Error {
    let path = csv.manifest.path();
    Error::invalid(format!(
        "{path} cannot be edited in place without changing more than its images"
    ))
    .with_help(
        "nothing was written; write `spec.relatedImages` as a plain list, \
         with no alias or merge key",
    )
}

fn edit_in_steps(
    csv: Csv<'_>,
    pins: &BTreeMap<String, String>,
    limits: &Limits,
) -> Result<PinnedCsv, EditError> {
    // An alias follows its anchor. So it is written out only if it is still not pinned after the
    // others are, which means that its anchor is no image.
    let mut written_out = uses(csv);
    written_out.retain(|used| !edit::is_alias(used.node));
    let manifest = pin_images(csv, &written_out, pins, limits)?;

    let csv = Csv::new(&manifest);
    let manifest = pin_images(csv, &uses(csv), pins, limits)?;

    // Pinning can make entries equal, so repeats are looked for only now.
    let csv = Csv::new(&manifest);
    let mut editor = Editor::new(manifest.document());
    let repeats_removed = remove_repeats(&mut editor, csv.spec(RELATED_IMAGES))?;
    let manifest = read_again(csv, editor, limits)?;

    let csv = Csv::new(&manifest);
    let added = missing_entries(csv);
    let mut editor = Editor::new(manifest.document());
    let spec = csv.root().field("spec");
    if spec.is_map() {
        editor.append(spec, RELATED_IMAGES, &added)?;
    }

    Ok(PinnedCsv {
        bytes: editor.finish(limits)?,
        added,
        repeats_removed,
    })
}

fn pin_images<'a>(
    csv: Csv<'a>,
    uses: &[ImageUse<'a>],
    pins: &BTreeMap<String, String>,
    limits: &Limits,
) -> Result<Manifest, EditError> {
    let mut editor = Editor::new(csv.manifest.document());
    for used in uses {
        if let Some(pinned) = pins.get(used.reference.as_ref()) {
            editor.replace_text(used.node, pinned)?;
        }
    }
    read_again(csv, editor, limits)
}

/// Removes each entry that equals an earlier one and has lines of its own. Returns how many.
fn remove_repeats<'a>(editor: &mut Editor<'a>, list: Node<'a>) -> Result<usize, EditError> {
    let mut removed = 0;
    let mut seen = BTreeSet::new();
    for entry in list.items() {
        let is_repeat = !seen.insert(entry.fingerprint());
        if !is_repeat || edit::is_in_flow(entry) {
            continue;
        }

        match editor.remove(entry) {
            Ok(()) => removed += 1,
            // A repeat does no harm, and the author's comment is worth more.
            Err(EditError::RemovesMore) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(removed)
}

/// The CSV's manifest with the edits made.
fn read_again(csv: Csv<'_>, editor: Editor<'_>, limits: &Limits) -> Result<Manifest, EditError> {
    let bytes = editor.finish(limits)?;
    Manifest::parse(csv.manifest.path(), bytes.into(), limits).map_err(EditError::Limit)
}
