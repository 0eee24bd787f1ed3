//! A schema as CEL sees it: its type, its fields' names and the greatest size of its values.

use super::keywords::{Schema, is_on};
use crate::kube::cel::{Declarations, Type};
use crate::yaml::{Node, NodeId};

/// A request's greatest size, less the quotes or brackets around a value.
const ROOM: u64 = 3 * 1024 * 1024 - 2;
const RESERVED: [&str; 21] = [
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

/// The spellings under which a rule can select a property.
pub(super) fn spellings(name: &str) -> impl Iterator<Item = String> {
    let escaped = name
        .replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__");
    [escaped]
        .into_iter()
        .chain(RESERVED.contains(&name).then(|| format!("__{name}__")))
}

/// The root of a CRD's schema.
pub(super) struct Typing<'a>(pub(super) Node<'a>);

impl Typing<'_> {
    /// `None` if the schema has no type that CEL can use.
    pub(super) fn type_of(node: Node<'_>) -> Option<Type> {
        let schema = Schema::of(node);
        Some(match (schema.type_name(), node.get("format").str()) {
            _ if is_on(schema.int_or_string) => Type::Dyn,
            ("array", _) => Type::list(Self::type_of(schema.item_schema()?)?),
            ("object", _) => match schema.value_schema() {
                Some(values) => Type::map(Type::String, Self::type_of(values)?),
                None => Type::Object(node.id()),
            },
            ("string", "byte") => Type::Bytes,
            ("string", "duration") => Type::named("duration", []),
            ("string", "date" | "date-time") => Type::named("timestamp", []),
            ("string", _) => Type::String,
            ("boolean", _) => Type::Bool,
            ("integer", _) => Type::Int,
            ("number", _) => Type::Double,
            _ => return None,
        })
    }

    /// The fewest bytes of JSON that a value takes.
    fn least_size(node: Node<'_>) -> u64 {
        let schema = Schema::of(node);
        match (schema.type_name(), node.get("format").str()) {
            _ if is_on(schema.int_or_string) => 1,
            ("object", _) if schema.value_schema().is_none() => {
                let needed = schema.properties().filter(|(name, property)| {
                    schema.requires(name)
                        && !property.get("default").is_set()
                        && Self::type_of(*property).is_some()
                });
                2 + needed
                    .map(|(name, property)| name.len() as u64 + Self::least_size(property) + 4)
                    .sum::<u64>()
            }
            ("string", "duration") => 3,
            ("string", "date") => 12,
            ("string", "date-time") => 21,
            ("boolean", _) => 4,
            ("integer" | "number", _) => 1,
            _ => 2,
        }
    }

    /// How often a value fits into one request.
    pub(super) fn most_occurrences(node: Node<'_>) -> u64 {
        (ROOM + 2) / (Self::least_size(node) + 1)
    }
}

impl Declarations for Typing<'_> {
    fn field(&self, object: NodeId, name: &str) -> Option<(Type, Option<NodeId>)> {
        let schema = Schema::of(self.0.with_id(object));
        let declared = schema.property(name).or_else(|| {
            schema
                .properties()
                .find(|(key, _)| spellings(key).any(|spelling| spelling == name))
                .map(|(_, property)| property)
        });
        let is_resource = object == self.0.id() || is_on(schema.embedded);
        match name {
            "apiVersion" | "kind" if is_resource => Some((Type::String, None)),
            "metadata" if is_resource => Some((Type::named("metadata", []), None)),
            _ => Some((Self::type_of(declared?)?, declared.map(Node::id))),
        }
    }

    fn element(&self, collection: NodeId) -> Option<NodeId> {
        let schema = Schema::of(self.0.with_id(collection));
        schema.item_schema().or(schema.value_schema()).map(Node::id)
    }

    fn is_list(&self, value: NodeId) -> bool {
        self.0.with_id(value).get("type").str() == "array"
    }

    fn greatest_size(&self, value: NodeId) -> u64 {
        let (node, schema) = (self.0.with_id(value), Schema::of(self.0.with_id(value)));
        let bound = |keyword| node.get(keyword).as_i64().map(|bound| bound.max(0) as u64);
        let longest_choice = || {
            node.get("enum")
                .items()
                .map(|choice| choice.str().len() as u64)
                .max()
        };
        match (
            schema.type_name(),
            node.get("format").str(),
            self.element(value)
                .map(|element| Self::least_size(node.with_id(element))),
        ) {
            _ if is_on(schema.int_or_string) => {
                bound("maxLength").map_or(ROOM, |length| length.saturating_mul(4))
            }
            ("array", _, Some(least)) => bound("maxItems").unwrap_or(ROOM / (least + 1)),
            ("object", _, Some(least)) => bound("maxProperties").unwrap_or(ROOM / (least + 6)),
            ("string", "byte", _) => bound("maxLength").unwrap_or(ROOM),
            ("string", "duration" | "date-time", _) => 32,
            ("string", "date", _) => 12,
            ("string", ..) => bound("maxLength")
                .map(|length| length.saturating_mul(4))
                .or_else(longest_choice)
                .unwrap_or(ROOM),
            _ => 0,
        }
    }
}
