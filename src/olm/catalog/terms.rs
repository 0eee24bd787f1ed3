//! What a filter asks of each package and channel.

use std::collections::{BTreeMap, BTreeSet};

use super::filter::{CatalogFilter, ChannelFilter, PackageFilter, Versions};
use super::outline::Package;
use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::base::wording::quote;

/// What a filter asks of one package.
pub(super) struct Terms<'a> {
    pub(super) package_name: &'a str,
    /// All, if there is none.
    pub(super) channels: &'a [ChannelFilter],
    pub(super) versions: &'a Versions,
    pub(super) default_channel: Option<&'a str>,
    /// Terms that are said of this package alone must fit it exactly.
    pub(super) are_its_own: bool,
}

impl CatalogFilter {
    fn named(&self, package: &str) -> Option<&PackageFilter> {
        self.packages.get(*self.positions.get(package)?)
    }

    pub(super) fn wants(&self, package: &str) -> bool {
        self.packages.is_empty() || self.named(package).is_some()
    }

    pub(super) fn terms_for<'a>(&'a self, package: &'a str) -> Terms<'a> {
        match self.named(package) {
            Some(named) if named.has_terms() => Terms {
                package_name: package,
                channels: &named.channels,
                versions: &named.versions,
                default_channel: named.default_channel.as_deref(),
                are_its_own: true,
            },
            _ => Terms {
                package_name: package,
                channels: &self.channels,
                versions: &self.versions,
                default_channel: self.default_channel.as_deref(),
                are_its_own: self.packages.len() == 1,
            },
        }
    }

    /// The versions that a dependency from this channel should keep to, if any were asked for.
    pub(super) fn bounds_of<'a>(&'a self, package: &'a str, channel: &str) -> Option<&'a Versions> {
        if !self.wants(package) {
            return None;
        }

        let terms = self.terms_for(package);
        if let Some(versions) = terms.versions_of(channel) {
            return Some(versions);
        }

        // Another channel is no way around the bounds: the one that reaches highest applies.
        let wanted = terms.channels.iter();
        wanted
            .filter_map(|channel| terms.versions_of(&channel.name))
            .max_by_key(|versions| (versions.most.is_none(), &versions.most))
    }
}

impl<'a> Terms<'a> {
    /// The range that applies to a channel; `None` if the channel is not wanted.
    pub(super) fn versions_of(&self, channel: &str) -> Option<&'a Versions> {
        if self.channels.is_empty() {
            return Some(self.versions);
        }

        let wanted = self.channels.iter().find(|wanted| wanted.name == channel)?;
        if wanted.versions.is_given() {
            Some(&wanted.versions)
        } else {
            Some(self.versions)
        }
    }

    /// The package's default channel, once only these channels are left.
    pub(super) fn default_among(
        &self,
        kept: &BTreeMap<String, BTreeSet<String>>,
        package: &Package<'_>,
    ) -> Result<Option<String>> {
        let declared = package.default_channel();
        let keeps_declared = declared.is_some_and(|name| kept.contains_key(name));

        // A default that is given for all packages applies to those that lose theirs.
        let default = match (self.default_channel, declared) {
            (Some(given), _) if self.are_its_own || !keeps_declared => given,
            (_, Some(declared)) => declared,
            (_, None) => return Ok(None),
        };

        // A default that never existed is the catalog's fault, which validation names.
        let never_existed =
            self.default_channel.is_none() && !package.channels.contains_key(default);
        if kept.contains_key(default) || never_existed {
            return Ok(Some(default.to_owned()));
        }

        let message = format!(
            "the filter leaves nothing of its default channel, {}",
            quote(default)
        );
        let kept = kept.keys().cloned().collect();
        Err(Error::invalid(message).with_hint(CatalogHint::ChooseDefaultChannel { kept }))
    }
}
