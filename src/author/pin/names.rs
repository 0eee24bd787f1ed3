//! New entries of `relatedImages`, and their names.
//!
//! A name does not depend on the digest, so it lasts from release to release.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::base::files::file_name;
use crate::base::reference::Reference;
use crate::olm::bundle::Csv;
use crate::olm::bundle::images::{ImageUse, RELATED_IMAGE_PREFIX, Role};

/// An entry of `relatedImages`. Its fields are written in this order.
#[derive(Debug, Serialize)]
pub(crate) struct RelatedEntry {
    pub(crate) name: String,
    pub(crate) image: String,
}

/// An entry for each image that the operator runs and `relatedImages` lacks.
pub(crate) fn missing_entries(csv: Csv<'_>) -> Vec<RelatedEntry> {
    let uses = csv.images();
    let mut listed: BTreeSet<String> = uses
        .iter()
        .filter(|used| used.role == Role::Related)
        .map(ImageUse::identity)
        .collect();
    let mut taken_names: BTreeSet<String> = csv
        .spec("relatedImages")
        .items()
        .map(|entry| entry.field("name").text().into_owned())
        .collect();

    let mut last_numbers = BTreeMap::new();
    let mut missing = Vec::new();
    for used in &uses {
        let is_new = listed.insert(used.identity());
        if !is_new {
            continue;
        }

        let name = free_name(used, &taken_names, &mut last_numbers);
        taken_names.insert(name.clone());
        missing.push(RelatedEntry {
            name,
            image: used.reference.to_string(),
        });
    }
    missing
}

/// The first of `db`, `db-postgres`, `db-2`, `db-3` and so on that is not taken, for the image
/// `acme/postgres` in a container `db`. `last_numbers` says how far each name has been counted.
fn free_name(
    used: &ImageUse<'_>,
    taken: &BTreeSet<String>,
    last_numbers: &mut BTreeMap<String, usize>,
) -> String {
    let of_image = image_name(used);
    let preferred = holder_name(used).unwrap_or_else(|| of_image.clone());
    if !taken.contains(&preferred) {
        return preferred;
    }

    let combined = format!("{preferred}-{of_image}");
    if preferred != of_image && !taken.contains(&combined) {
        return combined;
    }

    let number = last_numbers.entry(preferred.clone()).or_insert(2);
    loop {
        let numbered = format!("{preferred}-{number}");
        if !taken.contains(&numbered) {
            return numbered;
        }
        *number += 1;
    }
}

/// The name of the container or the variable that has the image.
fn holder_name(used: &ImageUse<'_>) -> Option<String> {
    let written = used.holder.field("name").text();
    let name = kebab_case(
        written
            .strip_prefix(RELATED_IMAGE_PREFIX)
            .unwrap_or(&written),
    );
    if name.is_empty() { None } else { Some(name) }
}

/// The last part of the image's repository.
fn image_name(used: &ImageUse<'_>) -> String {
    match Reference::parse(&used.reference) {
        Ok(image) => kebab_case(file_name(image.repository())),
        // `unpinned` refuses such a CSV first.
        Err(_) => String::new(),
    }
}

/// The words of a text in lower case, joined by `-`.
fn kebab_case(text: &str) -> String {
    let words: Vec<&str> = text
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-").to_ascii_lowercase()
}
