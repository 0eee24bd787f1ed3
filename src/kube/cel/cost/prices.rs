//! What each function and operator costs by itself, given the sizes of its operands.

use super::sizes::SizeRange;
use crate::kube::cel::library::{CallStyle, Overload};
use crate::kube::cel::types::Type;

/// The cost of reading one character.
const PER_CHARACTER: f64 = 0.1;

/// A call, as far as its price depends on it.
pub(super) struct SizedCall<'a> {
    pub(super) overload: &'a Overload,
    /// A method's target comes first.
    pub(super) operands: &'a [SizedOperand<'a>],
}

pub(super) struct SizedOperand<'a> {
    pub(super) value_type: &'a Type,
    pub(super) size: Option<SizeRange>,
    pub(super) item_size: SizeRange,
    /// Its value, if it is written as an integer.
    pub(super) literal: Option<i64>,
}

impl SizedOperand<'_> {
    fn range(&self) -> SizeRange {
        self.size.unwrap_or(SizeRange::UNKNOWN)
    }

    fn most(&self) -> u64 {
        self.range().most
    }

    /// The cost of reading it once, as text.
    fn walk(&self) -> u64 {
        scaled(self.most(), PER_CHARACTER)
    }

    fn walk_twice(&self) -> u64 {
        scaled(self.most(), 2.0 * PER_CHARACTER)
    }

    fn count_or(&self, otherwise: u64) -> u64 {
        self.literal.map_or(otherwise, |count| count.max(0) as u64)
    }
}

/// The cost of a call and, if the server works it out, the size of its result.
pub(super) struct CallPrice {
    pub(super) cost: u64,
    pub(super) size: Option<SizeRange>,
}

impl CallPrice {
    fn of(cost: u64) -> Self {
        Self { cost, size: None }
    }

    fn sized(cost: u64, size: SizeRange) -> Self {
        let size = Some(size);
        Self { cost, size }
    }
}

/// Whatever is not listed here costs 1, and gives a value of unknown size.
pub(super) fn price(call: &SizedCall<'_>) -> CallPrice {
    of_operator(call)
        .or_else(|| on_lists(call))
        .or_else(|| of_new_list(call))
        .or_else(|| on_text(call))
        .or_else(|| of_parsing(call).map(CallPrice::of))
        .unwrap_or(CallPrice::of(1))
}

fn of_operator(call: &SizedCall<'_>) -> Option<CallPrice> {
    let ([left, right], [left_type, right_type]) = (call.operands, &call.overload.arguments[..])
    else {
        return None;
    };
    // A comparison walks the shorter side.
    let comparison = left.walk().min(right.walk());
    let joined = left.range().plus(right.range());

    Some(match call.overload.name {
        "_&&_" | "_||_" => CallPrice::of(0),
        "_==_" => CallPrice::of(special_equality(left, right).unwrap_or(comparison)),
        "_!=_" => CallPrice::of(comparison),
        "_<_" | "_<=_" | "_>_" | "_>=_" if left_type.is_text() => CallPrice::of(comparison),
        "_+_" if left_type.is_text() => {
            CallPrice::sized(scaled(joined.most, PER_CHARACTER), joined)
        }
        "_+_" if left_type.is_list() => CallPrice::sized(1, joined),
        "@in" if right_type.is_list() => CallPrice::of(scaled(right.most(), 1.0)),
        _ => return None,
    })
}

/// Kubernetes prices `==` for its own types, whose values have no size. It does not price `!=`.
fn special_equality(left: &SizedOperand<'_>, right: &SizedOperand<'_>) -> Option<u64> {
    if left.value_type != right.value_type {
        return None;
    }
    match left.value_type {
        Type::Named("ip" | "cidr" | "quantity" | "semver", _) => Some(1),
        Type::Named("format", _) => Some(7),
        Type::Named("url", _) if right.size.is_none() => Some(1),
        Type::Named("url", _) => Some(right.walk()),
        _ => None,
    }
}

fn on_lists(call: &SizedCall<'_>) -> Option<CallPrice> {
    let cost = match (call.overload.name, call.operands) {
        // The functions of `sets` compare every pair of items, and `equivalent` does so twice.
        (name @ ("sets.contains" | "sets.intersects" | "sets.equivalent"), [left, right]) => {
            let passes = if name == "sets.equivalent" { 2.0 } else { 1.0 };
            scaled(left.most().saturating_mul(right.most()), passes).saturating_add(1)
        }
        ("isSorted" | "sum" | "min" | "max" | "indexOf" | "lastIndexOf", [list, ..]) => {
            match list.value_type.arguments_of("list") {
                Some([item]) if item.is_text() => {
                    let each_item = 1 + scaled(list.item_size.most, PER_CHARACTER);
                    list.most().saturating_mul(each_item)
                }
                Some(_) => list.most(),
                None => list.walk(),
            }
        }
        ("join", [list, rest @ ..]) => {
            let mut size = SizeRange::exactly(0);
            if list.value_type.is_list() {
                size = list.range().times(list.item_size);
            }
            if let [separator] = rest {
                let gaps = SizeRange {
                    least: list.range().least.saturating_sub(1),
                    most: list.most().saturating_sub(1),
                };
                size = size.plus(gaps.times(separator.range()));
            }
            return Some(CallPrice::sized(scaled(size.most, PER_CHARACTER), size));
        }
        _ => return None,
    };
    Some(CallPrice::of(cost))
}

