//! A value as the API server has it just before validation: pruned, without stray nulls, and with defaults.

use super::keywords::{Schema, is_on};
use crate::yaml::Node;

pub(crate) struct Instance<'a> {
    /// The value as written, or the schema's default.
    pub(crate) value: Node<'a>,
    /// Where a finding points: at the value or, for a default, at what it was put into.
    pub(crate) place: Node<'a>,
    pub(crate) items: Vec<Instance<'a>>,
    pub(crate) fields: Vec<(&'a str, Instance<'a>)>,
}

pub(crate) struct Preparation<'a> {
    /// A default is itself checked without its children's defaults.
    pub(crate) applies_defaults: bool,
    pub(crate) pruned: Vec<Node<'a>>,
}

impl<'a> Instance<'a> {
    pub(crate) fn field(&self, name: &str) -> Option<&Self> {
        self.fields
            .iter()
            .find(|(key, _)| *key == name)
            .map(|(_, field)| field)
    }
}

impl<'a> Preparation<'a> {
    pub(crate) fn prepare(
        &mut self,
        value: Node<'a>,
        schema: Node<'a>,
        is_resource: bool,
    ) -> Instance<'a> {
        self.value(value, None, Some(schema), is_resource, false)
    }

    /// `put_into` is set within a default. With `keeps_unknown`, nothing is pruned at this level.
    fn value(
        &mut self,
        value: Node<'a>,
        put_into: Option<Node<'a>>,
        schema: Option<Node<'a>>,
        is_resource: bool,
        keeps_unknown: bool,
    ) -> Instance<'a> {
        let schema = schema.map(Schema::of);
        let place = put_into.unwrap_or(value);
        if let Some(default) = schema
            .as_ref()
            .filter(|schema| {
                self.applies_defaults
                    && !value.is_set()
                    && !(value.is_null() && is_on(schema.nullable))
            })
            .and_then(|schema| schema.default)
        {
            return self.value(
                default,
                Some(place),
                schema.map(|schema| schema.node),
                is_resource,
                keeps_unknown,
            );
        }
        let keeps_unknown = keeps_unknown
            || schema
                .as_ref()
                .is_some_and(|schema| is_on(schema.preserves));
        let item_schema = schema.as_ref().and_then(Schema::item_schema);
        let items = value
            .items()
            .map(|item| self.value(item, put_into, item_schema, false, keeps_unknown))
            .collect();
        let mut fields = Vec::new();
        for (name, field) in value.entries() {
            let declared = schema
                .as_ref()
                .and_then(|schema| schema.property(name).or(schema.value_schema()));
            let is_own = (is_resource
                || schema.as_ref().is_some_and(|schema| is_on(schema.embedded)))
                && matches!(name, "apiVersion" | "kind" | "metadata");
            let is_dropped_null = |declared: Node<'_>| {
                field.is_null()
                    && !declared.get("nullable").is_true()
                    && !declared.get("default").is_set()
            };
            if self.applies_defaults && declared.is_some_and(is_dropped_null) {
                continue;
            }
            if declared.is_some()
                || is_own
                || keeps_unknown
                || schema
                    .as_ref()
                    .is_some_and(|schema| schema.additional.is_some())
            {
                fields.push((
                    name,
                    self.value(
                        field,
                        put_into,
                        declared,
                        false,
                        is_own || (keeps_unknown && declared.is_none()),
                    ),
                ));
            } else {
                self.pruned.extend(put_into.is_none().then_some(field));
            }
        }
        for (name, property) in schema
            .iter()
            .filter(|_| value.is_map())
            .flat_map(Schema::properties)
        {
            if self.applies_defaults
                && !value.get(name).is_present()
                && let Some(default) = property.get("default").set()
            {
                fields.push((
                    name,
                    self.value(default, Some(place), Some(property), false, false),
                ));
            }
        }
        Instance {
            value,
            place,
            items,
            fields,
        }
    }
}
