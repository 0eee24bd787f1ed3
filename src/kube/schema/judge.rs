//! The steps in which the API server judges a CRD's schema.

use super::analysis::{Analysis, Topic};
use super::conform::{self, ValueRole};
use super::instance::{Preparation, ValueLevel};
use super::structure::{self, PlacedSchema};
use super::{StatusSubresource, cel_rules, cel_values};
use crate::kube::metadata::Fault;
use crate::yaml::Node;

impl Analysis {
    /// Judges the schema of one version.
    pub(crate) fn add_schema(&mut self, root: Node<'_>, status: StatusSubresource) {
        let structure = structure::check(root, status);
        // As on the server, defaults and CEL are looked at only if the structure is sound.
        if !structure.faults.is_empty() {
            self.faults.extend(structure.faults);
            return;
        }

        cel_rules::check(root, &structure.notable, self);
        for schema in &structure.notable {
            for fault in faults_of_default(schema) {
                let message = format!("the default does not fit its schema: {}", fault.message);
                self.fault(Topic::Default, fault.node, message);
            }
        }
    }
}

/// A default must fit its own schema, without the help of its children's defaults.
fn faults_of_default<'a>(schema: &PlacedSchema<'a>) -> Vec<Fault<'a>> {
    let default = schema.node.get("default");
    if !default.is_set() || schema.position.is_under_map {
        return Vec::new();
    }

    let level = if schema.position.is_root {
        ValueLevel::Resource
    } else {
        ValueLevel::Inner
    };
    let mut preparation = Preparation::without_defaults();
    let instance = preparation.prepare(default, schema.node, level);

    let mut faults = conform::faults(&instance, schema.node, ValueRole::Default);
    if faults.is_empty() {
        faults = cel_values::run_rules(&instance, schema.node).broken;
    }
    for field in preparation.pruned {
        faults.push(Fault::new(field.key(), "this field is not in the schema"));
    }
    faults
}
