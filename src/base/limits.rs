//! Bounds on what input may cost. Each is far above what published bundles need.

use crate::base::error::{Error, ErrorKind, Result};

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    BundleBytes,
    Files,
    YamlDepth,
    YamlNodes,
    ManifestBytes,
    ConfigBytes,
    TokenBytes,
    IndexDepth,
    Manifests,
    CatalogBytes,
    CatalogObjects,
}

impl Limit {
    pub(crate) const ALL: [Self; 11] = [
        Self::BundleBytes,
        Self::Files,
        Self::YamlDepth,
        Self::YamlNodes,
        Self::ManifestBytes,
        Self::ConfigBytes,
        Self::TokenBytes,
        Self::IndexDepth,
        Self::Manifests,
        Self::CatalogBytes,
        Self::CatalogObjects,
    ];

    /// The name, what is counted, the default and the most that can be set.
    const fn definition(self) -> (&'static str, &'static str, u64, u64) {
        match self {
            Self::BundleBytes => ("bundle-bytes", "bytes", 128 * MIB, u32::MAX as u64 / 2),
            Self::Files => ("files", "files and directories", 20_000, u64::MAX),
            // Kubernetes itself stops at 10,000 levels.
            Self::YamlDepth => ("yaml-depth", "levels of nesting", 256, 10_000),
            Self::YamlNodes => (
                "yaml-nodes",
                "YAML values, with aliases expanded",
                4_000_000,
                u32::MAX as u64 / 2,
            ),
            Self::ManifestBytes => ("manifest-bytes", "bytes", 4 * MIB, u64::MAX),
            Self::ConfigBytes => ("config-bytes", "bytes", 8 * MIB, u64::MAX),
            Self::TokenBytes => ("token-bytes", "bytes", 256 * KIB, u64::MAX),
            Self::IndexDepth => ("index-depth", "levels of nested indexes", 8, 100),
            Self::Manifests => ("manifests", "manifests", 2_000, u64::MAX),
            Self::CatalogBytes => (
                "catalog-bytes",
                "bytes in a catalog image's layers",
                16 * KIB * MIB,
                u64::MAX,
            ),
            Self::CatalogObjects => (
                "catalog-objects",
                "files, objects and faults in a catalog",
                500_000,
                u64::MAX,
            ),
        }
    }

    pub(crate) fn name(self) -> &'static str {
        self.definition().0
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits([u64; Limit::ALL.len()]);

impl Default for Limits {
    fn default() -> Self {
        Self(Limit::ALL.map(|limit| limit.definition().2))
    }
}

impl Limits {
    pub(crate) fn get(&self, limit: Limit) -> u64 {
        self.0[limit as usize]
    }

    /// Applies `NAME=NUMBER`.
    pub(crate) fn set(&mut self, setting: &str) -> Result<()> {
        let invalid = |cause: &str| Error::invalid(format!("limit `{setting}` {cause}"));
        let (name, value) = setting
            .split_once('=')
            .ok_or_else(|| invalid("has no value").with_help("write NAME=NUMBER"))?;
        let limit = Limit::ALL
            .into_iter()
            .find(|limit| limit.name() == name.trim())
            .ok_or_else(|| {
                invalid("is unknown").with_help(format!(
                    "the limits are {}",
                    Limit::ALL.map(Limit::name).join(", ")
                ))
            })?;
        let number = parse_amount(value).ok_or_else(|| {
            invalid("is not a number").with_help("write it as 5000, 64K, 512M or 1G")
        })?;
        let most = limit.definition().3;
        if number > most {
            return Err(invalid("is too high").with_help(format!("the most is {most}")));
        }
        self.0[limit as usize] = number;
        Ok(())
    }

    pub(crate) fn check(&self, limit: Limit, amount: u64) -> Result<()> {
        if amount > self.get(limit) {
            Err(self.exceeded(limit))
        } else {
            Ok(())
        }
    }

    pub(crate) fn exceeded(&self, limit: Limit) -> Error {
        let (name, unit, ..) = limit.definition();
        Error::new(
            ErrorKind::Limit,
            format!("more than {} {unit} (the limit `{name}`)", self.get(limit)),
        )
        .with_hint(crate::base::hint::Hint::RaiseLimit { name })
    }
}

/// A whole number that may end in `K`, `M` or `G`, which are powers of 1024.
pub(crate) fn parse_amount(text: &str) -> Option<u64> {
    let text = text.trim().trim_end_matches(['i', 'B']);
    let units = [("K", KIB), ("M", MIB), ("G", KIB * MIB), ("", 1)];
    let (digits, unit) = units
        .into_iter()
        .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))?;
    digits.parse::<u64>().ok()?.checked_mul(unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_is_set_by_its_name_alone() {
        for limit in Limit::ALL {
            let mut limits = Limits::default();
            limits.set(&format!("{}=7", limit.name())).unwrap();
            assert_eq!(
                Limit::ALL
                    .into_iter()
                    .filter(|other| limits.get(*other) == 7)
                    .collect::<Vec<_>>(),
                [limit]
            );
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
