//! Demands on the root of a schema, and on any other part that describes a whole resource.

use super::{Schema, StatusSubresource, Structure, Topic, effective_keywords};
use crate::kube::schema::first_default;
use crate::yaml::Node;

/// The fields that every resource has, with their types.
const RESOURCE_FIELDS: [(&str, &str); 3] = [
    ("apiVersion", "string"),
    ("kind", "string"),
    ("metadata", "object"),
];

/// What a root may have when `status` is a subresource, and so is validated apart from the rest.
const ALLOWED_BESIDE_STATUS: [&str; 22] = [
    "type",
    "properties",
    "required",
    "description",
    "title",
    "format",
    "items",
    "example",
    "externalDocs",
    "pattern",
    "multipleOf",
    "uniqueItems",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "x-kubernetes-preserve-unknown-fields",
    "x-kubernetes-validations",
];

impl Structure<'_> {
    pub(super) fn check_root(&mut self, root: &Schema<'_>, status: StatusSubresource) {
        self.check_root_keywords(root, status);

        for (name, _) in RESOURCE_FIELDS {
            if let Some(default) = root.property(name).and_then(first_default) {
                let message = format!("the root's `{name}` cannot have a default");
                self.fault(Topic::RootMetadata, default, message);
            }
        }
        if let Some(metadata) = root.property("metadata") {
            self.check_root_metadata(metadata);
        }

        for junctor in root.junctors() {
            self.check_declared_outside(junctor, root);
        }
    }

    fn check_root_keywords(&mut self, root: &Schema<'_>, status: StatusSubresource) {
        for (keyword, value) in effective_keywords(root.node) {
            match keyword {
                // `check_whole_resource` refuses it, with or without the subresource.
                "additionalProperties" => {}
                "nullable" => self.fault(Topic::RootKeywords, value, "the root cannot be nullable"),
                _ if status == StatusSubresource::Disabled => {}
                _ if ALLOWED_BESIDE_STATUS.contains(&keyword) => {}
                _ => {
                    let message =
                        format!("with the status subresource, the root cannot have `{keyword}`");
                    self.fault(Topic::RootKeywords, value.key(), message);
                }
            }
        }
    }

    /// The server has its own schema for `metadata`. A CRD may only narrow the names.
    fn check_root_metadata(&mut self, metadata: Node<'_>) {
        for (keyword, value) in effective_keywords(metadata) {
            let is_allowed = match keyword {
                "type" | "default" | "example" | "externalDocs" => true,
                "properties" => value
                    .entries()
                    .all(|(name, _)| matches!(name, "name" | "generateName")),
                _ => false,
            };
            if !is_allowed {
                let message = "the root's `metadata` can have only its type, and the properties \
                               `name` and `generateName`";
                self.fault(Topic::RootMetadata, value.key(), message);
            }
        }
    }

    /// For the root, and for an embedded resource.
    pub(super) fn check_whole_resource(&mut self, schema: &Schema<'_>) {
        if let Some(additional) = schema.additional_properties {
            let message = "a whole resource cannot have `additionalProperties`";
            self.fault(Topic::AdditionalProperties, additional, message);
        }

        for (field, wanted) in RESOURCE_FIELDS {
            if let Some(property) = schema.property(field)
                && property.get("type").str() != wanted
            {
                let message = format!("a resource's `{field}` must have `type: {wanted}`");
                self.fault(Topic::RootMetadata, property.get("type"), message);
            }
        }
    }
}
