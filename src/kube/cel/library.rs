//! The functions that an expression may call.
//!
//! A line of a table is `NAMES = ARGUMENTS -> RESULT`, perhaps with `for TYPES` to repeat it for each `T`. A name
//! with a leading dot is a method of its first argument. `A` to `C` are type parameters, and `list:A` is a list of A.
//! A line `since N` dates the lines after it.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use super::types::Type;

const STANDARD: &str = include_str!("standard.txt");

pub(super) static CONSTRAINT: LazyLock<Library> =
    LazyLock::new(|| Library::new(&[STANDARD, "semver_compare = dyn dyn -> int"]));

pub(super) static KUBERNETES: LazyLock<Library> =
    LazyLock::new(|| Library::new(&[STANDARD, include_str!("kubernetes.txt")]));

pub(super) struct Overload {
    /// The first minor version of Kubernetes that takes it in a new CRD.
    pub(super) since: u64,
    pub(super) name: &'static str,
    pub(super) is_method: bool,
    pub(super) arguments: Vec<Type>,
    pub(super) result: Type,
}

pub(super) struct Library(BTreeMap<&'static str, Function>);

/// Its signatures are read on first use, since a bundle calls few of the functions.
#[derive(Default)]
struct Function {
    /// The version, the name as the table has it, and the rest of the line.
    lines: Vec<(u64, &'static str, &'static str)>,
    overloads: OnceLock<Vec<Overload>>,
}

impl Library {
    fn new(tables: &[&'static str]) -> Self {
        let mut functions: BTreeMap<_, Function> = BTreeMap::new();
        let mut since = 0;
        for line in tables.iter().flat_map(|table| table.lines()) {
            since = line
                .strip_prefix("since ")
                .and_then(|minor| minor.parse().ok())
                .unwrap_or(since);
            let Some((names, signature)) = line.split_once(" = ") else {
                continue;
            };
            for name in names.split(' ') {
                functions
                    .entry(name.trim_start_matches('.'))
                    .or_default()
                    .lines
                    .push((since, name, signature));
            }
        }
        Self(functions)
    }

    pub(super) fn overloads(&self, name: &str) -> &[Overload] {
        self.0.get(name).map_or(&[], |function| {
            function.overloads.get_or_init(|| {
                function
                    .lines
                    .iter()
                    .copied()
                    .flat_map(read_overloads)
                    .collect()
            })
        })
    }
}

fn read_overloads(
    (since, name, signature): (u64, &'static str, &'static str),
) -> impl Iterator<Item = Overload> {
    let (signature, choices) = signature.split_once(" for ").unwrap_or((signature, "T"));
    choices.split(' ').map(move |choice| {
        let words = signature.split(' ').filter(|word| *word != "->");
        let mut arguments: Vec<Type> = words
            .map(|word| read_type(&mut word.split(':'), choice))
            .collect();
        let result = arguments.pop().unwrap_or(Type::Dyn);
        Overload {
            since,
            name: name.trim_start_matches('.'),
            is_method: name.starts_with('.'),
            arguments,
            result,
        }
    })
}

fn read_type(words: &mut std::str::Split<'static, char>, choice: &'static str) -> Type {
    match words.next().unwrap_or("dyn") {
        "T" => read_type(&mut choice.split(':'), "dyn"),
        name @ ("A" | "B" | "C") => Type::Parameter(name.as_bytes()[0] - b'A'),
        "dyn" => Type::Dyn,
        "null_type" => Type::Null,
        "bool" => Type::Bool,
        "int" => Type::Int,
        "uint" => Type::Uint,
        "double" => Type::Double,
        "string" => Type::String,
        "bytes" => Type::Bytes,
        "map" => Type::map(read_type(words, choice), read_type(words, choice)),
        name @ ("list" | "type" | "optional") => Type::named(name, [read_type(words, choice)]),
        name => Type::named(name, []),
    }
}

/// The type that an identifier such as `int` names.
pub(super) fn type_named(name: &str) -> Option<Type> {
    let known = [
        "bool",
        "bytes",
        "double",
        "int",
        "list",
        "map",
        "null_type",
        "string",
        "type",
        "uint",
    ];
    let name = match name {
        "google.protobuf.Duration" => "duration",
        "google.protobuf.Timestamp" => "timestamp",
        _ => known.into_iter().find(|known| *known == name)?,
    };
    Some(read_type(&mut name.split(':'), "dyn"))
}
