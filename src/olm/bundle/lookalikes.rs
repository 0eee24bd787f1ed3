//! Finds values that look like images, outside the places where a CSV lists its images.

use std::collections::{BTreeMap, BTreeSet};

use super::{Bundle, Csv};
use crate::base::reference::{Reference, split_host};
use crate::yaml::Node;

/// A value that is still to be searched, with the name that it goes by.
struct NamedValue<'a> {
    name: &'a str,
    node: Node<'a>,
}

impl Bundle {
    /// Each value in the manifests that looks like an image which the CSV does not list, and
    /// where it first stands.
    pub(crate) fn lookalike_images(&self) -> BTreeMap<Reference, Node<'_>> {
        let mut found = BTreeMap::new();
        for manifest in self.manifests() {
            search(manifest.root(), &mut found);
        }

        let mut meant = BTreeSet::new();
        for used in self.csv().into_iter().flat_map(Csv::images) {
            if let Ok(listed) = Reference::parse(&used.reference) {
                meant.extend(Meaning::all_for(&listed.or_latest()));
            }
        }

        found.retain(|candidate, _| !meant.contains(&Meaning::of(candidate)));
        found
    }
}

/// Visits every value below `root`, in the file's order.
fn search<'a>(root: Node<'a>, found: &mut BTreeMap<Reference, Node<'a>>) {
    let mut pending = vec![NamedValue {
        name: "",
        node: root,
    }];
    while let Some(value) = pending.pop() {
        let text = value.node.str();
        for word in text.split(separates_words) {
            let is_called_image = word.len() == text.len() && mentions_image(value.name);
            if let Some(reference) = lookalike(word, is_called_image) {
                found.entry(reference).or_insert(value.node);
            }
        }

        let first_child = pending.len();
        push_children(&value, &mut pending);
        pending[first_child..].reverse();
    }
}

fn push_children<'a>(parent: &NamedValue<'a>, pending: &mut Vec<NamedValue<'a>>) {
    for node in parent.node.items() {
        let name = parent.name;
        pending.push(NamedValue { name, node });
    }

    for (key, node) in parent.node.entries() {
        let name = match key {
            // This is prose, unless it is the schema of a field with that name.
            "description" if !node.is_map() => continue,
            // A variable's value, or a schema's default, goes by the name of what holds it.
            "value" => parent.node.get("name").str(),
            "default" => parent.name,
            _ => key,
        };
        pending.push(NamedValue { name, node });
    }
}

fn separates_words(character: char) -> bool {
    character.is_whitespace() || "\"',=".contains(character)
}

fn mentions_image(name: &str) -> bool {
    name.len() >= "image".len() && name.to_ascii_lowercase().contains("image")
}

/// A host with a tag or digest speaks for itself. Under a name such as `image`, one of the two is
/// enough.
fn lookalike(word: &str, is_called_image: bool) -> Option<Reference> {
    if !word.contains(['/', ':']) {
        return None;
    }
    let reference = Reference::parse(word).ok()?;

    let (host, _) = split_host(word);
    let has_version = reference.tag().is_some() || reference.digest().is_some();
    let is_convincing = if is_called_image {
        host.is_some() || has_version
    } else {
        host.is_some() && has_version
    };
    is_convincing.then_some(reference)
}

/// What a name picks out: a digest if it has one, else a tag, else any image of its repository.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Meaning(Reference);

impl Meaning {
    fn of(name: &Reference) -> Self {
        match name.digest() {
            Some(digest) => Self(name.to_repository().at_digest(digest)),
            None => Self(name.clone()),
        }
    }

    /// Those of all names that may stand for an image.
    fn all_for(image: &Reference) -> Vec<Self> {
        let repository = image.to_repository();
        let mut all = vec![Self::of(image)];
        if let Some(tag) = image.tag() {
            all.push(Self(repository.at_tag(tag)));
        }
        all.push(Self(repository));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_images_from_values_that_only_resemble_them() {
        let csv = r#"
kind: ClusterServiceVersion
metadata:
  labels: {app.kubernetes.io/name: a}
  annotations:
    containerImage: h.io/a:v0
    alm-examples: '[{"image": "h.io/example:v1", "apiVersion": "h.io/v1"}]'
spec:
  description: Try h.io/prose:v1 or https://h.io/page:v1
  install: {spec: {deployments: [{spec: {template: {spec: {containers: [{
    image: "h.io/a:v1",
    args: ["--sidecar=h.io/arg:v1", "--listen=0.0.0.0:8080", "--self=h.io/a:v1"],
    env: [{name: CACHE_IMAGE, value: "redis:7"}, {name: CACHE, value: "redis:6379"},
      {name: RELATED_IMAGE_POLICY, value: Always},
      {name: RELATED_IMAGE_DB, value: "h.io/db:v1"}]}]}}}}]}}
"#;
        let bundle = Bundle::from_files([("manifests/csv.yaml", csv)]).unwrap();

        let images = bundle.csv().unwrap().images();
        let listed: Vec<&str> = images.iter().map(|used| &*used.reference).collect();
        assert_eq!(listed, ["h.io/a:v1", "h.io/db:v1"]);

        let lookalikes = bundle.lookalike_images();
        let others: Vec<String> = lookalikes.keys().map(Reference::to_string).collect();
        assert_eq!(
            others,
            [
                "docker.io/library/redis:7",
                "h.io/a:v0",
                "h.io/arg:v1",
                "h.io/example:v1"
            ]
        );
    }
}
