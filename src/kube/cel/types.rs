//! CEL's types, and which may stand for which.

use std::fmt;
use std::sync::Arc;

use crate::yaml::NodeId;

/// The type of an expression, or a part of a function's signature.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Type {
    /// Any type: it is known only when the expression runs.
    Dyn,
    /// The element type of an empty literal, which takes on whatever it meets.
    Open,
    /// A variable in a function's signature, by its position in [`Bindings`].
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

    pub(super) fn is_map(&self) -> bool {
        matches!(self, Self::Named("map", _))
    }

    pub(super) fn is_text(&self) -> bool {
        matches!(self, Self::String | Self::Bytes)
    }

    /// Whether `null` may stand for a value of this type.
    fn is_nullable(&self) -> bool {
        match self {
            Self::Object(_) => true,
            Self::Named(name, _) => !matches!(*name, "list" | "map" | "type"),
            _ => false,
        }
    }

    /// The type that covers both, if either may stand for the other.
    pub(super) fn unite(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Open, known) | (known, Self::Open) => Some(known.clone()),
            (Self::Dyn, _) | (_, Self::Dyn) => Some(Self::Dyn),
            (Self::Null, known) | (known, Self::Null) if known.is_nullable() => Some(known.clone()),
            // Any two types can be compared, as in `type(a) == int`.
            (Self::Named("type", _), Self::Named("type", _)) => Some(self.clone()),
            (Self::Named(name, ours), Self::Named(other_name, theirs)) if name == other_name => {
                let pairs = ours.iter().zip(theirs.iter());
                let arguments = pairs.map(|(ours, theirs)| ours.unite(theirs));
                Some(Self::Named(name, arguments.collect::<Option<_>>()?))
            }
            _ if self == other => Some(self.clone()),
            _ => None,
        }
    }

    /// Whether a value of type `given` may be passed for this type of a signature. Parameters are
    /// bound on the way.
    pub(super) fn accepts(&self, given: &Self, bindings: &mut Bindings) -> bool {
        match (self, given) {
            (Self::Parameter(position), _) => {
                let binding = &mut bindings[usize::from(*position)];
                *binding = match binding {
                    Some(earlier) => earlier.unite(given),
                    None => Some(given.clone()),
                };
                binding.is_some()
            }
            (Self::Named(name, wanted), Self::Named(given_name, given)) if name == given_name => {
                accept_all(wanted, given, bindings)
            }
            _ => self.unite(given).is_some(),
        }
    }

    /// This type of a signature, with each parameter replaced by what it is bound to.
    pub(super) fn substituted(&self, bindings: &Bindings) -> Self {
        match self {
            Self::Parameter(position) => bindings[usize::from(*position)]
                .clone()
                .unwrap_or(Self::Open),
            Self::Named(name, arguments) => {
                let arguments = arguments.iter().map(|inner| inner.substituted(bindings));
                Self::Named(name, arguments.collect())
            }
            _ => self.clone(),
        }
    }
}

/// [`Type::accepts`], pair by pair.
pub(super) fn accept_all(wanted: &[Type], given: &[Type], bindings: &mut Bindings) -> bool {
    let mut pairs = wanted.iter().zip(given);
    pairs.all(|(wanted, given)| wanted.accepts(given, bindings))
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

/// The types' names, with commas between them.
pub(super) fn joined(types: &[Type]) -> String {
    let names: Vec<String> = types.iter().map(Type::to_string).collect();
    names.join(", ")
}
