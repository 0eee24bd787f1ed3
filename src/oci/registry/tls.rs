//! Which certificates to trust, and which to show as our own, for one host.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{
    WantsClientCert, verify_server_cert_signed_by_trust_anchor, verify_server_name,
};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore,
    SignatureScheme,
};

use super::paths;
use crate::base::error::{Error, Result};
use crate::disk;

/// Loading these takes longer than validating a bundle, so it waits for the first handshake that
/// needs them. `SSL_CERT_FILE` and `SSL_CERT_DIR` replace them.
static SYSTEM_TRUST: LazyLock<Trust> =
    LazyLock::new(|| Trust::new(rustls_native_certs::load_native_certs().certs));

/// Whether a server's certificate must be trusted and match its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum CertificateCheck {
    Verify,
    Skip,
}

/// The TLS settings for a host: `ca_files`, and what its `certs.d` directories hold.
pub(super) fn config(
    host: &str,
    ca_files: &[PathBuf],
    check: CertificateCheck,
) -> Result<ClientConfig> {
    let mut authorities = Vec::new();
    for path in ca_files
        .iter()
        .chain(&paths::certificate_files(host, "crt"))
    {
        authorities.extend(read_certificates(path)?);
    }

    let provider = crypto_provider();
    let verifier = CertificateVerifier {
        check,
        own_trust: Trust::new(authorities),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|cause| {
            Error::invalid(format!("TLS cannot be set up: {cause}")).with_source(cause)
        })?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));

    match paths::certificate_files(host, "cert").first() {
        Some(certificate) => with_client_certificate(builder, certificate),
        None => Ok(builder.with_no_client_auth()),
    }
}

/// A program that has installed a provider, such as a FIPS one, has it used here too.
pub(crate) fn crypto_provider() -> Arc<CryptoProvider> {
    match CryptoProvider::get_default() {
        Some(installed) => installed.clone(),
        None => Arc::new(own_provider()),
    }
}

#[cfg(feature = "aws-lc")]
fn own_provider() -> CryptoProvider {
    rustls::crypto::aws_lc_rs::default_provider()
}

#[cfg(not(feature = "aws-lc"))]
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but far less C to build; see `aws-lc`"
)]
fn own_provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// The key of `NAME.cert` is in `NAME.key`.
fn with_client_certificate(
    builder: ConfigBuilder<ClientConfig, WantsClientCert>,
    certificate: &Path,
) -> Result<ClientConfig> {
    let key_path = certificate.with_extension("key");
    let key_text = disk::read_text(&key_path)?;
    // The parser's error is dropped, since it can quote the file.
    let key = PrivateKeyDer::from_pem_slice(key_text.as_bytes())
        .map_err(|_| unusable_key(&key_path, certificate, "holds no private key"))?;

    let chain = read_certificates(certificate)?;
    builder.with_client_auth_cert(chain, key).map_err(|cause| {
        unusable_key(&key_path, certificate, "does not fit its certificate").with_source(cause)
    })
}

fn unusable_key(key: &Path, certificate: &Path, fault: &str) -> Error {
    let help = format!(
        "put the unencrypted PEM key of {} there",
        certificate.display()
    );
    Error::invalid(format!("{} {fault}", key.display())).with_help(help)
}

/// Reads DER, or PEM however it was saved, indented or joined.
fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let bytes = disk::read_bytes(path)?;
    let is_der = ParsedCertificate::try_from(&CertificateDer::from(&bytes[..])).is_ok();
    if is_der {
        return Ok(vec![bytes.into()]);
    }

    let pem = tidy_pem(&bytes);
    let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    match parsed {
        Ok(certificates) if !certificates.is_empty() => Ok(certificates),
        _ => Err(
            Error::invalid(format!("{} holds no whole certificate", path.display())).with_help(
                "give a file in DER, or with blocks from `BEGIN CERTIFICATE` to `END CERTIFICATE`",
            ),
        ),
    }
}

/// Undoes UTF-16, byte order marks, indentation, and the joining of files with no line break.
fn tidy_pem(bytes: &[u8]) -> String {
    let ascii: String = bytes
        .iter()
        .filter(|&&byte| byte != 0 && byte.is_ascii())
        .map(|&byte| char::from(byte))
        .collect();
    let separated = ascii.replace("-----BEGIN", "\n-----BEGIN");

    let lines: Vec<&str> = separated.split(['\n', '\r']).map(str::trim).collect();
    lines.join("\n")
}

/// A set of trusted certificates.
#[derive(Debug)]
struct Trust {
    certificates: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
}

/// What a server shows in the handshake, and when.
struct Presented<'a> {
    certificate: &'a CertificateDer<'a>,
    parsed: &'a ParsedCertificate<'a>,
    intermediates: &'a [CertificateDer<'a>],
    now: UnixTime,
}

impl Trust {
    fn new(certificates: Vec<CertificateDer<'static>>) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(certificates.iter().cloned());
        Self {
            certificates,
            roots,
        }
    }

    fn verify(
        &self,
        server: &Presented<'_>,
        algorithms: &WebPkiSupportedAlgorithms,
    ) -> Result<(), rustls::Error> {
        let outcome = verify_server_cert_signed_by_trust_anchor(
            server.parsed,
            &self.roots,
            server.intermediates,
            server.now,
            algorithms.all,
        );
        if !outcome.as_ref().is_err_and(is_ca_as_server) {
            return outcome;
        }

        // `openssl req -x509` marks a server's certificate as a CA. The Go tools take it if it is
        // itself trusted. This fault is found only after the dates have passed their check.
        if self.certificates.contains(server.certificate) {
            Ok(())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }
}

fn is_ca_as_server(fault: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = fault else {
        return false;
    };
    other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity)
}

#[derive(Debug)]
struct CertificateVerifier {
    check: CertificateCheck,
    /// Trusted beside the system's roots.
    own_trust: Trust,
    algorithms: WebPkiSupportedAlgorithms,
}

impl CertificateVerifier {
    /// If neither our roots nor the system's accept the server, the more telling fault is given.
    fn verify_chain(&self, server: &Presented<'_>) -> Result<(), rustls::Error> {
        let Err(own_fault) = self.own_trust.verify(server, &self.algorithms) else {
            return Ok(());
        };
        let Err(system_fault) = SYSTEM_TRUST.verify(server, &self.algorithms) else {
            return Ok(());
        };

        if own_fault == CertificateError::UnknownIssuer.into() {
            Err(system_fault)
        } else {
            Err(own_fault)
        }
    }
}

impl ServerCertVerifier for CertificateVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.check == CertificateCheck::Skip {
            return Ok(ServerCertVerified::assertion());
        }

        let parsed = ParsedCertificate::try_from(certificate)?;
        self.verify_chain(&Presented {
            certificate,
            parsed: &parsed,
            intermediates,
            now,
        })?;
        verify_server_name(&parsed, name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
