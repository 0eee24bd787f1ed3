//! `disconnected/*`: what stops a bundle from working on a cluster with no internet.

use crate::lint::rule::Rule;

pub(super) const RULES: &[Rule] = &[];
