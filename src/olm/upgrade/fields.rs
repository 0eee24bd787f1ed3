//! What changes between two schemas of a CRD, and what that does to the objects that are stored.

use crate::base::wording::{list, quote};
use crate::olm::bundle::Crd;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Added,
    /// Stored values are pruned.
    Removed,
    Required,
    Retyped,
    Narrowed,
    /// Whatever was valid stays so, and is kept.
    Harmless,
}

pub(crate) struct FieldChange<'a> {
    pub(crate) crd: Crd<'a>,
    /// As in `v1`, or `v1beta1 to v1` where stored objects pass from one schema to another.
    pub(crate) version: String,
    /// As in `spec.ports[].name`; empty for the root.
    pub(crate) path: String,
    pub(crate) effect: Effect,
    /// Follows the field's name in a sentence.
    pub(crate) detail: String,
    /// In the new CRD.
    pub(crate) node: Node<'a>,
}

struct Walk<'a> {
    crd: Crd<'a>,
    version: String,
    old_keeps_all: bool,
    found: Vec<FieldChange<'a>>,
}

pub(super) fn between<'a>(old: Crd<'a>, new: Crd<'a>) -> Vec<FieldChange<'a>> {
    if std::ptr::eq(old.manifest, new.manifest) {
        return Vec::new();
    }
    let mut pairs: Vec<_> = new
        .version_names()
        .map(|name| (name.text(), name.text()))
        .collect();
    // With no webhook, an object moves to another storage version as it is, and is pruned there.
    if let (Some(from), Some(to)) = (old.storage_version(), new.storage_version())
        && new.conversion().strategy != "Webhook"
        && !old.version_names().any(|name| name.text() == to)
    {
        pairs.push((from, to));
    }
    let mut walk = Walk {
        crd: new,
        version: String::new(),
        old_keeps_all: old.preserves_unknown_fields(),
        found: Vec::new(),
    };
    for (from, to) in pairs {
        if let (Some(before), Some(after)) = (old.schema_of(&from), new.schema_of(&to)) {
            walk.version = if from == to {
                to.into_owned()
            } else {
                format!("{from} to {to}")
            };
            walk.compare(before, after, "");
        }
    }
    walk.found
}

impl<'a> Walk<'a> {
    fn note(&mut self, path: &str, effect: Effect, node: Node<'a>, detail: impl Into<String>) {
        let (version, path) = (self.version.clone(), path.to_owned());
        self.found.push(FieldChange {
            crd: self.crd,
            version,
            path,
            effect,
            detail: detail.into(),
            node,
        });
    }

    fn compare(&mut self, old: Node<'a>, new: Node<'a>, path: &str) {
        let (was, is) = (type_of(old), type_of(new));
        if was != is {
            let widens = is == ANY
                || matches!(
                    (was, is),
                    ("integer", "number") | ("integer" | "string", INT_OR_STRING)
                );
            let effect = match () {
                () if widens => Effect::Harmless,
                () if was == ANY => Effect::Narrowed,
                () => Effect::Retyped,
            };
            // A schema that only gains the type which its children imply has not changed.
            if !(was == ANY && is == "object" && old.get("properties").is_map()) {
                self.note(
                    path,
                    effect,
                    new.get("type"),
                    format!("changes its type from {was} to {is}"),
                );
            }
            if effect == Effect::Retyped {
                return;
            }
        }
        self.constraints(old, new, path);
        self.properties(old, new, path);
        for (keyword, step) in [("items", "[]"), ("additionalProperties", ".*")] {
            if old.get(keyword).is_map() && new.get(keyword).is_map() {
                self.compare(old.get(keyword), new.get(keyword), &format!("{path}{step}"));
            }
        }
    }

