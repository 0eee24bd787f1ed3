//! Lists what changes on a cluster when one version of an operator follows another.
//!
//! It goes by the two bundles alone.

use crate::base::error::{Error, Result};
use crate::base::hint::ClusterHint;
use crate::olm::bundle::Bundle;
use crate::olm::upgrade::{Change, Side, Upgrade, differing_files};
use crate::workflow::input;
use crate::workflow::session::Session;

/// The changes between two CSVs of these names.
pub(crate) struct Diff {
    pub(crate) old_name: String,
    pub(crate) new_name: String,
    /// In the order of their sections.
    pub(crate) changes: Vec<Change>,
    /// Each file that differs in any value, even one that no cluster sees, if that was asked for.
    pub(crate) differing_files: Vec<String>,
}

/// Each target is a bundle's directory or image.
pub(crate) fn diff(
    session: &Session,
    old_target: &str,
    new_target: &str,
    compares_files: bool,
) -> Result<Diff> {
    let old_bundle = input::load_bundle(session, old_target, None)?;
    let new_bundle = input::load_bundle(session, new_target, Some(&old_bundle))?;

    let old = whole_side(&old_bundle).map_err(|error| error.about(old_target))?;
    let new = whole_side(&new_bundle).map_err(|error| error.about(new_target))?;

    Ok(Diff {
        old_name: old.csv.name().text().into_owned(),
        new_name: new.csv.name().text().into_owned(),
        changes: Upgrade::new(old, new).changes(),
        differing_files: if compares_files {
            differing_files(&old_bundle, &new_bundle)?
        } else {
            Vec::new()
        },
    })
}

/// Fails unless every manifest can be read, since a partial diff would pass for a whole one.
fn whole_side(bundle: &Bundle) -> Result<Side<'_>> {
    let csv = bundle.readable_csv()?;
    if let Some(file) = bundle.undecodable_file() {
        let message = format!("{file} cannot be read, so its changes are unknown");
        return Err(Error::invalid(message).with_hint(ClusterHint::FixUnreadableFile));
    }
    Ok(Side { bundle, csv })
}
