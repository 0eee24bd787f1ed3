//! The section `mirror.operators`: catalogs, and what is wanted of each.

use std::collections::BTreeMap;

use super::reader::{MappingKeys, SetReader};
use crate::base::reference::{Reference, is_tag, without_transport};
use crate::base::wording::quote;
use crate::olm::catalog::{CatalogFilter, ChannelFilter, PackageFilter, Versions};
use crate::yaml::Node;

const OPERATOR_KEYS: MappingKeys = MappingKeys {
    read: &[
        "catalog",
        "packages",
        "full",
        "targetCatalog",
        "targetName",
        "targetTag",
        "skipDependencies",
    ],
    unsupported: &["platforms", "targetCatalogSourceTemplate", "originalRef"],
};
const PACKAGE_KEYS: MappingKeys = MappingKeys {
    read: &[
        "name",
        "defaultChannel",
        "minVersion",
        "maxVersion",
        "channels",
    ],
    unsupported: &[],
};
const CHANNEL_KEYS: MappingKeys = MappingKeys {
    read: &["name", "minVersion", "maxVersion"],
    unsupported: &[],
};

/// The two versions of the format, which two generations of oc-mirror read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SetVersion {
    V1Alpha2,
    V2Alpha1,
}

/// One item of `mirror.operators`.
pub(crate) struct ImageSetCatalog {
    /// As it could stand on the command line.
    pub(crate) location: String,
    pub(crate) request: CatalogRequest,
}

/// Which part of a catalog is wanted, and under which name.
#[derive(Clone, Debug, Default)]
pub(crate) struct CatalogRequest {
    pub(crate) filter: CatalogFilter,
    /// In place of the catalog's own path.
    pub(crate) path: Option<String>,
    /// In place of the catalog's own tag.
    pub(crate) tag: Option<String>,
}

impl From<CatalogFilter> for CatalogRequest {
    fn from(filter: CatalogFilter) -> Self {
        Self {
            filter,
            path: None,
            tag: None,
        }
    }
}

/// Reads the section, and leaves what it refuses with the reader.
pub(super) struct OperatorsReader<'a> {
    pub(super) reader: &'a mut SetReader,
    pub(super) version: SetVersion,
}

