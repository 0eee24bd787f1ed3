//! CEL's types.

use std::fmt;
use std::sync::Arc;

use crate::yaml::NodeId;

/// The type of an expression, or a part of a function's signature.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    /// Any type: it is known only when the expression runs.
    Dyn,
    /// A type that is yet to be inferred, such as that of an empty list's items, by its number.
    Open(usize),
    /// A variable in a function's signature, by its position among them.
    Parameter(u8),
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    /// The objects of one schema.
    Object(NodeId),
    /// A type with a name and perhaps arguments: `list(T)`, `map(K, V)`, `type(T)`, `duration`.
    Named(&'static str, Arc<[Type]>),
}

impl Type {
    pub(crate) fn named<const N: usize>(name: &'static str, arguments: [Self; N]) -> Self {
        Self::Named(name, arguments.into())
    }

    pub(crate) fn list(item: Self) -> Self {
        Self::named("list", [item])
    }

    pub(crate) fn map(key: Self, value: Self) -> Self {
        Self::named("map", [key, value])
    }

    pub(super) fn optional(inner: Self) -> Self {
        Self::named("optional", [inner])
    }

    /// The arguments, if this is the named type.
    pub(super) fn arguments_of(&self, wanted: &str) -> Option<&[Self]> {
        match self {
            Self::Named(name, arguments) if *name == wanted => Some(arguments),
            _ => None,
        }
    }

    pub(super) fn is_list(&self) -> bool {
        matches!(self, Self::Named("list", _))
    }

    pub(super) fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Bytes)
    }

    /// Whether `null` may stand for a value of this type.
    pub(super) fn is_nullable(&self) -> bool {
        match self {
            Self::Null | Self::Object(_) => true,
            Self::Named(name, _) => !matches!(*name, "list" | "map" | "type"),
            _ => false,
        }
    }

    /// Of two types that fit, the one that says less. `other`, unless this one surely does.
    pub(super) fn or_wider<'a>(&'a self, other: &'a Self) -> &'a Self {
        if self.covers(other) { self } else { other }
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Dyn | Self::Open(_), _) | (Self::Named("type", _), Self::Named("type", _)) => {
                true
            }
            (Self::Named(name, ours), Self::Named(other_name, theirs)) if name == other_name => {
                let mut pairs = ours.iter().zip(theirs.iter());
                pairs.all(|(ours, theirs)| ours.covers(theirs))
            }
            _ => self == other,
        }
    }

    /// This type of a signature, with a type in place of each parameter.
    pub(super) fn instantiated(&self, parameters: &[Self]) -> Self {
        match self {
            Self::Parameter(position) => parameters[usize::from(*position)].clone(),
            Self::Named(name, arguments) if !arguments.is_empty() => {
                let arguments = arguments.iter().map(|inner| inner.instantiated(parameters));
                Self::Named(name, arguments.collect())
            }
            _ => self.clone(),
        }
    }

    /// The type that an identifier such as `int` names, with that identifier.
    pub(super) fn of_name(identifier: &str) -> Option<(&'static str, Self)> {
        let names = [
            ("bool", Self::Bool),
            ("bytes", Self::Bytes),
            ("double", Self::Double),
            ("int", Self::Int),
            ("list", Self::list(Self::Dyn)),
            ("map", Self::map(Self::Dyn, Self::Dyn)),
            ("null_type", Self::Null),
            ("string", Self::String),
            ("type", Self::named("type", [Self::Dyn])),
            ("uint", Self::Uint),
            ("optional_type", Self::optional(Self::Dyn)),
            ("google.protobuf.Duration", Self::named("duration", [])),
            ("google.protobuf.Timestamp", Self::named("timestamp", [])),
            ("net.IP", Self::named("ip", [])),
            ("net.CIDR", Self::named("cidr", [])),
        ];
        names.into_iter().find(|(name, _)| *name == identifier)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dyn | Self::Open(_) | Self::Parameter(_) => "dyn",
            Self::Null => "null",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Object(_) => "object",
            Self::Named(name, arguments) if arguments.is_empty() => name,
            Self::Named(name, arguments) => return write!(f, "{name}({})", joined(arguments)),
        })
    }
}

/// The types' names, with commas between them.
pub(super) fn joined(types: &[Type]) -> String {
    let names: Vec<String> = types.iter().map(Type::to_string).collect();
    names.join(", ")
}
