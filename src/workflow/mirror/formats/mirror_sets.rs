//! OpenShift's mirror sets: the objects that make a cluster's nodes pull from a mirror.

use std::collections::BTreeMap;

use serde::Serialize;

use super::file::{ClusterFile, ClusterObject, ObjectName};
use super::routes::{Route, Routes};
use crate::base::error::Result;

/// A cluster keeps an applied object in an annotation too, and annotations end at 256 KiB.
const LARGEST_SET: usize = 240_000;

/// One kind of mirror set, and the file that holds the sets of that kind.
pub(super) struct SetKind {
    file_name: &'static str,
    api_version: &'static str,
    kind: &'static str,
    /// The field of `spec` that has the entries.
    list_field: &'static str,
    includes: fn(&Route) -> bool,
}

pub(super) const DIGEST_SET: SetKind = SetKind {
    file_name: "idms.yaml",
    api_version: "config.openshift.io/v1",
    kind: "ImageDigestMirrorSet",
    list_field: "imageDigestMirrors",
    includes: |route| route.serves_digests,
};

pub(super) const TAG_SET: SetKind = SetKind {
    file_name: "itms.yaml",
    api_version: "config.openshift.io/v1",
    kind: "ImageTagMirrorSet",
    list_field: "imageTagMirrors",
    includes: |route| route.serves_tags,
};

/// What OpenShift had before 4.13.
pub(super) const CONTENT_SOURCE_POLICY: SetKind = SetKind {
    file_name: "icsp.yaml",
    api_version: "operator.openshift.io/v1alpha1",
    kind: "ImageContentSourcePolicy",
    list_field: "repositoryDigestMirrors",
    includes: |route| route.serves_digests,
};

/// What a node does when no mirror has an image. By default, it asks the source.
#[derive(Clone, Copy, Serialize)]
pub(super) enum SourcePolicy {
    NeverContactSource,
}

/// One source repository and its mirrors.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SetEntry<'a> {
    source: &'a str,
    mirrors: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mirror_source_policy: Option<SourcePolicy>,
}

impl SetKind {
    /// The sets are named `NAME-0`, `NAME-1` and so on. There is one even if it has no entry.
    pub(super) fn file(
        &self,
        routes: &Routes,
        name: &str,
        policy: Option<SourcePolicy>,
    ) -> Result<ClusterFile> {
        let entries = self.entries(routes, policy);
        let is_empty = entries.is_empty();

        let mut sets = Vec::new();
        for (number, entries) in split_by_size(entries).into_iter().enumerate() {
            sets.push(ClusterObject {
                api_version: self.api_version,
                kind: self.kind,
                metadata: ObjectName {
                    name: format!("{name}-{number}"),
                    namespace: None,
                },
                spec: BTreeMap::from([(self.list_field, entries)]),
            });
        }

        let mut file = ClusterFile::of_objects(self.file_name, &sets)?;
        file.is_empty = is_empty;
        Ok(file)
    }

    fn entries<'a>(&self, routes: &'a Routes, policy: Option<SourcePolicy>) -> Vec<SetEntry<'a>> {
        let mut entries = Vec::new();
        for (source, routes_by_mirror) in routes {
            let mirrors: Vec<&str> = routes_by_mirror
                .iter()
                .filter(|(_, route)| (self.includes)(route))
                .map(|(mirror, _)| mirror.as_str())
                .collect();
            if !mirrors.is_empty() {
                entries.push(SetEntry {
                    source,
                    mirrors,
                    mirror_source_policy: policy,
                });
            }
        }
        entries
    }
}

/// The entries of each set.
fn split_by_size(entries: Vec<SetEntry<'_>>) -> Vec<Vec<SetEntry<'_>>> {
    let mut sets = Vec::new();
    let mut current = Vec::new();
    let mut current_size = 0;
    for entry in entries {
        let size = entry.size();
        if current_size + size > LARGEST_SET {
            sets.push(std::mem::take(&mut current));
            current_size = 0;
        }
        current.push(entry);
        current_size += size;
    }
    sets.push(current);
    sets
}

impl SetEntry<'_> {
    /// The most bytes that it takes, with keys, quotes and indentation. This is reckoned and not
    /// measured, so that the style of the YAML cannot move an entry to another set.
    fn size(&self) -> usize {
        const AROUND_SOURCE: usize = 32;
        const AROUND_MIRROR: usize = 13;
        const POLICY_LINE: usize = 45;

        let mut size = AROUND_SOURCE + self.source.len();
        for mirror in &self.mirrors {
            size += AROUND_MIRROR + mirror.len();
        }
        if self.mirror_source_policy.is_some() {
            size += POLICY_LINE;
        }
        size
    }
}
