//! The steps in which the API server judges a CRD's schema.

use super::analysis::{Analysis, Topic};
use super::cel_values::{RuleOccasion, RuleRunner};
use super::conform::{self, ValueRole};
use super::instance::{Instance, Preparation, ValueLevel};
use super::structure::{self, PlacedSchema};
use super::{StatusSubresource, cel_rules};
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
            for fault in self.faults_of_default(root, schema) {
                let message = format!("the default does not fit its schema: {}", fault.message);
                self.fault(Topic::Default, fault.node, message);
            }
        }

        // The analysis is kept for as long as the CRD is.
        self.effort.forget_patterns();
    }

    /// A default must fit its own schema, without the help of its children's defaults.
    fn faults_of_default<'a>(
        &mut self,
        root: Node<'a>,
        schema: &PlacedSchema<'a>,
    ) -> Vec<Fault<'a>> {
        let default = schema.node.get("default");
        if !default.is_set() || schema.position.is_under_map {
            return Vec::new();
        }

        let level = if schema.position.is_root {
            ValueLevel::Resource
        } else {
            ValueLevel::Inner
        };
        let mut preparation = Preparation::without_defaults(&mut self.effort);
        let instance = preparation.prepare(default, schema.node, level);
        let pruned = preparation.pruned;

        let mut faults =
            conform::faults(&instance, schema.node, ValueRole::Default, &mut self.effort);
        if let Err(why) = self.effort.finish_value() {
            self.unchecked_defaults.push((default.id(), why));
            return Vec::new();
        }

        if faults.is_empty() {
            faults = self.rules_broken_by(&instance, root, schema.node);
        }
        for field in pruned {
            faults.push(Fault::new(field.key(), "this field is not in the schema"));
        }
        faults
    }

    /// The server tries a default twice: in place of itself, and then as a new value.
    fn rules_broken_by<'a>(
        &mut self,
        default: &Instance<'a>,
        root: Node<'a>,
        schema: Node<'a>,
    ) -> Vec<Fault<'a>> {
        for occasion in [RuleOccasion::NoChange, RuleOccasion::Creation] {
            let results = RuleRunner::new(root, occasion, &mut self.budget).run(default, schema);
            if !results.broken.is_empty() {
                return results.broken;
            }

            for undecided in &results.undecided {
                self.undecided_defaults
                    .push((undecided.rule.id(), undecided.why));
            }
            if !results.has_met_optional_old_self {
                break;
            }
        }
        Vec::new()
    }
}
