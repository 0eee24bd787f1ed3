//! Holds a document against a Go type, and notes every place where the two differ.

use std::fmt;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::quantity::Quantity;
use super::types::{Field, Shape, Struct};
use crate::base::go::{time, version};
use crate::base::wording::closest;
use crate::yaml::{Node, NodeId, NodeKind, same_ignoring_case};

/// How a value, or its key, differs from what the Go type has at that place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Discrepancy {
    /// No reader accepts the value.
    Mismatch { expected: Expected },
    /// A boolean or number for a string: operator-sdk converts it, and the others refuse it.
    Converted,
    /// The key matches a field only when case is ignored.
    Miscased { field: &'static str },
    /// The key matches no field.
    Unknown { closest: Option<&'static str> },
}

impl Discrepancy {
    pub(crate) fn is_mismatch(self) -> bool {
        matches!(self, Self::Mismatch { .. })
    }
}

/// What a mismatched value should have been. It displays as words that follow "must be".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Expected {
    String,
    Bool,
    Int32,
    Int64,
    Float,
    Base64,
    Quantity,
    IntOrString,
    Time,
    Version,
    Release,
    SchemaOrBool,
    List,
    Map,
}

impl Expected {
    /// Whether quotes are the likely remedy for a number or a boolean in this place.
    pub(crate) fn asks_for_string(self) -> bool {
        matches!(
            self,
            Self::String | Self::IntOrString | Self::Version | Self::Release
        )
    }

    /// For a number or a boolean where a string is asked for. `"1.0"` would still be no version.
    pub(crate) fn advice_on_quoting(self, written: &str) -> String {
        if self == Self::Version
            && let Some(version) = version::lenient(written)
        {
            return format!("write `{version}`");
        }
        format!("put it in quotes: \"{written}\"")
    }

    /// What a shape expects of a value that the decoder does not descend into. `None` if it takes
    /// anything.
    fn by(shape: &Shape) -> Option<Self> {
        Some(match shape {
            Shape::Any | Shape::Schemas | Shape::SchemaOrStrings => return None,
            Shape::String => Self::String,
            Shape::Bool => Self::Bool,
            Shape::Int32 => Self::Int32,
            Shape::Int64 => Self::Int64,
            Shape::Float => Self::Float,
            Shape::Base64 => Self::Base64,
            Shape::Quantity => Self::Quantity,
            Shape::IntOrString => Self::IntOrString,
            Shape::Time => Self::Time,
            Shape::Version => Self::Version,
            Shape::Release => Self::Release,
            Shape::SchemaOrBool => Self::SchemaOrBool,
            Shape::List(_) => Self::List,
            Shape::Map(_) | Shape::Struct(_) => Self::Map,
        })
    }

    fn is_met_by(self, node: Node<'_>) -> bool {
        // Go decodes null as the zero value, but these two types have decoders of their own.
        if node.is_null() {
            return !matches!(self, Self::Version | Self::Release);
        }

        let text = node.as_str();
        match self {
            Self::String => text.is_some(),
            Self::Bool => node.as_bool().is_some(),
            Self::Int32 => is_int32(node),
            Self::Int64 => node.as_i64().is_some(),
            Self::Float => node.as_f64().is_some(),
            Self::Base64 => text.and_then(decode_base64).is_some(),
            Self::Quantity => {
                node.as_f64().is_some() || text.map(str::trim).and_then(Quantity::parse).is_some()
            }
            Self::IntOrString => is_int32(node) || text.is_some(),
            Self::Time => text.and_then(time::parse_timestamp).is_some(),
            Self::Version => text.and_then(version::lenient).is_some(),
            Self::Release => text.is_some_and(version::is_release),
            Self::SchemaOrBool => node.is_map() || node.as_bool().is_some(),
            Self::List => node.is_list(),
            Self::Map => node.is_map(),
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::String => "a string",
            Self::Bool => "`true` or `false`, without quotes",
            Self::Int32 => "a whole number of 32 bits",
            Self::Int64 => "a whole number",
            Self::Float => "a number",
            Self::Base64 => "base64 text",
            Self::Quantity => "a quantity such as `500m` or `64Mi`",
            Self::IntOrString => "a whole number or a string",
            Self::Time => "null or a time such as 2024-05-01T12:00:00Z",
            Self::Version => "a semantic version in a string, such as \"1.2.0\"",
            Self::Release => "a string of dot-separated identifiers, such as \"1\"",
            Self::SchemaOrBool => "a schema or a boolean",
            Self::List => "a list",
            Self::Map => "a mapping",
        })
    }
}

