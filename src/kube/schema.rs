//! The shape of a CRD's OpenAPI schema.

use crate::yaml::Node;

/// Every schema directly inside this one, under any keyword.
pub(crate) fn subschemas(schema: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let named = ["properties", "patternProperties", "definitions", "dependencies"];
    let unnamed = ["items", "additionalProperties", "additionalItems", "not", "allOf", "anyOf", "oneOf"];
    let named = named.into_iter().flat_map(move |keyword| schema.field(keyword).entries().map(|(_, inner)| inner));
    let unnamed =
        unnamed.into_iter().map(move |keyword| schema.field(keyword)).flat_map(|inner| inner.items().chain([inner]));
    named.chain(unnamed).filter(|inner| inner.is_map())
}
