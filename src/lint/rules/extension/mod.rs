//! `extension/*`: what keeps OLM v1 from installing a bundle that OLM v0 may take.

mod objects;
mod support;
mod webhooks;

use crate::lint::rule::Rule;

pub(super) const TOPICS: &[&[Rule]] = &[support::RULES, objects::RULES, webhooks::RULES];
