//! The properties of a bundle's entry.

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::omissions::EntryWarning;
use crate::olm::bundle::{Api, Bundle, Csv};
use crate::olm::catalog::csv_metadata::CsvMetadata;
use crate::olm::catalog::names::property;
use crate::yaml::Node;
use crate::yaml::write::json::{self, Sorted, Verbatim};

#[derive(Serialize)]
pub(super) struct EntryProperty {
    #[serde(rename = "type")]
    pub(super) type_name: String,
    /// Compact text, since that is what opm sorts by.
    #[serde(serialize_with = "respaced")]
    value: Box<RawValue>,
}

fn respaced<S: Serializer>(value: &RawValue, serializer: S) -> Result<S::Ok, S::Error> {
    Verbatim::new(value).serialize(serializer)
}

impl EntryProperty {
    fn new(type_name: &str, value: &impl Serialize) -> Self {
        Self {
            type_name: type_name.to_owned(),
            value: json::to_raw(value),
        }
    }

    fn of_api(type_name: &str, api: &Api) -> Self {
        let value = GvkValue {
            group: &api.group,
            kind: &api.kind,
            version: &api.version,
        };
        Self::new(type_name, &value)
    }

    fn sort_key(&self) -> (&str, &str) {
        (&self.type_name, self.value.get())
    }
}

#[derive(Serialize)]
struct GvkValue<'a> {
    group: &'a str,
    kind: &'a str,
    version: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PackageValue<'a> {
    package_name: &'a str,
    version: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    release: Cow<'a, str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RequiredPackageValue<'a> {
    package_name: Cow<'a, str>,
    version_range: Cow<'a, str>,
}

#[derive(Serialize)]
struct ObjectValue {
    data: String,
}

/// One property for each manifest, sorted.
pub(super) fn manifests(bundle: &Bundle) -> Vec<EntryProperty> {
    let mut encoded = Vec::new();
    for manifest in bundle.manifests() {
        if !manifest.kind().is_empty() {
            let text = json::with_html_escapes(&json::compact(&Sorted(manifest.root())));
            encoded.push(BASE64_STANDARD.encode(text));
        }
    }
    encoded.sort();

    encoded
        .into_iter()
        .map(|data| EntryProperty::new(property::OBJECT, &ObjectValue { data }))
        .collect()
}

/// The property that stands in for the manifests.
pub(super) fn metadata(csv: Csv<'_>) -> EntryProperty {
    EntryProperty::new(property::CSV_METADATA, &CsvMetadata::of(csv))
}

/// What the bundle is, provides, needs and says of itself, sorted.
pub(super) fn declared(
    bundle: &Bundle,
    package: &str,
    csv: Csv<'_>,
    warnings: &mut Vec<EntryWarning>,
) -> Vec<EntryProperty> {
    let mut properties = apis(bundle, csv);
    properties.extend(stated(bundle, csv, warnings));

    let mut required_packages = Vec::new();
    for dependency in items_of(bundle.metadata().dependencies()) {
        let type_name = dependency.field("type").text();
        let value = dependency.field("value");
        match &*type_name {
            property::PACKAGE => required_packages.push(required_package(value)),
            property::GVK => {
                let api = Api::of_fields(value);
                properties.push(EntryProperty::of_api(property::GVK_REQUIRED, &api));
            }
            _ => properties.push(EntryProperty::new(&type_name, &Sorted(value))),
        }
    }

    // opm drops every repeat but those among the required packages.
    sort(&mut properties);
    properties.dedup_by(|a, b| a.sort_key() == b.sort_key());
    properties.extend(required_packages);

    let own = PackageValue {
        package_name: package,
        version: bundle.version().unwrap_or_default(),
        release: csv.spec("release").text(),
    };
    properties.push(EntryProperty::new(property::PACKAGE, &own));

    sort(&mut properties);
    properties
}

fn sort(properties: &mut [EntryProperty]) {
    properties.sort_by(|a, b| a.sort_key().cmp(&b.sort_key()));
}

fn items_of(list: Option<Node<'_>>) -> impl Iterator<Item = Node<'_>> {
    list.into_iter().flat_map(Node::items)
}

/// The APIs that the CRDs and the CSV provide and require.
fn apis(bundle: &Bundle, csv: Csv<'_>) -> Vec<EntryProperty> {
    let mut properties = Vec::new();
    for crd in bundle.crds() {
        for (api, _) in crd.apis() {
            properties.push(EntryProperty::of_api(property::GVK, &api));
        }
    }
    for service in csv.spec("apiservicedefinitions.owned").items() {
        let api = Api::of_fields(service);
        properties.push(EntryProperty::of_api(property::GVK, &api));
    }
    for api in csv.required_apis() {
        properties.push(EntryProperty::of_api(property::GVK_REQUIRED, &api));
    }
    properties
}

fn required_package(dependency: Node<'_>) -> EntryProperty {
    let value = RequiredPackageValue {
        package_name: dependency.field("packageName").text(),
        version_range: dependency.field("version").text(),
    };
    EntryProperty::new(property::PACKAGE_REQUIRED, &value)
}

/// The properties that the author wrote, in the metadata or in the annotation `olm.properties`.
fn stated(bundle: &Bundle, csv: Csv<'_>, warnings: &mut Vec<EntryWarning>) -> Vec<EntryProperty> {
    let mut properties = Vec::new();
    for entry in items_of(bundle.metadata().properties()) {
        let value = Sorted(entry.field("value"));
        properties.push(EntryProperty::new(&entry.field("type").text(), &value));
    }

    let annotation = csv.annotations().get("olm.properties");
    if let Some(annotated) = parse_annotation(annotation.str()) {
        properties.extend(annotated);
    } else if !annotation.str().is_empty() {
        warnings.push(EntryWarning::from(format!(
            "{}: `olm.properties` is not a JSON list of properties, and is left out",
            annotation.location()
        )));
    }

    // The package comes from the annotations and the CSV alone.
    properties.retain(|stated| stated.type_name != property::PACKAGE);
    // An API is spelt one way, so that a repeat of it is seen.
    for stated in &mut properties {
        if stated.type_name == property::GVK
            && let Some(api) = parse_api(&stated.value)
        {
            *stated = EntryProperty::of_api(property::GVK, &api);
        }
    }
    properties
}

/// `None` unless the text is a list of objects that each have a type and a value.
fn parse_annotation(text: &str) -> Option<Vec<EntryProperty>> {
    let listed: Vec<BTreeMap<String, &RawValue>> = serde_json::from_str(text).ok()?;

    let mut properties = Vec::new();
    for fields in &listed {
        let type_name: String = serde_json::from_str(field(fields, "type")?.get()).ok()?;
        let value = Verbatim::new(field(fields, "value")?);
        properties.push(EntryProperty::new(&type_name, &value));
    }
    Some(properties)
}

/// Keys match in any case, as in Go.
fn field<'a>(fields: &BTreeMap<String, &'a RawValue>, name: &str) -> Option<&'a RawValue> {
    let mut fields = fields.iter();
    let (_, value) = fields.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value)
}

fn parse_api(text: &RawValue) -> Option<Api> {
    let value: Value = serde_json::from_str(text.get()).ok()?;
    let group = value["group"].as_str().unwrap_or_default();
    let version = value["version"].as_str().filter(|text| !text.is_empty())?;
    let kind = value["kind"].as_str().filter(|text| !text.is_empty())?;
    Some(Api::new(group, version, kind))
}
