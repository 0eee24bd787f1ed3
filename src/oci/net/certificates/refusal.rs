//! Why a certificate is refused.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::UnixTime;
use rustls::{CertificateError, OtherError};
use x509_cert::der::{self, DateTime};

#[derive(Debug)]
pub(in crate::oci::net) enum CertificateFault {
    UnknownAuthority,
    Expired(UnixTime),
    NotValidYet(UnixTime),
    NotForServers,
    NotAnAuthority,
    ChainTooLong,
    NameNotPermitted,
    OldVersion,
    UnsupportedAlgorithm,
    UnknownExtension,
    /// In a library's words.
    Unreadable(String),
    /// The fault is that of a certificate further up the chain.
    OfIssuer(Box<Self>),
}

impl CertificateFault {
    pub(super) fn of_issuer(self) -> Self {
        Self::OfIssuer(Box::new(self))
    }
}

impl From<webpki::Error> for CertificateFault {
    fn from(error: webpki::Error) -> Self {
        use webpki::Error as Found;

        match error {
            // A trusted authority of the same name, but with another key, is not the issuer.
            Found::UnknownIssuer
            | Found::InvalidSignatureForPublicKey
            | Found::UnsupportedSignatureAlgorithmForPublicKeyContext(_) => Self::UnknownAuthority,
            Found::CertExpired { not_after, .. } => Self::Expired(not_after),
            Found::CertNotValidYet { not_before, .. } => Self::NotValidYet(not_before),
            Found::RequiredEkuNotFoundContext(_) => Self::NotForServers,
            Found::EndEntityUsedAsCa => Self::NotAnAuthority.of_issuer(),
            Found::PathLenConstraintViolated => Self::ChainTooLong.of_issuer(),
            Found::NameConstraintViolation => Self::NameNotPermitted,
            Found::UnsupportedCertVersion => Self::OldVersion,
            Found::UnsupportedSignatureAlgorithmContext(_) => Self::UnsupportedAlgorithm,
            Found::UnsupportedCriticalExtension => Self::UnknownExtension,
            other => Self::Unreadable(other.to_string()),
        }
    }
}

impl From<der::Error> for CertificateFault {
    fn from(error: der::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<CertificateFault> for rustls::Error {
    fn from(fault: CertificateFault) -> Self {
        CertificateError::Other(OtherError(Arc::new(fault))).into()
    }
}

impl fmt::Display for CertificateFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownAuthority => f.write_str("from an unknown authority"),
            Self::Expired(time) => write!(f, "expired at {}", date_of(*time)),
            Self::NotValidYet(time) => write!(f, "not valid before {}", date_of(*time)),
            Self::NotForServers => f.write_str("not meant for TLS servers"),
            Self::NotAnAuthority => f.write_str("not allowed to sign certificates"),
            Self::ChainTooLong => f.write_str("not allowed so many authorities below it"),
            Self::NameNotPermitted => f.write_str("for a name that its issuer may not certify"),
            Self::OldVersion => f.write_str("older than X.509 version 3, so it names no host"),
            Self::UnsupportedAlgorithm => f.write_str("signed with an unsupported algorithm"),
            Self::UnknownExtension => f.write_str("bound by an unsupported critical extension"),
            Self::Unreadable(why) => write!(f, "not understood: {why}"),
            Self::OfIssuer(fault) => write!(f, "its issuer is {fault}"),
        }
    }
}

impl std::error::Error for CertificateFault {}

fn date_of(time: UnixTime) -> String {
    match DateTime::from_unix_duration(Duration::from_secs(time.as_secs())) {
        Ok(date) => date.to_string(),
        Err(_) => format!("{} s after 1970", time.as_secs()),
    }
}
