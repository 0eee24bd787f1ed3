//! What becomes of a document that a Go program decodes into its type, and writes out again.
//!
//! Unknown fields vanish, and so do most empty ones. Go keeps an empty value only behind a
//! pointer, and writes some fields whether or not they were given. `types/encoding.txt` has a
//! line for each struct with such fields: its name, then each field behind a mark.
//!
//! | Mark | The field is written |
//! |---|---|
//! | `?` | If it is given, even as `0`, `false` or `""`. Structs need no mark for this |
//! | `!` | Always. If it is not given, it has its type's zero value |
//! | `*` | Always. If it is not given, it is null |
//! | `+` | As it is given. It is newer than the other tables, so its shape is not known |

use std::collections::BTreeMap;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::decode::{Strictness, decode_base64, find_field};
use super::quantity;
use super::types::{Field, Shape, Struct};
use crate::base::go::version;
use crate::yaml::Node;
use crate::yaml::write::json::Sorted;

const TABLE: &str = include_str!("types/encoding.txt");

/// The marked fields of each struct.
static MARKS: LazyLock<BTreeMap<&str, Vec<MarkedField>>> = LazyLock::new(read_table);

struct MarkedField {
    name: &'static str,
    written: Written,
}

/// When a field is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Written {
    UnlessEmpty,
    IfGiven,
    AlwaysOrZero,
    AlwaysOrNull,
    AsGiven,
}

fn read_table() -> BTreeMap<&'static str, Vec<MarkedField>> {
    let mut marks = BTreeMap::new();
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        let (name, fields) = line.split_once(' ').unwrap_or((line, ""));
        marks.insert(name, fields.split(' ').map(MarkedField::read).collect());
    }
    marks
}

impl MarkedField {
    fn read(word: &'static str) -> Self {
        let (mark, name) = word.split_at(1);
        let written = match mark {
            "?" => Written::IfGiven,
            "!" => Written::AlwaysOrZero,
            "*" => Written::AlwaysOrNull,
            _ => Written::AsGiven,
        };
        Self { name, written }
    }
}

/// The JSON that Go writes for a node that it has decoded as the named type.
///
/// A value of the wrong type counts as absent, so look for those first, with `decode`.
pub(crate) fn encode(node: Node<'_>, type_name: &'static str) -> Value {
    encode_value(node, &Shape::named(type_name), Strictness::Lenient)
}

/// As [`encode`], for one field of a struct. `None` if Go leaves it out.
pub(crate) fn encode_field(owner: Node<'_>, definition: &Struct, field: &Field) -> Option<Value> {
    let given = owner.get(field.name).set()?;
    encode_given(given, field, marks_of(definition), Strictness::Lenient)
}

/// A value that Go passes on with no type of its own.
pub(crate) fn untyped(node: Node<'_>) -> Value {
    serde_json::to_value(Sorted(node)).expect("every key is a string")
}

fn marks_of(definition: &Struct) -> &'static [MarkedField] {
    MARKS.get(definition.name()).map_or(&[], Vec::as_slice)
}

/// An absent node gives the shape's zero value.
fn encode_value(node: Node<'_>, shape: &Shape, strictness: Strictness) -> Value {
    match shape {
        Shape::Any => untyped(node),
        Shape::String | Shape::Release => node.text().into(),
        Shape::Bool => node.is_true().into(),
        Shape::Int32 | Shape::Int64 => node.as_i64().unwrap_or(0).into(),
        Shape::Float if node.as_f64().is_some() => untyped(node),
        Shape::Float => 0.into(),
        Shape::IntOrString => match node.as_str() {
            Some(text) => text.into(),
            None => node.as_i64().unwrap_or(0).into(),
        },
        Shape::Base64 => {
            let bytes = decode_base64(node.str()).unwrap_or_default();
            BASE64_STANDARD.encode(bytes).into()
        }
        Shape::Quantity => quantity::canonical(node).into(),
        Shape::Time => node.as_str().into(),
        Shape::Version => match version::lenient(node.str()) {
            Some(version) => version.to_string().into(),
            None => "0.0.0".into(),
        },
        Shape::Schemas | Shape::SchemaOrBool | Shape::SchemaOrStrings => {
            encode_schema_union(node, shape)
        }
        Shape::List(item) if node.is_list() => node
            .items()
            .map(|node| encode_value(node, item, strictness))
            .collect(),
        Shape::Map(value) if node.is_map() => node
            .entries()
            .map(|(key, node)| (key, encode_value(node, value, strictness)))
            .collect(),
        Shape::List(_) | Shape::Map(_) => Value::Null,
        Shape::Struct(definition) => encode_struct(node, definition, strictness),
    }
}

