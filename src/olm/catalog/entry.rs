//! A bundle's `olm.bundle` entry, as `opm render` gives it.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::csv_metadata::csv_metadata;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::wording::quote;
use crate::kube::decode::Difference;
use crate::olm::bundle::images::Role;
use crate::olm::bundle::{Api, Bundle, Csv};
use crate::yaml::Node;
use crate::yaml::write::json::{self, Fields, string};

pub(super) const OBJECT: &str = "olm.bundle.object";
pub(super) const METADATA: &str = "olm.csv.metadata";

pub(crate) struct Rendered {
    pub(crate) package: String,
    pub(crate) name: String,
    /// Compact.
    pub(crate) json: String,
    /// What the entry lacks of the bundle. opm drops the same without a word.
    pub(crate) warnings: Vec<String>,
}

/// A type, and the value as JSON.
type Property = (String, String);

/// An error is the bundle's fault. `image` may be empty, and then there is no migration, since OLM could not install it.
#[deprecated(note = "use Bundle::render")]
pub(crate) fn render(bundle: &Bundle, image: &str, migrates: bool) -> Result<Rendered> {
    let csv = refuse_faults(bundle)
        .map_err(|error| error.with_help("`bundle validate` shows each fault and its remedy"))?;
    let (package, mut warnings) = (bundle.package().unwrap_or_default(), losses(bundle));
    let mut properties = declared_properties(bundle, csv, &mut warnings);
    let release = Some(csv.spec("release").text()).filter(|release| !release.is_empty());
    let own = [
        ("packageName", string(package)),
        ("version", string(bundle.version().unwrap_or_default())),
    ];
    properties.push((
        "olm.package".into(),
        json::object(
            own.into_iter()
                .chain(release.map(|release| ("release", string(&release)))),
        ),
    ));
    properties.sort();
    if migrates && !image.is_empty() {
        properties.push((METADATA.into(), csv_metadata(csv)));
    } else {
        let objects = bundle
            .manifests()
            .filter(|manifest| !manifest.kind().is_empty());
        let mut encoded = Vec::from_iter(objects.map(|object| {
            BASE64_STANDARD.encode(json::with_html_escapes(&json::of_node(object.root())))
        }));
        encoded.sort();
        properties.extend(
            encoded
                .into_iter()
                .map(|data| (OBJECT.to_owned(), format!("{{\"data\":\"{data}\"}}"))),
        );
    }
    let name = csv.name().text().into_owned();
    let fields = [
        ("schema", string("olm.bundle")),
        ("name", string(&name)),
        ("package", string(package)),
        ("image", string(image)),
        (
            "properties",
            json::array(
                properties
                    .into_iter()
                    .map(|(kind, value)| property(&kind, value)),
            ),
        ),
        ("relatedImages", related_images(csv, image, &mut warnings)),
    ];
    Ok(Rendered {
        package: package.to_owned(),
        json: json::object(fields.into_iter().filter(|(_, value)| value != "[]")),
        name,
        warnings,
    })
}

pub(super) fn property(kind: &str, value: String) -> String {
    json::object([("type", string(kind)), ("value", value)])
}

fn refuse_faults(bundle: &Bundle) -> Result<Csv<'_>> {
    let at = |node: Node<'_>, fault: String| {
        Err(Error::invalid(format!("{}: {fault}", node.location())))
    };
    if let Some((location, fault)) = bundle
        .manifests()
        .find_map(|manifest| manifest.decode_fault())
    {
        return Err(Error::invalid(format!("{location}: {fault}")));
    }
    let csv = bundle.readable_csv()?;
    if let Some(second) = bundle.csvs().nth(1) {
        return at(second.name(), "this is a second CSV".into());
    }
    if bundle.package().is_none() {
        return Err(Error::invalid("metadata/annotations.yaml names no package"));
    }
    for manifest in bundle.crds().map(|crd| crd.manifest).chain([csv.manifest]) {
        let is_read = |node: &Node<'_>| {
            manifest.kind() != csv.manifest.kind()
                || ["metadata", "spec.install"]
                    .iter()
                    .any(|start| node.path().starts_with(start))
        };
        if let Some((node, _)) = manifest
            .differences()
            .find(|(node, found)| *found == Difference::Converted && is_read(node))
        {
            return at(node, format!("`{}` must be a string", node.path()));
        }
    }
    if let Some(entry) = csv
        .owned_crds()
        .chain(csv.required_crds())
        .find(|entry| !entry.field("name").text().contains('.'))
    {
        return at(entry.field("name"), "a CRD's name is PLURAL.GROUP".into());
    }
    for entry in csv.owned_crds() {
        let (owned, name) = (Api::of_described_crd(entry), entry.field("name").text());
        if !bundle.crds().any(|crd| {
            format!("{}.{}", crd.name_of("plural"), crd.group()) == name
                && crd.apis().any(|(api, _)| api == owned)
        }) {
            return at(
                entry.field("name"),
                format!(
                    "the bundle has no CRD {} that defines {owned}",
                    quote(&name)
                ),
            );
        }
    }
    Ok(csv)
}

