//! Demands on `x-kubernetes-list-type`, which says how a list's items are told apart: not at all
//! (`atomic`), by their values (`set`), or by some of their fields (`map`).

use std::collections::BTreeSet;

use super::{Schema, Structure, Topic};
use crate::base::wording::quote;
use crate::yaml::Node;

impl Structure<'_> {
    pub(super) fn check_list_type(&mut self, schema: &Schema<'_>) {
        let keys = schema.list_map_keys.filter(|keys| !keys.is_empty());
        let Some(place) = schema.list_type.or(keys) else {
            return;
        };

        let items = schema.item_schema().map(Schema::of);
        if let Some(fault) = list_type_fault(schema, keys, items.as_ref()) {
            self.fault(Topic::ListType, place, fault);
        } else if let (Some(keys), Some(items)) = (keys, &items) {
            self.check_map_keys(keys, items);
        }
    }

    fn check_map_keys(&mut self, keys: Node<'_>, items: &Schema<'_>) {
        let mut seen = BTreeSet::new();
        for key in keys.items() {
            let name = key.str();
            let fault = if seen.insert(name) {
                map_key_fault(name, items)
            } else {
                Some("is listed twice")
            };
            if let Some(fault) = fault {
                let message = format!("the map key {} {fault}", quote(name));
                self.fault(Topic::ListMapKey, key, message);
            }
        }
    }
}

fn list_type_fault(
    list: &Schema<'_>,
    keys: Option<Node<'_>>,
    items: Option<&Schema<'_>>,
) -> Option<&'static str> {
    let list_type = list.list_type_name().unwrap_or("atomic");
    if !matches!(list_type, "atomic" | "set" | "map") {
        return Some("the list type must be `atomic`, `set` or `map`");
    }
    if list_type != "map" && keys.is_some() {
        return Some("map keys need `x-kubernetes-list-type: map`");
    }
    if !list.has_type("array") {
        return Some("only an array can have a list type");
    }

    match (list_type, items) {
        ("set" | "map", Some(items)) if items.is_nullable() => {
            Some("the items of a `set` or `map` cannot be nullable")
        }
        ("set", Some(items)) if !is_atomic(items) => {
            Some("the items of a `set` must be scalars, or atomic objects or lists")
        }
        ("map", _) if keys.is_none() => Some("a `map` list needs `x-kubernetes-list-map-keys`"),
        ("map", Some(items)) if !items.has_type("object") => {
            Some("the items of a `map` list must be objects")
        }
        _ => None,
    }
}

/// Whether a value is replaced as a whole, never merged.
fn is_atomic(schema: &Schema<'_>) -> bool {
    match schema.type_name() {
        Some("object") => schema.map_type.map(Node::str) == Some("atomic"),
        Some("array") => matches!(schema.list_type_name(), None | Some("atomic")),
        _ => true,
    }
}

/// A key must be a scalar that every item has.
fn map_key_fault(name: &str, items: &Schema<'_>) -> Option<&'static str> {
    let Some(property) = items.property(name).map(Schema::of) else {
        return Some("is not a property of the items");
    };

    if matches!(property.type_name(), Some("array" | "object")) {
        Some("is not a scalar")
    } else if property.is_nullable() {
        Some("is nullable")
    } else if property.default.is_none() && !items.requires(name) {
        Some("is neither required nor defaulted")
    } else {
        None
    }
}
