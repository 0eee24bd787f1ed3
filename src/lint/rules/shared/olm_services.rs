//! The Services that an install leaves in its namespace.

use super::prelude::*;
use super::serving::Serving;

/// Those that the bundle ships, and those that OLM makes.
pub(crate) struct Services<'a> {
    bundle: &'a Bundle,
    serving: Serving<'a>,
}

impl<'a> Services<'a> {
    pub(crate) fn of(bundle: &'a Bundle, csv: Csv<'a>) -> Self {
        Self {
            bundle,
            serving: Serving::of(csv),
        }
    }

    pub(crate) fn include(&self, name: &str) -> bool {
        self.bundle.object("Service", name).is_some()
            || !self.serving.ports_of_service(name).is_empty()
    }
}
