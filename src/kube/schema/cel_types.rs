//! A schema as CEL sees it: its type, its fields' names and the greatest size of its values.

use std::cell::RefCell;
use std::collections::HashMap;

use super::keywords::Schema;
use crate::kube::cel::{Declarations, InwardStep, Type};
use crate::yaml::{Node, NodeId};

/// The most bytes in a request, which bound whatever a schema leaves unbounded.
const MOST_REQUEST_BYTES: u64 = 3 * 1024 * 1024;

/// What is left of a request inside the quotes or brackets around a value.
const ROOM: u64 = MOST_REQUEST_BYTES - 2;

const RESERVED_WORDS: [&str; 21] = [
    "true",
    "false",
    "null",
    "in",
    "as",
    "break",
    "const",
    "continue",
    "else",
    "for",
    "function",
    "if",
    "import",
    "let",
    "loop",
    "package",
    "namespace",
    "return",
    "var",
    "void",
    "while",
];

pub(super) fn is_reserved(name: &str) -> bool {
    RESERVED_WORDS.contains(&name)
}

/// The name by which a rule selects a property. A reserved word may also be written as it is.
pub(super) fn escaped(name: &str) -> String {
    if is_reserved(name) {
        return format!("__{name}__");
    }
    name.replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__")
}

/// `None` if the schema has no type that CEL can use.
pub(super) fn type_of(node: Node<'_>) -> Option<Type> {
    let schema = Schema::of(node);
    if schema.is_int_or_string() {
        return Some(Type::Dyn);
    }

    Some(match schema.type_name()? {
        "array" => Type::list(type_of(schema.item_schema()?)?),
        "object" => match schema.value_schema() {
            Some(values) => Type::map(Type::String, type_of(values)?),
            None => Type::Object(node.id()),
        },
        "string" => match schema.format() {
            Some("byte") => Type::Bytes,
            Some("duration") => Type::named("duration", []),
            Some("date" | "date-time") => Type::named("timestamp", []),
            _ => Type::String,
        },
        "boolean" => Type::Bool,
        "integer" => Type::Int,
        "number" => Type::Double,
        _ => return None,
    })
}

/// How often a value, with a comma after it, fits into one request.
pub(super) fn most_occurrences(node: Node<'_>) -> u64 {
    MOST_REQUEST_BYTES / (least_size(node) + 1)
}

/// The fewest bytes of JSON that a value takes, as the server counts them.
fn least_size(node: Node<'_>) -> u64 {
    let schema = Schema::of(node);
    if schema.is_int_or_string() {
        return 1;
    }

    match (schema.type_name(), schema.format()) {
        (Some("object"), _) if schema.value_schema().is_none() => least_object_size(&schema),
        (Some("string"), Some("duration")) => 3,
        (Some("string"), Some("date")) => 12,
        (Some("string"), Some("date-time")) => 21,
        (Some("boolean"), _) => 4,
        (Some("integer" | "number"), _) => 1,
        // Two quotes, brackets or braces.
        _ => 2,
    }
}

/// Two braces, and each field that has to be written.
fn least_object_size(schema: &Schema<'_>) -> u64 {
    let mut size = 2;
    for (name, property) in schema.properties() {
        let is_needed = schema.requires(name) && !property.get("default").is_set();
        if is_needed && type_of(property).is_some() {
            // With two quotes, a colon and a comma.
            size += name.len() as u64 + least_size(property) + 4;
        }
    }
    size
}

/// `maxLength` in bytes: it counts characters, which take up to four.
fn most_bytes(schema: &Schema<'_>) -> Option<u64> {
    Some(schema.upper_bound("maxLength")?.saturating_mul(4))
}

fn greatest_string_size(schema: &Schema<'_>) -> u64 {
    let bound = match schema.format() {
        Some("byte") => schema.upper_bound("maxLength"),
        Some("duration" | "date-time") => Some(32),
        Some("date") => Some(12),
        _ => most_bytes(schema).or_else(|| longest_choice(schema)),
    };
    bound.unwrap_or(ROOM)
}

fn longest_choice(schema: &Schema<'_>) -> Option<u64> {
    let choices = schema.node.get("enum").items();
    choices.map(|choice| choice.str().len() as u64).max()
}

