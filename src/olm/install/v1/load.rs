//! Reads a bundle's files as OLM v1 does.
//!
//! Unlike the other tools, it reads hidden files, every document of a file and the items of a
//! `List`. It matches the names of fields by case, and converts no number to a string.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Refusal, RefusalKind};
use crate::base::error::Result;
use crate::base::files::Entry;
use crate::base::limits::Limit;
use crate::base::location::Location;
use crate::kube::decode::{self, Discrepancy, Expected};
use crate::kube::encode::untyped;
use crate::olm::bundle::{Bundle, CRD_KIND, CSV_KIND, Csv, MANIFESTS, Manifest, annotations};
use crate::olm::install::prediction::Fate;
use crate::yaml::write::json::{compact, with_html_escapes};
use crate::yaml::{Document, Node, NodeId};

const PROPERTIES_FILE: &str = "metadata/properties.yaml";
pub(super) const PROPERTIES_ANNOTATION: &str = "olm.properties";

/// A bundle as OLM v1 reads it.
pub(crate) struct LoadedBundle<'a> {
    written: &'a Bundle,
    /// `None` if OLM v1 finds just what the other tools find, as in nearly every bundle.
    reread: Option<Bundle>,
    /// In the order of the files. Of several CSVs, only the last is here.
    manifests: Vec<Arc<Manifest>>,
    /// The CSV's annotation `olm.properties`, if OLM v1 has added those of the file to it.
    pub(super) merged_properties: Option<String>,
    pub(super) refusals: Vec<Refusal>,
}

impl<'a> LoadedBundle<'a> {
    pub(crate) fn of(written: &'a Bundle) -> Self {
        let mut loaded = Self {
            written,
            reread: None,
            manifests: Vec::new(),
            merged_properties: None,
            refusals: Vec::new(),
        };

        if let Err(limit) = loaded.read_manifests() {
            loaded.refuse_unchecked(limit.message());
        }
        loaded.keep_last_csv();
        loaded.reread = loaded.reread_if_different();

        loaded.check_annotations();
        if let Err(limit) = loaded.merge_properties() {
            loaded.refuse_unchecked(limit.message());
        }
        loaded
    }

