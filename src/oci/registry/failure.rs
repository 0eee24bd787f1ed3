//! What went wrong with a request, in the user's terms, and whether to try again.

use std::error::Error as _;
use std::io;
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{StatusCode, Url};
use serde_json::Value;

use crate::base::error::{Error, ErrorKind, describe_io};

/// The outcome of one try.
pub(super) type Attempt<T> = Result<T, Failure>;

#[derive(Debug)]
pub(super) struct Failure {
    pub(super) error: Error,
    pub(super) cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The server answered with this status, and perhaps asked for a pause.
    Status(StatusCode, Option<Duration>),
    /// No connection could be made.
    Unreachable,
    /// The connection broke or stalled.
    Interrupted,
    /// The server does not speak TLS on this port.
    NotTls,
    Other,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            error,
            cause: Cause::Other,
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.error
    }
}

impl Failure {
    pub(super) fn status(&self) -> Option<u16> {
        match self.cause {
            Cause::Status(status, _) => Some(status.as_u16()),
            _ => None,
        }
    }

    pub(super) fn interrupted(url: &Url, how: &str) -> Self {
        let error = Error::new(
            ErrorKind::Network,
            format!("the connection to {} {how}", authority(url)),
        );
        Self {
            error: error.with_help("run the command again; what has arrived is kept"),
            cause: Cause::Interrupted,
        }
    }

    pub(super) fn stalled(url: &Url, timeout: Duration) -> Self {
        let failure = Self::interrupted(url, &format!("made no progress for {timeout:?}"));
        Self {
            error: failure
                .error
                .with_help("run the command again, or allow longer with `--stall-timeout`"),
            ..failure
        }
    }

