//! What a ClusterExtension and its cluster decide about an install.

use crate::olm::install::Install;

/// The shortest name that a namespace can have.
const STAND_IN: &str = "n";

#[derive(Clone, Debug, Default)]
pub(crate) struct InstallSettings {
    /// Where the operator runs. `None` while a bundle is judged for any namespace.
    pub(crate) namespace: Option<String>,
    /// `None` for all namespaces.
    pub(crate) watch_namespace: Option<String>,
    pub(crate) certificates: CertificateProvider,
}

/// What issues the certificates of webhooks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum CertificateProvider {
    #[default]
    CertManager,
    /// OpenShift's service CA.
    OpenShift,
}

impl InstallSettings {
    /// These settings, with what one cluster decides. If it will not say whether it is OpenShift,
    /// the rules that need to know ask again, and report that.
    pub(crate) fn on_cluster(&self, install: &Install<'_>) -> Self {
        let certificates = match install.is_on_openshift() {
            Ok(true) => CertificateProvider::OpenShift,
            Ok(false) | Err(_) => CertificateProvider::CertManager,
        };
        Self {
            namespace: Some(install.namespace.to_owned()),
            watch_namespace: self.watch_namespace.clone(),
            certificates,
        }
    }

    /// The namespace that objects are made for.
    pub(crate) fn install_namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(STAND_IN)
    }
}
