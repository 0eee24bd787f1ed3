//! The images that a bundle names, and the values that only look like images.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::{Bundle, Csv};
use crate::base::reference::{Reference, split_host};
use crate::yaml::Node;

pub(crate) const RELATED_IMAGE_PREFIX: &str = "RELATED_IMAGE_";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Container,
    InitContainer,
    Environment,
    Related,
    /// `containerImage`, which only describes.
    Annotation,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Container => "container",
            Self::InitContainer => "init container",
            Self::Environment => "environment",
            Self::Related => "related",
            Self::Annotation => "annotation containerImage",
        }
    }
}

/// An image that the CSV names.
pub(crate) struct ImageUse<'a> {
    pub(crate) reference: Cow<'a, str>,
    pub(crate) role: Role,
    pub(crate) node: Node<'a>,
    /// The container, variable or entry of `relatedImages`.
    pub(crate) holder: Node<'a>,
}

impl ImageUse<'_> {
    /// Equal for the spellings of one image.
    pub(crate) fn identity(&self) -> String {
        let same = |image: Reference| image.essence().to_string();
        Reference::parse(&self.reference).map_or_else(|_| self.reference.to_string(), same)
    }

    /// In words, as in "container manager".
    pub(crate) fn place(&self) -> String {
        let what = match self.role {
            Role::Environment => "variable",
            Role::Related => "related image",
            role => role.name(),
        };
        format!("{what} {}", self.holder.field("name").text())
            .trim_end()
            .to_owned()
    }
}

impl<'a> Csv<'a> {
    /// Every image that the operator runs or lists, with repeats.
    pub(crate) fn images(self) -> Vec<ImageUse<'a>> {
        let mut found = Vec::new();
        let mut add = |holder: Node<'a>, field, role| {
            let node = holder.field(field);
            found.push(ImageUse {
                reference: node.text(),
                role,
                node,
                holder,
            });
        };
        for (list, role) in [
            ("containers", Role::Container),
            ("initContainers", Role::InitContainer),
        ] {
            for container in self.pods().flat_map(|pod| pod.field(list).items()) {
                add(container, "image", role);
                for variable in container
                    .field("env")
                    .items()
                    .filter(|variable| names_image(*variable))
                {
                    add(variable, "value", Role::Environment);
                }
            }
        }
        self.spec("relatedImages")
            .items()
            .for_each(|entry| add(entry, "image", Role::Related));
        found.retain(|image| !image.reference.is_empty());
        found
    }

    /// The annotation `containerImage`.
    pub(crate) fn shown_image(self) -> Option<ImageUse<'a>> {
        let node = self.annotations().get("containerImage");
        (!node.str().is_empty()).then(|| ImageUse {
            reference: node.text(),
            role: Role::Annotation,
            node,
            holder: node,
        })
    }

    /// Each image that the operator runs and `relatedImages` lacks, where it is first named.
    pub(crate) fn unlisted_images(self) -> Vec<ImageUse<'a>> {
        let (listed, mut others): (Vec<_>, Vec<_>) = self
            .images()
            .into_iter()
            .partition(|used| used.role == Role::Related);
        let mut seen: BTreeSet<String> = listed.iter().map(ImageUse::identity).collect();
        others.retain(|used| seen.insert(used.identity()));
        others
    }
}

/// Variables with the prefix also hold pull policies and bare versions.
fn names_image(variable: Node<'_>) -> bool {
    variable
        .field("name")
        .str()
        .starts_with(RELATED_IMAGE_PREFIX)
        && variable.field("value").str().contains(['/', ':'])
}

impl Bundle {
    /// Each value in the manifests that looks like an image which the CSV does not list, and where it first stands.
    pub(crate) fn lookalike_images(&self) -> BTreeMap<Reference, Node<'_>> {
        let mut found = BTreeMap::new();
        let mut pending: Vec<(Node<'_>, &str)> = self
            .manifests()
            .map(|manifest| (manifest.root(), ""))
            .collect();
        pending.reverse();
        while let Some((node, name)) = pending.pop() {
            for word in node
                .str()
                .split(|character: char| character.is_whitespace() || "\"',=".contains(character))
            {
                if let Some(reference) =
                    lookalike(word, word.len() == node.str().len() && mentions_image(name))
                {
                    found.entry(reference).or_insert(node);
                }
            }
            let first = pending.len();
            pending.extend(node.items().map(|item| (item, name)));
            let entries = node
                .entries()
                .filter(|(key, value)| *key != "description" || value.is_map());
            // A variable's value, or a schema's default, goes by the name of what holds it.
            pending.extend(entries.map(|(key, value)| match key {
                "value" => (value, node.get("name").str()),
                "default" => (value, name),
                _ => (value, key),
            }));
            pending[first..].reverse();
        }
        for used in self.csv().into_iter().flat_map(Csv::images) {
            if let Ok(listed) = Reference::parse(&used.reference).map(Reference::or_latest) {
                let is_listed = |other: &Reference| match (other.digest(), other.tag()) {
                    (None, None) => true,
                    (None, tag) => tag == listed.tag(),
                    (digest, _) => digest == listed.digest(),
                };
                found.retain(|other, _| other.name() != listed.name() || !is_listed(other));
            }
        }
        found
    }
}

fn mentions_image(name: &str) -> bool {
    name.len() >= 5 && name.to_ascii_lowercase().contains("image")
}

/// A host with a tag or digest speaks for itself. Under a name such as `image`, one of the two is enough.
fn lookalike(word: &str, is_called_image: bool) -> Option<Reference> {
    let reference = Reference::parse(Some(word).filter(|word| word.contains(['/', ':']))?).ok()?;
    let (has_host, has_version) = (
        split_host(word).0.is_some(),
        reference.tag().is_some() || reference.digest().is_some(),
    );
    ((has_host && has_version) || (is_called_image && (has_host || has_version)))
        .then_some(reference)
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
  annotations: {containerImage: h.io/a:v0, alm-examples: '[{"image": "h.io/example:v1", "apiVersion": "h.io/v1"}]'}
spec:
  description: Try h.io/prose:v1 or https://h.io/page:v1
  install: {spec: {deployments: [{spec: {template: {spec: {containers: [{
    image: "h.io/a:v1", args: ["--sidecar=h.io/arg:v1", "--listen=0.0.0.0:8080", "--self=h.io/a:v1"],
    env: [{name: CACHE_IMAGE, value: "redis:7"}, {name: CACHE, value: "redis:6379"},
      {name: RELATED_IMAGE_POLICY, value: Always}, {name: RELATED_IMAGE_DB, value: "h.io/db:v1"}]}]}}}}]}}
"#;
        let bundle = Bundle::from_files([("manifests/csv.yaml", csv)]).unwrap();
        let listed = Vec::from_iter(
            bundle
                .csv()
                .unwrap()
                .images()
                .into_iter()
                .map(|used| used.reference),
        );
        assert_eq!(listed, ["h.io/a:v1", "h.io/db:v1"]);
        let others = Vec::from_iter(bundle.lookalike_images().keys().map(Reference::to_string));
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
