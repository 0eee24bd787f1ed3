//! Compares two schemas as OLM v1 does: node by node, and keyword by keyword.
//!
//! It reads no stored object, so it refuses whatever it cannot prove harmless.

use std::collections::BTreeSet;

use serde_json::Value;

use super::SchemaChangeKind as Kind;
use crate::base::wording::{first_few, list, quote};
use crate::kube::encode::encode_field;
use crate::kube::types::{Field, Struct};
use crate::olm::install::items;
use crate::yaml::Node;

/// Of the values that a message lists.
const MOST_SHOWN: usize = 5;

/// One change that OLM v1 refuses.
pub(super) struct SchemaChange<'a> {
    pub(super) kind: Kind,
    /// The way to the node from the root, as in `spec.ports[].name`.
    pub(super) path: String,
    /// What became of the node, to follow its path in a sentence.
    pub(super) description: String,
    /// In the new schema.
    pub(super) place: Node<'a>,
    /// The values before and after, which tell this change from another at the same node.
    pub(super) values: String,
    /// The path of the outermost node around this one that is gone too, or else its own.
    pub(super) removed_with: Option<String>,
}

/// What counts as the change to a node that the new schema lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AbsentNodes {
    /// Its removal, and nothing about what is inside it.
    AreRemoved,
    /// The loss of each of its keywords, and of those inside it.
    AreEmpty,
}

pub(super) fn between<'a>(
    old: Node<'_>,
    new: Node<'a>,
    absent_nodes: AbsentNodes,
) -> Vec<SchemaChange<'a>> {
    let mut comparison = SchemaComparison {
        schema: Struct::named("Schema"),
        absent_nodes,
        path: String::new(),
        removed_with: None,
        changes: Vec::new(),
    };
    comparison.compare(old, new);
    comparison.changes
}

struct SchemaComparison<'a> {
    schema: &'static Struct,
    absent_nodes: AbsentNodes,
    path: String,
    removed_with: Option<String>,
    changes: Vec<SchemaChange<'a>>,
}

impl<'a> SchemaComparison<'a> {
    fn note(&mut self, kind: Kind, place: Node<'a>, description: String, values: String) {
        self.changes.push(SchemaChange {
            kind,
            path: self.path.trim_start_matches('.').to_owned(),
            description,
            place,
            values,
            removed_with: self.removed_with.clone(),
        });
    }

    fn compare(&mut self, old: Node<'_>, new: Node<'a>) {
        let is_newly_absent = !new.is_present() && self.removed_with.is_none();
        if is_newly_absent && self.absent_nodes == AbsentNodes::AreRemoved {
            self.note(Kind::FieldRemoved, new, "is gone".into(), String::new());
            return;
        }

        if is_newly_absent {
            self.removed_with = Some(self.path.trim_start_matches('.').to_owned());
        }
        self.compare_keywords(old, new);
        self.compare_children(old, new);
        if is_newly_absent {
            self.removed_with = None;
        }
    }

    fn compare_children(&mut self, old: Node<'_>, new: Node<'a>) {
        let new_properties = new.get("properties");
        for (name, child) in old.get("properties").entries() {
            self.descend(&[".", name], child, new_properties.get(name));
        }

        for (keyword, step) in [
            ("items", "[]"),
            ("additionalProperties", ".*"),
            ("not", ".not"),
        ] {
            if old.get(keyword).is_map() {
                let counterpart = new.get(keyword);
                // A boolean in this place has no node.
                let counterpart = if counterpart.is_map() {
                    counterpart
                } else {
                    counterpart.absent_child()
                };
                self.descend(&[step], old.get(keyword), counterpart);
            }
        }

        for keyword in ["allOf", "anyOf", "oneOf"] {
            let mut counterparts = new.get(keyword).items();
            for (position, member) in old.get(keyword).items().enumerate() {
                let counterpart = counterparts.next();
                let counterpart = counterpart.unwrap_or(new.get(keyword).absent_child());
                self.descend(&[&format!(".{keyword}[{position}]")], member, counterpart);
            }
        }
    }

    fn descend(&mut self, step: &[&str], old: Node<'_>, new: Node<'a>) {
        let length = self.path.len();
        self.path.extend(step.iter().copied());
        self.compare(old, new);
        self.path.truncate(length);
    }

    fn compare_keywords(&mut self, old: Node<'_>, new: Node<'a>) {
        let added = new.entries().filter(|(key, _)| !old.get(key).is_present());
        for (keyword, _) in old.entries().chain(added) {
            let is_free = matches!(keyword, "description" | "properties" | "items");
            if is_free || old.get(keyword).same_value(new.get(keyword)) {
                continue;
            }

            let mut fields = self.schema.fields().iter();
            if let Some(field) = fields.find(|field| field.name == keyword) {
                self.compare_keyword(field, old, new);
            }
        }
    }