    fn properties(&mut self, old: Node<'a>, new: Node<'a>, path: &str) {
        let below = |name: &str| {
            if path.is_empty() {
                name.to_owned()
            } else {
                format!("{path}.{name}")
            }
        };
        // The server keeps these whatever the schema says.
        let is_implied = |name: &str| {
            (path.is_empty() || new.get("x-kubernetes-embedded-resource").is_true())
                && matches!(name, "apiVersion" | "kind" | "metadata")
        };
        let (before, after) = (old.get("properties"), new.get("properties"));
        let keeps_unknown = |schema: Node<'_>| {
            schema.get("x-kubernetes-preserve-unknown-fields").is_true()
                || schema.get("additionalProperties").is_set()
        };
        let prunes = !keeps_unknown(new) && !self.crd.preserves_unknown_fields();
        // Both are mostly in one order, which spares a search for each.
        let mut beside = after.entries();
        for (name, schema) in before.entries().filter(|(name, _)| !is_implied(name)) {
            let next = beside
                .clone()
                .position(|(other, _)| other == name)
                .and_then(|distance| beside.nth(distance));
            match next
                .map_or_else(|| after.get(name), |(_, found)| found)
                .set()
            {
                Some(counterpart) => self.compare(schema, counterpart, &below(name)),
                None if prunes => self.note(&below(name), Effect::Removed, after, "is removed"),
                None => self.note(
                    &below(name),
                    Effect::Harmless,
                    after,
                    "leaves the schema, but is kept",
                ),
            }
        }
        let known: std::collections::BTreeSet<&str> =
            before.entries().map(|(name, _)| name).collect();
        for (name, schema) in after
            .entries()
            .filter(|(name, _)| !known.contains(name) && !is_implied(name))
        {
            self.note(
                &below(name),
                Effect::Added,
                schema,
                format!("is added, of type {}", type_of(schema)),
            );
        }
        let kept_unknown = keeps_unknown(old)
            || (self.old_keeps_all
                && type_of(old) == "object"
                && before.is_empty()
                && path != "metadata");
        if kept_unknown && prunes && matches!(type_of(new), "object" | ANY) {
            self.note(
                path,
                Effect::Removed,
                new,
                "no longer keeps the fields that its schema does not name",
            );
        }
        for entry in new
            .get("required")
            .items()
            .filter(|entry| !old.get("required").lists(entry.str()) && !is_implied(entry.str()))
        {
            let has_default = after.get(entry.str()).get("default").is_set();
            let (effect, detail) = if has_default {
                (Effect::Harmless, "becomes required, with a default")
            } else {
                (Effect::Required, "becomes required")
            };
            self.note(&below(entry.str()), effect, entry, detail);
        }
        for entry in old.get("required").items().filter(|entry| {
            !new.get("required").lists(entry.str()) && after.get(entry.str()).is_set()
        }) {
            self.note(
                &below(entry.str()),
                Effect::Harmless,
                new,
                "becomes optional",
            );
        }
    }

    fn constraints(&mut self, old: Node<'a>, new: Node<'a>, path: &str) {
        let only_old = old
            .entries()
            .filter(|(keyword, _)| !new.get(keyword).is_present());
        for (keyword, _) in new.entries().chain(only_old) {
            let (was, is) = (old.get(keyword), new.get(keyword));
            let Some(narrows) = narrows(keyword, was, is).filter(|_| !was.same_value(is)) else {
                continue;
            };
            let effect = if narrows {
                Effect::Narrowed
            } else {
                Effect::Harmless
            };
            if matches!(keyword, "enum" | VALIDATIONS)
                && (was.is_set() && is.is_set() || keyword == VALIDATIONS)
            {
                let (lost, gained) = (lacking(was, is), lacking(is, was));
                let (tighter, looser) = if keyword == "enum" {
                    ((lost, "no longer takes"), (gained, "also takes"))
                } else {
                    ((gained, "must now meet"), (lost, "need no longer meet"))
                };
                for ((items, words), effect) in
                    [(tighter, Effect::Narrowed), (looser, Effect::Harmless)]
                {
                    if !items.is_empty() {
                        self.note(
                            path,
                            effect,
                            is,
                            format!(
                                "{words} {}",
                                list(items.iter().map(|item| quote(item)), "and")
                            ),
                        );
                    }
                }
            } else if was.is_set() && is.is_set() {
                self.note(
                    path,
                    effect,
                    is,
                    format!("changes its {keyword} from {} to {}", shown(was), shown(is)),
                );
            } else if is.is_set() {
                self.note(
                    path,
                    effect,
                    is,
                    format!("gains the {keyword} {}", shown(is)),
                );
            } else {
                self.note(
                    path,
                    effect,
                    is,
                    format!("loses the {keyword} {}", shown(was)),
                );
            }
        }
    }
}

const ANY: &str = "any";
const INT_OR_STRING: &str = "integer or string";
const VALIDATIONS: &str = "x-kubernetes-validations";

fn type_of(schema: Node<'_>) -> &str {
    match schema.get("type").str() {
        _ if schema.get("x-kubernetes-int-or-string").is_true() => INT_OR_STRING,
        "" => ANY,
        name => name,
    }
}

/// Whether a keyword's new value can refuse what the old one took; `None` for keywords that constrain nothing.
fn narrows(keyword: &str, was: Node<'_>, is: Node<'_>) -> Option<bool> {
    Some(match keyword {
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
        "x-kubernetes-list-type" => matches!(is.str(), "set" | "map"),
        "default" => false,
        _ => return None,
    })
}

/// The values of an `enum`, or the rules of a list of validations, that `other` lacks.
fn lacking(items: Node<'_>, other: Node<'_>) -> Vec<String> {
    let essence = |item| Node::get(item, "rule").set().unwrap_or(item);
    let lacks = |item: &Node<'_>| {
        !other
            .items()
            .any(|known| known.get("rule").set().unwrap_or(known).same_value(*item))
    };
    items
        .items()
        .map(essence)
        .filter(lacks)
        .map(super::values::plain)
        .collect()
}

fn shown(value: Node<'_>) -> String {
    quote(&super::values::plain(value))
}
