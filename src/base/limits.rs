//! Bounds on what input may cost. Each is far above what published bundles need.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::Hint;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
/// A parsed document keeps its offsets in 32 bits.
const MOST_IN_A_DOCUMENT: u64 = u32::MAX as u64 / 2;

/// One thing that is bounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    BundleBytes,
    Files,
    YamlDepth,
    YamlNodes,
    RbacRights,
    ManifestBytes,
    ConfigBytes,
    TokenBytes,
    IndexDepth,
    Manifests,
    CatalogBytes,
    CatalogObjects,
    TagListBytes,
}

struct LimitDefinition {
    name: &'static str,
    /// What is counted. It completes "more than 100 …".
    unit: &'static str,
    default: u64,
    /// The most that can be set.
    most: u64,
}

impl Limit {
    /// In the order of the variants, which `Limits` relies on.
    pub(crate) const ALL: [Self; 13] = [
        Self::BundleBytes,
        Self::Files,
        Self::YamlDepth,
        Self::YamlNodes,
        Self::RbacRights,
        Self::ManifestBytes,
        Self::ConfigBytes,
        Self::TokenBytes,
        Self::IndexDepth,
        Self::Manifests,
        Self::CatalogBytes,
        Self::CatalogObjects,
        Self::TagListBytes,
    ];

    const fn definition(self) -> LimitDefinition {
        match self {
            Self::BundleBytes => LimitDefinition {
                name: "bundle-bytes",
                unit: "bytes",
                default: 128 * MIB,
                most: MOST_IN_A_DOCUMENT,
            },
            Self::Files => LimitDefinition {
                name: "files",
                unit: "files and directories",
                default: 20_000,
                most: u64::MAX,
            },
            Self::YamlDepth => LimitDefinition {
                name: "yaml-depth",
                unit: "levels of nesting",
                default: 256,
                // Kubernetes itself stops here.
                most: 10_000,
            },
            Self::YamlNodes => LimitDefinition {
                name: "yaml-nodes",
                unit: "YAML values, with aliases expanded",
                default: 4_000_000,
                most: MOST_IN_A_DOCUMENT,
            },
            Self::RbacRights => LimitDefinition {
                name: "rbac-rights",
                unit: "rights in roles, with each verb on each resource counted",
                default: 1_000_000,
                most: u64::MAX,
            },
            Self::ManifestBytes => LimitDefinition {
                name: "manifest-bytes",
                unit: "bytes",
                default: 4 * MIB,
                most: u64::MAX,
            },
            Self::ConfigBytes => LimitDefinition {
                name: "config-bytes",
                unit: "bytes",
                default: 8 * MIB,
                most: u64::MAX,
            },
            Self::TokenBytes => LimitDefinition {
                name: "token-bytes",
                unit: "bytes",
                default: 256 * KIB,
                most: u64::MAX,
            },
            Self::IndexDepth => LimitDefinition {
                name: "index-depth",
                unit: "levels of nested indexes",
                default: 8,
                most: 100,
            },
            Self::Manifests => LimitDefinition {
                name: "manifests",
                unit: "manifests",
                default: 2_000,
                most: u64::MAX,
            },
            Self::CatalogBytes => LimitDefinition {
                name: "catalog-bytes",
                unit: "bytes in a catalog image's layers",
                default: 16 * GIB,
                most: u64::MAX,
            },
            Self::CatalogObjects => LimitDefinition {
                name: "catalog-objects",
                unit: "files, objects and faults in a catalog",
                default: 500_000,
                most: u64::MAX,
            },
            Self::TagListBytes => LimitDefinition {
                name: "tag-list-bytes",
                unit: "bytes in a list of tags",
                default: 128 * MIB,
                most: u64::MAX,
            },
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.definition().name
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|limit| limit.name() == name)
    }
}

/// The value of each limit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    values: [u64; Limit::ALL.len()],
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            values: Limit::ALL.map(|limit| limit.definition().default),
        }
    }
}

impl Limits {
    pub(crate) fn get(&self, limit: Limit) -> u64 {
        self.values[limit as usize]
    }

    /// Applies `NAME=NUMBER`.
    pub(crate) fn set(&mut self, setting: &str) -> Result<()> {
        let Some((name, amount)) = setting.split_once('=') else {
            return Err(bad_setting(setting, "has no value").with_help("write NAME=NUMBER"));
        };
        let Some(limit) = Limit::named(name.trim()) else {
            let names = Limit::ALL.map(Limit::name).join(", ");
            let help = format!("the limits are {names}");
            return Err(bad_setting(setting, "is unknown").with_help(help));
        };
        let Some(amount) = parse_amount(amount) else {
            let help = "write it as 5000, 64K, 512M or 1G";
            return Err(bad_setting(setting, "is not a number").with_help(help));
        };

        let most = limit.definition().most;
        if amount > most {
            let help = format!("the maximum is {most}");
            return Err(bad_setting(setting, "is too high").with_help(help));
        }

        self.values[limit as usize] = amount;
        Ok(())
    }

    /// Fails if `amount` is above the limit.
    pub(crate) fn check(&self, limit: Limit, amount: u64) -> Result<()> {
        if amount > self.get(limit) {
            return Err(self.exceeded(limit));
        }
        Ok(())
    }

    /// The error for input that has gone past a limit.
    pub(crate) fn exceeded(&self, limit: Limit) -> Error {
        let LimitDefinition { name, unit, .. } = limit.definition();
        let message = format!("more than {} {unit} (the limit `{name}`)", self.get(limit));
        Error::new(ErrorKind::Limit, message).with_hint(Hint::RaiseLimit { name })
    }
}

fn bad_setting(setting: &str, fault: &str) -> Error {
    Error::invalid(format!("limit `{setting}` {fault}"))
}

/// A whole number that may end in `K`, `M` or `G`, which are powers of 1024.
pub(crate) fn parse_amount(text: &str) -> Option<u64> {
    let text = text.trim().trim_end_matches(['i', 'B']);

    for (suffix, unit) in [('K', KIB), ('M', MIB), ('G', GIB)] {
        if let Some(digits) = text.strip_suffix(suffix) {
            let number: u64 = digits.parse().ok()?;
            return number.checked_mul(unit);
        }
    }
    text.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_is_set_by_its_name_alone() {
        for limit in Limit::ALL {
            let mut limits = Limits::default();
            limits.set(&format!("{}=7", limit.name())).unwrap();

            let changed: Vec<Limit> = Limit::ALL
                .into_iter()
                .filter(|other| limits.get(*other) == 7)
                .collect();
            assert_eq!(changed, [limit]);
        }
    }

    #[test]
    fn reads_units_and_refuses_nonsense() {
        let mut limits = Limits::default();
        limits.set("bundle-bytes=512MiB").unwrap();
        assert_eq!(limits.get(Limit::BundleBytes), 512 * MIB);
        for setting in [
            "files",
            "file=1",
            "files=many",
            "files=-1",
            "yaml-depth=10001",
            "files=99999999999999G",
        ] {
            assert!(limits.set(setting).is_err(), "{setting}");
        }
    }
}
