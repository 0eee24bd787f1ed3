//! The name of each catalog's CatalogSource and ClusterCatalog.
//!
//! Subscriptions name their source, so a name must not change when the catalog's content does.

use std::collections::{BTreeMap, BTreeSet};

use super::catalog_files::MirroredCatalog;
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::Reference;
use crate::base::wording::{count, list, quote};
use crate::oci::image::sha256;
use crate::workflow::mirror::naming::path_part;

/// A longer name is cut, and ends in a hash.
const LONGEST_NAME: usize = 50;
const HASH_LENGTH: usize = 8;

/// A name that the user gives a catalog.
#[derive(Clone, Debug)]
pub(crate) struct GivenCatalogName {
    /// The name that the catalog would have otherwise. The only catalog of a run needs none.
    pub(crate) in_place_of: Option<String>,
    pub(crate) name: String,
}

/// A name for each catalog, which none of the others has.
pub(crate) fn names_of(
    catalogs: &[MirroredCatalog<'_>],
    given_names: &[GivenCatalogName],
) -> Result<Vec<String>> {
    let usual = usual_names(catalogs);

    let mut names = usual.clone();
    let mut renamed = BTreeSet::new();
    for given in given_names {
        let position = position_meant(given, &usual)?;
        if !renamed.insert(position) {
            let message = format!("the catalog {} is given two names", usual[position]);
            return Err(Error::invalid(message).with_help("give each catalog only one name"));
        }
        names[position].clone_from(&given.name);
    }

    let mut taken = BTreeSet::new();
    for name in &names {
        if !taken.insert(name) {
            let message = format!("two catalogs would both be named {name}");
            return Err(Error::invalid(message).with_help("give each a name of its own"));
        }
    }
    Ok(names)
}

/// Which of the catalogs with these usual names a given name is for.
fn position_meant(given: &GivenCatalogName, usual: &[String]) -> Result<usize> {
    if usual.is_empty() {
        let message = format!(
            "a catalog is to be named {}, but none is mirrored",
            given.name
        );
        return Err(Error::invalid(message).with_help("add a catalog, or leave out the name"));
    }

    let message = match &given.in_place_of {
        None if usual.len() == 1 => return Ok(0),
        None => format!(
            "the name {} is given, but there are {}: {}",
            given.name,
            count(usual.len(), "catalog"),
            list(usual, "and")
        ),
        Some(old) => match usual.iter().position(|name| name == old) {
            Some(position) => return Ok(position),
            None => format!(
                "no catalog is named {}, only {}",
                quote(old),
                list(usual, "and")
            ),
        },
    };
    Err(Error::invalid(message).with_hint(MirrorHint::NameEachCatalog))
}

/// Namesakes are told apart by their places, and by their digests only if they share a place.
fn usual_names(catalogs: &[MirroredCatalog<'_>]) -> Vec<String> {
    let mut claims_of_place: BTreeMap<Reference, usize> = BTreeMap::new();
    let mut claims_of_name: BTreeMap<String, usize> = BTreeMap::new();
    for place in catalogs.iter().map(lasting_place) {
        *claims_of_name.entry(name_at(&place)).or_default() += 1;
        *claims_of_place.entry(place).or_default() += 1;
    }

    let mut names = Vec::new();
    for catalog in catalogs {
        let place = lasting_place(catalog);
        let name = name_at(&place);
        if claims_of_place[&place] > 1 {
            names.push(with_hash(&full_name(&place), &catalog.image()));
        } else if claims_of_name[&name] > 1 {
            names.push(with_hash(&full_name(&place), &place));
        } else {
            names.push(name);
        }
    }
    names
}

/// The copy's reference without its digest, which changes with the content.
fn lasting_place(catalog: &MirroredCatalog<'_>) -> Reference {
    let image = catalog.image();
    match image.tag().or(catalog.source.tag()) {
        Some(tag) => image.at_tag(tag),
        None => image.to_repository(),
    }
}

fn name_at(place: &Reference) -> String {
    let name = full_name(place);
    if name.len() > LONGEST_NAME {
        return with_hash(&name, place);
    }
    name
}

/// The last part of the repository, and then the tag. A Service gets the same name, so it must be
/// a label that starts with a letter.
fn full_name(place: &Reference) -> String {
    let last_part = place.repository().rsplit('/').next().unwrap_or_default();
    let tag = place.tag().unwrap_or_default();

    let name = path_part(&format!("{last_part}-{tag}").replace('.', "-"));
    if name.starts_with(|first: char| first.is_ascii_lowercase()) {
        name
    } else {
        format!("catalog-{name}")
    }
}

/// As much of the name as leaves room for a hash of the reference, and that hash.
fn with_hash(name: &str, reference: &Reference) -> String {
    let room = LONGEST_NAME - HASH_LENGTH - 1;
    let start = name[..name.len().min(room)].trim_end_matches('-');
    let digest = sha256(reference.to_string().as_bytes());
    format!("{start}-{}", &digest.hex()[..HASH_LENGTH])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::names::Form;
    use crate::workflow::mirror::naming::Placement;

    /// The names of catalogs that keep their references at the target.
    fn names(references: &[&str]) -> Vec<String> {
        let sources: Vec<Reference> = references.iter().map(|it| it.parse().unwrap()).collect();
        let placements: Vec<Placement> = sources
            .iter()
            .map(|source| Placement {
                repository: source.to_repository(),
                tags: vec![source.tag().unwrap_or("keep").into()],
            })
            .collect();
        let catalogs: Vec<_> = std::iter::zip(&sources, &placements)
            .map(|(source, placement)| MirroredCatalog {
                source,
                placement,
                bare_directory: None,
                bare_cache: None,
            })
            .collect();
        names_of(&catalogs, &[]).unwrap()
    }

    #[test]
    fn any_repository_gives_a_name_that_a_service_can_have() {
        let long = format!("m.io/{}-x:{}", "a".repeat(40), "t".repeat(99));
        for name in names(&["m.io/a/b/c/3scale_index:V4.19", &long]) {
            assert!(Form::LetterLabel.accepts(&name), "{name}");
        }
    }

    #[test]
    fn new_content_changes_no_name() {
        let names_at = |content: &str| {
            let digest = sha256(content.as_bytes());
            names(&[
                &format!("m.io/index@{digest}"),
                &format!("m.io/index:v1@{digest}"),
                &format!("m.io/{}@{digest}", "long".repeat(20)),
                &format!("m.io/a/twin@{digest}"),
                &format!("m.io/b/twin@{digest}"),
            ])
        };

        assert_eq!(names_at("May"), names_at("June"));
        assert_eq!(names_at("May")[..2], ["index", "index-v1"]);
    }

    #[test]
    fn two_digests_of_one_repository_get_two_names() {
        let one = format!("m.io/index@{}", sha256(b"one"));
        let other = format!("m.io/index@{}", sha256(b"other"));

        let names = names(&[&one, &other]);

        assert_ne!(names[0], names[1]);
    }
}
