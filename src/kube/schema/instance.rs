//! A value as the API server has it just before validation: without the fields that its schema
//! lacks ("pruned"), without stray nulls, and with defaults.

use std::collections::BTreeMap;

use super::effort::{Effort, STEPS_TO_KEEP};
use super::keywords::Schema;
use crate::yaml::Node;

/// A value after that preparation.
pub(super) struct Instance<'a> {
    /// The value as written, or the schema's default. Its children are in `items` and `fields`.
    pub(super) value: Node<'a>,
    /// Where a finding points: at the value or, for a default, at what it was put into.
    pub(super) place: Node<'a>,
    pub(super) items: Vec<Instance<'a>>,
    pub(super) fields: Vec<InstanceField<'a>>,
}

pub(super) struct InstanceField<'a> {
    pub(super) name: &'a str,
    pub(super) instance: Instance<'a>,
}

impl Instance<'_> {
    /// The fields by their names.
    pub(super) fn by_name(&self) -> BTreeMap<&str, &Self> {
        self.fields
            .iter()
            .map(|field| (field.name, &field.instance))
            .collect()
    }

    /// A text that two instances share if they are equal.
    pub(super) fn fingerprint(&self) -> String {
        if !self.value.is_map() {
            return self.value.fingerprint();
        }

        let mut text = String::from("{");
        for (name, field) in self.by_name() {
            text += &format!("{name:?}:{},", field.fingerprint());
        }
        text + "}"
    }
}

/// Whether a value is a whole resource, which has `apiVersion`, `kind` and `metadata` whatever its
/// schema says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueLevel {
    Resource,
    Inner,
}

/// What a value takes over from those above it.
#[derive(Clone, Copy)]
struct Inherited<'a> {
    level: ValueLevel,
    /// Within a default: the written value that it was put into.
    put_into: Option<Node<'a>>,
    /// Nothing is pruned at this level.
    keeps_unknown: bool,
}

/// Makes instances, and remembers what it pruned.
pub(super) struct Preparation<'a, 'e> {
    applies_defaults: bool,
    effort: &'e mut Effort,
    /// Only written fields, not those of defaults.
    pub(super) pruned: Vec<Node<'a>>,
}

impl<'a, 'e> Preparation<'a, 'e> {
    /// As for a resource that is being created.
    pub(super) fn with_defaults(effort: &'e mut Effort) -> Self {
        Self {
            effort,
            applies_defaults: true,
            pruned: Vec::new(),
        }
    }

    /// Only prunes.
    pub(super) fn without_defaults(effort: &'e mut Effort) -> Self {
        Self {
            effort,
            applies_defaults: false,
            pruned: Vec::new(),
        }
    }

    pub(super) fn prepare(
        &mut self,
        value: Node<'a>,
        schema: Node<'a>,
        level: ValueLevel,
    ) -> Instance<'a> {
        let inherited = Inherited {
            level,
            put_into: None,
            keeps_unknown: false,
        };
        self.value(value, Some(schema), inherited)
    }

    fn value(
        &mut self,
        mut value: Node<'a>,
        schema: Option<Node<'a>>,
        mut inherited: Inherited<'a>,
    ) -> Instance<'a> {
        let schema = schema.map(Schema::of);
        let schema = schema.as_ref();
        let place = inherited.put_into.unwrap_or(value);

        if let Some(schema) = schema {
            if let Some(default) = self.default_in_place_of(value, schema) {
                value = default;
                inherited.put_into = Some(place);
            }
            if schema.preserves_unknown_fields() {
                inherited.keeps_unknown = true;
            }
            if schema.is_embedded_resource() {
                inherited.level = ValueLevel::Resource;
            }
        }

        let price = if inherited.put_into.is_some() {
            STEPS_TO_KEEP
        } else {
            1
        };
        if !self.effort.pay(price + value.entries().len()) {
            return Instance {
                value,
                place,
                items: Vec::new(),
                fields: Vec::new(),
            };
        }

        let items = self.items(value, schema, inherited);
        let mut fields = self.written_fields(value, schema, inherited);
        if let Some(schema) = schema
            && self.applies_defaults
            && value.is_map()
        {
            self.add_defaulted_fields(value, schema, place, &mut fields);
        }
        Instance {
            value,
            place,
            items,
            fields,
        }
    }

    /// A null gives way to the default, unless the schema allows nulls.
    fn default_in_place_of(&self, value: Node<'a>, schema: &Schema<'a>) -> Option<Node<'a>> {
        let stays = value.is_set() || (value.is_null() && schema.is_nullable());
        if stays || !self.applies_defaults {
            return None;
        }
        schema.default
    }

    fn items(
        &mut self,
        list: Node<'a>,
        schema: Option<&Schema<'a>>,
        inherited: Inherited<'a>,
    ) -> Vec<Instance<'a>> {
        let item_schema = schema.and_then(Schema::item_schema);
        let of_item = Inherited {
            level: ValueLevel::Inner,
            ..inherited
        };
        list.items()
            .map(|item| self.value(item, item_schema, of_item))
            .collect()
    }

    fn written_fields(
        &mut self,
        object: Node<'a>,
        schema: Option<&Schema<'a>>,
        inherited: Inherited<'a>,
    ) -> Vec<InstanceField<'a>> {
        let takes_any_key = schema.is_some_and(|schema| schema.additional_properties.is_some());
        let mut fields = Vec::new();

        for (name, value) in object.entries() {
            let declared = schema.and_then(|schema| schema.field_schema(name));
            if self.applies_defaults && value.is_null() && declared.is_some_and(drops_null) {
                continue;
            }

            let is_built_in = inherited.level == ValueLevel::Resource
                && matches!(name, "apiVersion" | "kind" | "metadata");
            let is_kept_whole = is_built_in || (inherited.keeps_unknown && declared.is_none());

            if declared.is_some() || is_kept_whole || takes_any_key {
                let of_field = Inherited {
                    level: ValueLevel::Inner,
                    put_into: inherited.put_into,
                    keeps_unknown: is_kept_whole,
                };
                let instance = self.value(value, declared, of_field);
                fields.push(InstanceField { name, instance });
            } else if inherited.put_into.is_none() {
                self.pruned.push(value);
            }
        }
        fields
    }

    fn add_defaulted_fields(
        &mut self,
        object: Node<'a>,
        schema: &Schema<'a>,
        place: Node<'a>,
        fields: &mut Vec<InstanceField<'a>>,
    ) {
        let of_default = Inherited {
            level: ValueLevel::Inner,
            put_into: Some(place),
            keeps_unknown: false,
        };
        for (name, property) in schema.properties() {
            if !self.effort.pay(1) {
                return;
            }
            if !object.get(name).is_present()
                && let Some(default) = property.get("default").set()
            {
                let instance = self.value(default, Some(property), of_default);
                fields.push(InstanceField { name, instance });
            }
        }
    }
}

/// Whether a null field with this schema counts as absent.
fn drops_null(schema: Node<'_>) -> bool {
    !schema.get("nullable").is_true() && !schema.get("default").is_set()
}
