//! Gives a file to each object that a bundle holds beside its CSV.

use std::collections::HashSet;

use serde_json::Value;

use super::input::{InputKind, InputObject, ProjectInput};
use super::metadata::SCORECARD_FILE;
use super::permissions::Permissions;
use super::remarks::Remarks;
use crate::kube::split_api_version;
use crate::olm::bundle::{MANIFESTS, SUPPORTED_KINDS};

/// An object, and its path from the bundle's root.
pub(crate) struct ObjectFile {
    pub(crate) path: String,
    pub(crate) value: Value,
}

/// The manifests, and then the scorecard's configuration if there is one.
pub(crate) fn object_files(
    input: &ProjectInput,
    permissions: &Permissions<'_>,
    remarks: &mut Remarks,
) -> Vec<ObjectFile> {
    let mut shipped = input.crds();
    shipped.extend(input.all(InputKind::Service));
    shipped.extend(other_shipped_objects(input, remarks));
    shipped.extend(&permissions.shipped);

    let mut files = Vec::new();
    let mut taken_names = HashSet::new();
    let mut clashes = 0;
    for object in shipped {
        let mut name = file_name(object);
        if name.contains(['/', '\\', '\0']) {
            let message = format!("{} cannot be the name of a file", object.described());
            remarks.fault(object.place(), message, "give it a name with no slash");
        }
        while !taken_names.insert(name.clone()) {
            name = format!("dup{clashes}_{name}");
            clashes += 1;
        }

        files.push(ObjectFile {
            path: format!("{MANIFESTS}/{name}"),
            value: without_namespace(object.value.clone()),
        });
    }

    files.extend(scorecard_file(input, remarks));
    files
}

/// Those of a kind that OLM installs. Each that is neither that nor an example is told.
fn other_shipped_objects<'a>(
    input: &'a ProjectInput,
    remarks: &mut Remarks,
) -> Vec<&'a InputObject> {
    let is_example = input.example_test();

    let mut shipped = Vec::new();
    for object in input.all(InputKind::Other) {
        if SUPPORTED_KINDS.contains(&object.manifest.kind()) {
            shipped.push(object);
        } else if !is_example(object) && !is_supplied_by_olm(object) {
            let message = format!(
                "{} is left out: a bundle cannot hold that kind, and no CRD in the input serves \
                 it in `{}`",
                object.described(),
                object.manifest.api_version()
            );
            remarks.loss(object.place(), message);
        }
    }
    shipped
}

/// Whoever installs chooses the namespace, and OLM issues the certificates.
fn is_supplied_by_olm(object: &InputObject) -> bool {
    let (group, _) = split_api_version(object.manifest.api_version());
    object.manifest.kind() == "Namespace"
        || matches!(group, "cert-manager.io" | "certmanager.k8s.io")
}

fn file_name(object: &InputObject) -> String {
    let spec = &object.value["spec"];
    if matches!(object.kind, InputKind::Crd | InputKind::BetaCrd)
        && let Some(group) = spec["group"].as_str().filter(|group| !group.is_empty())
        && let Some(plural) = spec["names"]["plural"].as_str()
        && !plural.is_empty()
    {
        return format!("{group}_{plural}.yaml");
    }

    let api_version = object.manifest.api_version().replace('/', "_");
    let kind = object.manifest.kind().to_lowercase();
    format!("{}_{api_version}_{kind}.yaml", object.name())
}

fn without_namespace(mut object: Value) -> Value {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.remove("namespace");
    }
    object
}

fn scorecard_file(input: &ProjectInput, remarks: &mut Remarks) -> Option<ObjectFile> {
    let mut configurations = input.all(InputKind::Scorecard);
    let first = configurations.next()?;
    if let Some(second) = configurations.next() {
        let message = "this is a second scorecard Configuration, and a bundle has one";
        remarks.fault(second.place(), message, "put all stages in the first");
    }

    Some(ObjectFile {
        path: SCORECARD_FILE.to_owned(),
        value: first.value.clone(),
    })
}
