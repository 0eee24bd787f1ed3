//! What changes between two schemas of a CRD, field by field.

use std::collections::BTreeSet;

use super::{Effect, constraints};
use crate::olm::bundle::Crd;
use crate::yaml::Node;

/// The type of a schema that states none.
const ANY: &str = "any";
const INT_OR_STRING: &str = "integer or string";

/// A change to one field of a schema.
pub(crate) struct FieldChange<'a> {
    pub(crate) crd: Crd<'a>,
    /// As in `v1`, or `v1beta1 to v1` where stored objects pass from one schema to another.
    pub(crate) version: String,
    /// As in `spec.ports[].name`. The root's path is the empty one.
    pub(crate) path: String,
    pub(crate) effect: Effect,
    /// Follows the field's name in a sentence.
    pub(crate) detail: String,
    /// In the new CRD.
    pub(crate) node: Node<'a>,
}

/// The changes in every version that the two CRDs share.
pub(super) fn between<'a>(old: Crd<'a>, new: Crd<'a>) -> Vec<FieldChange<'a>> {
    // Neighbouring bundles share the manifests that have not changed.
    if std::ptr::eq(old.manifest, new.manifest) {
        return Vec::new();
    }

    let mut found = Vec::new();
    for version in new.version_names().map(Node::text) {
        found.extend(between_versions(old, &version, new, &version));
    }

    // With no webhook, an object moves to another storage version as it is, and is pruned there.
    if let Some(from) = old.storage_version()
        && let Some(to) = new.storage_version()
        && new.conversion().strategy != "Webhook"
        && !old.has_version(&to)
    {
        found.extend(between_versions(old, &from, new, &to));
    }
    found
}

fn between_versions<'a>(old: Crd<'a>, from: &str, new: Crd<'a>, to: &str) -> Vec<FieldChange<'a>> {
    let (Some(old_schema), Some(new_schema)) = (old.schema_of(from), new.schema_of(to)) else {
        return Vec::new();
    };
    let version = if from == to {
        to.to_owned()
    } else {
        format!("{from} to {to}")
    };

    let mut walk = SchemaWalk {
        crd: new,
        version,
        old_keeps_all: old.preserves_unknown_fields(),
        new_keeps_all: new.preserves_unknown_fields(),
        found: Vec::new(),
    };
    walk.compare(old_schema, new_schema, "");
    walk.found
}

/// Goes down an old and a new schema together.
struct SchemaWalk<'a> {
    /// The new CRD.
    crd: Crd<'a>,
    version: String,
    /// Whether the CRD as a whole keeps the fields that its schema does not name.
    old_keeps_all: bool,
    new_keeps_all: bool,
    found: Vec<FieldChange<'a>>,
}

impl<'a> SchemaWalk<'a> {
    fn note(&mut self, path: &str, effect: Effect, node: Node<'a>, detail: impl Into<String>) {
        self.found.push(FieldChange {
            crd: self.crd,
            version: self.version.clone(),
            path: path.to_owned(),
            effect,
            detail: detail.into(),
            node,
        });
    }

    fn compare(&mut self, old: Node<'a>, new: Node<'a>, path: &str) {
        if let Some(effect) = type_change(old, new) {
            let detail = format!("changes its type from {} to {}", type_of(old), type_of(new));
            self.note(path, effect, new.get("type"), detail);
            // Nothing else of two unrelated types can be compared.
            if effect == Effect::Retyped {
                return;
            }
        }

        for change in constraints::between(old, new) {
            self.note(path, change.effect, change.node, change.detail);
        }
        self.compare_old_properties(old, new, path);
        self.note_new_properties(old, new, path);
        self.compare_unknown_fields(old, new, path);
        self.compare_required(old, new, path);

        for (keyword, step) in [("items", "[]"), ("additionalProperties", ".*")] {
            if old.get(keyword).is_map() && new.get(keyword).is_map() {
                self.compare(old.get(keyword), new.get(keyword), &format!("{path}{step}"));
            }
        }
    }

    /// Whether the API server drops the fields that a new schema does not name.
    fn prunes(&self, new: Node<'_>) -> bool {
        !self.new_keeps_all && !keeps_unknown_fields(new)
    }

    /// Follows each property that stays, and notes each that goes.
    fn compare_old_properties(&mut self, old: Node<'a>, new: Node<'a>, path: &str) {
        let new_properties = new.get("properties");

        for (name, old_schema) in old.get("properties").entries() {
            if is_implied(name, new, path) {
                continue;
            }

            // Both are mostly in one order, which spares a search from the start for each.
            let new_schema = new_properties.get(name);

            let path = below(path, name);
            if new_schema.is_set() {
                self.compare(old_schema, new_schema, &path);
            } else if new.get("additionalProperties").is_map() {
                self.compare(old_schema, new.get("additionalProperties"), &path);
            } else if self.prunes(new) {
                self.note(&path, Effect::Removed, new_properties, "is removed");
            } else {
                let detail = "leaves the schema, but is kept";
                self.note(&path, Effect::Harmless, new_properties, detail);
            }
        }
    }

