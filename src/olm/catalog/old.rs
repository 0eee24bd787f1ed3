//! The filter's earlier shape.
#![allow(deprecated)]

use super::{CatalogFilter, Choice, PackageFilter, Packages};
use crate::base::error::Result;

#[deprecated(
    note = "use CatalogFilter: the fields of `others` are its own, and it holds a single package to them by itself, so `CatalogFilter::package(name)` is enough"
)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Filter {
    pub(crate) packages: Vec<PackageFilter>,
    pub(crate) others: PackageFilter,
    pub(crate) heads_only: bool,
    pub(crate) skips_dependencies: bool,
}

impl Filter {
    pub(crate) fn choose(&self, packages: &Packages<'_>) -> Result<Choice> {
        let filter = CatalogFilter {
            packages: self.packages.clone(),
            channels: self.others.channels.clone(),
            versions: self.others.versions.clone(),
            default_channel: self.others.default_channel.clone(),
            heads_only: self.heads_only,
            skips_dependencies: self.skips_dependencies,
        };
        filter.choose(packages)
    }
}
