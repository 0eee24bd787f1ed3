//! Finds out why a connection failed, from the errors that the libraries wrap in one another.

use std::error::Error as StdError;
use std::{fmt, io};

use rustls::{AlertDescription, CertificateError};

use super::certificates::CertificateFault;
use crate::base::error::describe_io;

/// The causes of an error, from the nearest to the deepest.
pub(crate) struct CauseChain<'a> {
    causes: Vec<&'a (dyn StdError + 'static)>,
}

impl<'a> CauseChain<'a> {
    pub(crate) fn below(error: &'a dyn StdError) -> Self {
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
    pub(crate) fn all<T: StdError + 'static>(&self) -> impl Iterator<Item = &T> {
        self.causes.iter().filter_map(|cause| cause.downcast_ref())
    }

    pub(crate) fn tls_fault(&self) -> Option<TlsFault> {
        self.all().next().map(TlsFault::of)
    }

    pub(crate) fn deepest_words(&self) -> String {
        let Some(deepest) = self.causes.last() else {
            return "no answer".to_owned();
        };
        match deepest.downcast_ref::<io::Error>() {
            Some(system) => describe_io(system),
            None => deepest.to_string(),
        }
    }
}

/// Why a handshake failed. Its words follow the server's name.
pub(crate) enum TlsFault {
    NotTls,
    UnknownAuthority,
    InvalidCertificate(String),
    ClientCertificateWanted,
    Other(String),
}

impl TlsFault {
    fn of(error: &rustls::Error) -> Self {
        match error {
            rustls::Error::InvalidMessage(_) => Self::NotTls,
            rustls::Error::InvalidCertificate(why) => Self::of_certificate(why),
            rustls::Error::AlertReceived(
                AlertDescription::CertificateRequired
                | AlertDescription::BadCertificate
                | AlertDescription::UnknownCA,
            ) => Self::ClientCertificateWanted,
            other => Self::Other(other.to_string()),
        }
    }

    fn of_certificate(why: &CertificateError) -> Self {
        let words = match why {
            CertificateError::Other(other) => match other.0.downcast_ref() {
                Some(CertificateFault::UnknownAuthority) => return Self::UnknownAuthority,
                _ => other.to_string(),
            },
            // This is about the handshake. ring gives the same answer for a short key.
            CertificateError::BadSignature => {
                "the server lacks its key, or that is RSA with under 2048 bits".to_owned()
            }
            other => other.to_string(),
        };
        Self::InvalidCertificate(words)
    }
}

impl fmt::Display for TlsFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotTls => f.write_str("does not speak TLS"),
            Self::UnknownAuthority => {
                f.write_str("has a certificate from an authority that is not trusted")
            }
            Self::InvalidCertificate(why) => {
                write!(f, "has a certificate that is not valid ({why})")
            }
            Self::ClientCertificateWanted => {
                f.write_str("wants a client certificate that it trusts")
            }
            Self::Other(why) => write!(f, "failed the TLS handshake ({why})"),
        }
    }
}
