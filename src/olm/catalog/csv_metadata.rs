//! The property `olm.csv.metadata`: the parts of a CSV that describe it, as OLM's types hold them.

use std::collections::BTreeMap;

use crate::olm::bundle::Csv;
use crate::yaml::Node;
use crate::yaml::write::json::{self, string};

/// The fields of OLM's descriptive types, in their order. `!` marks one that is written even if it is empty.
const DESCRIPTION: &str = "!name !version !kind displayName description resources statusDescriptors specDescriptors actionDescriptors";
const SERVICE: &str = "!name !group !version !kind deploymentName containerPort displayName description resources statusDescriptors specDescriptors actionDescriptors";

/// A field's value without what OLM's type for it lacks; `None` if it is empty.
fn typed(name: &str, node: Node<'_>, section: &str) -> Option<String> {
    let structure = |node: Node<'_>, fields: &'static str| {
        let field = |field: &'static str| match field.strip_prefix('!') {
            Some("supported") => Some(("supported", node.field("supported").is_true().to_string())),
            Some(name) => Some((name, string(&node.field(name).text()))),
            None => typed(field, node.field(field), section).map(|value| (field, value)),
        };
        json::object(fields.split(' ').filter_map(field))
    };
    let each = |fields| {
        (node.items().len() > 0)
            .then(|| json::array(node.items().map(|item| structure(item, fields))))
    };
    match name {
        "annotations" | "labels" => {
            let entries: BTreeMap<&str, String> = node
                .entries()
                .map(|(key, value)| (key, string(&value.text())))
                .collect();
            (!entries.is_empty()).then(|| json::object(entries))
        }
        "keywords" | "x-descriptors" => (node.items().len() > 0)
            .then(|| json::array(node.items().map(|item| string(&item.text())))),
        "apiServiceDefinitions" | "crdDescriptions" => Some(structure(node, "owned required")),
        "provider" => Some(structure(node, "name url")),
        "owned" | "required" => each(if section == "apiServiceDefinitions" {
            SERVICE
        } else {
            DESCRIPTION
        }),
        "resources" => each("!name !kind !version"),
        "statusDescriptors" | "specDescriptors" | "actionDescriptors" => {
            each("!path displayName description x-descriptors value")
        }
        "installModes" => each("!type !supported"),
        "links" => each("name url"),
        "maintainers" => each("name email"),
        "nativeAPIs" => each("!group !version !kind"),
        "value" => node.is_present().then(|| json::of_node(node)),
        "containerPort" => node
            .as_i64()
            .filter(|port| *port != 0)
            .map(|port| port.to_string()),
        _ => Some(node.text())
            .filter(|text| !text.is_empty())
            .map(|text| string(&text)),
    }
}

pub(super) fn csv_metadata(csv: Csv<'_>) -> String {
    let fields = "annotations apiServiceDefinitions crdDescriptions description displayName installModes keywords labels links maintainers maturity minKubeVersion nativeAPIs provider";
    let field = |name| {
        let node = match name {
            "annotations" | "labels" => csv.root().field("metadata").field(name),
            "crdDescriptions" => csv.spec("customresourcedefinitions"),
            _ => csv.spec(name),
        };
        typed(name, node, name).map(|value| (name, value))
    };
    json::object(fields.split(' ').filter_map(field))
}