    /// The bundle as the other tools read it. A catalog's entry is made from this.
    pub(crate) fn written(&self) -> &'a Bundle {
        self.written
    }

    /// The bundle with the objects that OLM v1 finds.
    ///
    /// It leaves out custom resources that have the kind of a built-in object, so that no rule
    /// takes them for one.
    pub(crate) fn bundle(&self) -> &Bundle {
        self.reread.as_ref().unwrap_or(self.written)
    }

    pub(crate) fn differs_from_written(&self) -> bool {
        self.reread.is_some()
    }

    pub(crate) fn csv(&self) -> Option<Csv<'_>> {
        self.bundle().csv()
    }

    /// Every object but the CSV.
    pub(crate) fn shipped(&self) -> impl Iterator<Item = &Manifest> {
        let all = self.manifests.iter().map(Arc::as_ref);
        all.filter(|manifest| !matches!(manifest.kind(), "" | CSV_KIND))
    }

    pub(super) fn crds(&self) -> impl Iterator<Item = &Manifest> {
        self.shipped()
            .filter(|manifest| manifest.kind() == CRD_KIND)
    }

    fn refuse(&mut self, at: Option<Location>, message: String, help: &str) {
        let refusal = Refusal::new(RefusalKind::Unreadable, at, message);
        self.refusals.push(refusal.with_help(help));
    }

    /// What was not read must not pass for sound.
    fn refuse_unchecked(&mut self, limit: &str) {
        let message = format!("not all that OLM v1 reads can be checked: {limit}");
        let mut refusal = Refusal::new(RefusalKind::Unreadable, None, message);
        refusal.fate = Some(Fate::Undecided);
        self.refusals.push(refusal.with_help("raise that limit"));
    }

    fn read_manifests(&mut self) -> Result<()> {
        let bundle = self.written;
        // A version of a package-manifest directory has its objects in the root.
        let directory = if bundle.is_flat() { "" } else { MANIFESTS };

        for (path, entry) in bundle.files().children(directory) {
            if !matches!(entry, Entry::File(_)) {
                let message = format!("OLM v1 cannot read `{path}`, which is not a file");
                self.refuse(None, message, "keep only files in `manifests/`");
            }
        }

        let limits = bundle.files().limits();
        let mut weight = 0;
        for first in bundle.shared_manifests_in(directory) {
            let mut next = Some(first);
            while let Some(manifest) = next {
                weight += manifest.document().weight();
                limits.check(Limit::YamlNodes, weight)?;

                let following = manifest.document().parse_following(limits)?;
                next = following.map(|document| Arc::new(Manifest::new(document)));
                self.add(manifest);
            }
        }
        Ok(())
    }

    fn add(&mut self, manifest: Arc<Manifest>) {
        let root = manifest.root();
        if root.is_null() || manifest.document().source().bytes().is_empty() {
            return;
        }

        if let Some((at, cause)) = manifest.decode_fault() {
            let help = "make each document of the file one Kubernetes object";
            self.refuse(Some(at), format!("OLM v1 reads this, and {cause}"), help);
            // It stays, so that rules can tell that what they miss may be in here.
            self.manifests.push(manifest);
        } else if root.get("items").is_list() {
            for item in root.get("items").items() {
                self.add(Arc::new(Manifest::new(item.to_document(|_| false))));
            }
        } else {
            let manifest = without_miscased_fields(manifest);
            if matches!(manifest.kind(), CSV_KIND | CRD_KIND) {
                self.check_types(manifest.differences());
            } else {
                let metadata = manifest.root().get("metadata");
                self.check_types(decode::differences(metadata, "ObjectMeta"));
            }
            self.manifests.push(manifest);
        }
    }

    fn check_types<'n>(&mut self, differences: impl Iterator<Item = (Node<'n>, Discrepancy)>) {
        for (node, difference) in differences {
            let expected = match difference {
                Discrepancy::Mismatch { expected } => expected,
                Discrepancy::Converted => Expected::String,
                Discrepancy::Miscased { .. } | Discrepancy::Unknown { .. } => continue,
            };

            let message = format!("OLM v1 needs `{}` to be {expected}", node.path());
            let help = match node.as_written() {
                Some(written) if expected.asks_for_string() => expected.advice_on_quoting(written),
                _ => "correct the value".to_owned(),
            };
            self.refuse(Some(node.location()), message, &help);
        }
    }

    fn keep_last_csv(&mut self) {
        let mut all = self.manifests.iter();
        let Some(last) = all.rfind(|manifest| manifest.kind() == CSV_KIND).cloned() else {
            if self.refusals.is_empty() {
                let message = "OLM v1 finds no ClusterServiceVersion in `manifests/`".to_owned();
                self.refuse(None, message, "put the CSV directly in `manifests/`");
            }
            return;
        };
        self.manifests
            .retain(|manifest| manifest.kind() != CSV_KIND || Arc::ptr_eq(manifest, &last));
    }

    fn reread_if_different(&self) -> Option<Bundle> {
        let mut judged = self.manifests.clone();
        judged.retain(|manifest| !manifest.is_namesake());

        let as_written = self.written.manifests().map(std::ptr::from_ref);
        if judged.iter().map(Arc::as_ptr).eq(as_written) {
            return None;
        }
        Some(self.written.with_manifests(judged))
    }

    /// The other tools find the annotations by their content, and OLM v1 by their file's name.
    fn check_annotations(&mut self) {
        if self.written.is_flat() {
            return;
        }

        let file = annotations::FILE;
        let Some(document) = self.metadata_file(file) else {
            let message = format!("OLM v1 needs the file `{file}`");
            self.refuse(None, message, "put the bundle's annotations there");
            return;
        };
        if self.check_parses(document) && self.written.package().is_none_or(str::is_empty) {
            let place = document.root().get("annotations");
            let message = format!("OLM v1 needs the annotation `{}`", annotations::PACKAGE);
            self.refusals
                .push(Refusal::of(RefusalKind::PackageMissing, place, message));
        }
    }

    fn metadata_file(&self, path: &str) -> Option<&'a Document> {
        let mut documents = self.written.metadata().documents();
        documents.find(|document| document.path() == path)
    }

    fn check_parses(&mut self, document: &Document) -> bool {
        let Some((at, cause)) = document.syntax_error() else {
            return true;
        };
        let message = format!("OLM v1 cannot parse this file: {cause}");
        self.refuse(Some(at), message, "correct the YAML");
        false
    }

    /// The CSV's annotations reach the pods, and so do the properties of the file, by way of them.
    fn merge_properties(&mut self) -> Result<()> {
        let mut properties = self.annotated_properties();
        let Some(file) = self.metadata_file(PROPERTIES_FILE) else {
            return Ok(());
        };
        if file.source().bytes().is_empty() || !self.check_parses(file) {
            return Ok(());
        }

        // To OLM v1, a comment and a `---` at the top do not make an empty document.
        let following = file.parse_following(self.written.files().limits())?;
        let root = match &following {
            Some(document) if file.root().is_null() => document.root(),
            _ => file.root(),
        };
        let differences = decode::differences(root, "PropertiesFile");
        self.check_types(differences.filter(|(_, difference)| difference.is_mismatch()));

        for property in root.field("properties").items() {
            let value = untyped(property.field("value"));
            properties.push(json!({"type": property.field("type").text(), "value": value}));
        }

        // Go writes an empty list as null.
        let merged = (!properties.is_empty()).then_some(properties);
        self.merged_properties = Some(with_html_escapes(&compact(&merged)));
        Ok(())
    }

    fn annotated_properties(&mut self) -> Vec<Value> {
        let annotation = self
            .csv()
            .map(|csv| csv.annotations().get(PROPERTIES_ANNOTATION));
        let Some(annotation) = annotation.filter(|annotation| annotation.is_present()) else {
            return Vec::new();
        };

        match parse_properties(annotation.str()) {
            Some(properties) => properties,
            None => {
                let at = annotation.location();
                let message = format!("OLM v1 needs `{PROPERTIES_ANNOTATION}` to be a JSON list");
                let help = "give each property a `type` and a `value`, or remove the annotation";
                self.refuse(Some(at), message, help);
                Vec::new()
            }
        }
    }
}

fn parse_properties(text: &str) -> Option<Vec<Value>> {
    let listed: Option<Vec<serde_json::Map<String, Value>>> = serde_json::from_str(text).ok()?;

    let mut properties = Vec::new();
    for fields in listed.unwrap_or_default() {
        let field = |name: &str| {
            let mut all = fields.iter();
            let (_, value) = all.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            Some(value).filter(|value| !value.is_null())
        };
        let type_name = field("type").map_or(Some(""), Value::as_str)?;
        properties.push(json!({"type": type_name, "value": field("value")}));
    }
    Some(properties)
}

/// OLM v1 drops such a field from a CSV or a CRD, and the API server from any other object.
fn without_miscased_fields(manifest: Arc<Manifest>) -> Arc<Manifest> {
    let miscased: HashSet<NodeId> = manifest
        .differences()
        .filter(|(_, difference)| matches!(difference, Discrepancy::Miscased { .. }))
        .map(|(value, _)| value.id())
        .collect();
    if miscased.is_empty() || manifest.is_namesake() {
        return manifest;
    }

    let root = manifest.root();
    let document = root.to_document(|value| miscased.contains(&value.id()));
    Arc::new(Manifest::new(document))
}