fn losses(bundle: &Bundle) -> Vec<String> {
    let read: BTreeSet<&str> = bundle.manifests().map(|manifest| manifest.path()).collect();
    let mut lost = Vec::new();
    for (path, entry) in bundle.files().under(bundle.objects_directory()) {
        match entry {
            files::Entry::Unreadable(why) => lost.push(format!("{path} {why}, and is left out")),
            files::Entry::File(bytes) if !read.contains(path) && !bytes.is_empty() => lost.push(
                format!("{path} is hidden or in a subdirectory, and is left out"),
            ),
            _ => {}
        }
    }
    let later = bundle
        .manifests()
        .filter_map(|manifest| manifest.document().following_content());
    lost.extend(
        later.map(|at| format!("{at}: only a file's first document is read, so this is left out")),
    );
    for document in bundle.metadata().documents() {
        let is_unread = |field, read: Option<Node<'_>>| {
            !document.root().field(field).is_empty()
                && read.is_none_or(|list| list.document().path() != document.path())
        };
        if document.syntax_error().is_some()
            || is_unread("dependencies", bundle.metadata().dependencies())
            || is_unread("properties", bundle.metadata().properties())
        {
            lost.push(format!(
                "{} is malformed or a second file of its kind, and is left out",
                document.path()
            ));
        }
    }
    lost
}

fn gvk(kind: &str, api: &Api) -> Property {
    (
        kind.to_owned(),
        json::object([
            ("group", string(&api.group)),
            ("kind", string(&api.kind)),
            ("version", string(&api.version)),
        ]),
    )
}

fn declared_properties(bundle: &Bundle, csv: Csv<'_>, warnings: &mut Vec<String>) -> Vec<Property> {
    let services = csv
        .spec("apiservicedefinitions.owned")
        .items()
        .map(Api::of_fields);
    let provided = bundle
        .crds()
        .flat_map(|crd| crd.apis().map(|(api, _)| api))
        .chain(services);
    let mut distinct: BTreeSet<Property> = provided.map(|api| gvk("olm.gvk", &api)).collect();
    distinct.extend(csv.required_apis().map(|api| gvk("olm.gvk.required", &api)));
    let mut repeatable = Vec::new();
    for dependency in bundle
        .metadata()
        .dependencies()
        .into_iter()
        .flat_map(Node::items)
    {
        let (kind, value) = (dependency.field("type").text(), dependency.field("value"));
        let text = |field| string(&value.field(field).text());
        match &*kind {
            "olm.gvk" => _ = distinct.insert(gvk("olm.gvk.required", &Api::of_fields(value))),
            "olm.package" => repeatable.push((
                "olm.package.required".into(),
                json::object([
                    ("packageName", text("packageName")),
                    ("versionRange", text("version")),
                ]),
            )),
            _ => _ = distinct.insert((kind.into_owned(), json::of_node(value))),
        }
    }
    let in_file = bundle
        .metadata()
        .properties()
        .into_iter()
        .flat_map(Node::items);
    let in_file = in_file.map(|entry| {
        (
            entry.field("type").text().into_owned(),
            json::of_node(entry.field("value")),
        )
    });
    let annotation = csv.annotations().get("olm.properties");
    let annotated = annotated_properties(annotation.str()).unwrap_or_else(|| {
        warnings.extend((!annotation.str().is_empty()).then(|| {
            format!(
                "{}: `olm.properties` is not a JSON list of properties, and is left out",
                annotation.location()
            )
        }));
        Vec::new()
    });
    for (kind, value) in in_file
        .chain(annotated)
        .filter(|(kind, _)| kind != "olm.package")
    {
        let api = serde_json::from_str(&value)
            .ok()
            .filter(|_| kind == "olm.gvk")
            .and_then(|value| super::requirement::api(&value).ok());
        distinct.insert(api.map_or((kind, value), |api| gvk("olm.gvk", &api)));
    }
    distinct.into_iter().chain(repeatable).collect()
}

fn annotated_properties(text: &str) -> Option<Vec<Property>> {
    let property = |fields: &Fields| {
        let field = |name: &str| {
            fields
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(name))
                .map(|(_, value)| value.get())
        };
        Some((
            serde_json::from_str(field("type")?).ok()?,
            json::compact(field("value")?),
        ))
    };
    serde_json::from_str::<Vec<Fields>>(text)
        .ok()?
        .iter()
        .map(property)
        .collect()
}

fn related_images(csv: Csv<'_>, own: &str, warnings: &mut Vec<String>) -> String {
    let listed = csv
        .spec("relatedImages")
        .items()
        .map(|entry| (entry.field("image").text(), entry.field("name").text()));
    let mut all = Vec::from_iter(listed);
    let runs = csv.spec("install.strategy").text() == "deployment";
    let run = csv
        .images()
        .into_iter()
        .filter(|used| runs && matches!(used.role, Role::Container | Role::InitContainer));
    for image in run
        .map(|used| used.reference)
        .chain((!own.is_empty()).then(|| own.into()))
    {
        if all.iter().all(|(known, _)| *known != image) {
            all.push((image, "".into()));
        }
    }
    for used in csv
        .unlisted_images()
        .iter()
        .filter(|used| all.iter().all(|(known, _)| *known != used.reference))
    {
        warnings.push(format!(
            "{} ({}) is not among the related images, so a mirror of the catalog will lack it; `bundle pin` adds it",
            used.reference,
            used.place()
        ));
    }
    all.sort();
    json::array(
        all.iter()
            .map(|(image, name)| json::object([("name", string(name)), ("image", string(image))])),
    )
}

impl Bundle {
    pub(crate) fn render(
        &self,
        image: Option<&str>,
        migration: super::write::Migration,
    ) -> Result<Rendered> {
        render(
            self,
            image.unwrap_or_default(),
            migration == super::write::Migration::CsvMetadata,
        )
    }
}
