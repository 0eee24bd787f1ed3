//! The Go types that manifests are decoded into, read from the tables in `types/`.
//!
//! A line of a table is a comment, which starts with `#`, or a struct: its name, then its fields.
//!
//! ```text
//! Crd ^apiVersion:string ^kind:string metadata:ObjectMeta spec:CrdSpec status:CrdStatus
//! ```
//!
//! A field is `name:shape`, and `^` marks one that comes from an embedded struct. A shape is
//!
//! - a word in lower case, such as `string`, that [`Shape::named`] knows;
//! - the name of a struct in any of the tables;
//! - `[shape]` for a list, or `{shape}` for a map with strings as keys.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

const TABLES: [&str; 4] = [
    include_str!("types/kubernetes.txt"),
    include_str!("types/olm.txt"),
    include_str!("types/crd.txt"),
    include_str!("types/project.txt"),
];

static STRUCTS: LazyLock<HashMap<&str, Struct>> = LazyLock::new(read_tables);

fn read_tables() -> HashMap<&'static str, Struct> {
    let mut structs = HashMap::new();
    for line in struct_lines() {
        let (name, definition) = line.split_once(' ').unwrap_or((line, ""));
        let unread = Struct {
            name,
            definition,
            fields: OnceLock::new(),
        };
        structs.insert(name, unread);
    }
    structs
}

fn struct_lines() -> impl Iterator<Item = &'static str> {
    TABLES
        .into_iter()
        .flat_map(str::lines)
        .filter(|line| !line.starts_with('#'))
}

/// The Go type of a value, as far as it decides what YAML fits.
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
    /// A CSV's semantic version.
    Version,
    /// A CSV's release, which orders builds of one version.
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

impl Shape {
    /// Reads a shape as the tables write it.
    pub(crate) fn named(name: &'static str) -> Self {
        if let Some(item) = enclosed(name, '[', ']') {
            return Self::List(Box::new(Self::named(item)));
        }
        if let Some(value) = enclosed(name, '{', '}') {
            return Self::Map(Box::new(Self::named(value)));
        }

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
            _ => Self::Struct(Struct::named(name)),
        }
    }
}

fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

/// A Go struct. Its fields are read on first use, since a bundle meets few of the types.
pub(crate) struct Struct {
    name: &'static str,
    /// Its line of the table, less the name.
    definition: &'static str,
    fields: OnceLock<Vec<Field>>,
}

impl Struct {
    /// Panics on an unknown name. Names come from this crate alone, and a test resolves all that
    /// the tables hold.
    pub(crate) fn named(name: &str) -> &'static Self {
        &STRUCTS[name]
    }

    pub(crate) fn name(&self) -> &'static str {
        self.name
    }

    pub(crate) fn fields(&self) -> &[Field] {
        self.fields
            .get_or_init(|| self.definition.split(' ').filter_map(Field::read).collect())
    }

    pub(crate) fn has_field(&self, name: &str) -> bool {
        self.fields().iter().any(|field| field.name == name)
    }
}

/// A field of a Go struct, under its name in JSON.
pub(crate) struct Field {
    pub(crate) name: &'static str,
    pub(crate) shape: Shape,
    /// Whether it comes from an embedded struct.
    pub(crate) inlined: bool,
}

impl Field {
    fn read(word: &'static str) -> Option<Self> {
        let (name, shape) = word.split_once(':')?;
        Some(Self {
            name: name.trim_start_matches('^'),
            shape: Shape::named(shape),
            inlined: name.starts_with('^'),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_is_defined_once_and_resolves() {
        assert_eq!(struct_lines().count(), STRUCTS.len());

        for known in STRUCTS.values() {
            let words = known.definition.split_whitespace().count();
            assert_eq!(known.fields().len(), words);
        }
    }
}
