//! Which packages, channels and versions of a catalog are wanted.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};
use crate::base::go::version::{self, Version};
use crate::base::wording::quote;

/// Which packages, channels and versions of a catalog to keep.
///
/// A new filter keeps everything, and each method narrows it. What is left can still be served:
/// every channel has one head, and the bundles that the kept ones depend on come along.
///
/// ```
/// use olm_bundle::CatalogFilter;
///
/// let filter = CatalogFilter::new()
///     .package("widget-operator")
///     .channel("stable")
///     .min_version("1.2")?;
/// # Ok::<(), olm_bundle::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CatalogFilter {
    /// All, if there is none.
    pub(crate) packages: Vec<PackageFilter>,
    /// Where the first of each name is in `packages`. [`Self::add_package`] keeps the two in step.
    pub(crate) positions: BTreeMap<String, usize>,
    /// For each package that says nothing of its own. They need not be in every package.
    pub(crate) channels: Vec<ChannelFilter>,
    /// For each package that says nothing of its own.
    pub(crate) versions: Versions,
    /// For a single package, or else for each one that loses its own.
    pub(crate) default_channel: Option<String>,
    /// Applies to the channels that have no range of versions.
    pub(crate) heads_only: bool,
    /// Whether missing dependencies are only named, and not added.
    pub(crate) skips_dependencies: bool,
}

/// A wanted package, and what is wanted of it alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PackageFilter {
    pub(crate) name: String,
    pub(crate) default_channel: Option<String>,
    pub(crate) versions: Versions,
    /// All, if there is none.
    pub(crate) channels: Vec<ChannelFilter>,
}

/// A wanted channel. Its range of versions, if it has one, wins over its package's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct ChannelFilter {
    pub(crate) name: String,
    pub(crate) versions: Versions,
}

/// A range of versions. Both bounds are included.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Versions {
    pub(crate) least: Option<Version>,
    pub(crate) most: Option<Version>,
    /// Whether the pre-releases between the bounds are left out.
    pub(crate) skips_prereleases: bool,
}

impl CatalogFilter {
    /// A filter that keeps everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Keeps only the packages that are named, one in each call.
    #[must_use]
    pub fn package(mut self, name: &str) -> Self {
        self.add_package(PackageFilter {
            name: name.to_owned(),
            ..PackageFilter::default()
        });
        self
    }

    pub(crate) fn add_package(&mut self, package: PackageFilter) {
        self.positions
            .entry(package.name.clone())
            .or_insert(self.packages.len());
        self.packages.push(package);
    }

    pub(crate) fn has_package(&self, name: &str) -> bool {
        self.positions.contains_key(name)
    }

    /// Keeps only the channels that are named, one in each call.
    #[must_use]
    pub fn channel(mut self, name: &str) -> Self {
        self.channels.push(ChannelFilter {
            name: name.to_owned(),
            ..ChannelFilter::default()
        });
        self
    }

    /// Sets the default channel of a single [`package`](Self::package), or else of each package
    /// whose own default is not kept.
    #[must_use]
    pub fn default_channel(mut self, name: &str) -> Self {
        self.default_channel = Some(name.to_owned());
        self
    }

    /// Leaves out the versions below this one.
    ///
    /// Fails unless it is written as `1`, `1.2` or `1.2.0`.
    pub fn min_version(mut self, version: &str) -> Result<Self> {
        self.versions.least = Some(parse_version(version)?);
        Ok(self)
    }

    /// Leaves out the versions above this one. `2` stands for all of 2.x, and `2.1` for 2.1.x.
    ///
    /// Fails unless it is written as `1`, `1.2` or `1.2.0`.
    pub fn max_version(mut self, version: &str) -> Result<Self> {
        let given = parse_version(version)?;
        self.versions.most = Some(match version.matches('.').count() {
            0 => Version::new(given.major, u64::MAX, u64::MAX),
            1 => Version::new(given.major, given.minor, u64::MAX),
            _ => given,
        });
        Ok(self)
    }

    /// Keeps only each channel's head: the entry that no other replaces or skips.
    ///
    /// It has no effect beside a range of versions.
    #[must_use]
    pub fn heads_only(mut self) -> Self {
        self.heads_only = true;
        self
    }
}

fn parse_version(text: &str) -> Result<Version> {
    version::lenient(text).ok_or_else(|| {
        Error::invalid(format!("{} is not a version", quote(text))).with_help("write it as 1.2.0")
    })
}

impl PackageFilter {
    /// Whether it says more than the package's name.
    pub(super) fn has_terms(&self) -> bool {
        self.default_channel.is_some() || self.versions.is_given() || !self.channels.is_empty()
    }
}

impl Versions {
    pub(crate) fn is_given(&self) -> bool {
        self.least.is_some() || self.most.is_some()
    }

    pub(super) fn contains(&self, version: &Version) -> bool {
        if self.skips_prereleases && !version.pre.is_empty() {
            return false;
        }
        !self.starts_after(version) && !self.ends_before(version)
    }

    fn starts_after(&self, version: &Version) -> bool {
        let least = self.least.as_ref();
        least.is_some_and(|least| version.cmp_precedence(least).is_lt())
    }

    pub(super) fn ends_before(&self, version: &Version) -> bool {
        let most = self.most.as_ref();
        most.is_some_and(|most| version.cmp_precedence(most).is_gt())
    }

    /// As in "above the maximum version 2.1". `None` if the version is in the range.
    pub(super) fn broken_by(&self, version: &Version) -> Option<String> {
        if self.ends_before(version) {
            // A short maximum is filled up with the greatest number, which nobody has typed.
            let filler = format!(".{}", u64::MAX);
            let most = self.most.as_ref()?.to_string().replace(&filler, "");
            return Some(format!("above the maximum version {most}"));
        }
        if self.starts_after(version) {
            return Some(format!(
                "below the minimum version {}",
                self.least.as_ref()?
            ));
        }
        None
    }
}