/// A value that is either a schema or something else.
fn encode_schema_union(node: Node<'_>, shape: &Shape) -> Value {
    let schema = Struct::named("Schema");
    if node.is_map() {
        return encode_struct(node, schema, Strictness::Exact);
    }
    if matches!(shape, Shape::Schemas) && node.is_list() {
        let items = node.items();
        return items
            .map(|item| encode_struct(item, schema, Strictness::Exact))
            .collect();
    }
    untyped(node)
}

fn encode_struct(node: Node<'_>, definition: &Struct, strictness: Strictness) -> Value {
    let marks = marks_of(definition);

    let mut object = Map::new();
    for (key, given) in node.entries().filter(|(_, value)| value.is_set()) {
        if let Some(field) = find_field(definition.fields(), key, strictness)
            && let Some(value) = encode_given(given, field, marks, strictness)
        {
            object.insert(field.name.to_owned(), value);
        }
    }

    for marked in marks {
        if !object.contains_key(marked.name)
            && let Some(value) = filled_in(node, definition, marked)
        {
            object.insert(marked.name.to_owned(), value);
        }
    }
    object.into()
}

fn encode_given(
    given: Node<'_>,
    field: &Field,
    marks: &[MarkedField],
    strictness: Strictness,
) -> Option<Value> {
    let written = match marks.iter().find(|marked| marked.name == field.name) {
        Some(marked) => marked.written,
        None => usually_written(&field.shape),
    };

    let value = encode_value(given, &field.shape, strictness);
    if written == Written::UnlessEmpty && is_empty(&value) {
        return None;
    }
    Some(value)
}

/// What is written for a marked field that the known fields of `owner` have not supplied.
fn filled_in(owner: Node<'_>, definition: &Struct, marked: &MarkedField) -> Option<Value> {
    let node = owner.get(marked.name);
    match marked.written {
        Written::AlwaysOrZero => {
            let field = find_field(definition.fields(), marked.name, Strictness::Exact)?;
            Some(encode_value(node, &field.shape, Strictness::Exact))
        }
        Written::AlwaysOrNull => Some(Value::Null),
        Written::AsGiven => node.set().map(untyped),
        Written::UnlessEmpty | Written::IfGiven => None,
    }
}

/// Nearly every struct stands behind a pointer, and so do the types that decode themselves.
fn usually_written(shape: &Shape) -> Written {
    match shape {
        Shape::Struct(_)
        | Shape::Any
        | Shape::Quantity
        | Shape::IntOrString
        | Shape::Time
        | Shape::Schemas
        | Shape::SchemaOrBool => Written::IfGiven,
        _ => Written::UnlessEmpty,
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_true) => !is_true,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::yaml::Document;

    fn encoded(type_name: &'static str, text: &str) -> Value {
        encode(Document::of(text).root(), type_name)
    }

    #[test]
    fn each_mark_is_on_a_field_of_its_struct() {
        for (name, marks) in MARKS.iter() {
            for marked in marks {
                let is_known = Struct::named(name).has_field(marked.name);
                let is_newer = marked.written == Written::AsGiven;
                assert_ne!(is_known, is_newer, "{name} {}", marked.name);
            }
        }
    }

    #[test]
    fn empty_values_stay_only_behind_pointers() {
        let container = "{name: a, args: [], tty: false, colour: red, \
                         securityContext: {privileged: false}, env: [{name: A, value: ''}]}";
        let expected = json!({
            "name": "a",
            "resources": {},
            "securityContext": {"privileged": false},
            "env": [{"name": "A"}],
        });
        assert_eq!(encoded("Container", container), expected);
    }

    #[test]
    fn some_fields_appear_unasked() {
        assert_eq!(
            encoded("ResourceFieldSelector", "{resource: limits.cpu}"),
            json!({"resource": "limits.cpu", "divisor": "0"})
        );
        assert_eq!(encoded("PolicyRule", "{}"), json!({"verbs": null}));
    }

    #[test]
    fn a_schema_keeps_zero_bounds_and_defaults() {
        let schema = "{minimum: 0.0, default: false, nullable: false, required: [], \
                      items: {Type: string, maxLength: 0}, additionalProperties: false}";
        let expected = json!({
            "minimum": 0,
            "default": false,
            "items": {"maxLength": 0},
            "additionalProperties": false,
        });
        assert_eq!(encoded("Schema", schema), expected);
    }
}
