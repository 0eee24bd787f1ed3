//! Names for new entries of `relatedImages`. They do not depend on digests, so they last from release to release.

use std::collections::BTreeSet;

use super::Related;
use crate::base::reference::Reference;
use crate::olm::bundle::Csv;
use crate::olm::bundle::images::{ImageUse, RELATED_IMAGE_PREFIX, Role};

pub(super) fn missing_entries(csv: Csv<'_>, uses: &[ImageUse<'_>]) -> Vec<Related> {
    let mut listed: BTreeSet<String> = uses
        .iter()
        .filter(|used| used.role == Role::Related)
        .map(ImageUse::identity)
        .collect();
    let mut taken: BTreeSet<String> = csv
        .spec("relatedImages")
        .items()
        .map(|entry| entry.field("name").text().into_owned())
        .collect();
    let entry = |used: &ImageUse<'_>| {
        let repository = Reference::parse(&used.reference)
            .map(|image| image.repository().to_owned())
            .unwrap_or_default();
        let (last_part, own) = (
            words(repository.rsplit('/').next().unwrap_or_default()),
            used.holder.field("name").text(),
        );
        let own = match words(own.strip_prefix(RELATED_IMAGE_PREFIX).unwrap_or(&own)) {
            own if own.is_empty() || used.role == Role::Annotation => last_part.clone(),
            own => own,
        };
        let longer = (own != last_part).then(|| format!("{own}-{last_part}"));
        let mut candidates = [own.clone()]
            .into_iter()
            .chain(longer)
            .chain((2..).map(|number| format!("{own}-{number}")));
        let name = candidates
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default();
        Related {
            name,
            image: used.reference.to_string(),
        }
    };
    uses.iter()
        .filter(|used| listed.insert(used.identity()))
        .map(entry)
        .collect()
}

/// In lower case, joined by `-`.
fn words(text: &str) -> String {
    let parts = text
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    Vec::from_iter(parts).join("-").to_ascii_lowercase()
}
