//! Reads certificates and keys, however their files were saved.

use std::fmt::Display;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::base::error::{Error, Result};

/// Reads DER or PEM, and gives at least one certificate. `origin` names the bytes in an error.
pub(crate) fn certificates(
    bytes: &[u8],
    origin: impl Display,
) -> Result<Vec<CertificateDer<'static>>> {
    let whole = CertificateDer::from(bytes);
    let is_der = webpki::anchor_from_trusted_cert(&whole).is_ok();
    if is_der {
        return Ok(vec![whole.into_owned()]);
    }

    // As in Go, a damaged block does not spoil the others.
    let pem = tidy(bytes);
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(pem.as_bytes())
        .flatten()
        .collect();
    if certificates.is_empty() {
        return Err(
            Error::invalid(format!("{origin} holds no whole certificate")).with_help(
                "give it in DER, or as blocks from `BEGIN CERTIFICATE` to `END CERTIFICATE`",
            ),
        );
    }
    Ok(certificates)
}

/// The first unencrypted key. The parser's error is dropped, since it can quote the text.
pub(super) fn private_key(bytes: &[u8]) -> Option<PrivateKeyDer<'static>> {
    PrivateKeyDer::from_pem_slice(tidy(bytes).as_bytes()).ok()
}

/// Undoes UTF-16, byte order marks, indentation, and the joining of files with no line break.
fn tidy(bytes: &[u8]) -> String {
    let ascii: String = bytes
        .iter()
        .filter(|&&byte| byte != 0 && byte.is_ascii())
        .map(|&byte| char::from(byte))
        .collect();
    let separated = ascii.replace("-----BEGIN", "\n-----BEGIN");

    let lines: Vec<&str> = separated.split(['\n', '\r']).map(str::trim).collect();
    lines.join("\n")
}
