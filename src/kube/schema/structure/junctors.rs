//! Demands on what stands under `allOf`, `anyOf`, `oneOf` and `not`: it may constrain values, but
//! not declare them.

use super::{Schema, Structure, Topic, effective_keywords};
use crate::kube::schema::keywords::items_of;
use crate::yaml::{Node, NodeId};

impl Structure<'_> {
    pub(super) fn check_junctors(&mut self, schema: &Schema<'_>) {
        if schema.junctors().next().is_none() {
            return;
        }

        let exempt = int_or_string_branches(schema);
        for junctor in schema.junctors() {
            self.check_junctor(junctor, &exempt);
        }
    }

    fn check_junctor(&mut self, node: Node<'_>, exempt: &[NodeId]) {
        if exempt.contains(&node.id()) {
            return;
        }
        let schema = Schema::of(node);
        self.check_keywords(&schema);

        for (keyword, value) in effective_keywords(node) {
            if is_forbidden_inside(keyword, value) {
                let message =
                    format!("`{keyword}` is not allowed inside `allOf`, `anyOf`, `oneOf` or `not`");
                self.fault(Topic::Junctor, value.key(), message);
            }
        }
        if let Some(metadata) = schema.property("metadata") {
            let message =
                "`metadata` cannot be constrained inside `allOf`, `anyOf`, `oneOf` or `not`";
            self.fault(Topic::Junctor, metadata.key(), message);
        }

        let properties = schema.properties().map(|(_, property)| property);
        for inner in properties
            .chain(schema.item_schema())
            .chain(schema.junctors())
        {
            self.check_junctor(inner, exempt);
        }
    }

    /// A junctor at the root may constrain only what is declared outside it.
    pub(super) fn check_declared_outside(&mut self, junctor: Node<'_>, outside: &Schema<'_>) {
        let inside = Schema::of(junctor);
        for inner in inside.junctors() {
            self.check_declared_outside(inner, outside);
        }
        for (name, property) in inside.properties() {
            self.check_declared_as(property, outside.field_schema(name));
        }
        if let Some(items) = inside.item_schema() {
            self.check_declared_as(items, outside.item_schema());
        }
    }

    fn check_declared_as(&mut self, constraint: Node<'_>, declaration: Option<Node<'_>>) {
        match declaration {
            Some(declaration) => self.check_declared_outside(constraint, &Schema::of(declaration)),
            None => {
                let message =
                    "this field is declared only inside `allOf`, `anyOf`, `oneOf` or `not`";
                self.fault(Topic::Junctor, constraint.key(), message);
            }
        }
    }
}

fn is_forbidden_inside(keyword: &str, value: Node<'_>) -> bool {
    match keyword {
        "type" | "description" | "title" | "default" | "nullable" => true,
        "additionalProperties" => value.as_bool() != Some(false),
        _ => keyword.starts_with("x-kubernetes-"),
    }
}

/// The only junctors that may have a type: the two of an int-or-string's `anyOf`, which stands in
/// the schema itself or in the first item of its `allOf`.
fn int_or_string_branches(schema: &Schema<'_>) -> Vec<NodeId> {
    let holders = [Some(schema.node), items_of(schema.all_of).next()];

    let mut branches = Vec::new();
    for holder in holders.into_iter().flatten() {
        let any_of = holder.get("anyOf");
        if is_int_or_string(any_of) {
            branches.extend(any_of.items().map(Node::id));
        }
    }
    branches
}

/// `[{type: integer}, {type: string}]`, exactly.
fn is_int_or_string(any_of: Node<'_>) -> bool {
    let types = any_of.items().map(|item| item.get("type").str());
    types.eq(["integer", "string"])
        && any_of
            .items()
            .all(|item| effective_keywords(item).count() == 1)
}
