//! The API server's demands on a v1 CRD's schema, found in one walk.

use std::collections::BTreeSet;

use super::keywords::{Schema, is_on};
use crate::base::go::pattern;
use crate::base::wording::quote;
use crate::yaml::Node;

/// Which rule reports a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Topic {
    Type,
    ArrayItems,
    ForbiddenKeyword,
    AdditionalProperties,
    RootMetadata,
    RootKeywords,
    Junctor,
    Extension,
    Default,
    ListType,
    ListMapKey,
    Pattern,
    CelCompile,
    CelCost,
    CelOldSelf,
    CelFields,
}

/// Where a schema stands in its root.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub(crate) is_root: bool,
    /// How many values it can describe in one resource; `None` if a list or map above has no bound.
    pub(crate) occurrences: Option<u64>,
    /// Under a list whose items cannot be matched with their earlier versions.
    pub(crate) is_uncorrelated: bool,
    /// The server does not look at defaults there.
    pub(crate) is_under_map: bool,
}

#[derive(Default)]
pub(crate) struct Structure<'a> {
    pub(crate) faults: Vec<(Topic, Node<'a>, String)>,
    /// The schemas that have a default or CEL rules, for the later stages.
    pub(crate) notable: Vec<(Node<'a>, Position)>,
}

const TYPES: [&str; 6] = ["array", "boolean", "integer", "number", "object", "string"];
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

/// Whether a keyword has any effect. Unknown ones are dropped before the server sees them.
fn counts(keyword: &str, value: Node<'_>) -> bool {
    let is_zero = match keyword {
        "default"
        | "example"
        | "not"
        | "items"
        | "additionalProperties"
        | "additionalItems"
        | "x-kubernetes-preserve-unknown-fields" => false,
        _ => {
            value.as_bool() == Some(false)
                || value.as_str() == Some("")
                || ((value.is_list() || value.is_map()) && value.is_empty())
        }
    };
    value.is_set() && !is_zero && crate::kube::types::has_field("Schema", keyword)
}

impl<'a> Structure<'a> {
    pub(crate) fn of(root: Node<'a>, has_status: bool) -> Self {
        let mut structure = Self::default();
        structure.root(&Schema::of(root), has_status);
        structure.walk(
            root,
            Position {
                is_root: true,
                occurrences: Some(1),
                is_uncorrelated: false,
                is_under_map: false,
            },
        );
        structure
    }

    fn fault(&mut self, topic: Topic, node: Node<'a>, message: impl Into<String>) {
        self.faults.push((topic, node, message.into()));
    }

    fn root(&mut self, root: &Schema<'a>, has_status: bool) {
        for (keyword, value) in root.node.entries().filter(|(keyword, value)| {
            counts(keyword, *value) && *keyword != "additionalProperties"
        }) {
            if keyword == "nullable" {
                self.fault(Topic::RootKeywords, value, "the root cannot be nullable");
            } else if has_status && !ALLOWED_BESIDE_STATUS.contains(&keyword) {
                self.fault(
                    Topic::RootKeywords,
                    value.key(),
                    format!("with the status subresource, the root cannot have `{keyword}`"),
                );
            }
        }
        for name in ["apiVersion", "kind", "metadata"] {
            if let Some(default) = root.property(name).and_then(super::first_default) {
                self.fault(
                    Topic::RootMetadata,
                    default,
                    format!("the root's `{name}` cannot have a default"),
                );
            }
        }
        for (keyword, value) in root
            .property("metadata")
            .into_iter()
            .flat_map(Node::entries)
            .filter(|(keyword, value)| counts(keyword, *value))
        {
            let is_allowed = match keyword {
                "properties" => value
                    .entries()
                    .all(|(name, _)| matches!(name, "name" | "generateName")),
                _ => matches!(keyword, "type" | "default" | "example" | "externalDocs"),
            };
            if !is_allowed {
                self.fault(
                    Topic::RootMetadata,
                    value.key(),
                    "the root's `metadata` can have only its type, and the properties `name` and `generateName`",
                );
            }
        }
        root.junctors()
            .for_each(|junctor| self.declared_outside(junctor, root));
    }

    /// A junctor at the root may constrain only what is declared outside it.
    fn declared_outside(&mut self, junctor: Node<'a>, outside: &Schema<'a>) {
        let inside = Schema::of(junctor);
        inside
            .junctors()
            .for_each(|inner| self.declared_outside(inner, outside));
        let properties = inside
            .properties()
            .map(|(name, inner)| (inner, outside.property(name).or(outside.value_schema())));
        for (inner, declared) in properties.chain(
            inside
                .item_schema()
                .map(|items| (items, outside.item_schema())),
        ) {
            match declared {
                Some(declared) => self.declared_outside(inner, &Schema::of(declared)),
                None => self.fault(
                    Topic::Junctor,
                    inner.key(),
                    "this is constrained in a junctor, but not declared outside it",
                ),
            }
        }
    }

    fn walk(&mut self, node: Node<'a>, position: Position) {
        let schema = Schema::of(node);
        self.typing(&schema, position.is_root);
        self.anywhere(&schema);
        self.extensions(&schema);
        self.list(&schema);
        let int_or_string: Vec<_> = [Some(node), schema.all_of.and_then(|all| all.items().next())]
            .into_iter()
            .flatten()
            .filter(|_| schema.junctors().next().is_some())
            .map(|holder| holder.get("anyOf"))
            .filter(|any_of| is_int_or_string(*any_of))
            .flat_map(Node::items)
            .map(Node::id)
            .collect();
        schema
            .junctors()
            .for_each(|junctor| self.junctor(junctor, &int_or_string));
        if schema.default.is_some() || schema.validations.is_some() {
            self.notable.push((node, position));
        }
        let below = Position {
            is_root: false,
            ..position
        };
        let times = |kind: &str, bound: &str| {
            let factor = if schema.type_name() == kind {
                node.get(bound).as_i64()?.max(0) as u64
            } else {
                1
            };
            Some(position.occurrences?.saturating_mul(factor))
        };
        schema
            .properties()
            .for_each(|(_, property)| self.walk(property, below));
        if let Some(items) = schema.item_schema() {
            let is_uncorrelated =
                position.is_uncorrelated || schema.list_type.map(Node::str) != Some("map");
            self.walk(
                items,
                Position {
                    occurrences: times("array", "maxItems"),
                    is_uncorrelated,
                    ..below
                },
            );
        }
        if let Some(values) = schema.value_schema() {
            self.walk(
                values,
                Position {
                    occurrences: times("object", "maxProperties"),
                    is_under_map: true,
                    ..below
                },
            );
        }
    }

    fn typing(&mut self, schema: &Schema<'a>, is_root: bool) {
        let (name, place) = (schema.type_name(), schema.kind.unwrap_or(schema.node));
        if is_on(schema.embedded) && name != "object" {
            self.fault(
                Topic::Extension,
                place,
                "an embedded resource must have `type: object`",
            );
        } else if name.is_empty() && !is_on(schema.int_or_string) && !is_on(schema.preserves) {
            self.fault(Topic::Type, place, "the schema has no `type`");
        } else if !name.is_empty() && !TYPES.contains(&name) {
            self.fault(
                Topic::Type,
                place,
                format!("{} is none of the types {}", quote(name), TYPES.join(", ")),
            );
        } else if is_root && !matches!(name, "" | "object") {
            self.fault(Topic::Type, place, "the root must have `type: object`");
        } else if name == "array"
            && schema.item_schema().is_none()
            && schema
                .items
                .is_none_or(|items| items.items().next().is_none())
        {
            self.fault(Topic::ArrayItems, place, "the array has no `items`");
        }
        if !is_root && !is_on(schema.embedded) {
            return;
        }
        if let Some(additional) = schema.additional {
            self.fault(
                Topic::AdditionalProperties,
                additional,
                "a whole resource cannot have `additionalProperties`",
            );
        }
        for (field, wanted) in [
            ("apiVersion", "string"),
            ("kind", "string"),
            ("metadata", "object"),
        ] {
            if let Some(kind) = schema
                .property(field)
                .map(|property| property.get("type"))
                .filter(|kind| kind.str() != wanted)
            {
                self.fault(
                    Topic::RootMetadata,
                    kind,
                    format!("a resource's `{field}` must have `type: {wanted}`"),
                );
            }
        }
    }

    /// What holds inside junctors too.
    fn anywhere(&mut self, schema: &Schema<'a>) {
        for (keyword, value) in schema.node.entries() {
            let is_forbidden = matches!(
                keyword,
                "$ref"
                    | "$schema"
                    | "id"
                    | "definitions"
                    | "dependencies"
                    | "patternProperties"
                    | "additionalItems"
                    | "uniqueItems"
            );
            if is_forbidden && counts(keyword, value) {
                self.fault(
                    Topic::ForbiddenKeyword,
                    value.key(),
                    format!("a CRD's schema cannot have `{keyword}`"),
                );
            }
        }
        if let Some(items) = schema.items.filter(|items| items.items().len() > 0) {
            self.fault(
                Topic::ArrayItems,
                items,
                "`items` must be one schema, not a list",
            );
        }
        if let Some(additional) = schema
            .additional
            .filter(|additional| !additional.is_true() && schema.properties().next().is_some())
        {
            self.fault(
                Topic::AdditionalProperties,
                additional,
                "beside `properties`, `additionalProperties` can only be `true`",
            );
        }
        if let Some(node) = schema.pattern
            && let Err(cause) = pattern::translate(node.str())
        {
            self.fault(
                Topic::Pattern,
                node,
                format!("the pattern is not a Go regular expression: {cause}"),
            );
        }
    }

    fn junctor(&mut self, node: Node<'a>, exempt: &[crate::yaml::NodeId]) {
        if exempt.contains(&node.id()) {
            return;
        }
        let schema = Schema::of(node);
        self.anywhere(&schema);
        for (keyword, value) in node
            .entries()
            .filter(|(keyword, value)| counts(keyword, *value))
        {
            let is_forbidden = matches!(
                keyword,
                "type" | "description" | "title" | "default" | "nullable"
            ) || (keyword == "additionalProperties"
                && value.as_bool() != Some(false));
            if is_forbidden || keyword.starts_with("x-kubernetes-") {
                self.fault(
                    Topic::Junctor,
                    value.key(),
                    format!("`{keyword}` is not allowed inside `allOf`, `anyOf`, `oneOf` or `not`"),
                );
            }
        }
        if let Some(metadata) = schema.property("metadata") {
            self.fault(
                Topic::Junctor,
                metadata.key(),
                "a junctor cannot constrain a property named `metadata`",
            );
        }
        let inner = schema
            .properties()
            .map(|(_, property)| property)
            .chain(schema.item_schema())
            .chain(schema.junctors());
        inner.for_each(|inner| self.junctor(inner, exempt));
    }

    fn extensions(&mut self, schema: &Schema<'a>) {
        if let Some(flag) = schema
            .preserves
            .filter(|flag| flag.as_bool() == Some(false))
        {
            self.fault(
                Topic::Extension,
                flag,
                "`x-kubernetes-preserve-unknown-fields` must be `true` or absent",
            );
        }
        if let Some(flag) = schema.embedded.filter(|flag| {
            flag.is_true() && !is_on(schema.preserves) && schema.properties().next().is_none()
        }) {
            self.fault(
                Topic::Extension,
                flag,
                "an embedded resource needs `properties`, or must preserve unknown fields",
            );
        }
        if let Some(flag) = schema
            .int_or_string
            .filter(|flag| flag.is_true() && (is_on(schema.preserves) || is_on(schema.embedded)))
        {
            self.fault(
                Topic::Extension,
                flag,
                "an int-or-string can neither preserve unknown fields nor be an embedded resource",
            );
        }
        if let Some(map_type) = schema.map_type.filter(|map_type| {
            schema.type_name() != "object" || !matches!(map_type.str(), "atomic" | "granular")
        }) {
            self.fault(
                Topic::Extension,
                map_type,
                "`x-kubernetes-map-type` must be `atomic` or `granular`, on an object",
            );
        }
    }

    fn list(&mut self, schema: &Schema<'a>) {
        let keys = schema.map_keys.filter(|keys| !keys.is_empty());
        let Some(place) = schema.list_type.or(keys) else {
            return;
        };
        let items = schema.item_schema().map(Schema::of);
        let is_atomic = |items: &Schema<'_>| match items.type_name() {
            "object" => items.map_type.map(Node::str) == Some("atomic"),
            "array" => items.list_type.is_none_or(|inner| inner.str() == "atomic"),
            _ => true,
        };
        let fault = match (schema.list_type.map_or("atomic", Node::str), &items) {
            ("atomic" | "set", _) if keys.is_some() => {
                "map keys need `x-kubernetes-list-type: map`"
            }
            (other, _) if !matches!(other, "atomic" | "set" | "map") => {
                "the list type must be `atomic`, `set` or `map`"
            }
            _ if schema.type_name() != "array" => "only an array can have a list type",
            ("set" | "map", Some(items)) if is_on(items.nullable) => {
                "the items of a `set` or `map` cannot be nullable"
            }
            ("set", Some(items)) if !is_atomic(items) => {
                "the items of a `set` must be scalars, or atomic objects or lists"
            }
            ("map", _) if keys.is_none() => "a `map` list needs `x-kubernetes-list-map-keys`",
            ("map", Some(items)) if items.type_name() != "object" => {
                "the items of a `map` list must be objects"
            }
            ("map", Some(items)) => {
                return self.map_keys(keys.into_iter().flat_map(Node::items), items);
            }
            _ => return,
        };
        self.fault(Topic::ListType, place, fault);
    }

    fn map_keys(&mut self, keys: impl Iterator<Item = Node<'a>>, items: &Schema<'a>) {
        let mut seen = BTreeSet::new();
        for key in keys {
            let fault = match items.property(key.str()).map(Schema::of) {
                _ if !seen.insert(key.str()) => "is listed twice",
                None => "is not a property of the items",
                Some(property) if matches!(property.type_name(), "array" | "object") => {
                    "is not a scalar"
                }
                Some(property) if is_on(property.nullable) => "is nullable",
                Some(property) if property.default.is_none() && !items.requires(key.str()) => {
                    "is neither required nor defaulted"
                }
                Some(_) => continue,
            };
            self.fault(
                Topic::ListMapKey,
                key,
                format!("the map key {} {fault}", quote(key.str())),
            );
        }
    }
}

/// `[{type: integer}, {type: string}]`, exactly.
fn is_int_or_string(any_of: Node<'_>) -> bool {
    let alone = |item: Node<'_>| {
        item.entries()
            .filter(|(keyword, value)| counts(keyword, *value))
            .count()
            == 1
    };
    any_of
        .items()
        .map(|item| item.get("type").str())
        .eq(["integer", "string"])
        && any_of.items().all(alone)
}
