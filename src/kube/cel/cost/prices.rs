//! What each function and operator costs by itself, given the sizes of its operands.

use super::{Estimator, PartCost, ValueSize};
use crate::kube::cel::Type;

/// A comparison with a value up to this size is cheap, whatever the size of the other side.
const SHORT: u64 = 1000;

/// A call, as far as its price depends on it.
pub(super) struct SizedCall<'a> {
    /// Without any prefix: `contains` for `sets.contains`.
    pub(super) name: &'a str,
    /// Whether the name had such a prefix.
    pub(super) is_qualified: bool,
    /// The type of the first operand, which tells the overloads apart.
    pub(super) first_type: &'a Type,
    /// A method's target comes first.
    pub(super) operands: &'a [ValueSize],
}

impl Estimator<'_> {
    /// Whatever is not listed here costs 1.
    pub(super) fn price(&mut self, call: &SizedCall<'_>) -> PartCost {
        self.price_of_operator(call)
            .or_else(|| self.price_on_lists(call))
            .or_else(|| self.price_on_text(call))
            .unwrap_or(PartCost::of(1))
    }

    fn price_of_operator(&mut self, call: &SizedCall<'_>) -> Option<PartCost> {
        let first_type = call.first_type;
        Some(match (call.name, call.operands) {
            ("_&&_" | "_||_", _) => PartCost::of(0),
            // A type has no bound, so in a comparison the other side's size decides.
            ("type", _) => PartCost::new(1, ValueSize::known(u64::MAX)),
            ("_==_" | "_!=_", _) if compares_in_one_step(first_type) => PartCost::of(1),
            ("_==_" | "_!=_", &[left, right]) => self.comparison(left, right),
            ("_<_" | "_<=_" | "_>_" | "_>=_", &[left, right]) if first_type.is_text() => {
                self.comparison(left, right)
            }
            ("_+_", &[left, right]) if first_type.is_text() => {
                let joined = concatenated(left, right);
                PartCost::new(self.walk(joined), joined)
            }
            ("_+_", &[left, right]) if first_type.is_list() => {
                PartCost::new(1, concatenated(left, right))
            }
            ("_[_]", &[collection, _]) => PartCost::new(1, self.element(collection)),
            ("@in", &[_, collection]) if self.is_known_list(collection) => {
                PartCost::of(self.count(collection.size))
            }
            _ => return None,
        })
    }

    /// A comparison walks the shorter side.
    fn comparison(&mut self, left: ValueSize, right: ValueSize) -> PartCost {
        PartCost::of(match (left.size, right.size) {
            (Some(left), Some(right)) => traversal(left.min(right)),
            // With one side short and known, the other's size hardly matters.
            (Some(size), None) | (None, Some(size)) if size <= SHORT => traversal(size).min(1),
            _ => self.count(None),
        })
    }

    fn is_known_list(&self, collection: ValueSize) -> bool {
        let is_literal = collection.item_size.is_some();
        is_literal
            || collection
                .schema
                .is_some_and(|schema| self.declarations.is_list(schema))
    }

    fn price_on_lists(&mut self, call: &SizedCall<'_>) -> Option<PartCost> {
        let cost = match (call.name, call.operands) {
            // The functions of `sets` compare every pair of items, and `equivalent` does so twice.
            ("contains" | "intersects", &[left, right]) if call.is_qualified => {
                self.pairs(left, right).saturating_add(1)
            }
            ("equivalent", &[left, right]) if call.is_qualified => {
                self.pairs(left, right).saturating_mul(2).saturating_add(1)
            }
            ("isSorted" | "sum" | "min" | "max" | "indexOf" | "lastIndexOf", &[list, ..]) => {
                let item_type = call.first_type.arguments_of("list")?.first()?;
                let mut each_item = 1;
                if item_type.is_text() {
                    each_item += self.walk(self.element(list));
                }
                self.count(list.size).saturating_mul(each_item)
            }
            _ => return None,
        };
        Some(PartCost::of(cost))
    }

    fn pairs(&mut self, left: ValueSize, right: ValueSize) -> u64 {
        self.count(left.size).saturating_mul(self.count(right.size))
    }

    fn price_on_text(&mut self, call: &SizedCall<'_>) -> Option<PartCost> {
        Some(match (call.name, call.operands) {
            ("contains", &[text, part]) => {
                PartCost::of(self.walk(text).saturating_mul(self.walk(part)))
            }
            ("startsWith" | "endsWith", &[_, part]) => PartCost::of(self.walk(part)),
            ("matches", &[text, pattern, ..]) => PartCost::of(self.search(text, pattern)),
            ("find" | "findAll", &[text, pattern, ..]) => {
                PartCost::new(self.search(text, pattern), ValueSize::computed(text.size))
            }
            ("lowerAscii" | "upperAscii" | "substring" | "trim" | "url", &[text, ..]) => {
                PartCost::new(self.walk(text), ValueSize::computed(text.size))
            }
            // With no limit given, each character may become an item.
            ("split", &[text, _]) => {
                PartCost::new(self.walk_twice(text), ValueSize::computed(text.size))
            }
            ("replace" | "split", &[text, ..]) => PartCost::of(self.walk_twice(text)),
            (name, &[text, ..]) if call.first_type.is_text() && reads_text_once(name) => {
                PartCost::of(self.walk(text))
            }
            // The server prices these by sizes that are not followed here.
            ("join" | "validate" | "format" | "quote" | "isCanonical", _) => {
                PartCost::of(self.count(None))
            }
            _ => return None,
        })
    }

    fn walk(&mut self, text: ValueSize) -> u64 {
        traversal(self.count(text.size))
    }

    /// Once to read the text, and once to build the result.
    fn walk_twice(&mut self, text: ValueSize) -> u64 {
        traversal(self.count(text.size).saturating_mul(2))
    }

    /// A regular expression walks the text once for every four characters of the pattern.
    fn search(&mut self, text: ValueSize, pattern: ValueSize) -> u64 {
        let each_walk = traversal(self.count(text.size).saturating_add(1));
        let walks = self.count(pattern.size).div_ceil(4);
        each_walk.saturating_mul(walks)
    }
}

/// Walking a string costs a tenth for each character.
fn traversal(size: u64) -> u64 {
    (size as f64 * 0.1).ceil() as u64
}

fn concatenated(left: ValueSize, right: ValueSize) -> ValueSize {
    match (left.size, right.size) {
        (Some(left), Some(right)) => ValueSize::known(left.saturating_add(right)),
        _ => ValueSize::UNKNOWN,
    }
}

/// Whether this is one of the types that Kubernetes adds, whose values have no size.
fn compares_in_one_step(value_type: &Type) -> bool {
    matches!(
        value_type,
        Type::Named("quantity" | "ip" | "cidr" | "semver" | "format" | "url", _)
    )
}

/// Whether this function searches or parses a text in one pass.
fn reads_text_once(name: &str) -> bool {
    matches!(
        name,
        "indexOf"
            | "lastIndexOf"
            | "quantity"
            | "isQuantity"
            | "ip"
            | "isIP"
            | "cidr"
            | "isCIDR"
            | "semver"
            | "isSemver"
    )
}
