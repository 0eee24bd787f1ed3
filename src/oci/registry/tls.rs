//! Whom to trust, and how to identify ourselves, for one host.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

use super::paths;
use crate::base::error::{Error, Result};
use crate::disk;

/// Loading these takes longer than validating a bundle, so it waits for the first handshake that needs them.
/// `SSL_CERT_FILE` and `SSL_CERT_DIR` replace them.
static SYSTEM: LazyLock<Trust> =
    LazyLock::new(|| Trust::new(rustls_native_certs::load_native_certs().certs));

pub(super) fn config(host: &str, ca_files: &[PathBuf], verify: bool) -> Result<ClientConfig> {
    let directories: Vec<PathBuf> = paths::certificate_directories(host).collect();
    let in_directories = |extension| {
        directories
            .iter()
            .flat_map(move |directory| paths::files_ending_in(directory, extension))
    };
    let own = ca_files
        .iter()
        .cloned()
        .chain(in_directories("crt"))
        .map(|path| certificates(&path))
        .collect::<Result<Vec<_>>>()?;
    let provider = crypto_provider();
    let verifier = Verifier {
        own: verify.then(|| Trust::new(own.concat())),
        algorithms: provider.signature_verification_algorithms,
    };
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder =
        builder.map_err(|cause| Error::invalid(format!("TLS cannot be set up: {cause}")))?;
    let builder = builder
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let Some(certificate) = in_directories("cert").next() else {
        return Ok(builder.with_no_client_auth());
    };
    let key_path = certificate.with_extension("key");
    let unusable = |cause: &str| {
        Error::invalid(format!("{} {cause}", key_path.display())).with_help(format!(
            "put the unencrypted PEM key of {} there",
            certificate.display()
        ))
    };
    let key = PrivateKeyDer::from_pem_slice(disk::read_text(&key_path)?.as_bytes())
        .map_err(|_| unusable("holds no private key"))?;
    builder
        .with_client_auth_cert(certificates(&certificate)?, key)
        .map_err(|_| unusable("does not fit its certificate"))
}

/// A program that has installed a provider, such as a FIPS one, has it used here too.
pub(crate) fn crypto_provider() -> Arc<CryptoProvider> {
    #[cfg(feature = "aws-lc")]
    let own = rustls::crypto::aws_lc_rs::default_provider;
    #[cfg(not(feature = "aws-lc"))]
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but far less C to build; see the feature `aws-lc`"
    )]
    let own = rustls::crypto::ring::default_provider;
    CryptoProvider::get_default()
        .cloned()
        .unwrap_or_else(|| Arc::new(own()))
}

/// From DER, or from PEM however it was saved, indented or joined.
fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let bytes = disk::read_bytes(path)?;
    if ParsedCertificate::try_from(&CertificateDer::from(&bytes[..])).is_ok() {
        return Ok(vec![bytes.into()]);
    }
    let visible: String = bytes
        .into_iter()
        .filter(|byte| (1..0x80).contains(byte))
        .map(char::from)
        .collect();
    let text = Vec::from_iter(
        visible
            .replace("-----BEGIN", "\n-----BEGIN")
            .split(['\n', '\r'])
            .map(str::trim),
    )
    .join("\n");
    let found = CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| {
        Error::invalid(format!("{} holds no whole certificate", path.display())).with_help(
            "give a file in DER, or with blocks from `BEGIN CERTIFICATE` to `END CERTIFICATE`",
        )
    })
}

#[derive(Debug)]
struct Trust {
    certificates: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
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
}

#[derive(Debug)]
struct Verifier {
    /// Trusted beside the system's roots; `None` if certificates are not checked.
    own: Option<Trust>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        server: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(own) = &self.own else {
            return Ok(ServerCertVerified::assertion());
        };
        let parsed = ParsedCertificate::try_from(server)?;
        let check = |trust: &Trust| match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &trust.roots,
            intermediates,
            now,
            self.algorithms.all,
        ) {
            // `openssl req -x509` marks a server's certificate as a CA. The Go tools take it if it is itself trusted.
            // This fault is found only after the dates have passed their check.
            Err(fault) if is_ca_as_server(&fault) && trust.certificates.contains(server) => Ok(()),
            Err(fault) if is_ca_as_server(&fault) => Err(CertificateError::UnknownIssuer.into()),
            outcome => outcome,
        };
        check(own).or_else(|fault| {
            if fault == CertificateError::UnknownIssuer.into() {
                check(&SYSTEM)
            } else {
                check(&SYSTEM).or(Err(fault))
            }
        })?;
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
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

fn is_ca_as_server(fault: &rustls::Error) -> bool {
    matches!(fault, rustls::Error::InvalidCertificate(CertificateError::Other(other))
        if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}
