//! Finds the bundles of a catalog that meet a requirement, without a look at each.

use std::collections::BTreeMap;

use super::object::CatalogBundle;
use super::outline::Packages;
use super::requirement::Requirement;
use crate::olm::bundle::Api;

/// A catalog's bundles, by what they can be needed for.
#[derive(Default)]
pub(crate) struct Offers<'a> {
    by_api: BTreeMap<&'a Api, Vec<&'a CatalogBundle>>,
    /// By rising version.
    by_package: BTreeMap<&'a str, Vec<&'a CatalogBundle>>,
}

impl<'a> Offers<'a> {
    pub(crate) fn of(packages: &Packages<'a>) -> Self {
        let mut offers = Self::default();
        for (&name, package) in packages {
            let mut bundles: Vec<&CatalogBundle> = package.bundles.values().copied().collect();
            bundles.sort_by_key(|bundle| bundle.version());

            for &bundle in &bundles {
                for api in &bundle.provides {
                    offers.by_api.entry(api).or_default().push(bundle);
                }
            }
            offers.by_package.insert(name, bundles);
        }
        offers
    }

    /// A bundle may come more than once. Newer ones come first, since they are the likelier to be
    /// wanted.
    pub(crate) fn meeting<'r>(
        &'r self,
        requirement: &'r Requirement,
    ) -> Box<dyn Iterator<Item = &'a CatalogBundle> + 'r> {
        match requirement {
            Requirement::Package { name, range, .. } => {
                let bundles = self
                    .by_package
                    .get(name.as_str())
                    .map_or(&[][..], Vec::as_slice);
                let stretches = range.stretches_in(bundles, |bundle| bundle.version());
                Box::new(
                    stretches
                        .into_iter()
                        .flatten()
                        .rev()
                        .map(|position| bundles[position]),
                )
            }
            Requirement::Api(api) => {
                Box::new(self.by_api.get(api).into_iter().flatten().rev().copied())
            }
            Requirement::Any(options) => {
                Box::new(options.iter().flat_map(|option| self.meeting(option)))
            }
            Requirement::Except { wanted, denied } => {
                Box::new(self.meeting(wanted).filter(|bundle| !bundle.meets(denied)))
            }
            Requirement::Cel | Requirement::Nested | Requirement::TooLarge => {
                Box::new(std::iter::empty())
            }
        }
    }
}
