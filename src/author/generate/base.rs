//! Chooses the base: the CSV that the author keeps, with all that cannot be generated.

use serde_json::{Value, json};

use super::input::{InputKind, InputObject, ProjectInput};
use super::remarks::Remarks;

/// The first CSV that is named after the package. Each other one is told.
pub(crate) fn choose_base<'a>(
    input: &'a ProjectInput,
    package: &str,
    remarks: &mut Remarks,
) -> Option<&'a InputObject> {
    let prefix = format!("{package}.");

    let mut base = None;
    for csv in input.all(InputKind::Csv) {
        let reason = if !csv.name().starts_with(&prefix) {
            format!("its name does not start with `{prefix}`")
        } else if base.is_some() {
            "an earlier one is the base".to_owned()
        } else {
            base = Some(csv);
            continue;
        };
        let message = format!("{} is not used, since {reason}", csv.described());
        remarks.loss(csv.place(), message);
    }
    base
}

/// The base of a project that has none. Its texts are those that operator-sdk writes.
pub(super) fn placeholder(package: &str) -> Value {
    let display_name = display_name(package);
    json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {
            "annotations": {"capabilities": "Basic Install"},
            "name": format!("{package}.v0.0.0"),
            "namespace": "placeholder",
        },
        "spec": {
            "apiservicedefinitions": {},
            "customresourcedefinitions": {},
            "description": format!("{display_name} description. TODO."),
            "displayName": display_name,
            "icon": [{"base64data": "", "mediatype": ""}],
            "installModes": [
                {"type": "OwnNamespace", "supported": false},
                {"type": "SingleNamespace", "supported": false},
                {"type": "MultiNamespace", "supported": false},
                {"type": "AllNamespaces", "supported": true},
            ],
            "keywords": [package],
            "links": [{"name": display_name, "url": format!("https://{package}.domain")}],
            "maintainers": [{"name": "Maintainer Name", "email": "your@email.com"}],
            "maturity": "alpha",
            "provider": {"name": "Provider Name", "url": "https://your.domain"},
            "version": "0.0.0",
        },
    })
}

/// `Widget Operator`, for `widget-operator`.
fn display_name(package: &str) -> String {
    let mut words = Vec::new();
    for word in package.split(['-', '.', '_']) {
        let mut letters = word.chars();
        if let Some(first) = letters.next() {
            words.push(format!("{}{}", first.to_uppercase(), letters.as_str()));
        }
    }
    words.join(" ")
}
