//! Certificates, made afresh for each test.

use rcgen::{BasicConstraints, CertificateParams, DnType, IsCa, Issuer, KeyPair};

/// In PEM.
pub(crate) struct Identity {
    pub(crate) certificate: String,
    pub(crate) key: String,
}

pub(crate) struct Authority {
    pub(crate) certificate: String,
    issuer: Issuer<'static, KeyPair>,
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

impl Authority {
    pub(crate) fn new() -> Self {
        let parameters = parameters(&[], true);
        let key = KeyPair::generate().unwrap();
        Self {
            certificate: parameters.self_signed(&key).unwrap().pem(),
            issuer: Issuer::new(parameters, key),
        }
    }

    pub(crate) fn issue(&self, name: &str) -> Identity {
        let key = KeyPair::generate().unwrap();
        Identity {
            certificate: parameters(&[name], false)
                .signed_by(&key, &self.issuer)
                .unwrap()
                .pem(),
            key: key.serialize_pem(),
        }
    }
}
