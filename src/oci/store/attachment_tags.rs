//! The tags that tools derive from an image's digest, for what they attach to it.

use crate::base::reference::Digest;

/// cosign's tags are the subject's digest with one of these.
pub(super) const COSIGN_SUFFIXES: [&str; 3] = [".sig", ".att", ".sbom"];

/// Whether a tag is one that tools derive from another image's digest.
pub(crate) fn is_attachment_tag(tag: &str) -> bool {
    subject_of_cosign_tag(tag).is_some() || digest_spelled_by(tag).is_some()
}

/// Whether cosign adds a layer under this tag each time, where it replaces an SBOM.
pub(crate) fn is_cumulative_tag(tag: &str) -> bool {
    subject_of_cosign_tag(tag).is_some() && !tag.ends_with(".sbom")
}

pub(super) fn subject_of_cosign_tag(tag: &str) -> Option<Digest> {
    let stem = COSIGN_SUFFIXES
        .iter()
        .find_map(|suffix| tag.strip_suffix(suffix))?;
    digest_spelled_by(stem)
}

fn digest_spelled_by(tag: &str) -> Option<Digest> {
    Digest::parse(&tag.replacen('-', ":", 1)).ok()
}
