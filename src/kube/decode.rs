//! Holds a document against a Go type, and notes every place where the two differ.

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::quantity::Quantity;
use super::types::{Shape, Struct};
use crate::base::go::{time, version};
use crate::base::wording::closest;
use crate::yaml::{Node, NodeId, NodeKind, same_ignoring_case};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Difference {
    /// No reader accepts the value.
    Mismatch {
        expected: &'static str,
    },
    /// A boolean or number for a string: operator-sdk converts it, and the others refuse it.
    Converted,
    /// The key matches a field only when case is ignored.
    Miscased {
        field: &'static str,
    },
    Unknown {
        closest: Option<&'static str>,
    },
}

impl Difference {
    pub(crate) fn is_mismatch(self) -> bool {
        matches!(self, Self::Mismatch { .. })
    }
}

pub(crate) fn differences<'a>(
    node: Node<'a>,
    type_name: &'static str,
) -> impl Iterator<Item = (Node<'a>, Difference)> {
    decode(node, type_name)
        .into_iter()
        .map(move |(id, difference)| (node.with_id(id), difference))
}

/// Whether operator-sdk can decode the node as this type.
pub(crate) fn fits(node: Node<'_>, type_name: &'static str) -> bool {
    !decode(node, type_name)
        .iter()
        .any(|(_, difference)| difference.is_mismatch())
}

pub(crate) fn decode(node: Node<'_>, type_name: &'static str) -> Vec<(NodeId, Difference)> {
    let mut decoder = Decoder {
        schema: Shape::named("Schema"),
        found: Vec::new(),
    };
    decoder.value(node, &Shape::named(type_name), Reading::Lenient);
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

/// How forgiving operator-sdk is at a place. It only gets stricter on the way down.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reading {
    Lenient,
    /// In an embedded struct, scalars are not converted to strings.
    Inlined,
    /// Under a schema's union types, keys are case-sensitive as well.
    Exact,
}

struct Decoder {
    schema: Shape,
    found: Vec<(NodeId, Difference)>,
}

impl Decoder {
    fn value(&mut self, node: Node<'_>, shape: &Shape, reading: Reading) {
        let Some(kind) = node.kind() else { return };
        match (shape, kind) {
            (Shape::List(item), NodeKind::List) => node
                .items()
                .for_each(|node| self.value(node, item, reading)),
            (Shape::Map(value), NodeKind::Map) => node
                .entries()
                .for_each(|(_, node)| self.value(node, value, reading)),
            (Shape::Struct(fields), NodeKind::Map) => self.fields(node, fields, reading),
            (Shape::Schemas | Shape::SchemaOrBool | Shape::SchemaOrStrings, NodeKind::Map) => {
                self.schema(node)
            }
            (Shape::Schemas, NodeKind::List) => node.items().for_each(|node| self.schema(node)),
            (Shape::SchemaOrStrings, NodeKind::List) => {
                node.items()
                    .for_each(|node| self.value(node, &Shape::String, Reading::Exact));
            }
            (Shape::String, NodeKind::Bool | NodeKind::Integer | NodeKind::Float)
                if reading == Reading::Lenient =>
            {
                self.found.push((node.id(), Difference::Converted));
            }
            _ => self.found.extend(
                expectation(node, shape)
                    .map(|expected| (node.id(), Difference::Mismatch { expected })),
            ),
        }
    }

    fn schema(&mut self, node: Node<'_>) {
        if let Shape::Struct(schema) = self.schema {
            self.value(node, &Shape::Struct(schema), Reading::Exact);
        }
    }

    fn fields(&mut self, node: Node<'_>, definition: &Struct, reading: Reading) {
        let fields = definition.fields();
        for (key, value) in node.entries() {
            let field = fields.iter().find(|field| field.name == key).or_else(|| {
                let field = fields
                    .iter()
                    .find(|field| reading != Reading::Exact && same_ignoring_case(key, field.name));
                field.inspect(|field| {
                    self.found
                        .push((value.id(), Difference::Miscased { field: field.name }))
                })
            });
            match field {
                Some(field) if field.inlined => {
                    self.value(value, &field.shape, reading.max(Reading::Inlined))
                }
                Some(field) => self.value(value, &field.shape, reading),
                None => {
                    let closest = closest(key, fields.iter().map(|field| field.name));
                    self.found
                        .push((value.id(), Difference::Unknown { closest }));
                }
            }
        }
    }
}

