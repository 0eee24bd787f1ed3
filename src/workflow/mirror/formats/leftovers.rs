//! The objects of an earlier cluster file that a new one does not replace.
//!
//! Applying a file deletes nothing, so a cluster keeps those beside the new ones.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::catalog_files::CATALOG_SOURCE_FILE;
use super::file::ClusterFile;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::yaml::{Document, Node};

/// An object that stays on a cluster, and does harm there.
pub(crate) enum Leftover {
    /// Subscriptions that name this CatalogSource get no more updates.
    CatalogSource { name: String },
    /// A mirror set that gives `source` another policy than the new sets do. OpenShift then
    /// applies no mirror set at all.
    OtherPolicy {
        kind: String,
        name: String,
        source: String,
    },
}

/// What matters here of one object in a cluster file.
struct AppliedObject {
    kind: String,
    name: String,
    /// For a mirror set, the policy of each source. The default is empty.
    policies: BTreeMap<String, String>,
}

/// What stays of `earlier`, the text that `file` replaces. `written` is all that the run writes.
pub(crate) fn leftovers(
    earlier: &str,
    file: &ClusterFile,
    written: &[&ClusterFile],
    limits: &Limits,
) -> Result<Vec<Leftover>> {
    let replacements = objects_in(&file.text, limits)?;
    let replaced: BTreeSet<String> = replacements.into_iter().map(|new| new.name).collect();
    let mut staying = objects_in(earlier, limits)?;
    staying.retain(|old| !replaced.contains(&old.name));
    if staying.is_empty() {
        return Ok(Vec::new());
    }

    if file.name == CATALOG_SOURCE_FILE {
        let names = staying.into_iter().map(|old| old.name);
        return Ok(names.map(|name| Leftover::CatalogSource { name }).collect());
    }

    let mut new_policies = BTreeMap::new();
    for new_file in written.iter().filter(|it| it.holds_objects()) {
        for object in objects_in(&new_file.text, limits)? {
            new_policies.extend(object.policies);
        }
    }

    let mut found = Vec::new();
    for old in staying {
        let conflict = old
            .policies
            .into_iter()
            .find(|(source, policy)| new_policies.get(source).is_some_and(|new| new != policy));
        if let Some((source, _)) = conflict {
            found.push(Leftover::OtherPolicy {
                kind: old.kind,
                name: old.name,
                source,
            });
        }
    }
    Ok(found)
}

/// A document with no name is none that a cluster has.
fn objects_in(text: &str, limits: &Limits) -> Result<Vec<AppliedObject>> {
    let source = Source::new("a cluster file", text.to_owned().into());

    let mut objects = Vec::new();
    let mut next = Some(Document::parse(Arc::new(source), limits)?);
    while let Some(document) = next {
        let root = document.root();
        if let Some(name) = root.get("metadata").get("name").as_written() {
            objects.push(AppliedObject {
                kind: root.get("kind").str().to_owned(),
                name: name.to_owned(),
                policies: policies_in(root.get("spec")),
            });
        }
        next = document.parse_following(limits)?;
    }
    Ok(objects)
}

/// Each kind of mirror set has its entries in one list of its `spec`.
fn policies_in(spec: Node<'_>) -> BTreeMap<String, String> {
    let mut policies = BTreeMap::new();
    for entry in spec.entries().flat_map(|(_, list)| list.items()) {
        let policy = entry.get("mirrorSourcePolicy").str();
        policies.insert(entry.get("source").str().to_owned(), policy.to_owned());
    }
    policies
}
