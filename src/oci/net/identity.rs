//! Client certificates, and which of them a server is shown.

use std::fmt::Display;
use std::sync::Arc;

use rustls::SignatureScheme;
use rustls::client::ResolvesClientCert;
use rustls::pki_types::CertificateDer;
use rustls::sign::CertifiedKey;

use super::certificates::CertificateFields;
use super::pem;
use super::provider::crypto_provider;
use crate::base::error::{Error, Result};

/// A client certificate, with any intermediate ones and its key.
#[derive(Debug)]
pub(crate) struct ClientIdentity {
    certified: Arc<CertifiedKey>,
    /// The name of each certificate's issuer, in DER.
    issuers: Vec<Vec<u8>>,
}

impl ClientIdentity {
    /// `key_origin` names the key in an error.
    ///
    /// rustls has a constructor for this, but it refuses X.509 version 1, which is what
    /// `openssl x509 -req` long wrote.
    pub(crate) fn new(
        chain: Vec<CertificateDer<'static>>,
        key_pem: &[u8],
        key_origin: impl Display,
    ) -> Result<Self> {
        let unusable = |fault: &str| {
            Error::invalid(format!("{key_origin} {fault}"))
                .with_help("put the unencrypted PEM key of the client certificate there")
        };

        let key = pem::private_key(key_pem).ok_or_else(|| unusable("holds no private key"))?;
        let Ok(key) = crypto_provider().key_provider.load_private_key(key) else {
            return Err(unusable(
                "holds a damaged key, or a kind that is not supported",
            ));
        };

        let fields: Vec<_> = chain
            .iter()
            .map_while(|certificate| CertificateFields::parse(certificate).ok())
            .collect();
        if let Some(public_key) = key.public_key()
            && !fields.first().is_some_and(|own| own.has_key(&public_key))
        {
            return Err(unusable("does not fit its certificate"));
        }

        Ok(Self {
            issuers: fields
                .iter()
                .filter_map(CertificateFields::issuer)
                .collect(),
            certified: Arc::new(CertifiedKey::new(chain, key)),
        })
    }

    fn is_from_any(&self, authorities: &[&[u8]]) -> bool {
        self.issuers
            .iter()
            .any(|issuer| authorities.contains(&issuer.as_slice()))
    }
}

/// Shows a server the first certificate from an authority that it names, or else the first of all.
#[derive(Debug)]
pub(super) struct IdentityChooser(pub(super) Vec<ClientIdentity>);

impl ResolvesClientCert for IdentityChooser {
    fn resolve(&self, authorities: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let Self(identities) = self;
        let wanted = identities.iter().find(|own| own.is_from_any(authorities));
        Some(wanted.or(identities.first())?.certified.clone())
    }

    fn has_certs(&self) -> bool {
        !self.0.is_empty()
    }
}
