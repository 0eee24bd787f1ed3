//! Tells whether two bundles are the same in all that they hold, and not only to a cluster.

use std::collections::BTreeSet;
use std::sync::Arc;

use bytes::Bytes;
use serde_json::Value;

use crate::base::error::Result;
use crate::base::files::Entry;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::kube::encode::untyped;
use crate::olm::bundle::{Bundle, CREATED_AT, CSV_KIND, METADATA};
use crate::yaml::Document;

/// The paths of the files that only one has, or whose values differ.
///
/// Comments, layout and the CSV's `createdAt` do not count.
pub(crate) fn differing_files(old: &Bundle, new: &Bundle) -> Result<Vec<String>> {
    let limits = new.files().limits();
    let paths: BTreeSet<&str> = own_files(old).chain(own_files(new)).collect();

    let mut differing = Vec::new();
    for path in paths {
        let is_same = match (old.files().file(path), new.files().file(path)) {
            (Some(old), Some(new)) if old == new => true,
            (Some(old), Some(new)) => {
                let old = values_in(path, old, limits)?;
                old.is_some() && old == values_in(path, new, limits)?
            }
            _ => false,
        };
        if !is_same {
            differing.push(path.to_owned());
        }
    }
    Ok(differing)
}

/// An image may hold more, such as a licence, which is not read from a directory.
fn own_files(bundle: &Bundle) -> impl Iterator<Item = &str> {
    let tests = bundle.metadata().scorecard_directory();
    [bundle.objects_directory(), METADATA, &tests]
        .map(|directory| bundle.files().under(directory))
        .into_iter()
        .flatten()
        .filter(|(_, entry)| **entry != Entry::Directory)
        .map(|(path, _)| path)
}

/// The value of each document. `None` if the file is not YAML mappings, so that its bytes count.
fn values_in(path: &str, bytes: &Bytes, limits: &Limits) -> Result<Option<Vec<Value>>> {
    let source = Arc::new(Source::new(path, bytes.clone()));

    let mut values = Vec::new();
    let mut next = Some(Document::parse(source, limits)?);
    while let Some(document) = next {
        if !document.root().is_map() {
            return Ok(None);
        }

        let mut value = untyped(document.root());
        if value["kind"] == CSV_KIND
            && let Some(Value::Object(annotations)) = value.pointer_mut("/metadata/annotations")
        {
            annotations.remove(CREATED_AT);
        }
        values.push(value);
        next = document.parse_following(limits)?;
    }
    Ok(Some(values))
}