impl OperatorsReader<'_> {
    pub(super) fn catalogs(&mut self, operators: Node<'_>) -> Vec<ImageSetCatalog> {
        let mut catalogs = Vec::new();
        for operator in self.reader.items(operators, &OPERATOR_KEYS) {
            let location = self
                .reader
                .required(operator, "catalog")
                .unwrap_or_default();
            catalogs.push(ImageSetCatalog {
                location: location.replacen("oci://", "oci:", 1),
                request: CatalogRequest {
                    filter: self.filter(operator),
                    path: self.target_path(operator, location),
                    tag: self.target_tag(operator),
                },
            });
        }
        catalogs
    }

    /// `targetCatalog` is the whole path, and wins over `targetName`, which is its last part.
    fn target_path(&mut self, operator: Node<'_>, location: &str) -> Option<String> {
        if let Some(path) = self.repository_path(operator, "targetCatalog") {
            return Some(path.to_owned());
        }

        let name = self.repository_path(operator, "targetName")?;
        let Ok(catalog) = Reference::parse(without_transport(location)) else {
            let message = "`targetName` needs a catalog in a registry";
            let help = "give the whole path as `targetCatalog`";
            self.reader
                .refuse(operator.field("targetName"), message, help);
            return None;
        };
        match catalog.repository().rsplit_once('/') {
            Some((parent, _)) => Some(format!("{parent}/{name}")),
            None => Some(name.to_owned()),
        }
    }

    fn repository_path<'a>(&mut self, operator: Node<'a>, key: &str) -> Option<&'a str> {
        let path = self.reader.optional(operator, key)?;
        if path.contains([':', '@']) || Reference::parse(&format!("localhost/{path}")).is_err() {
            let help = "write it as team/catalog, with no host or tag";
            self.reader
                .refuse(operator.field(key), "this is not a repository's path", help);
        }
        Some(path)
    }

    fn target_tag(&mut self, operator: Node<'_>) -> Option<String> {
        let tag = self.reader.optional(operator, "targetTag")?;
        if !is_tag(tag) {
            let help = "use letters, digits, `_`, `.` and `-`";
            self.reader
                .refuse(operator.field("targetTag"), "this is not a tag", help);
        }
        Some(tag.to_owned())
    }

    fn filter(&mut self, operator: Node<'_>) -> CatalogFilter {
        let mut filter = CatalogFilter {
            heads_only: !self.reader.boolean(operator, "full"),
            skips_dependencies: self.reader.boolean(operator, "skipDependencies"),
            ..CatalogFilter::default()
        };

        for item in self.reader.items(operator.field("packages"), &PACKAGE_KEYS) {
            if let Some(package) = self.package(item) {
                self.check_package(&package, &filter, item.field("name"));
                filter.add_package(package);
            }
        }
        filter
    }

    fn package(&mut self, item: Node<'_>) -> Option<PackageFilter> {
        let default_channel = self.reader.optional(item, "defaultChannel");
        let versions = self.versions(item);
        let channels = self.channels(item.field("channels"));

        Some(PackageFilter {
            name: self.reader.required(item, "name")?.to_owned(),
            default_channel: default_channel.map(str::to_owned),
            versions,
            channels,
        })
    }

    fn channels(&mut self, list: Node<'_>) -> Vec<ChannelFilter> {
        let mut channels = Vec::new();
        let mut versions_by_name = BTreeMap::new();
        for item in self.reader.items(list, &CHANNEL_KEYS) {
            let versions = self.versions(item);
            let Some(name) = self.reader.required(item, "name") else {
                continue;
            };

            match versions_by_name.insert(name, versions.clone()) {
                None => channels.push(ChannelFilter {
                    name: name.to_owned(),
                    versions,
                }),
                Some(earlier) if earlier == versions => {}
                Some(_) => {
                    let message = format!(
                        "the channel {} appears twice, with different versions",
                        quote(name)
                    );
                    let help = "give it one range that covers both";
                    self.reader.refuse(item.field("name"), &message, help);
                }
            }
        }
        channels
    }

    /// Refuses a package that contradicts itself, or the filter that it is about to join.
    fn check_package(&mut self, package: &PackageFilter, filter: &CatalogFilter, name: Node<'_>) {
        let has_own_range = package.versions.is_given();
        let has_channel_range = package.channels.iter().any(|it| it.versions.is_given());
        let is_older = self.version == SetVersion::V1Alpha2;
        let subject = format!("the package {}", quote(&package.name));

        if filter.has_package(&package.name) {
            let message = format!("{subject} appears twice");
            self.reader.refuse(name, &message, "join the two entries");
        }

        if has_own_range && has_channel_range {
            let message =
                format!("{subject} has a range of versions, and so has one of its channels");
            self.reader
                .refuse(name, &message, "remove one of the two ranges");
        } else if has_own_range && !package.channels.is_empty() && is_older {
            let message = format!(
                "{subject} has channels and a range of versions, and in v1alpha2 that range is \
                 not one for those channels"
            );
            self.reader
                .refuse(name, &message, "move the range into each channel");
        }

        // In v1alpha2, `full` applies to what has no range.
        if (has_own_range || has_channel_range) && !filter.heads_only && !is_older {
            let message = format!("{subject} has a range of versions, but `full` is set");
            self.reader.refuse(name, &message, "remove one of the two");
        }
    }

    fn versions(&mut self, owner: Node<'_>) -> Versions {
        // The filter reads the bounds, so that `2.1` means the same here as anywhere.
        let mut versions = Versions::default();
        if let Some(text) = self.reader.optional(owner, "minVersion") {
            match CatalogFilter::new().min_version(text) {
                Ok(filter) => versions.least = filter.versions.least,
                Err(error) => self.reader.refuse_with(owner.field("minVersion"), error),
            }
        }
        if let Some(text) = self.reader.optional(owner, "maxVersion") {
            match CatalogFilter::new().max_version(text) {
                Ok(filter) => versions.most = filter.versions.most,
                Err(error) => self.reader.refuse_with(owner.field("maxVersion"), error),
            }
        }

        if let (Some(least), Some(most)) = (&versions.least, &versions.most)
            && least.cmp_precedence(most).is_gt()
        {
            let message = "`minVersion` is above `maxVersion`, so the range is empty";
            self.reader
                .refuse(owner.field("minVersion"), message, "swap the two");
        }

        // For the newer oc-mirror, only a range that names a pre-release takes any.
        let mut bounds = versions.least.iter().chain(&versions.most);
        let names_prerelease = bounds.any(|bound| !bound.pre.is_empty());
        versions.skips_prereleases =
            self.version == SetVersion::V2Alpha1 && versions.is_given() && !names_prerelease;
        versions
    }
}
