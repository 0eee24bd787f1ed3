//! CEL's types, and which may stand for which.

use std::fmt;
use std::sync::Arc;

use crate::yaml::NodeId;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    Dyn,
    /// The element type of an empty literal, which takes on whatever it meets.
    Open,
    /// A variable in a function's signature.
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

/// What each parameter of one signature has come to stand for.
pub(super) type Bindings = [Option<Type>; 3];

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

    /// The arguments, if this is the named type.
    pub(super) fn arguments_of(&self, wanted: &str) -> Option<&[Self]> {
        match self {
            Self::Named(name, arguments) if *name == wanted => Some(arguments),
            _ => None,
        }
    }

    /// The type that covers both, if either may stand for the other.
    pub(super) fn unite(&self, other: &Self) -> Option<Self> {
        let is_nullable = |kind: &Self| {
            matches!(kind, Self::Object(_))
                || matches!(kind, Self::Named(name, _) if !matches!(*name, "list" | "map" | "type"))
        };
        match (self, other) {
            (Self::Open, known) | (known, Self::Open) => Some(known.clone()),
            (Self::Dyn, _) | (_, Self::Dyn) => Some(Self::Dyn),
            (Self::Null, known) | (known, Self::Null) if is_nullable(known) => Some(known.clone()),
            (Self::Named("type", _), Self::Named("type", _)) => Some(self.clone()),
            (Self::Named(name, ours), Self::Named(other_name, theirs)) if name == other_name => {
                let arguments = ours
                    .iter()
                    .zip(theirs.iter())
                    .map(|(ours, theirs)| ours.unite(theirs));
                Some(Self::Named(name, arguments.collect::<Option<_>>()?))
            }
            _ => (self == other).then(|| self.clone()),
        }
    }

    /// Whether a value of type `given` may be passed for this type of a signature.
    pub(super) fn accepts(&self, given: &Self, bindings: &mut Bindings) -> bool {
        match (self, given) {
            (Self::Parameter(number), _) => {
                let bound = &mut bindings[usize::from(*number)];
                *bound = bound
                    .as_ref()
                    .map_or_else(|| Some(given.clone()), |bound| bound.unite(given));
                bound.is_some()
            }
            (Self::Named(name, wanted), Self::Named(given_name, given)) if name == given_name => {
                wanted
                    .iter()
                    .zip(given.iter())
                    .all(|(wanted, given)| wanted.accepts(given, bindings))
            }
            _ => self.unite(given).is_some(),
        }
    }

    pub(super) fn substituted(&self, bindings: &Bindings) -> Self {
        match self {
            Self::Parameter(number) => bindings[usize::from(*number)].clone().unwrap_or(Self::Open),
            Self::Named(name, arguments) => Self::Named(
                name,
                arguments
                    .iter()
                    .map(|inner| inner.substituted(bindings))
                    .collect(),
            ),
            _ => self.clone(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dyn | Self::Open | Self::Parameter(_) => "dyn",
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

pub(super) fn joined(types: &[Type]) -> String {
    types
        .iter()
        .map(Type::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}
