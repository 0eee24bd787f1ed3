//! A CustomResourceDefinition of either API version, with the API server's defaults.

use std::borrow::Cow;

use super::manifest::{CRD_KIND, CRD_V1, CRD_V1BETA1};
use super::{Api, Manifest};
use crate::kube::schema::Analysis;
use crate::yaml::Node;

#[derive(Clone, Copy)]
pub(crate) struct Crd<'a> {
    pub(crate) manifest: &'a Manifest,
    pub(crate) is_beta: bool,
}

/// `spec.conversion`, whose fields moved between the two API versions.
pub(crate) struct Conversion<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) strategy: Cow<'a, str>,
    pub(crate) client: Node<'a>,
    pub(crate) review_versions: Node<'a>,
}

impl<'a> Crd<'a> {
    pub(crate) fn new(manifest: &'a Manifest) -> Option<Self> {
        (manifest.kind() == CRD_KIND && matches!(manifest.api_version(), CRD_V1 | CRD_V1BETA1))
            .then(|| Self {
                manifest,
                is_beta: manifest.api_version() == CRD_V1BETA1,
            })
    }

    pub(crate) fn name(self) -> Node<'a> {
        self.manifest.root().fields("metadata.name")
    }

    /// Follows a dotted path from `spec`.
    pub(crate) fn spec(self, path: &str) -> Node<'a> {
        self.manifest.root().field("spec").fields(path)
    }

    pub(crate) fn group(self) -> Cow<'a, str> {
        self.spec("group").text()
    }

    pub(crate) fn kind(self) -> Cow<'a, str> {
        self.spec("names.kind").text()
    }

    /// One of `spec.names`, after defaulting.
    pub(crate) fn name_of(self, field: &str) -> Cow<'a, str> {
        let (given, kind) = (self.spec("names").field(field).text(), self.kind());
        match field {
            "singular" if given.is_empty() => kind.to_lowercase().into(),
            "listKind" if given.is_empty() && !kind.is_empty() => format!("{kind}List").into(),
            _ => given,
        }
    }

    /// The entries of `spec.versions`.
    pub(crate) fn versions(self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone {
        self.spec("versions").items()
    }

    /// v1beta1's `spec.version`, if it is given.
    pub(crate) fn single_version(self) -> Option<Node<'a>> {
        Some(self.spec("version")).filter(|version| self.is_beta && !version.text().is_empty())
    }

    /// The nodes that name a version: those of the list, or else the single one.
    pub(crate) fn version_names(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let single = self.single_version().filter(|_| self.versions().len() == 0);
        self.versions()
            .map(|version| version.field("name"))
            .chain(single)
    }

    pub(crate) fn apis(self) -> impl Iterator<Item = (Api, Node<'a>)> {
        self.version_names()
            .map(move |name| (Api::new(&self.group(), &name.text(), &self.kind()), name))
    }

    pub(crate) fn scope(self) -> Cow<'a, str> {
        Some(self.spec("scope").text())
            .filter(|scope| !scope.is_empty())
            .unwrap_or("Namespaced".into())
    }

    fn version(self, name: &str) -> Option<Node<'a>> {
        self.versions()
            .find(|version| version.field("name").text() == name)
    }

    pub(crate) fn serves(self, name: &str) -> bool {
        let is_the_only = || self.version_names().any(|only| only.text() == name);
        self.version(name)
            .map_or_else(is_the_only, |version| version.field("served").is_true())
    }

    pub(crate) fn storage_version(self) -> Option<Cow<'a, str>> {
        let marked = self
            .versions()
            .find(|version| version.field("storage").is_true());
        marked
            .map(|version| version.field("name"))
            .or(self.single_version())
            .map(Node::text)
    }

    /// `None` if there is no such version, or it has no schema.
    pub(crate) fn schema_of(self, name: &str) -> Option<Node<'a>> {
        self.version_names().find(|known| known.text() == name)?;
        let own = self
            .version(name)
            .and_then(|version| version.field("schema").set());
        own.or(self.is_beta.then(|| self.top_level("schema")))?
            .field("openAPIV3Schema")
            .set()
    }

    /// A field of each version, after the same field of `spec` where v1beta1 has one there.
    pub(crate) fn at_every_level(self, field: &'static str) -> impl Iterator<Item = Node<'a>> {
        let top = self.is_beta.then(|| self.top_level(field));
        top.into_iter()
            .chain(self.versions().map(move |version| version.field(field)))
            .filter(|node| node.is_set())
    }

    /// The field of v1beta1's `spec` that stands for this field of all versions.
    pub(crate) fn top_level(self, field: &str) -> Node<'a> {
        self.spec(if field == "schema" {
            "validation"
        } else {
            field
        })
    }

    /// The subresources of a version. v1beta1 can state them once for all versions.
    pub(crate) fn subresources(self, version: &str) -> Subresources {
        self.field_of_version(version, "subresources")
            .map(Subresources::of)
            .unwrap_or_default()
    }

    /// A version's own field, or else what v1beta1 states for all versions.
    fn field_of_version(self, name: &str, field: &str) -> Option<Node<'a>> {
        let own = self
            .version(name)
            .and_then(|entry| entry.field(field).set());
        if own.is_none() && self.is_beta {
            return self.top_level(field).set();
        }
        own
    }

    #[deprecated(note = "use `crd.subresources(version_name).has_status`")]
    pub(crate) fn has_status(version: Node<'_>) -> bool {
        Subresources::of(version.field("subresources")).has_status
    }

    /// Whether this is one of its APIs, served or not.
    pub(crate) fn defines(self, api: &Api) -> bool {
        self.group() == api.group
            && self.kind() == api.kind
            && self.version_names().any(|name| name.text() == api.version)
    }

    pub(crate) fn schemas(self) -> impl Iterator<Item = Node<'a>> {
        self.at_every_level("schema")
            .filter_map(|holder| holder.field("openAPIV3Schema").set())
    }

    /// What the API server would say of the schemas. Those of v1beta1, which no current server takes, are not judged.
    pub(crate) fn analysis(self) -> &'a Analysis {
        self.manifest.schemas.get_or_init(|| {
            let mut analysis = Analysis::default();
            let schema = |version: Node<'a>| version.fields("schema.openAPIV3Schema");
            for version in self
                .versions()
                .filter(|version| !self.is_beta && schema(*version).is_map())
            {
                // A schema that all versions share is held once, to the demands of all of them.
                let is_shared = || {
                    self.versions().any(Self::has_status)
                        && self
                            .versions()
                            .all(|other| schema(other).same_value(schema(version)))
                };
                analysis.add(schema(version), Self::has_status(version) || is_shared());
            }
            analysis
        })
    }

    pub(crate) fn preserves_unknown_fields(self) -> bool {
        self.spec("preserveUnknownFields")
            .as_bool()
            .unwrap_or(self.is_beta)
    }

    pub(crate) fn conversion(self) -> Conversion<'a> {
        let node = self.spec("conversion");
        let strategy = if node.is_set() {
            node.field("strategy").text()
        } else {
            "None".into()
        };
        let (holder, client) = if self.is_beta {
            (node, "webhookClientConfig")
        } else {
            (node.field("webhook"), "clientConfig")
        };
        Conversion {
            node,
            strategy,
            client: holder.field(client),
            review_versions: holder.field("conversionReviewVersions"),
        }
    }
}

/// Which subresources one version of a CRD has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Subresources {
    pub(crate) has_status: bool,
    pub(crate) has_scale: bool,
}

impl Subresources {
    fn of(subresources: Node<'_>) -> Self {
        Self {
            has_status: subresources.field("status").is_set(),
            has_scale: subresources.field("scale").is_set(),
        }
    }

    pub(crate) fn names(self) -> Vec<&'static str> {
        let mut names = Vec::new();
        if self.has_status {
            names.push("status");
        }
        if self.has_scale {
            names.push("scale");
        }
        names
    }
}