    /// Both sides have been through Go's type, where `false` and an absent keyword are the same.
    fn compare_keyword(&mut self, field: &Field, old: Node<'_>, new: Node<'a>) {
        let change = KeywordChange {
            keyword: field.name,
            before: encode_field(old, self.schema, field).unwrap_or_default(),
            after: encode_field(new, self.schema, field).unwrap_or_default(),
        };
        if change.before == change.after {
            return;
        }

        if let Some((kind, description)) = change.refusal() {
            let values = match kind {
                Kind::Required | Kind::Enum => change.offending_values().join(" "),
                _ => format!("{} {} {}", field.name, change.before, change.after),
            };
            self.note(kind, new.get(field.name), description, values);
        }
    }
}

/// A keyword whose value differs. Null stands for none.
struct KeywordChange {
    keyword: &'static str,
    before: Value,
    after: Value,
}

impl KeywordChange {
    /// `None` if OLM v1 allows the change.
    fn refusal(&self) -> Option<(Kind, String)> {
        let kind = match self.keyword {
            "required" => return self.with_values(Kind::Required, "now requires"),
            "enum" if self.before.is_null() => {
                return self.with_values(Kind::Enum, "now takes only");
            }
            "enum" => return self.with_values(Kind::Enum, "no longer lists"),
            "type" => Kind::Type,
            "default" => Kind::Default,
            "pattern" => Kind::Pattern,
            "nullable" => Kind::Nullable,
            "minimum" | "minLength" | "minItems" | "minProperties" => self
                .is_tighter(|old, new| new > old)
                .then_some(Kind::Bound)?,
            "maximum" | "maxLength" | "maxItems" | "maxProperties" => self
                .is_tighter(|old, new| new < old)
                .then_some(Kind::Bound)?,
            "oneOf" if alternatives(&self.before) == alternatives(&self.after) => return None,
            "oneOf" => Kind::OneOf,
            _ => Kind::Other,
        };
        Some((kind, self.described()))
    }

    fn is_tighter(&self, is_tighter: fn(f64, f64) -> bool) -> bool {
        match (self.before.as_f64(), self.after.as_f64()) {
            (Some(old), Some(new)) => is_tighter(old, new),
            (None, new) => new.is_some(),
            (Some(_), None) => false,
        }
    }

    /// The names that have become required, the values of a new enum, or those that an enum loses.
    fn offending_values(&self) -> Vec<String> {
        let as_set = |list| BTreeSet::from_iter(items(list).iter().map(Value::to_string));
        let (before, after) = (as_set(&self.before), as_set(&self.after));

        if self.keyword == "enum" && !before.is_empty() {
            before.difference(&after).cloned().collect()
        } else {
            after.difference(&before).cloned().collect()
        }
    }

    fn with_values(&self, kind: Kind, verb: &str) -> Option<(Kind, String)> {
        let values = self.offending_values();
        if values.is_empty() {
            return None;
        }
        let quoted: Vec<_> = values
            .iter()
            .map(|value| quote(value.trim_matches('"')))
            .collect();
        let shown = list(first_few(quoted, MOST_SHOWN), "and");
        Some((kind, format!("{verb} {shown}")))
    }

    fn described(&self) -> String {
        let keyword = self.keyword;
        match (&self.before, &self.after) {
            (Value::Null, after) => format!("gains `{keyword}`{}", as_suffix(" with", after)),
            (before, Value::Null) => {
                format!("loses `{keyword}`{}", as_suffix(", which was", before))
            }
            (before, after) => format!(
                "changes `{keyword}`{}{}",
                as_suffix(" from", before),
                as_suffix(" to", after)
            ),
        }
    }
}

/// A word and a value. Nothing for a list or a mapping, which would be too long to show.
fn as_suffix(word: &str, value: &Value) -> String {
    match value {
        Value::Array(_) | Value::Object(_) => String::new(),
        Value::String(text) => format!("{word} {}", quote(text)),
        other => format!("{word} `{other}`"),
    }
}

/// The members of a `oneOf`, without what only documents them.
fn alternatives(one_of: &Value) -> BTreeSet<String> {
    let mut members = BTreeSet::new();
    for mut member in items(one_of).to_vec() {
        for keyword in ["description", "title", "example", "externalDocs"] {
            member[keyword] = Value::Null;
        }
        members.insert(member.to_string());
    }
    members
}
