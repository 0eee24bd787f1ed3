//! Where a cluster is, the proxy that leads there, and the certificates that vouch for it.

use ::kube::config::Cluster;
use reqwest::Url;
use rustls::pki_types::{CertificateDer, ServerName};

use super::kubeconfig::data_or_file;
use crate::base::error::{Error, Result};
use crate::base::wording::quote;
use crate::oci::net::{CertificateCheck, Proxy, SystemRoots, TlsOptions, pem};

pub(super) struct ClusterEndpoint {
    /// It has no user or password.
    pub(super) url: Url,
    pub(super) proxy: Option<Proxy>,
    /// The name to ask for in the handshake, and to find in the certificate, if not the URL's.
    pub(super) server_name: Option<ServerName<'static>>,
    check: CertificateCheck,
    authorities: Vec<CertificateDer<'static>>,
}

impl ClusterEndpoint {
    pub(super) fn of(cluster: &Cluster) -> Result<Self> {
        let authorities = authorities_of(cluster)?;
        let check = match cluster.insecure_skip_tls_verify {
            Some(true) if !authorities.is_empty() => return Err(both_checked_and_not()),
            Some(true) => CertificateCheck::Skip,
            _ => CertificateCheck::Verify,
        };

        let url = url_of(cluster)?;

        // A cluster's own proxy holds whatever NO_PROXY says, and for the far side's loopback too.
        let proxy = match cluster.proxy_url.as_deref() {
            Some(text) => Some(Proxy::parse(text, "the kubeconfig's `proxy-url`")?),
            None => Proxy::from_environment(&url)?,
        };

        Ok(Self {
            url,
            proxy,
            server_name: server_name_of(cluster)?,
            check,
            authorities,
        })
    }

    /// The host and port, for messages.
    pub(super) fn name(&self) -> &str {
        self.url.authority()
    }

    /// A cluster's authorities take the place of the system's.
    pub(super) fn tls_options(&self) -> TlsOptions {
        let system_roots = if self.authorities.is_empty() {
            SystemRoots::Trusted
        } else {
            SystemRoots::Ignored
        };
        TlsOptions {
            check: self.check,
            trusted: self.authorities.clone(),
            system_roots,
            identities: Vec::new(),
        }
    }
}

/// As for kubectl, no scheme means plain HTTP.
fn url_of(cluster: &Cluster) -> Result<Url> {
    let text = cluster.server.as_deref().unwrap_or_default();
    let parsed = if text.contains("://") {
        Url::parse(text)
    } else {
        Url::parse(&format!("http://{text}"))
    };

    match parsed {
        Ok(mut url) if matches!(url.scheme(), "http" | "https") => {
            // An HTTP URL always has a host, so these cannot fail.
            let _ = url.set_username("");
            let _ = url.set_password(None);
            Ok(url)
        }
        // The text is not repeated, since it may hold a password.
        _ => Err(
            Error::invalid("the kubeconfig's cluster has no URL as its `server`")
                .with_help("write https://HOST:PORT there"),
        ),
    }
}

fn authorities_of(cluster: &Cluster) -> Result<Vec<CertificateDer<'static>>> {
    let data = cluster.certificate_authority_data.as_deref();
    match data_or_file(
        "certificate-authority",
        data,
        cluster.certificate_authority.as_deref(),
    )? {
        Some(given) => pem::certificates(&given.bytes, given.origin),
        None => Ok(Vec::new()),
    }
}

fn server_name_of(cluster: &Cluster) -> Result<Option<ServerName<'static>>> {
    let Some(text) = cluster.tls_server_name.as_deref() else {
        return Ok(None);
    };
    match ServerName::try_from(text) {
        Ok(name) => Ok(Some(name.to_owned())),
        Err(_) => {
            let message = format!("the `tls-server-name` {} is malformed", quote(text));
            Err(Error::invalid(message)
                .with_help("give the kubeconfig a host name there, with no scheme or port"))
        }
    }
}

fn both_checked_and_not() -> Error {
    Error::invalid(
        "the kubeconfig's cluster has both a certificate authority and `insecure-skip-tls-verify`",
    )
    .with_help("remove one of them")
}
