//! Compares the keywords with which two schemas limit a value, such as `maximum` and `enum`.

use std::collections::BTreeSet;

use super::Effect;
use super::values::plain;
use crate::base::wording::{list, quote};
use crate::yaml::Node;

const VALIDATIONS: &str = "x-kubernetes-validations";

/// A change to one keyword.
pub(super) struct ConstraintChange<'a> {
    pub(super) effect: Effect,
    /// Follows the field's name in a sentence.
    pub(super) detail: String,
    /// The keyword's value in the new schema.
    pub(super) node: Node<'a>,
}

/// Looks at these two schemas alone, and not at those below them.
pub(super) fn between<'a>(old: Node<'a>, new: Node<'a>) -> Vec<ConstraintChange<'a>> {
    let only_in_old = old
        .entries()
        .filter(|(keyword, _)| !new.get(keyword).is_present());

    let mut changes = Vec::new();
    for (keyword, _) in new.entries().chain(only_in_old) {
        let was = old.get(keyword);
        let is = new.get(keyword);
        let Some(effect) = effect_of(keyword, was, is) else {
            continue;
        };
        if was.same_value(is) {
            continue;
        }

        let lists = match keyword {
            "enum" if was.is_set() && is.is_set() => [
                items_change(Effect::Narrowed, "no longer takes", lacking(was, is), is),
                items_change(Effect::Harmless, "also takes", lacking(is, was), is),
            ],
            VALIDATIONS => [
                items_change(Effect::Narrowed, "must now meet", lacking(is, was), is),
                items_change(
                    Effect::Harmless,
                    "need no longer meet",
                    lacking(was, is),
                    is,
                ),
            ],
            "anyOf" if effect == Effect::Harmless => continue,
            _ => {
                changes.push(ConstraintChange {
                    effect,
                    detail: describe(keyword, was, is),
                    node: is,
                });
                continue;
            }
        };
        changes.extend(lists.into_iter().flatten());
    }
    changes
}

/// Whether a keyword's new value can refuse what the old one took. `None` for keywords that
/// constrain nothing.
fn effect_of(keyword: &str, was: Node<'_>, is: Node<'_>) -> Option<Effect> {
    let narrows = match keyword {
        "maximum" | "maxLength" | "maxItems" | "maxProperties" => {
            is.as_f64().unwrap_or(f64::MAX) < was.as_f64().unwrap_or(f64::MAX)
        }
        "minimum" => is.as_f64().unwrap_or(f64::MIN) > was.as_f64().unwrap_or(f64::MIN),
        "minLength" | "minItems" | "minProperties" => {
            is.as_f64().unwrap_or(0.0) > was.as_f64().unwrap_or(0.0)
        }
        "exclusiveMaximum" | "exclusiveMinimum" => is.is_true(),
        "nullable" => was.is_true(),
        "format" => !matches!(is.str(), "" | "int64" | "double"),
        "enum" | "pattern" | "multipleOf" | VALIDATIONS => is.is_set(),
        "allOf" | "anyOf" | "oneOf" | "not" => is.is_set() && !only_states_types(is),
        "x-kubernetes-list-type" => matches!(is.str(), "set" | "map"),
        "default" => false,
        _ => return None,
    };

    if narrows {
        Some(Effect::Narrowed)
    } else {
        Some(Effect::Harmless)
    }
}

/// Whether a junctor is the `anyOf` that goes with `x-kubernetes-int-or-string`.
fn only_states_types(junctor: Node<'_>) -> bool {
    junctor.is_list() && junctor.items().all(|schema| schema.get("type").is_set())
}

fn describe(keyword: &str, was: Node<'_>, is: Node<'_>) -> String {
    if !was.is_set() {
        format!("gains the {keyword} {}", shown(is))
    } else if !is.is_set() {
        format!("loses the {keyword} {}", shown(was))
    } else {
        format!("changes its {keyword} from {} to {}", shown(was), shown(is))
    }
}

/// The change for some items that a list gains or loses, if there are any.
fn items_change<'a>(
    effect: Effect,
    verb: &str,
    items: Vec<Node<'_>>,
    node: Node<'a>,
) -> Option<ConstraintChange<'a>> {
    if items.is_empty() {
        return None;
    }
    let items = list(items.into_iter().map(shown), "and");
    Some(ConstraintChange {
        effect,
        detail: format!("{verb} {items}"),
        node,
    })
}

/// The values of an `enum`, or the rules of a list of validations, that `other` lacks.
fn lacking<'a>(own: Node<'a>, other: Node<'_>) -> Vec<Node<'a>> {
    let known: BTreeSet<String> = other
        .items()
        .map(|item| essence(item).fingerprint())
        .collect();
    own.items()
        .map(essence)
        .filter(|item| !known.contains(&item.fingerprint()))
        .collect()
}

/// A validation counts by its rule, whatever its message.
fn essence(item: Node<'_>) -> Node<'_> {
    item.get("rule").set().unwrap_or(item)
}

fn shown(value: Node<'_>) -> String {
    quote(&plain(value))
}
