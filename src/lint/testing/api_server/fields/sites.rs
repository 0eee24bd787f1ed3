//! Walks an object beside its Go type, to find the fields that can be changed.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::kube::types::{Field, Shape, Struct};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FieldName {
    pub(super) owner: &'static str,
    pub(super) field: &'static str,
}

/// A mapping in an object that stands for a Go struct.
#[derive(Clone, PartialEq)]
pub(super) struct Site {
    pub(super) pointer: String,
    type_name: &'static str,
}

impl Site {
    pub(super) fn fields(&self, untouched: &[String]) -> Vec<&'static Field> {
        changeable_fields(Struct::named(self.type_name), untouched)
    }

    pub(super) fn name_of(&self, field: &Field) -> FieldName {
        FieldName {
            owner: self.type_name,
            field: field.name,
        }
    }
}

pub(super) fn changeable_fields(
    owner: &'static Struct,
    untouched: &[String],
) -> Vec<&'static Field> {
    let is_untouched = |field: &Field| {
        untouched.iter().any(|entry| {
            let (type_name, name) = entry.split_once('.').unwrap();
            name == field.name && (type_name == "*" || type_name == owner.name())
        })
    };
    owner
        .fields()
        .iter()
        .filter(|field| !is_untouched(field))
        .collect()
}

/// Every site in an object that has a field to change.
pub(super) fn of(object: &Value, shape: &Shape, untouched: &[String]) -> Vec<Site> {
    let mut sites = Vec::new();
    collect(object, shape, String::new(), untouched, &mut sites);
    sites
}

fn collect(
    value: &Value,
    shape: &Shape,
    pointer: String,
    untouched: &[String],
    sites: &mut Vec<Site>,
) {
    match (shape, value) {
        (Shape::List(item_shape), Value::Array(items)) => {
            for (position, item) in items.iter().enumerate() {
                collect(
                    item,
                    item_shape,
                    format!("{pointer}/{position}"),
                    untouched,
                    sites,
                );
            }
        }
        (Shape::Struct(owner), Value::Object(entries)) => {
            let fields = changeable_fields(owner, untouched);
            for field in &fields {
                if let Some(inner) = entries.get(field.name) {
                    let below = format!("{pointer}/{}", field.name);
                    collect(inner, &field.shape, below, untouched, sites);
                }
            }
            if !fields.is_empty() {
                let type_name = owner.name();
                sites.push(Site { pointer, type_name });
            }
        }
        _ => {}
    }
}

/// Adds each field that a value of this shape can have, at any depth.
pub(super) fn add_fields_below(
    shape: &Shape,
    untouched: &[String],
    found: &mut BTreeSet<FieldName>,
) {
    match shape {
        Shape::List(item) => add_fields_below(item, untouched, found),
        Shape::Struct(owner) => {
            for field in changeable_fields(owner, untouched) {
                let name = FieldName {
                    owner: owner.name(),
                    field: field.name,
                };
                if found.insert(name) {
                    add_fields_below(&field.shape, untouched, found);
                }
            }
        }
        _ => {}
    }
}
