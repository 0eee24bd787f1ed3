//! Next steps in reading clusters and comparing versions.

#[derive(Clone, Debug)]
pub(crate) enum ClusterHint {
    /// No kubeconfig was found.
    #[cfg(feature = "cluster")]
    NameKubeconfig,
    /// A manifest of one of two versions does not decode.
    FixUnreadableFile,
    /// A setting of OLM v1 was given for OLM v0.
    ChooseOlmV1,
}
