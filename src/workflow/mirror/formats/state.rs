//! What a mirror directory says of itself as a whole, in annotations of its index.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference};

/// Both are JSON, and absent if there is nothing to say.
pub(crate) const UNFINISHED: &str = "olm-bundle.unfinished";
pub(crate) const LEFT_OUT: &str = "olm-bundle.left-out";

/// The images and sources that a run meant to write and did not. An older image may still stand
/// under such a name.
pub(crate) type Unfinished = BTreeSet<String>;

/// Blobs that the far side has, each with a repository there that holds it.
pub(crate) type FarBlobs = BTreeMap<Digest, Reference>;

/// As it is stored: each repository once.
type BlobsByRepository = BTreeMap<String, Vec<String>>;

pub(crate) fn parse_unfinished(text: Option<&str>) -> Result<Unfinished> {
    parse(text, UNFINISHED)
}

pub(crate) fn unfinished_as_text(names: &Unfinished) -> Option<String> {
    (!names.is_empty()).then(|| as_json(names))
}

pub(crate) fn parse_left_out(text: Option<&str>) -> Result<FarBlobs> {
    let stored: BlobsByRepository = parse(text, LEFT_OUT)?;

    let mut blobs = FarBlobs::new();
    for (repository, digests) in stored {
        let repository = Reference::parse(&repository).map_err(|_| malformed(LEFT_OUT))?;
        for digest in digests {
            let digest = Digest::parse(&digest).map_err(|_| malformed(LEFT_OUT))?;
            blobs.insert(digest, repository.clone());
        }
    }
    Ok(blobs)
}

pub(crate) fn left_out_as_text(blobs: &FarBlobs) -> Option<String> {
    let mut stored = BlobsByRepository::new();
    for (digest, repository) in blobs {
        stored
            .entry(repository.name())
            .or_default()
            .push(digest.to_string());
    }
    (!stored.is_empty()).then(|| as_json(&stored))
}

fn parse<T: DeserializeOwned + Default>(text: Option<&str>, key: &str) -> Result<T> {
    match text {
        Some(text) => serde_json::from_str(text).map_err(|cause| malformed(key).with_source(cause)),
        None => Ok(T::default()),
    }
}

fn as_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it has only text")
}

fn malformed(key: &str) -> Error {
    Error::corrupt(format!(
        "the annotation {key} in its index.json is malformed"
    ))
    .with_help("restore that file, or mirror into a new directory")
}
