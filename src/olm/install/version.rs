//! The two generations of OLM.

/// They take the same bundles, and install them in different ways.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum OlmVersion {
    /// The OLM of Subscriptions, OperatorGroups and CSVs.
    #[default]
    V0,
    /// The OLM of ClusterExtensions.
    V1,
}
