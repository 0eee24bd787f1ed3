//! Certificates, made afresh for each test.

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair, SigningKey};
use x509_cert::der::asn1::{Any, BitString};
use x509_cert::der::{Decode, Encode};

/// In PEM.
pub(crate) struct Identity {
    pub(crate) certificate: String,
    pub(crate) key: String,
}

pub(crate) struct Authority {
    pub(crate) certificate: String,
    issuer: Issuer<'static, KeyPair>,
    /// The intermediate certificates that go along with those that it issues.
    chain: String,
}

pub(crate) fn parameters(names: &[&str], is_ca: bool) -> CertificateParams {
    let names: Vec<String> = names.iter().map(|name| name.to_string()).collect();
    let mut parameters = CertificateParams::new(names).unwrap();

    let mut common_name = "test subject";
    if is_ca {
        common_name = "test authority";
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    }
    parameters
        .distinguished_name
        .push(DnType::CommonName, common_name);
    parameters
}

pub(crate) fn self_signed(parameters: &CertificateParams) -> Identity {
    let key = KeyPair::generate().unwrap();
    Identity {
        certificate: parameters.self_signed(&key).unwrap().pem(),
        key: key.serialize_pem(),
    }
}

pub(crate) fn to_der(pem: &str) -> Vec<u8> {
    let base64: String = pem.lines().filter(|line| !line.starts_with('-')).collect();
    BASE64_STANDARD.decode(base64).unwrap()
}

pub(crate) fn to_pem(der: &[u8]) -> String {
    let base64 = BASE64_STANDARD.encode(der);
    format!("-----BEGIN CERTIFICATE-----\n{base64}\n-----END CERTIFICATE-----\n")
}

impl Authority {
    pub(crate) fn new() -> Self {
        Self::with(parameters(&[], true))
    }

    pub(crate) fn named(name: &str) -> Self {
        let mut parameters = parameters(&[], true);
        parameters.distinguished_name.push(DnType::CommonName, name);
        Self::with(parameters)
    }

    pub(crate) fn with(parameters: CertificateParams) -> Self {
        let key = KeyPair::generate().unwrap();
        Self {
            certificate: parameters.self_signed(&key).unwrap().pem(),
            issuer: Issuer::new(parameters, key),
            chain: String::new(),
        }
    }

    /// An issuer below this one, whether or not its parameters allow it to be one.
    pub(crate) fn intermediate(&self, mut parameters: CertificateParams) -> Self {
        parameters
            .distinguished_name
            .push(DnType::CommonName, "test intermediate");
        let key = KeyPair::generate().unwrap();
        let certificate = parameters.signed_by(&key, &self.issuer).unwrap().pem();
        Self {
            chain: format!("{certificate}{}", self.chain),
            certificate,
            issuer: Issuer::new(parameters, key),
        }
    }

    pub(crate) fn issue(&self, name: &str) -> Identity {
        self.sign(&parameters(&[name], false))
    }

    pub(crate) fn sign(&self, parameters: &CertificateParams) -> Identity {
        let key = KeyPair::generate().unwrap();
        let own = parameters.signed_by(&key, &self.issuer).unwrap().pem();
        Identity {
            certificate: own + &self.chain,
            key: key.serialize_pem(),
        }
    }

    /// rcgen writes only version 3, so one of its certificates is cut down and signed again.
    pub(crate) fn issue_version_1(&self) -> Identity {
        let newer = self.issue("old.example");
        let mut parts = Vec::<Any>::from_der(&to_der(&newer.certificate)).unwrap();

        // The first field is the version, and the last the extensions.
        let fields: Vec<Any> = parts[0].decode_as().unwrap();
        let signed = fields[1..fields.len() - 1].to_vec().to_der().unwrap();
        let signature = self.issuer.key().sign(&signed).unwrap();

        parts[0] = Any::from_der(&signed).unwrap();
        parts[2] = Any::encode_from(&BitString::from_bytes(&signature).unwrap()).unwrap();
        Identity {
            certificate: to_pem(&parts.to_der().unwrap()),
            key: newer.key,
        }
    }
}