fn is_int32(node: Node<'_>) -> bool {
    node.as_i64()
        .is_some_and(|number| i32::try_from(number).is_ok())
}

/// Each value under `node` that differs from the named type, in the order of the document.
pub(crate) fn differences<'a>(
    node: Node<'a>,
    type_name: &'static str,
) -> impl Iterator<Item = (Node<'a>, Discrepancy)> {
    decode(node, type_name)
        .into_iter()
        .map(move |(id, discrepancy)| (node.with_id(id), discrepancy))
}

/// Whether operator-sdk can decode the node as this type.
pub(crate) fn fits(node: Node<'_>, type_name: &'static str) -> bool {
    !differences(node, type_name).any(|(_, discrepancy)| discrepancy.is_mismatch())
}

/// As [`differences`], with ids in place of nodes, so that a document can keep the result.
pub(crate) fn decode(node: Node<'_>, type_name: &'static str) -> Vec<(NodeId, Discrepancy)> {
    let mut decoder = Decoder {
        schema: Struct::named("Schema"),
        found: Vec::new(),
    };
    decoder.value(node, &Shape::named(type_name), Strictness::Lenient);
    decoder.found
}

/// Whether Go's zero value results: an explicit `[]`, or `{}` for a map, is not zero.
pub(crate) fn is_zero(node: Node<'_>, shape: &Shape) -> bool {
    match (shape, node.kind()) {
        (_, None | Some(NodeKind::Null)) => true,
        (Shape::Struct(definition), Some(NodeKind::Map)) => definition
            .fields()
            .iter()
            .all(|field| is_zero(node.field(field.name), &field.shape)),
        (Shape::String, _) => node.as_str() == Some(""),
        _ => node.as_bool() == Some(false) || node.as_f64() == Some(0.0),
    }
}

/// Standard base64 as Go reads it: padded, with line breaks skipped.
pub(crate) fn decode_base64(text: &str) -> Option<Vec<u8>> {
    const ENGINE: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    ENGINE
        .decode(text)
        .or_else(|_| ENGINE.decode(text.replace(['\r', '\n'], "")))
        .ok()
}

/// How strict operator-sdk is at a place. It only gets stricter on the way down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strictness {
    Lenient,
    /// In an embedded struct, scalars are not converted to strings.
    Inlined,
    /// Under a schema's union types, keys are case-sensitive as well.
    Exact,
}

/// One walk over a document and its type, side by side.
struct Decoder {
    /// The type of an OpenAPI schema, looked up once.
    schema: &'static Struct,
    found: Vec<(NodeId, Discrepancy)>,
}

impl Decoder {
    fn note(&mut self, node: Node<'_>, discrepancy: Discrepancy) {
        self.found.push((node.id(), discrepancy));
    }

    fn value(&mut self, node: Node<'_>, shape: &Shape, strictness: Strictness) {
        let Some(kind) = node.kind() else { return };

        match (shape, kind) {
            (Shape::List(item_shape), NodeKind::List) => self.items(node, item_shape, strictness),
            (Shape::Map(value_shape), NodeKind::Map) => {
                for (_, value) in node.entries() {
                    self.value(value, value_shape, strictness);
                }
            }
            (Shape::Struct(definition), NodeKind::Map) => self.fields(node, definition, strictness),
            (Shape::Schemas | Shape::SchemaOrBool | Shape::SchemaOrStrings, NodeKind::Map) => {
                self.fields(node, self.schema, Strictness::Exact);
            }
            (Shape::Schemas, NodeKind::List) => {
                self.items(node, &Shape::Struct(self.schema), Strictness::Exact);
            }
            (Shape::SchemaOrStrings, NodeKind::List) => {
                self.items(node, &Shape::String, Strictness::Exact);
            }
            (Shape::String, NodeKind::Bool | NodeKind::Integer | NodeKind::Float)
                if strictness == Strictness::Lenient =>
            {
                self.note(node, Discrepancy::Converted);
            }
            _ => {
                if let Some(expected) = Expected::by(shape)
                    && !expected.is_met_by(node)
                {
                    self.note(node, Discrepancy::Mismatch { expected });
                }
            }
        }
    }

