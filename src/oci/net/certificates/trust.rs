//! A set of trusted certificates, and whether it vouches for a server.

use std::cell::Cell;
use std::ptr;

use rustls::pki_types::{CertificateDer, SignatureVerificationAlgorithm, TrustAnchor, UnixTime};
use webpki::{
    EndEntityCert, ExtendedKeyUsageValidator, KeyPurposeId, KeyPurposeIdIter, VerifiedPath,
};

use super::ca_as_server::Unmarked;
use super::fields::{CertificateFields, SERVER_PURPOSES};
use super::refusal::CertificateFault;

#[derive(Debug, Default)]
pub(super) struct Trust {
    certificates: Vec<CertificateDer<'static>>,
    /// The name and key of each certificate, in the same order.
    anchors: Vec<TrustAnchor<'static>>,
}

/// What a server shows in the handshake, and when.
#[derive(Clone, Copy)]
pub(super) struct Presented<'a> {
    pub(super) certificate: &'a CertificateDer<'a>,
    pub(super) intermediates: &'a [CertificateDer<'a>],
    pub(super) now: UnixTime,
}

type Algorithms<'a> = &'a [&'a dyn SignatureVerificationAlgorithm];

impl Trust {
    /// As in Go, a certificate that cannot be parsed is left out.
    pub(super) fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut trust = Self::default();
        for certificate in certificates {
            if let Ok(anchor) = webpki::anchor_from_trusted_cert(&certificate) {
                trust.anchors.push(anchor.to_owned());
                trust.certificates.push(certificate);
            }
        }
        trust
    }

    /// Checks all but the server's name.
    pub(super) fn verify(
        &self,
        server: Presented<'_>,
        algorithms: Algorithms<'_>,
    ) -> Result<(), CertificateFault> {
        // A certificate that is itself trusted needs no issuer.
        if self.certificates.contains(server.certificate) {
            return CertificateFields::parse(server.certificate)?.check_use(server.now);
        }

        let Some(unmarked) = Unmarked::of(server.certificate) else {
            return self.find_chain(server, algorithms);
        };
        let adapted: Vec<_> = algorithms.iter().map(|own| unmarked.adapt(*own)).collect();
        let algorithms: Vec<_> = adapted.iter().map(|own| own as _).collect();
        let server = Presented {
            certificate: &unmarked.certificate,
            ..server
        };
        self.find_chain(server, &algorithms)
    }

    fn find_chain(
        &self,
        server: Presented<'_>,
        algorithms: Algorithms<'_>,
    ) -> Result<(), CertificateFault> {
        // When one chain is refused, webpki goes on to the next. It has no room for our reason.
        let reason = Cell::new(None);
        let judge = |chain: &VerifiedPath<'_>| {
            self.check_issuers(chain, server.now).map_err(|fault| {
                reason.set(Some(fault.of_issuer()));
                webpki::Error::UnknownIssuer
            })
        };

        let certificate = EndEntityCert::try_from(server.certificate)?;
        let outcome = certificate.verify_for_usage(
            algorithms,
            &self.anchors,
            server.intermediates,
            server.now,
            ServerPurpose,
            None,
            Some(&judge),
        );
        match outcome {
            Ok(_) => Ok(()),
            Err(error) => Err(reason.take().unwrap_or_else(|| error.into())),
        }
    }

    /// Holds each issuer, up to the trusted one, to the limits that it states.
    fn check_issuers(
        &self,
        chain: &VerifiedPath<'_>,
        now: UnixTime,
    ) -> Result<(), CertificateFault> {
        let root = self
            .anchors
            .iter()
            .position(|anchor| ptr::eq(anchor, chain.anchor()))
            .ok_or(CertificateFault::UnknownAuthority)?;
        let issuers = chain
            .intermediate_certificates()
            .map(|intermediate| intermediate.der())
            .chain([self.certificates[root].clone()]);

        for (authorities_below, issuer) in issuers.enumerate() {
            let fields = CertificateFields::parse(&issuer)?;
            fields.check_authority(authorities_below)?;
            fields.check_use(now)?;
        }
        Ok(())
    }
}

/// As webpki's check of a server's purposes, but a certificate may also be for any purpose.
struct ServerPurpose;

impl ExtendedKeyUsageValidator for ServerPurpose {
    fn validate(&self, purposes: KeyPurposeIdIter<'_, '_>) -> Result<(), webpki::Error> {
        let purposes: Vec<_> = purposes.collect::<Result<_, _>>()?;
        let is_for_servers = SERVER_PURPOSES
            .iter()
            .any(|own| purposes.contains(&KeyPurposeId::new(own.as_bytes())));

        if purposes.is_empty() || is_for_servers {
            return Ok(());
        }
        Err(webpki::Error::RequiredEkuNotFoundContext(
            webpki::RequiredEkuNotFoundContext {
                required: webpki::KeyUsage::server_auth(),
                present: purposes.iter().map(KeyPurposeId::to_decoded_oid).collect(),
            },
        ))
    }
}
