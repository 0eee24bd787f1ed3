//! The functions that an expression may call, read from `standard.txt` and `kubernetes.txt`.
//!
//! A line of a table is `NAMES = ARGUMENTS -> RESULT`, perhaps followed by `for TYPES`:
//!
//! ```text
//! size .size = T -> int for string bytes list:A map:A:B
//! ```
//!
//! - Each of the names gets the signature. One with a leading dot is a method of its first
//!   argument. Operators have the parser's names, such as `_+_` and `@in`.
//! - `for` repeats the line with each of its types in place of `T`. So the line above gives eight
//!   overloads.
//! - A type's arguments follow it after colons: `list:A` is `list(A)`.
//! - `A` and `B` are type parameters. Each stands for one type throughout a call.
//!
//! A line `since N` says that the lines after it need Kubernetes 1.N. Any other line is a comment.

use std::collections::HashMap;
use std::str::Split;
use std::sync::{LazyLock, OnceLock};

use super::inference::Inference;
use super::types::Type;

const STANDARD: &str = include_str!("standard.txt");

/// The functions of an `olm.constraint` rule.
pub(super) static CONSTRAINT: LazyLock<Library> =
    LazyLock::new(|| Library::new(&[STANDARD, "semver_compare = dyn dyn -> int"]));

/// The functions of a CRD's rule.
pub(super) static KUBERNETES: LazyLock<Library> =
    LazyLock::new(|| Library::new(&[STANDARD, include_str!("kubernetes.txt")]));

/// A function, and the first minor version of Kubernetes that takes it in a new CRD.
/// The newer is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DatedFunction {
    pub(crate) since: u64,
    pub(crate) name: &'static str,
}

/// How a call is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CallStyle {
    /// `size(a)`
    Function,
    /// `a.size()`
    Method,
}

/// One signature of a function.
pub(super) struct Overload {
    pub(super) name: &'static str,
    /// As in [`DatedFunction`]. `None`, which sorts first, if every version with CEL has it.
    pub(super) since: Option<u64>,
    pub(super) style: CallStyle,
    pub(super) arguments: Vec<Type>,
    result: Type,
}

impl Overload {
    /// The type of a call with these operands, if this overload takes them.
    pub(super) fn result_for(
        &self,
        style: CallStyle,
        given: &[Type],
        inference: &mut Inference,
    ) -> Option<Type> {
        if self.style != style || self.arguments.len() != given.len() {
            return None;
        }

        let parameters = [inference.open_type(), inference.open_type()];
        let mut wanted = Vec::new();
        for argument in &self.arguments {
            wanted.push(argument.instantiated(&parameters));
        }
        if !inference.fit_all(given, &wanted) {
            return None;
        }
        Some(inference.current(&self.result.instantiated(&parameters)))
    }
}

/// The functions of some tables, by name.
pub(super) struct Library {
    functions: HashMap<&'static str, Function>,
}

impl Library {
    fn new(tables: &[&'static str]) -> Self {
        let mut functions: HashMap<_, Function> = HashMap::new();
        let mut since = None;

        for line in tables.iter().flat_map(|table| table.lines()) {
            if let Some(minor) = line.strip_prefix("since ") {
                since = minor.parse().ok();
            } else if let Some((names, signature)) = line.split_once(" = ") {
                for written in names.split(' ') {
                    let (name, style) = match written.strip_prefix('.') {
                        Some(name) => (name, CallStyle::Method),
                        None => (written, CallStyle::Function),
                    };
                    let line = SignatureLine {
                        name,
                        style,
                        since,
                        signature,
                    };
                    functions.entry(name).or_default().lines.push(line);
                }
            }
        }
        Self { functions }
    }

    /// Empty if there is no such function.
    pub(super) fn overloads(&self, name: &str) -> &[Overload] {
        self.functions.get(name).map_or(&[], Function::overloads)
    }
}

/// Its signatures are read on first use, since a bundle calls few of the functions.
#[derive(Default)]
struct Function {
    lines: Vec<SignatureLine>,
    overloads: OnceLock<Vec<Overload>>,
}

impl Function {
    fn overloads(&self) -> &[Overload] {
        self.overloads.get_or_init(|| {
            self.lines
                .iter()
                .flat_map(SignatureLine::overloads)
                .collect()
        })
    }
}

/// What a line of a table says about one of its names.
struct SignatureLine {
    name: &'static str,
    style: CallStyle,
    since: Option<u64>,
    /// The text after ` = `.
    signature: &'static str,
}

impl SignatureLine {
    fn overloads(&self) -> Vec<Overload> {
        let Some((signature, choices)) = self.signature.split_once(" for ") else {
            return vec![self.overload(self.signature, &Type::Dyn)];
        };
        choices
            .split(' ')
            .map(|choice| self.overload(signature, &read_type(choice, &Type::Dyn)))
            .collect()
    }

    /// Reads `ARGUMENTS -> RESULT`, with `choice` in place of `T`.
    fn overload(&self, signature: &'static str, choice: &Type) -> Overload {
        let mut arguments: Vec<Type> = signature
            .split(' ')
            .filter(|word| *word != "->")
            .map(|word| read_type(word, choice))
            .collect();
        let result = arguments.pop().unwrap_or(Type::Dyn);

        Overload {
            name: self.name,
            since: self.since,
            style: self.style,
            arguments,
            result,
        }
    }
}

/// Reads a word such as `map:string:T`, with `choice` in place of `T`.
fn read_type(word: &'static str, choice: &Type) -> Type {
    take_type(&mut word.split(':'), choice)
}

/// Takes a type's name, and then as many types as it has arguments. Missing ones are `dyn`.
fn take_type(parts: &mut Split<'static, char>, choice: &Type) -> Type {
    match parts.next().unwrap_or("dyn") {
        "T" => choice.clone(),
        "A" => Type::Parameter(0),
        "B" => Type::Parameter(1),
        "dyn" => Type::Dyn,
        "null_type" => Type::Null,
        "bool" => Type::Bool,
        "int" => Type::Int,
        "uint" => Type::Uint,
        "double" => Type::Double,
        "string" => Type::String,
        "bytes" => Type::Bytes,
        "map" => Type::map(take_type(parts, choice), take_type(parts, choice)),
        name @ ("list" | "type" | "optional") => Type::named(name, [take_type(parts, choice)]),
        name => Type::named(name, []),
    }
}