/// These functions pay for a call, for a list, and for each unit of what the server takes for the
/// size of their result. For those that compare items, that is the number of pairs.
fn of_new_list(call: &SizedCall<'_>) -> Option<CallPrice> {
    let (size, per_unit) = match (call.overload.name, call.operands) {
        ("lists.range", [end]) => (SizeRange::exactly(end.count_or(u64::MAX)), 1.0),
        ("slice", [list, start, end]) => {
            let length = end.count_or(list.most()).wrapping_sub(start.count_or(0));
            (SizeRange::exactly(length), 1.0)
        }
        ("reverse" | "flatten", [list]) => (list.range(), 1.0),
        ("flatten", [list, levels]) => (list.range(), levels.count_or(u64::MAX) as f64),
        ("distinct" | "sort" | "@sortBy", [.., keys]) => {
            let key_type = call
                .overload
                .arguments
                .last()?
                .arguments_of("list")?
                .first()?;
            let reading = if key_type.is_text() {
                PER_CHARACTER
            } else {
                0.0
            };
            (keys.range().times(keys.range()), 2.0 + reading)
        }
        _ => return None,
    };
    let cost = scaled(size.most, per_unit).saturating_add(11);
    Some(CallPrice::sized(cost, size))
}

fn on_text(call: &SizedCall<'_>) -> Option<CallPrice> {
    let (text, arguments) = call.operands.split_first()?;
    let SizeRange { least, most } = text.range();
    let text_type = &call.overload.arguments[0];

    Some(match (call.overload.name, arguments) {
        ("contains", [part]) => CallPrice::of(text.walk().saturating_mul(part.walk())),
        ("startsWith" | "endsWith", [part]) => CallPrice::of(part.walk()),
        ("matches", [pattern]) if call.overload.style == CallStyle::Method => {
            CallPrice::of(search(text, pattern))
        }
        ("find" | "findAll", [pattern, ..]) => {
            CallPrice::sized(search(text, pattern), SizeRange::up_to(most))
        }
        ("lowerAscii" | "upperAscii" | "substring" | "trim" | "url", _) => {
            CallPrice::sized(text.walk(), text.range())
        }
        ("replace", [old, new, ..]) => {
            let size = replaced(text.range(), old.range(), new.range());
            CallPrice::sized(text.walk_twice(), size)
        }
        ("split", [_, limit @ ..]) => {
            // Each character may become an item. A negative limit is taken for a huge one.
            let limit = limit.first().and_then(|limit| limit.literal);
            let items = limit.map_or(most, i64::cast_unsigned);
            CallPrice::sized(text.walk_twice(), SizeRange::up_to(items))
        }
        ("format", _) => CallPrice::of(text.walk()),
        ("strings.quote", []) => {
            let escaped = text.range().plus(SizeRange::up_to(most));
            CallPrice::sized(text.walk(), escaped.plus(SizeRange::exactly(2)))
        }
        ("bytes", []) if *text_type == Type::String => {
            let most = most.saturating_mul(4);
            CallPrice::sized(text.walk(), SizeRange { least, most })
        }
        ("string", []) if *text_type == Type::Bytes => {
            let least = least / 4;
            CallPrice::sized(text.walk(), SizeRange { least, most })
        }
        _ => return None,
    })
}

/// The functions that read a text as something else.
fn of_parsing(call: &SizedCall<'_>) -> Option<u64> {
    let is_given_text = call.overload.arguments.last() == Some(&Type::String);

    Some(match (call.overload.name, call.operands) {
        ("quantity" | "isQuantity" | "semver" | "isSemver", [text, ..]) => text.walk(),
        ("ip" | "isIP" | "cidr" | "isCIDR", [text]) if is_given_text => text.walk(),
        ("ip.isCanonical", [text]) => text.walk_twice(),
        (name @ ("containsIP" | "containsCIDR"), [_, other]) => {
            let comparing = if name == "containsIP" { 4 } else { 7 };
            let parsing = if is_given_text { other.walk() } else { 0 };
            comparing + parsing
        }
        // As for a pattern of 128 characters.
        ("validate", [_, text]) => scaled(text.walk(), 32.0),
        _ => return None,
    })
}

/// A regular expression walks the text once for every four characters of the pattern.
fn search(text: &SizedOperand<'_>, pattern: &SizedOperand<'_>) -> u64 {
    let each_walk = scaled(text.most().saturating_add(1), PER_CHARACTER);
    each_walk.saturating_mul(scaled(pattern.most(), 0.25))
}

/// The size of a text after `replace`. It grows most if the shortest `old` gives way to the longest
/// `new` wherever it can, and shrinks most in the opposite case.
fn replaced(text: SizeRange, old: SizeRange, new: SizeRange) -> SizeRange {
    let everywhere = |text: u64, old: u64, new: u64| match old {
        0 => text
            .saturating_add(1)
            .saturating_mul(new)
            .saturating_add(text),
        _ => text.div_ceil(old).saturating_mul(new),
    };

    let mut size = text;
    if old.least == 0 || new.most > old.least {
        size.most = everywhere(text.most, old.least, new.most);
    }
    if old.most == 0 || new.least < old.most {
        size.least = everywhere(text.least, old.most, new.least);
    }
    size
}

/// Rounded up, and in floating point, as on the server.
fn scaled(size: u64, factor: f64) -> u64 {
    (size as f64 * factor).ceil() as u64
}
