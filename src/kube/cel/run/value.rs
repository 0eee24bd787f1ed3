//! The values that an expression works on, and how they compare.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::net::IpAddr;
use std::rc::Rc;

use super::amount::Amount;
use super::budget::{RunBudget, RunFailure, RunResult};
use super::moment::Moment;
use crate::base::go::version::Version;

/// Kubernetes' own values do not compare with those of other types.
const UNLIKE: RunFailure = RunFailure::Error("`==` is given values of different types");

/// A value. Clones share their contents.
#[derive(Clone, Debug)]
pub(crate) enum CelValue {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Rc<str>),
    Bytes(Rc<[u8]>),
    List(Rc<CelList>),
    /// A map or an object.
    Map(Rc<CelMap>),
    Optional(Option<Rc<CelValue>>),
    Type(&'static str),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Moment),
    Quantity(Amount),
    Url(Rc<str>),
    Ip(IpAddr),
    /// An address, and the length of its prefix.
    Cidr(IpAddr, u32),
    Semver(Rc<Version>),
    /// One of the formats in `format.named`.
    Format(&'static str),
    /// Stands for something that we cannot tell, and says what. To read it leaves a rule undecided.
    Unknown(&'static str),
}

#[derive(Clone, Debug)]
pub(crate) struct CelList {
    pub(crate) items: Vec<CelValue>,
    pub(crate) identity: ItemIdentity,
    /// The server never takes a resource's own list or map for a zero value, even if it is empty.
    pub(crate) is_from_resource: bool,
    /// Its items are not what their JSON says, as timestamps are not. The server mixes the two up
    /// when it adds to such a list, or compares it as a set.
    pub(crate) has_converted_items: bool,
}

/// What tells a list's items apart, as its `x-kubernetes-list-type` says. The left operand's
/// decides what `==` and `+` do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ItemIdentity {
    Position,
    Value,
    Fields(Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct CelMap {
    /// Each key as it was given, with its value.
    entries: BTreeMap<EntryKey, (CelValue, CelValue)>,
    /// As for a list.
    pub(crate) is_from_resource: bool,
}

/// Equal numbers are one key, whatever their types.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum EntryKey {
    Bool(bool),
    Number(i128),
    String(Rc<str>),
}

impl EntryKey {
    fn of(value: &CelValue) -> Option<Self> {
        match value {
            CelValue::Bool(truth) => Some(Self::Bool(*truth)),
            CelValue::String(text) => Some(Self::String(text.clone())),
            other => other.whole_number().map(Self::Number),
        }
    }
}

impl CelMap {
    pub(crate) fn set_field(&mut self, name: &str, value: CelValue) {
        let name: Rc<str> = name.into();
        let entry = (CelValue::String(name.clone()), value);
        self.entries.insert(EntryKey::String(name), entry);
    }

    pub(super) fn set(&mut self, key: CelValue, value: CelValue) -> RunResult<()> {
        let Some(known) = EntryKey::of(&key) else {
            return Err(RunFailure::Unknown("a map's key is of an unusual type"));
        };
        self.entries.insert(known, (key, value));
        Ok(())
    }

    pub(super) fn get(&self, key: &CelValue) -> Option<&CelValue> {
        let (_, value) = self.entries.get(&EntryKey::of(key)?)?;
        Some(value)
    }

    /// In the order of their keys. The server's order is random.
    pub(super) fn entries(&self) -> impl ExactSizeIterator<Item = &(CelValue, CelValue)> {
        self.entries.values()
    }
}

impl From<&str> for CelValue {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl From<String> for CelValue {
    fn from(text: String) -> Self {
        Self::String(text.into())
    }
}

impl From<Vec<Self>> for CelValue {
    fn from(items: Vec<Self>) -> Self {
        Self::List(Rc::new(CelList {
            items,
            identity: ItemIdentity::Position,
            is_from_resource: false,
            has_converted_items: false,
        }))
    }
}

impl From<CelMap> for CelValue {
    fn from(map: CelMap) -> Self {
        Self::Map(Rc::new(map))
    }
}

impl CelValue {
    pub(super) fn optional(inner: Option<Self>) -> Self {
        Self::Optional(inner.map(Rc::new))
    }

    pub(super) fn count(count: usize) -> Self {
        Self::Int(count as i64)
    }

    /// A position, or -1 for none.
    pub(super) fn position(found: Option<usize>) -> Self {
        found.map_or(Self::Int(-1), Self::count)
    }

    pub(super) fn whole_number(&self) -> Option<i128> {
        match *self {
            Self::Int(number) => Some(number.into()),
            Self::Uint(number) => Some(number.into()),
            Self::Double(number) if number.fract() == 0.0 => Some(number as i128),
            _ => None,
        }
    }

    fn as_double(&self) -> Option<f64> {
        match *self {
            Self::Int(number) => Some(number as f64),
            Self::Uint(number) => Some(number as f64),
            Self::Double(number) => Some(number),
            _ => None,
        }
    }

    pub(in crate::kube::cel) fn can_be_an_index(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::String(_)) || self.as_double().is_some()
    }

    /// The bytes that a function may have to read.
    pub(super) fn text_length(&self) -> usize {
        match self {
            Self::String(text) | Self::Url(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::Semver(version) => version.pre.len(),
            _ => 0,
        }
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::Quantity(_) => "kubernetes.Quantity",
            Self::Url(_) => "kubernetes.URL",
            Self::Ip(_) => "net.IP",
            Self::Cidr(..) => "net.CIDR",
            Self::Semver(_) => "kubernetes.Semver",
            Self::Format(_) => "kubernetes.NamedFormat",
            Self::Unknown(_) => "unknown",
        }
    }

    /// The order of `<`, under which numbers of different types compare.
    pub(super) fn compare(&self, other: &Self, budget: &mut RunBudget) -> RunResult<Ordering> {
        budget.spend(1 + self.text_length().min(other.text_length()) / 10)?;

        Ok(match (self, other) {
            (Self::Unknown(why), _) | (_, Self::Unknown(why)) => {
                return Err(RunFailure::Unknown(why));
            }
            (Self::Bool(ours), Self::Bool(theirs)) => ours.cmp(theirs),
            (Self::String(ours), Self::String(theirs)) => ours.cmp(theirs),
            (Self::Bytes(ours), Self::Bytes(theirs)) => ours.cmp(theirs),
            (Self::Duration(ours), Self::Duration(theirs)) => ours.cmp(theirs),
            (Self::Timestamp(ours), Self::Timestamp(theirs)) => ours.nanos.cmp(&theirs.nanos),
            (Self::Int(_) | Self::Uint(_), Self::Int(_) | Self::Uint(_)) => {
                self.whole_number().cmp(&other.whole_number())
            }
            _ => {
                let (Some(ours), Some(theirs)) = (self.as_double(), other.as_double()) else {
                    return Err(RunFailure::NoOverload);
                };
                let order = ours.partial_cmp(&theirs);
                order.ok_or(RunFailure::Error("NaN has no order"))?
            }
        })
    }

    /// Equality as `==` has it, which fails for a few values.
    pub(super) fn equals(&self, other: &Self, budget: &mut RunBudget) -> RunResult<bool> {
        budget.spend(1 + self.text_length().min(other.text_length()) / 10)?;

        Ok(match (self, other) {
            (Self::Unknown(why), _) | (_, Self::Unknown(why)) => {
                return Err(RunFailure::Unknown(why));
            }
            (Self::Null, Self::Null) => true,
            (Self::Null, _) | (_, Self::Null) => false,
            (Self::List(ours), Self::List(theirs)) => ours.equals(theirs, budget)?,
            (Self::Map(ours), Self::Map(theirs)) => ours.equals(theirs, budget)?,
            (Self::Optional(Some(ours)), Self::Optional(Some(theirs))) => {
                ours.equals(theirs, budget)?
            }
            (Self::Optional(None), Self::Optional(None)) => true,
            (Self::Type(ours), Self::Type(theirs)) | (Self::Format(ours), Self::Format(theirs)) => {
                ours == theirs
            }
            (Self::Quantity(ours), Self::Quantity(theirs)) => ours.equals(*theirs)?,
            (Self::Url(ours), Self::Url(theirs)) => ours == theirs,
            (Self::Ip(ours), Self::Ip(theirs)) => ours == theirs,
            (Self::Cidr(ours, our_bits), Self::Cidr(theirs, their_bits)) => {
                ours == theirs && our_bits == their_bits
            }
            (Self::Semver(ours), Self::Semver(theirs)) => ours.cmp_precedence(theirs).is_eq(),
            (Self::Quantity(_) | Self::Url(_) | Self::Ip(_), _)
            | (Self::Cidr(..) | Self::Semver(_) | Self::Format(_), _) => {
                return Err(UNLIKE);
            }
            (Self::List(list), _) if list.is_from_resource => {
                return Err(UNLIKE);
            }
            (Self::Map(map), _) if map.is_from_resource => {
                return Err(UNLIKE);
            }
            _ => match self.compare(other, budget) {
                Ok(order) => order.is_eq(),
                Err(RunFailure::Error(_) | RunFailure::NoOverload) => false,
                Err(failure) => return Err(failure),
            },
        })
    }

    /// Equality as `!=` and every search have it: what fails to compare is not the same.
    pub(super) fn is_same(&self, other: &Self, budget: &mut RunBudget) -> RunResult<bool> {
        match self.equals(other, budget) {
            Err(RunFailure::Error(_)) => Ok(false),
            outcome => outcome,
        }
    }

    pub(super) fn is_among(&self, items: &[Self], budget: &mut RunBudget) -> RunResult<bool> {
        for item in items {
            if self.is_same(item, budget)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl CelList {
    pub(super) const MIXED_UP: RunFailure =
        RunFailure::Unknown("the server is unreliable on lists of times, bytes or numbers");

    fn equals(&self, other: &Self, budget: &mut RunBudget) -> RunResult<bool> {
        if self.items.len() != other.items.len() {
            return Ok(false);
        }

        for (ours, theirs) in self.items.iter().zip(&other.items) {
            if self.has_converted_items && self.identity == ItemIdentity::Value {
                return Err(CelList::MIXED_UP);
            }
            let is_matched = ours.is_same(theirs, budget)?
                || (self.identity != ItemIdentity::Position
                    && theirs.is_among(&self.items, budget)?);
            if !is_matched {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl CelMap {
    fn equals(&self, other: &Self, budget: &mut RunBudget) -> RunResult<bool> {
        if self.entries.len() != other.entries.len() {
            return Ok(false);
        }

        for (key, ours) in self.entries() {
            budget.spend_on_text(key.text_length())?;
            let Some(theirs) = other.get(key) else {
                return Ok(false);
            };
            if !ours.is_same(theirs, budget)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
