//! The Go types that manifests are decoded into.
//!
//! Each line of the tables in `types/` is a type's name and its fields, as `name:shape`. A shape is a scalar's name,
//! a type's name, `[shape]` for a list or `{shape}` for a map. `^` marks a field of an embedded struct.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

const TABLES: [&str; 3] = [
    include_str!("types/kubernetes.txt"),
    include_str!("types/olm.txt"),
    include_str!("types/crd.txt"),
];

static TYPES: LazyLock<BTreeMap<&str, Struct>> = LazyLock::new(|| {
    let lines = TABLES
        .iter()
        .flat_map(|table| table.lines())
        .filter(|line| !line.starts_with('#'));
    let definitions = lines.map(|line| line.split_once(' ').unwrap_or((line, "")));
    definitions
        .map(|(name, definition)| {
            (
                name,
                Struct {
                    definition,
                    fields: OnceLock::new(),
                },
            )
        })
        .collect()
});

pub(crate) enum Shape {
    Any,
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
    /// A schema or a list of them; anything else is ignored.
    Schemas,
    SchemaOrBool,
    /// A schema or a list of strings; anything else is ignored.
    SchemaOrStrings,
    List(Box<Shape>),
    Map(Box<Shape>),
    Struct(&'static Struct),
}

/// Its fields are read from the table on first use, since a bundle meets few of the types.
pub(crate) struct Struct {
    definition: &'static str,
    fields: OnceLock<Vec<Field>>,
}

pub(crate) struct Field {
    pub(crate) name: &'static str,
    pub(crate) shape: Shape,
    pub(crate) inlined: bool,
}

impl Struct {
    pub(crate) fn named(name: &str) -> &'static Self {
        &TYPES[name]
    }

    pub(crate) fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| {
            let fields = self
                .definition
                .split(' ')
                .filter_map(|field| field.split_once(':'));
            fields
                .map(|(name, shape)| Field {
                    name: name.trim_start_matches('^'),
                    shape: Shape::named(shape),
                    inlined: name.starts_with('^'),
                })
                .collect()
        })
    }
}

pub(crate) fn has_field(type_name: &str, field: &str) -> bool {
    TYPES[type_name]
        .fields()
        .iter()
        .any(|known| known.name == field)
}

impl Shape {
    /// Names come from this crate alone, and a test resolves all that the tables hold.
    pub(crate) fn named(name: &'static str) -> Self {
        let inner = || Box::new(Self::named(&name[1..name.len() - 1]));
        match name {
            "any" => Self::Any,
            "string" => Self::String,
            "bool" => Self::Bool,
            "int32" => Self::Int32,
            "int64" => Self::Int64,
            "float" => Self::Float,
            "base64" => Self::Base64,
            "quantity" => Self::Quantity,
            "intorstring" => Self::IntOrString,
            "time" => Self::Time,
            "version" => Self::Version,
            "release" => Self::Release,
            "schemas" => Self::Schemas,
            "schemaorbool" => Self::SchemaOrBool,
            "schemaorstrings" => Self::SchemaOrStrings,
            _ if name.starts_with('[') => Self::List(inner()),
            _ if name.starts_with('{') => Self::Map(inner()),
            _ => Self::Struct(&TYPES[name]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_is_defined_once_and_resolves() {
        let lines = TABLES
            .iter()
            .flat_map(|table| table.lines())
            .filter(|line| !line.starts_with('#'));
        assert_eq!(lines.count(), TYPES.len());
        for definition in TYPES.values() {
            assert_eq!(
                definition.fields().len(),
                definition.definition.split_whitespace().count()
            );
        }
    }
}
