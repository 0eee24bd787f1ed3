//! Judges a server during the handshake.

use std::sync::LazyLock;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::verify_server_name;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{DigitallySignedStruct, SignatureScheme};

use super::refusal::CertificateFault;
use super::trust::{Presented, Trust};

/// Loading these takes longer than validating a bundle, so it waits for the first handshake that
/// needs them. `SSL_CERT_FILE` and `SSL_CERT_DIR` replace them.
static SYSTEM_TRUST: LazyLock<Trust> =
    LazyLock::new(|| Trust::new(rustls_native_certs::load_native_certs().certs));

/// Whether a server's certificate must be trusted and match its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CertificateCheck {
    Verify,
    Skip,
}

/// Whether the system's authorities count beside those that the user named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SystemRoots {
    Trusted,
    Ignored,
}

#[derive(Debug)]
pub(in crate::oci::net) struct CertificateVerifier {
    check: CertificateCheck,
    own_trust: Trust,
    system_roots: SystemRoots,
    algorithms: WebPkiSupportedAlgorithms,
}

impl CertificateVerifier {
    pub(in crate::oci::net) fn new(
        check: CertificateCheck,
        trusted: Vec<CertificateDer<'static>>,
        system_roots: SystemRoots,
        algorithms: WebPkiSupportedAlgorithms,
    ) -> Self {
        Self {
            check,
            own_trust: Trust::new(trusted),
            system_roots,
            algorithms,
        }
    }

    /// If neither our roots nor the system's accept the server, the more telling fault is given.
    fn verify_chain(&self, server: Presented<'_>) -> Result<(), CertificateFault> {
        let Err(own_fault) = self.own_trust.verify(server, self.algorithms.all) else {
            return Ok(());
        };
        if self.system_roots == SystemRoots::Ignored {
            return Err(own_fault);
        }

        let Err(system_fault) = SYSTEM_TRUST.verify(server, self.algorithms.all) else {
            return Ok(());
        };
        match own_fault {
            CertificateFault::UnknownAuthority => Err(system_fault),
            _ => Err(own_fault),
        }
    }
}

/// With no check, any key is as good as another, so its signature is not checked either. That lets
/// through the certificates and keys that webpki cannot read.
impl ServerCertVerifier for CertificateVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.check == CertificateCheck::Verify {
            // rustls would give the same refusal in less plain words.
            webpki::EndEntityCert::try_from(certificate).map_err(CertificateFault::from)?;

            self.verify_chain(Presented {
                certificate,
                intermediates,
                now,
            })?;
            verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.check == CertificateCheck::Skip {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.check == CertificateCheck::Skip {
            return Ok(HandshakeSignatureValid::assertion());
        }
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        let mut schemes = self.algorithms.supported_schemes();

        // ring lacks P-521, which does not matter if nothing is verified.
        let p521 = SignatureScheme::ECDSA_NISTP521_SHA512;
        if self.check == CertificateCheck::Skip && !schemes.contains(&p521) {
            schemes.push(p521);
        }
        schemes
    }
}
