//! Demands on any one schema: its type, and the keywords that can go with it.

use super::{Schema, SchemaPosition, Structure, Topic, has_effect};
use crate::base::go::pattern;
use crate::base::wording::quote;
use crate::yaml::Node;

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];

impl Structure<'_> {
    pub(super) fn check_type(&mut self, schema: &Schema<'_>, position: SchemaPosition) {
        let place = schema.declared_type.unwrap_or(schema.node);
        if schema.is_embedded_resource() && !schema.has_type("object") {
            let message = "an embedded resource must have `type: object`";
            self.fault(Topic::Extension, place, message);
            return;
        }

        let Some(name) = schema.type_name() else {
            if !schema.is_int_or_string() && !schema.preserves_unknown_fields() {
                self.fault(Topic::Type, place, "the schema has no `type`");
            }
            return;
        };

        if !TYPES.contains(&name) {
            let message = format!("{} is none of the types {}", quote(name), TYPES.join(", "));
            self.fault(Topic::Type, place, message);
        } else if position.is_root && name != "object" {
            self.fault(Topic::Type, place, "the root must have `type: object`");
        } else if name == "array"
            && schema.item_schema().is_none()
            && listed_items(schema).is_none()
        {
            self.fault(Topic::ArrayItems, place, "the array has no `items`");
        }
    }

    /// What holds inside junctors too.
    pub(super) fn check_keywords(&mut self, schema: &Schema<'_>) {
        for (keyword, value) in schema.node.entries() {
            if is_forbidden(keyword) && has_effect(keyword, value) {
                let message = format!("a CRD's schema cannot have `{keyword}`");
                self.fault(Topic::ForbiddenKeyword, value.key(), message);
            }
        }

        if let Some(items) = listed_items(schema) {
            self.fault(
                Topic::ArrayItems,
                items,
                "`items` must be one schema, not a list",
            );
        }

        if let Some(additional) = schema.additional_properties
            && !additional.is_true()
            && schema.has_properties()
        {
            let message = "beside `properties`, `additionalProperties` can only be `true`";
            self.fault(Topic::AdditionalProperties, additional, message);
        }

        if let Some(written) = schema.pattern
            && let Err(cause) = pattern::translate(written.str())
        {
            let message = format!("the pattern is not a Go regular expression: {cause}");
            self.fault(Topic::Pattern, written, message);
        }
    }

    /// The `x-kubernetes-*` keywords, but for those of lists and CEL.
    pub(super) fn check_extensions(&mut self, schema: &Schema<'_>) {
        if let Some(flag) = schema.preserve_unknown_fields
            && flag.as_bool() == Some(false)
        {
            let message = "`x-kubernetes-preserve-unknown-fields` must be `true` or absent";
            self.fault(Topic::Extension, flag, message);
        }

        if let Some(flag) = schema.embedded_resource
            && flag.is_true()
            && !schema.preserves_unknown_fields()
            && !schema.has_properties()
        {
            let message =
                "an embedded resource needs `properties`, or must preserve unknown fields";
            self.fault(Topic::Extension, flag, message);
        }

        if let Some(flag) = schema.int_or_string
            && flag.is_true()
            && (schema.preserves_unknown_fields() || schema.is_embedded_resource())
        {
            let message = "an int-or-string can neither preserve unknown fields nor be an embedded \
                           resource";
            self.fault(Topic::Extension, flag, message);
        }

        if let Some(map_type) = schema.map_type
            && !(schema.has_type("object") && matches!(map_type.str(), "atomic" | "granular"))
        {
            let message = "`x-kubernetes-map-type` must be `atomic` or `granular`, on an object";
            self.fault(Topic::Extension, map_type, message);
        }
    }
}

/// `items`, if it has a schema for each position, as JSON Schema allows and Kubernetes does not.
fn listed_items<'a>(schema: &Schema<'a>) -> Option<Node<'a>> {
    schema
        .items
        .filter(|items| items.is_list() && !items.is_empty())
}

fn is_forbidden(keyword: &str) -> bool {
    matches!(
        keyword,
        "$ref"
            | "$schema"
            | "id"
            | "definitions"
            | "dependencies"
            | "patternProperties"
            | "additionalItems"
            | "uniqueItems"
    )
}
