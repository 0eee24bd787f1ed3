//! Explains failures below HTTP. Of a URL only the host is shown, since the rest may be secret.

use std::io;
use std::time::Duration;

use reqwest::Url;

use super::{Failure, FailureKind};
use crate::base::error::{Error, ErrorKind};
use crate::base::hint::RegistryHint;
use crate::oci::net::{CauseChain, Proxy, TlsFault};
use crate::oci::registry::tls;
use crate::oci::registry::urls::authority;

impl Failure {
    /// `how` completes "the connection to HOST …".
    pub(in crate::oci::registry) fn interrupted(url: &Url, how: &str) -> Self {
        let message = format!("the connection to {} {how}", route_to(url));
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

        let mut failure = if let Some(fault) = chain.tls_fault() {
            tls_failure(&fault, url)
        } else if cause.is_connect() && !chain.all::<io::Error>().any(is_hang_up) {
            cannot_connect(url, &chain.deepest_words())
        } else {
            Self::interrupted(url, &format!("broke ({})", chain.deepest_words()))
        };

        failure.error = failure.error.with_source(cause.without_url());
        failure
    }
}

fn is_hang_up(cause: &io::Error) -> bool {
    matches!(
        cause.kind(),
        io::ErrorKind::ConnectionReset | io::ErrorKind::UnexpectedEof | io::ErrorKind::BrokenPipe
    )
}

/// No request is sent if the proxy's URL is malformed, so that fault need not be told here.
fn proxy_for(url: &Url) -> Option<Proxy> {
    Proxy::from_environment(url).ok().flatten()
}

fn route_to(url: &Url) -> String {
    match proxy_for(url) {
        Some(proxy) => format!("{} through {proxy}", authority(url)),
        None => authority(url),
    }
}

fn cannot_connect(url: &Url, why: &str) -> Failure {
    let help = match proxy_for(url) {
        Some(proxy) => proxy.advice(),
        None => "check the name and port, the network, and whether it needs a proxy in HTTPS_PROXY"
            .to_owned(),
    };

    let message = format!("cannot connect to {}: {why}", route_to(url));
    Failure {
        error: Error::new(ErrorKind::Network, message).with_help(help),
        kind: FailureKind::Unreachable,
    }
}

fn tls_failure(fault: &TlsFault, url: &Url) -> Failure {
    let host = authority(url);
    let directory = format!("~/.config/containers/certs.d/{host}/");

    let mut message = match proxy_for(url) {
        // The libraries do not say which of the two handshakes failed.
        Some(proxy) if proxy.speaks_tls() => format!("{host}, or {proxy}, {fault}"),
        _ => format!("{host} {fault}"),
    };
    if matches!(
        fault,
        TlsFault::UnknownAuthority | TlsFault::ClientCertificateWanted
    ) && let Some(why) = tls::closed_directory(&host)
    {
        message = format!("{message} ({})", why.message());
    }

    let error = Error::new(ErrorKind::Network, message);
    match fault {
        TlsFault::NotTls => Failure {
            error: error.with_hint(RegistryHint::UseHttp),
            kind: FailureKind::NotTls,
        },
        TlsFault::UnknownAuthority => error
            .with_hint(RegistryHint::TrustAuthority { directory })
            .into(),
        TlsFault::InvalidCertificate(_) => error.with_hint(RegistryHint::ReplaceCertificate).into(),
        TlsFault::ClientCertificateWanted => error
            .with_help(format!("put client.cert and client.key in {directory}"))
            .into(),
        TlsFault::Other(_) => error
            .with_help("check the server's TLS settings, and whether it wants a client certificate")
            .into(),
    }
}