/// What a scalar, or a collection in the wrong place, should have been; `None` if it fits.
fn expectation(node: Node<'_>, shape: &Shape) -> Option<&'static str> {
    let is_string = |test: fn(&str) -> bool| node.as_str().is_some_and(test);
    let is_int32 = || {
        node.as_i64()
            .is_some_and(|number| i32::try_from(number).is_ok())
    };
    let (fits, expected) = match shape {
        Shape::Version => (
            is_string(|text| version::lenient(text).is_some()),
            "a semantic version in a string, such as \"1.2.0\"",
        ),
        Shape::Release => (
            is_string(version::is_release),
            "a string of dot-separated identifiers, such as \"1\"",
        ),
        _ if node.is_null() => return None,
        Shape::Any | Shape::Schemas | Shape::SchemaOrStrings => return None,
        Shape::String => (node.as_str().is_some(), "a string"),
        Shape::Bool => (
            node.as_bool().is_some(),
            "`true` or `false`, without quotes",
        ),
        Shape::Int32 => (is_int32(), "a whole number of 32 bits"),
        Shape::Int64 => (node.as_i64().is_some(), "a whole number"),
        Shape::Float => (node.as_f64().is_some(), "a number"),
        Shape::Base64 => (
            is_string(|text| decode_base64(text).is_some()),
            "base64 text",
        ),
        Shape::Quantity => (
            node.as_f64().is_some() || is_string(|text| Quantity::parse(text.trim()).is_some()),
            "a quantity such as `500m` or `64Mi`",
        ),
        Shape::IntOrString => (
            is_int32() || node.as_str().is_some(),
            "a whole number or a string",
        ),
        Shape::Time => (
            is_string(|text| time::parse_timestamp(text).is_some()),
            "null or a time such as 2024-05-01T12:00:00Z",
        ),
        Shape::SchemaOrBool => (node.as_bool().is_some(), "a schema or a boolean"),
        Shape::List(_) => (false, "a list"),
        Shape::Map(_) | Shape::Struct(_) => (false, "a mapping"),
    };
    (!fits).then_some(expected)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    /// The first four letters of each difference.
    fn differences(type_name: &'static str, text: &str) -> String {
        decode(Document::of(text).root(), type_name)
            .iter()
            .map(|(_, found)| format!("{found:?}")[..4].to_owned())
            .collect()
    }

    #[test]
    fn follows_the_typed_view_of_operator_sdk() {
        for (type_name, text, expected) in [
            ("EnvVar", "{name: 1.10, value: null}", "Conv"),
            (
                "EnvVar",
                "{valueFrom: {secretKeyRef: {name: 1, key: 2}}}",
                "MismConv",
            ),
            ("Volume", "{name: 1, secret: {secretName: 1}}", "ConvMism"),
            ("Container", "{Name: a, imag: b, args: a}", "MiscUnknMism"),
            ("ContainerPort", "{containerPort: 2.0, hostPort: 1e3}", ""),
            (
                "ContainerPort",
                "{containerPort: 2.5, hostPort: 2147483648}",
                "MismMism",
            ),
            (
                "ResourceRequirements",
                "{limits: {a: 1, b: 0.5, c: 64Mi, d: 64MB, e: true}}",
                "MismMism",
            ),
            (
                "ObjectMeta",
                "{creationTimestamp: 'null', deletionTimestamp: 2024-05-01T12:00:00Z}",
                "Mism",
            ),
            ("CsvSpec", "{version: null, release: 1}", "MismMism"),
            (
                "Schema",
                "{minimum: 1, description: 1, items: 5, additionalProperties: true}",
                "Conv",
            ),
            (
                "Schema",
                "{items: {description: 1, Type: 1}, additionalProperties: a}",
                "MismUnknMism",
            ),
            ("ClientConfig", "{caBundle: 'Cg='}", "Mism"),
        ] {
            assert_eq!(differences(type_name, text), expected, "{text}");
        }
    }
}
