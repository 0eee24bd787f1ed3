//! A CustomResourceDefinition (CRD) of either API version, with the API server's defaults.

use std::borrow::Cow;

use super::manifest::{CRD_KIND, CRD_V1, CRD_V1BETA1};
use super::{Api, Manifest};
use crate::kube::schema::{Analysis, StatusSubresource};
use crate::yaml::Node;

/// A view of a manifest as a CRD.
#[derive(Clone, Copy)]
pub(crate) struct Crd<'a> {
    pub(crate) manifest: &'a Manifest,
    /// Whether it is of `v1beta1`, which Kubernetes 1.22 removed.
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
    /// `None` for another kind, and for a CRD of an unknown API version.
    pub(crate) fn new(manifest: &'a Manifest) -> Option<Self> {
        let is_beta = match (manifest.kind(), manifest.api_version()) {
            (CRD_KIND, CRD_V1) => false,
            (CRD_KIND, CRD_V1BETA1) => true,
            _ => return None,
        };
        Some(Self { manifest, is_beta })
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
        let given = self.spec("names").field(field).text();
        if !given.is_empty() {
            return given;
        }

        let kind = self.kind();
        match field {
            "singular" => kind.to_lowercase().into(),
            "listKind" if !kind.is_empty() => format!("{kind}List").into(),
            _ => given,
        }
    }

    /// The entries of `spec.versions`.
    pub(crate) fn versions(self) -> impl ExactSizeIterator<Item = Node<'a>> + Clone {
        self.spec("versions").items()
    }

    /// v1beta1's `spec.version`, if it is given.
    pub(crate) fn single_version(self) -> Option<Node<'a>> {
        let version = self.spec("version");
        let is_given = self.is_beta && !version.text().is_empty();
        is_given.then_some(version)
    }

    /// The nodes that name a version: those of the list, or else the single one.
    pub(crate) fn version_names(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let listed = self.versions().map(|version| version.field("name"));
        let single = if listed.len() == 0 {
            self.single_version()
        } else {
            None
        };
        listed.chain(single)
    }

    /// Whether it has a version of this name, served or not.
    pub(crate) fn has_version(self, name: &str) -> bool {
        if self.versions().len() > 0 {
            return self.version(name).is_some();
        }
        self.single_version()
            .is_some_and(|single| single.text() == name)
    }

    /// The API of each version, with the node that names the version.
    pub(crate) fn apis(self) -> impl Iterator<Item = (Api, Node<'a>)> {
        self.version_names()
            .map(move |name| (Api::new(&self.group(), &name.text(), &self.kind()), name))
    }

    pub(crate) fn served_apis(self) -> impl Iterator<Item = Api> {
        self.apis()
            .map(|(api, _)| api)
            .filter(move |api| self.serves(&api.version))
    }

    pub(crate) fn scope(self) -> Cow<'a, str> {
        let given = self.spec("scope").text();
        if given.is_empty() {
            "Namespaced".into()
        } else {
            given
        }
    }

    /// The entry of `spec.versions` with this name.
    fn version(self, name: &str) -> Option<Node<'a>> {
        self.spec("versions").item_with("name", name)
    }

    pub(crate) fn serves(self, name: &str) -> bool {
        match self.version(name) {
            Some(version) => version.field("served").is_true(),
            // v1beta1's single version is always served.
            None => self.has_version(name),
        }
    }

    /// The version in which the cluster stores the objects.
    pub(crate) fn storage_version(self) -> Option<Cow<'a, str>> {
        let flagged = self.spec("versions").items_with("storage", "true");
        let marked = flagged
            .into_iter()
            .find(|version| version.field("storage").is_true());
        let name = match marked {
            Some(version) => version.field("name"),
            None => self.single_version()?,
        };
        Some(name.text())
    }

    /// `None` if there is no such version, or it has no schema.
    pub(crate) fn schema_of(self, name: &str) -> Option<Node<'a>> {
        if !self.has_version(name) {
            return None;
        }
        let holder = self.field_of_version(name, "schema")?;
        holder.field("openAPIV3Schema").set()
    }

    /// A field of each version, after the same field of `spec` where v1beta1 has one there.
    pub(crate) fn at_every_level(self, field: &'static str) -> impl Iterator<Item = Node<'a>> {
        let for_all = self.is_beta.then(|| self.top_level(field));
        let for_each = self.versions().map(move |version| version.field(field));
        for_all
            .into_iter()
            .chain(for_each)
            .filter(|node| node.is_set())
    }

    /// The field of v1beta1's `spec` that stands for this field of all versions.
    pub(crate) fn top_level(self, field: &str) -> Node<'a> {
        match field {
            "schema" => self.spec("validation"),
            _ => self.spec(field),
        }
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

    /// Whether this is one of its APIs, served or not.
    pub(crate) fn defines(self, api: &Api) -> bool {
        self.group() == api.group && self.kind() == api.kind && self.has_version(&api.version)
    }

    /// Every schema that is given, at whichever level.
    pub(crate) fn schemas(self) -> impl Iterator<Item = Node<'a>> {
        self.at_every_level("schema")
            .filter_map(|holder| holder.field("openAPIV3Schema").set())
    }

    /// What the API server would say of the schemas. Those of v1beta1, which no current server
    /// takes, are not judged.
    pub(crate) fn analysis(self) -> &'a Analysis {
        self.manifest.schemas.get_or_init(|| self.analyse())
    }

    fn analyse(self) -> Analysis {
        let mut analysis = Analysis::default();
        if self.is_beta {
            return analysis;
        }

        let all_share_status = self.versions().any(entry_has_status) && self.has_one_schema();
        for version in self.versions() {
            let schema = schema_in(version);
            if !schema.is_map() {
                continue;
            }
            // A schema that all versions share is held once, to the demands of all of them.
            let has_status = entry_has_status(version) || all_share_status;
            let status = if has_status {
                StatusSubresource::Enabled
            } else {
                StatusSubresource::Disabled
            };
            analysis.add_schema(schema, status);
        }
        analysis
    }

    fn has_one_schema(self) -> bool {
        let schemas = self.versions().map(schema_in);
        schemas
            .clone()
            .zip(schemas.skip(1))
            .all(|(one, next)| one.same_value(next))
    }

    /// Whether the API server keeps fields that no schema names, as v1beta1 does by default.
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

        if self.is_beta {
            return Conversion {
                node,
                strategy,
                client: node.field("webhookClientConfig"),
                review_versions: node.field("conversionReviewVersions"),
            };
        }
        Conversion {
            node,
            strategy,
            client: node.fields("webhook.clientConfig"),
            review_versions: node.fields("webhook.conversionReviewVersions"),
        }
    }
}

/// The schema in an entry of `spec.versions`.
fn schema_in(version: Node<'_>) -> Node<'_> {
    version.fields("schema.openAPIV3Schema")
}

/// Goes by the entry of `spec.versions`, since a faulty CRD can have two of one name.
fn entry_has_status(version: Node<'_>) -> bool {
    Subresources::of(version.field("subresources")).has_status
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