    /// Explains a failure below HTTP. The URL's path and query, which may be secret, stay out of it.
    pub(super) fn of_transport(cause: &reqwest::Error, url: &Url) -> Self {
        let host = authority(url);
        let chain: Vec<_> = std::iter::successors(cause.source(), |&cause| {
            match cause.downcast_ref::<io::Error>() {
                Some(wrapper) => wrapper
                    .get_ref()
                    .map(|inner| inner as &(dyn std::error::Error + 'static)),
                None => cause.source(),
            }
        })
        .collect();
        // The content being sent failed at its own source.
        if let Some(own) = chain.iter().find_map(|cause| cause.downcast_ref::<Error>()) {
            return own.clone().into();
        }
        if let Some(tls) = chain
            .iter()
            .find_map(|cause| cause.downcast_ref::<rustls::Error>())
        {
            return Self::of_tls(tls, &host);
        }
        let system = chain
            .last()
            .and_then(|cause| cause.downcast_ref::<io::Error>());
        let detail = system
            .map(describe_io)
            .or(chain.last().map(ToString::to_string))
            .unwrap_or_else(|| "no answer".into());
        let broke = |cause: &io::Error| {
            matches!(
                cause.kind(),
                io::ErrorKind::ConnectionReset
                    | io::ErrorKind::UnexpectedEof
                    | io::ErrorKind::BrokenPipe
            )
        };
        if !cause.is_connect()
            || chain
                .iter()
                .filter_map(|cause| cause.downcast_ref())
                .any(broke)
        {
            return Self::interrupted(url, &format!("broke ({detail})"));
        }
        let error = Error::new(
            ErrorKind::Network,
            format!("cannot connect to {host}: {detail}"),
        );
        Self {
            error: error.with_help(
                "check the name and port, the network, and any proxy in HTTPS_PROXY or HTTP_PROXY",
            ),
            cause: Cause::Unreachable,
        }
    }

    fn of_tls(fault: &rustls::Error, host: &str) -> Self {
        use rustls::{AlertDescription as Alert, CertificateError, Error as Tls};
        let directory = format!("~/.config/containers/certs.d/{host}/");
        let (message, help) = match fault {
            Tls::InvalidMessage(_) => (
                "does not speak TLS".to_owned(),
                "if it serves plain HTTP, pass `--use-http`".to_owned(),
            ),
            Tls::InvalidCertificate(CertificateError::UnknownIssuer) => (
                "has a certificate from an authority that is not trusted".into(),
                format!(
                    "give the CA with `--ca-file`, or as ca.crt in {directory}; `--skip-tls-verify` turns the check off"
                ),
            ),
            Tls::InvalidCertificate(why) => (
                format!("has a certificate that is not valid ({why})"),
                "have it replaced; `--skip-tls-verify` turns the check off".into(),
            ),
            Tls::AlertReceived(
                Alert::CertificateRequired | Alert::BadCertificate | Alert::UnknownCA,
            ) => (
                "wants a client certificate that it trusts".into(),
                format!("put client.cert and client.key in {directory}"),
            ),
            other => (
                format!("failed the TLS handshake ({other})"),
                "check the server's TLS settings, and whether it wants a client certificate".into(),
            ),
        };
        let cause = if matches!(fault, Tls::InvalidMessage(_)) {
            Cause::NotTls
        } else {
            Cause::Other
        };
        Self {
            error: Error::new(ErrorKind::Network, format!("{host} {message}")).with_help(help),
            cause,
        }
    }

    /// Explains an HTTP error. The status decides; the body only adds the server's own words.
    pub(super) fn of_status(
        status: StatusCode,
        url: &Url,
        headers: &HeaderMap,
        words: &str,
    ) -> Self {
        let (kind, help) = match status.as_u16() {
            401 | 403 => (ErrorKind::Denied, "check the login and its rights"),
            404 => (ErrorKind::NotFound, "check the name"),
            413 => (
                ErrorKind::Network,
                "a proxy in front of the registry limits request bodies: raise that limit, or pass `--chunk-size 1M`",
            ),
            415 => (
                ErrorKind::Network,
                "the registry refuses this image format: build with the other `--format`, `oci` or `docker`",
            ),
            429 => (
                ErrorKind::Network,
                "the registry limits requests: wait, or log in for a higher quota",
            ),
            500.. => (
                ErrorKind::Network,
                "the fault is the server's; run the command again later",
            ),
            _ => (
                ErrorKind::Network,
                "run the command with `--verbose` to see the requests",
            ),
        };
        let wait = retry_after(headers);
        let mut message = format!("{} answered {status}", authority(url));
        message.extend((!words.is_empty()).then(|| format!(" ({words})")));
        message.extend(wait.map(|wait| format!(" and asks for a pause of {} s", wait.as_secs())));
        message.extend(
            header(headers, "ratelimit-limit").map(|quota| format!("; its quota is {quota}")),
        );
        Self {
            error: Error::new(kind, message).with_help(help),
            cause: Cause::Status(status, wait),
        }
    }
}

pub(super) fn is_transient(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 499 | 500 | 502..=504 | 522)
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = header(headers, RETRY_AFTER.as_str())?.trim();
    let until = || {
        Some(
            httpdate::parse_http_date(value)
                .ok()?
                .duration_since(SystemTime::now())
                .unwrap_or_default(),
        )
    };
    value.parse().ok().map(Duration::from_secs).or_else(until)
}

/// The host, with its port unless that is the scheme's.
pub(super) fn authority(url: &Url) -> String {
    format!(
        "{}{}",
        url.host_str().unwrap_or_default(),
        url.port()
            .map(|port| format!(":{port}"))
            .unwrap_or_default()
    )
}

/// What an error body says, on one line. Pages meant for browsers say nothing useful.
pub(super) fn words_of(body: &[u8]) -> String {
    let text = match serde_json::from_slice::<Value>(body) {
        Ok(json) => {
            let first = json["errors"].get(0).unwrap_or(&json);
            let fields = ["code", "error", "message", "error_description", "details"];
            fields
                .iter()
                .filter_map(|field| first[field].as_str())
                .collect::<Vec<_>>()
                .join(": ")
        }
        Err(_) if body.trim_ascii_start().starts_with(b"<") => String::new(),
        Err(_) => String::from_utf8_lossy(body).into_owned(),
    };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
