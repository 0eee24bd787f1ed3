//! Explains failures below HTTP. Of a URL only the host is shown, since the rest may be secret.

use std::error::Error as StdError;
use std::io;
use std::time::Duration;

use reqwest::Url;
use rustls::{AlertDescription, CertificateError};

use super::{Failure, FailureKind};
use crate::base::error::{Error, ErrorKind, describe_io};
use crate::base::hint::RegistryHint;
use crate::oci::registry::urls::authority;

impl Failure {
    /// `how` completes "the connection to HOST …".
    pub(in crate::oci::registry) fn interrupted(url: &Url, how: &str) -> Self {
        let message = format!("the connection to {} {how}", authority(url));
        let error = Error::new(ErrorKind::Network, message)
            .with_help("run the command again; what has arrived is kept");
        Self {
            error,
            kind: FailureKind::Interrupted,
        }
    }

    pub(in crate::oci::registry) fn stalled(url: &Url, timeout: Duration) -> Self {
        let mut failure = Self::interrupted(url, &format!("made no progress for {timeout:?}"));
        failure.error = failure.error.with_hint(RegistryHint::AllowLongerStall);
        failure
    }

    pub(in crate::oci::registry) fn of_connection(cause: reqwest::Error, url: &Url) -> Self {
        let chain = CauseChain::below(&cause);

        // The content being sent failed at its own source.
        if let Some(own) = chain.all::<Error>().next() {
            return own.clone().into();
        }

        let mut failure = if let Some(fault) = chain.all::<rustls::Error>().next() {
            tls_failure(fault, &authority(url))
        } else if cause.is_connect() && !chain.all::<io::Error>().any(is_hang_up) {
            cannot_connect(url, &chain.deepest_words())
        } else {
            Self::interrupted(url, &format!("broke ({})", chain.deepest_words()))
        };

        failure.error = failure.error.with_source(cause.without_url());
        failure
    }
}

/// The causes of an error, from the nearest to the deepest.
struct CauseChain<'a> {
    causes: Vec<&'a (dyn StdError + 'static)>,
}

impl<'a> CauseChain<'a> {
    fn below(error: &'a reqwest::Error) -> Self {
        let mut causes = Vec::new();
        let mut next = error.source();

        while let Some(cause) = next {
            causes.push(cause);
            // The `source` of an `io::Error` skips the error that it wraps.
            next = match cause.downcast_ref::<io::Error>() {
                Some(wrapper) => wrapper.get_ref().map(|inner| inner as _),
                None => cause.source(),
            };
        }
        Self { causes }
    }

    /// The causes that have one type.
    fn all<T: StdError + 'static>(&self) -> impl Iterator<Item = &T> {
        self.causes.iter().filter_map(|cause| cause.downcast_ref())
    }

    fn deepest_words(&self) -> String {
        let Some(deepest) = self.causes.last() else {
            return "no answer".to_owned();
        };
        match deepest.downcast_ref::<io::Error>() {
            Some(system) => describe_io(system),
            None => deepest.to_string(),
        }
    }
}

fn is_hang_up(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        io::ErrorKind::ConnectionReset | io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe
    )
}

fn cannot_connect(url: &Url, why: &str) -> Failure {
    let message = format!("cannot connect to {}: {why}", authority(url));
    let error = Error::new(ErrorKind::Network, message).with_help(
        "check the name and port, the network, and any proxy in HTTPS_PROXY or HTTP_PROXY",
    );
    Failure {
        error,
        kind: FailureKind::Unreachable,
    }
}

fn tls_failure(fault: &rustls::Error, host: &str) -> Failure {
    let directory = format!("~/.config/containers/certs.d/{host}/");

    match fault {
        rustls::Error::InvalidMessage(_) => Failure {
            error: host_error(host, "does not speak TLS").with_hint(RegistryHint::UseHttp),
            kind: FailureKind::NotTls,
        },
        rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer) => host_error(
            host,
            "has a certificate from an authority that is not trusted",
        )
        .with_hint(RegistryHint::TrustAuthority { directory })
        .into(),
        rustls::Error::InvalidCertificate(why) => host_error(
            host,
            &format!("has a certificate that is not valid ({why})"),
        )
        .with_hint(RegistryHint::ReplaceCertificate)
        .into(),
        rustls::Error::AlertReceived(
            AlertDescription::CertificateRequired
            | AlertDescription::BadCertificate
            | AlertDescription::UnknownCA,
        ) => host_error(host, "wants a client certificate that it trusts")
            .with_help(format!("put client.cert and client.key in {directory}"))
            .into(),
        other => host_error(host, &format!("failed the TLS handshake ({other})"))
            .with_help("check the server's TLS settings, and whether it wants a client certificate")
            .into(),
    }
}

fn host_error(host: &str, fault: &str) -> Error {
    Error::new(ErrorKind::Network, format!("{host} {fault}"))
}
