//! What a certificate says that it is good for.
//!
//! To webpki, a trusted certificate is only a name and a key. Go holds it to its own dates and
//! purposes, so that trusting one server's certificate does not make that server an authority.

use rustls::pki_types::UnixTime;
use x509_cert::certificate::{CertificateInner, Raw, TbsCertificateInner, Version};
use x509_cert::der::oid::ObjectIdentifier;
use x509_cert::der::oid::db::rfc5280::{ANY_EXTENDED_KEY_USAGE, ID_KP_SERVER_AUTH};
use x509_cert::der::{Decode, Encode};
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage};

use super::refusal::CertificateFault;

/// A certificate that lists its purposes must have one of these.
pub(super) const SERVER_PURPOSES: [ObjectIdentifier; 2] =
    [ID_KP_SERVER_AUTH, ANY_EXTENDED_KEY_USAGE];

/// The extensions that X.509 itself defines are below this.
const STANDARD_EXTENSIONS: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.29");

/// A parsed certificate, of any version.
pub(in crate::oci::net) struct CertificateFields(CertificateInner<Raw>);

impl CertificateFields {
    pub(in crate::oci::net) fn parse(der: &[u8]) -> Result<Self, CertificateFault> {
        Ok(Self(CertificateInner::from_der(der)?))
    }

    /// The issuer's name, in DER.
    pub(in crate::oci::net) fn issuer(&self) -> Option<Vec<u8>> {
        self.signed().issuer().to_der().ok()
    }

    pub(in crate::oci::net) fn has_key(&self, public_key: &[u8]) -> bool {
        let own = self.signed().subject_public_key_info().to_der();
        own.is_ok_and(|own| own == public_key)
    }

    /// Checks that the certificate may be part of a server's chain at this time.
    pub(super) fn check_use(&self, now: UnixTime) -> Result<(), CertificateFault> {
        let validity = self.signed().validity();
        let start = UnixTime::since_unix_epoch(validity.not_before.to_unix_duration());
        let end = UnixTime::since_unix_epoch(validity.not_after.to_unix_duration());
        if now < start {
            return Err(CertificateFault::NotValidYet(start));
        }
        if now > end {
            return Err(CertificateFault::Expired(end));
        }

        if let Some((_, ExtendedKeyUsage(purposes))) = self.signed().get_extension()?
            && !SERVER_PURPOSES.iter().any(|own| purposes.contains(own))
        {
            return Err(CertificateFault::NotForServers);
        }
        Ok(())
    }

    /// Checks that it may sign certificates, with so many authorities between it and the server.
    pub(super) fn check_authority(&self, authorities_below: usize) -> Result<(), CertificateFault> {
        // Older versions have no way to say what they are for.
        if self.signed().version() != Version::V3 {
            return Ok(());
        }

        for extension in self.signed().extensions().into_iter().flatten() {
            if extension.critical && extension.extn_id.parent() != Some(STANDARD_EXTENSIONS) {
                return Err(CertificateFault::UnknownExtension);
            }
        }

        if let Some((_, usage)) = self.signed().get_extension::<KeyUsage>()?
            && !usage.key_cert_sign()
        {
            return Err(CertificateFault::NotAnAuthority);
        }

        let constraints = match self.signed().get_extension::<BasicConstraints>()? {
            Some((_, constraints)) if constraints.ca => constraints,
            _ => return Err(CertificateFault::NotAnAuthority),
        };
        match constraints.path_len_constraint {
            Some(most) if authorities_below > most.into() => Err(CertificateFault::ChainTooLong),
            _ => Ok(()),
        }
    }

    /// The encoded extension that marks the certificate as a CA, if one does.
    pub(super) fn ca_mark(&self) -> Option<Vec<u8>> {
        let (_, constraints) = self.signed().get_extension::<BasicConstraints>().ok()??;
        if constraints.ca {
            constraints.to_der().ok()
        } else {
            None
        }
    }

    fn signed(&self) -> &TbsCertificateInner<Raw> {
        self.0.tbs_certificate()
    }
}