fn element_of<'a>(collection: &Schema<'a>) -> Option<Node<'a>> {
    collection.item_schema().or(collection.value_schema())
}

/// The most bytes, items or entries. For the server, any other value has a size of zero.
fn greatest_size(schema: &Schema<'_>) -> u64 {
    if schema.is_int_or_string() {
        return most_bytes(schema).unwrap_or(ROOM);
    }

    match (schema.type_name(), element_of(schema)) {
        // Each item has a comma after it.
        (Some("array"), Some(item)) => schema
            .upper_bound("maxItems")
            .unwrap_or_else(|| ROOM / (least_size(item) + 1)),
        // The server allows six bytes for each key and its punctuation.
        (Some("object"), Some(value)) => schema
            .upper_bound("maxProperties")
            .unwrap_or_else(|| ROOM / (least_size(value) + 6)),
        (Some("string"), _) => greatest_string_size(schema),
        _ => 0,
    }
}

/// The property whose [`escaped`] name this is.
fn property_spelled<'a>(schema: &Schema<'a>, name: &str) -> Option<Node<'a>> {
    if !name.contains("__") && !is_reserved(name) {
        return schema.property(name);
    }
    let unescaped = name
        .replace("__dot__", ".")
        .replace("__dash__", "-")
        .replace("__slash__", "/")
        .replace("__underscores__", "__");
    if escaped(&unescaped) == name
        && let Some(property) = schema.property(&unescaped)
    {
        return Some(property);
    }

    let (_, property) = schema.properties().find(|(key, _)| escaped(key) == name)?;
    Some(property)
}

/// Answers the checker's questions about the schemas under one root.
pub(super) struct SchemaDeclarations<'a> {
    root: Node<'a>,
    /// The size of a list depends on all of its items' schema, and each rule may ask for it.
    known_sizes: RefCell<HashMap<NodeId, u64>>,
}

impl<'a> SchemaDeclarations<'a> {
    pub(super) fn of(root: Node<'a>) -> Self {
        Self {
            root,
            known_sizes: RefCell::default(),
        }
    }

    /// Whether the server puts its own `apiVersion`, `kind` and `metadata` in place of a schema's.
    /// It does for every resource that does not declare all that it would.
    fn has_built_in_fields(&self, schema: &Schema<'_>) -> bool {
        if schema.node.id() != self.root.id() && !schema.is_embedded_resource() {
            return false;
        }

        let fields = schema.node.get("properties");
        let metadata = fields.get("metadata").get("properties");
        let strings = [
            fields.get("apiVersion"),
            fields.get("kind"),
            metadata.get("name"),
            metadata.get("generateName"),
        ];
        strings
            .iter()
            .any(|field| field.get("type").str() != "string")
    }
}

impl Declarations for SchemaDeclarations<'_> {
    fn field_type(&self, object: NodeId, name: &str) -> Option<Type> {
        let schema = Schema::of(self.root.with_id(object));
        match name {
            "apiVersion" | "kind" if self.has_built_in_fields(&schema) => Some(Type::String),
            "metadata" if self.has_built_in_fields(&schema) => Some(Type::named("metadata", [])),
            _ if is_reserved(name) => type_of(schema.property(name)?),
            _ => type_of(property_spelled(&schema, name)?),
        }
    }

    fn greatest_size(&self, start: NodeId, steps: &[InwardStep<'_>]) -> Option<u64> {
        use InwardStep::{Element, Field, Key};

        let schema = Schema::of(self.root.with_id(start));
        let inner = match steps {
            [] => {
                let mut known = self.known_sizes.borrow_mut();
                return Some(*known.entry(start).or_insert_with(|| greatest_size(&schema)));
            }
            [Field("apiVersion" | "kind")]
            | [Field("metadata"), Field("name" | "generateName")]
                if self.has_built_in_fields(&schema) =>
            {
                return Some(ROOM);
            }
            [Field("metadata")] if self.has_built_in_fields(&schema) => return Some(0),
            // The server takes the keys of a map for empty.
            [Key] => return schema.value_schema().and(Some(0)),
            [Field(name), ..] => property_spelled(&schema, name)?,
            [Element, ..] => element_of(&schema)?,
            _ => return None,
        };
        self.greatest_size(inner.id(), &steps[1..])
    }
}