    fn note_new_properties(&mut self, old: Node<'a>, new: Node<'a>, path: &str) {
        let old_properties = old.get("properties").entries();
        let known: BTreeSet<&str> = old_properties.map(|(name, _)| name).collect();

        for (name, schema) in new.get("properties").entries() {
            if known.contains(name) || is_implied(name, new, path) {
                continue;
            }

            // Stored objects may have the field already, if the old schema let any through.
            let path = below(path, name);
            if old.get("additionalProperties").is_map() {
                self.compare(old.get("additionalProperties"), schema, &path);
            } else if keeps_unknown_fields(old) && type_of(schema) != ANY {
                let detail = format!("took any value, and is now of type {}", type_of(schema));
                self.note(&path, Effect::Narrowed, schema, detail);
            } else {
                let detail = format!("is added, of type {}", type_of(schema));
                self.note(&path, Effect::Added, schema, detail);
            }
        }
    }

    /// Notes an object that starts to lose or to check the fields which its schema does not name.
    fn compare_unknown_fields(&mut self, old: Node<'a>, new: Node<'a>, path: &str) {
        let was_free_form = self.old_keeps_all
            && type_of(old) == "object"
            && old.get("properties").is_empty()
            && path != "metadata";
        let kept_unknown = was_free_form || keeps_unknown_fields(old);

        if kept_unknown && self.prunes(new) && matches!(type_of(new), "object" | ANY) {
            let detail = "no longer keeps the fields that its schema does not name";
            self.note(path, Effect::Removed, new, detail);
        }

        let values = new.get("additionalProperties");
        if kept_unknown && !old.get("additionalProperties").is_map() && type_of(values) != ANY {
            let detail = format!("now takes only values of type {}", type_of(values));
            self.note(path, Effect::Narrowed, values, detail);
        }
    }

    fn compare_required(&mut self, old: Node<'a>, new: Node<'a>, path: &str) {
        let was_required = old.get("required");
        let is_required = new.get("required");
        let properties = new.get("properties");

        for entry in is_required.items() {
            let name = entry.str();
            if was_required.lists(name) || is_implied(name, new, path) {
                continue;
            }

            let path = below(path, name);
            // OLM reads stored objects with the old defaults, and checks them without the new.
            if old.get("properties").get(name).get("default").is_set() {
                let detail = "becomes required, and had a default";
                self.note(&path, Effect::Harmless, entry, detail);
            } else if properties.get(name).get("default").is_set() {
                let detail = "becomes required, and OLM checks stored objects without its default";
                self.note(&path, Effect::Required, entry, detail);
            } else {
                self.note(&path, Effect::Required, entry, "becomes required");
            }
        }

        for name in was_required.items().map(Node::str) {
            if !is_required.lists(name) && properties.get(name).is_set() {
                self.note(
                    &below(path, name),
                    Effect::Harmless,
                    new,
                    "becomes optional",
                );
            }
        }
    }
}

/// `None` if the type stays.
fn type_change(old: Node<'_>, new: Node<'_>) -> Option<Effect> {
    match (type_of(old), type_of(new)) {
        (was, is) if was == is => None,
        // A schema that only gains the type which its children imply has not changed.
        (ANY, "object") if old.get("properties").is_map() => None,
        (_, ANY) | ("integer", "number") | ("integer" | "string", INT_OR_STRING) => {
            Some(Effect::Harmless)
        }
        (ANY, _) => Some(Effect::Narrowed),
        _ => Some(Effect::Retyped),
    }
}

fn type_of(schema: Node<'_>) -> &str {
    if schema.get("x-kubernetes-int-or-string").is_true() {
        return INT_OR_STRING;
    }
    match schema.get("type").str() {
        "" => ANY,
        name => name,
    }
}

fn keeps_unknown_fields(schema: Node<'_>) -> bool {
    schema.get("x-kubernetes-preserve-unknown-fields").is_true()
        || schema.get("additionalProperties").is_set()
}

/// Whether the server keeps this property of the object at `path`, whatever its schema says.
fn is_implied(name: &str, schema: Node<'_>, path: &str) -> bool {
    matches!(name, "apiVersion" | "kind" | "metadata")
        && (path.is_empty() || schema.get("x-kubernetes-embedded-resource").is_true())
}

/// The path of a property.
fn below(path: &str, name: &str) -> String {
    if path.is_empty() {
        name.to_owned()
    } else {
        format!("{path}.{name}")
    }
}