    fn items(&mut self, list: Node<'_>, shape: &Shape, strictness: Strictness) {
        for item in list.items() {
            self.value(item, shape, strictness);
        }
    }

    fn fields(&mut self, node: Node<'_>, definition: &Struct, strictness: Strictness) {
        let fields = definition.fields();
        for (key, value) in node.entries() {
            let Some(field) = find_field(fields, key, strictness) else {
                let closest = closest(key, fields.iter().map(|field| field.name));
                self.note(value, Discrepancy::Unknown { closest });
                continue;
            };
            if field.name != key {
                self.note(value, Discrepancy::Miscased { field: field.name });
            }

            let inside = if field.inlined {
                strictness.max(Strictness::Inlined)
            } else {
                strictness
            };
            self.value(value, &field.shape, inside);
        }
    }
}

/// The field that a key sets. As in Go, an exact match wins over one that ignores case.
pub(super) fn find_field<'a>(
    fields: &'a [Field],
    key: &str,
    strictness: Strictness,
) -> Option<&'a Field> {
    let exact = fields.iter().find(|field| field.name == key);
    if exact.is_some() || strictness == Strictness::Exact {
        return exact;
    }
    fields
        .iter()
        .find(|field| same_ignoring_case(key, field.name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    #[track_caller]
    fn assert_finds(type_name: &'static str, text: &str, expected: &[&str]) {
        let document = Document::of(text);
        let found: Vec<&str> = differences(document.root(), type_name)
            .map(|(_, discrepancy)| match discrepancy {
                Discrepancy::Mismatch { .. } => "mismatch",
                Discrepancy::Converted => "converted",
                Discrepancy::Miscased { .. } => "miscased",
                Discrepancy::Unknown { .. } => "unknown",
            })
            .collect();
        assert_eq!(found, expected, "{text}");
    }

    #[test]
    fn converts_scalars_to_strings_except_in_embedded_structs() {
        assert_finds("EnvVar", "{name: 1.10, value: null}", &["converted"]);
        assert_finds(
            "EnvVar",
            "{valueFrom: {secretKeyRef: {name: 1, key: 2}}}",
            &["mismatch", "converted"],
        );
        assert_finds(
            "Volume",
            "{name: 1, secret: {secretName: 1}}",
            &["converted", "mismatch"],
        );
    }

    #[test]
    fn matches_keys_whatever_their_case() {
        assert_finds(
            "Container",
            "{Name: a, imag: b, args: a}",
            &["miscased", "unknown", "mismatch"],
        );
    }

    #[test]
    fn holds_scalars_to_their_shapes() {
        assert_finds("ContainerPort", "{containerPort: 2.0, hostPort: 1e3}", &[]);
        assert_finds(
            "ContainerPort",
            "{containerPort: 2.5, hostPort: 2147483648}",
            &["mismatch", "mismatch"],
        );
        assert_finds(
            "ResourceRequirements",
            "{limits: {a: 1, b: 0.5, c: 64Mi, d: 64MB, e: true}}",
            &["mismatch", "mismatch"],
        );
        assert_finds(
            "ObjectMeta",
            "{creationTimestamp: 'null', deletionTimestamp: 2024-05-01T12:00:00Z}",
            &["mismatch"],
        );
        assert_finds(
            "CsvSpec",
            "{version: null, release: 1}",
            &["mismatch", "mismatch"],
        );
        assert_finds("ClientConfig", "{caBundle: 'Cg='}", &["mismatch"]);
    }

    #[test]
    fn is_exact_under_the_union_types_of_a_schema() {
        assert_finds(
            "Schema",
            "{minimum: 1, description: 1, items: 5, additionalProperties: true}",
            &["converted"],
        );
        assert_finds(
            "Schema",
            "{items: {description: 1, Type: 1}, additionalProperties: a}",
            &["mismatch", "unknown", "mismatch"],
        );
    }
}
