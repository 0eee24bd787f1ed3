//! A catalog without the flaws that opm has not always looked for.
//!
//! A published image brings its own opm, which may be years old and serves it all the same.

use std::sync::Arc;

use super::object::{CatalogBundle, Content};
use super::outline::CatalogOutline;

impl CatalogOutline {
    /// Whatever validation still finds in the result stops any opm. It is of no other use.
    pub(crate) fn as_older_opm_sees_it(&self) -> Self {
        let mut seen = self.clone();
        seen.faults.retain(|fault| !fault.is_overlooked);

        // To an opm from before deprecations, they are objects like any unknown one.
        seen.objects
            .retain(|object| !matches!(object.content, Content::Deprecations { .. }));

        for object in &mut seen.objects {
            if let Content::Bundle(bundle) = &mut object.content {
                *bundle = Arc::new(without_version(bundle));
            }
        }
        seen
    }
}

/// Two bundles of a package could have the same version.
fn without_version(bundle: &CatalogBundle) -> CatalogBundle {
    CatalogBundle {
        name: bundle.name.clone(),
        package: bundle.package.clone(),
        image: bundle.image.clone(),
        related_images: Vec::new(),
        blank_related: Vec::new(),
        rank: None,
        provides: Vec::new(),
        requires: Vec::new(),
        has_constraint: false,
        csv: None,
    }
}
