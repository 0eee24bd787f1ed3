//! Gathers the certificates that the user gave for a registry: by name, and in `certs.d`.

use std::path::{Path, PathBuf};

use rustls::ClientConfig;
use rustls::pki_types::CertificateDer;

use super::paths::{self, PathState};
use crate::base::error::{Error, Result};
use crate::disk;
use crate::oci::net::{CertificateCheck, ClientIdentity, SystemRoots, TlsOptions, pem};

/// The TLS settings for asking `server` on behalf of `registry`.
///
/// The server is the registry itself, its token service or its storage. As in podman, the
/// registry's directory holds for all three, client certificates included.
pub(super) fn config(
    registry: &str,
    server: &str,
    ca_files: &[PathBuf],
    check: CertificateCheck,
    warn: &dyn Fn(&str),
) -> Result<ClientConfig> {
    let mut options = TlsOptions {
        check,
        trusted: Vec::new(),
        system_roots: SystemRoots::Trusted,
        identities: Vec::new(),
    };
    for path in ca_files {
        options.trusted.extend(read_certificates(path)?);
    }

    let mut directories = paths::certificate_directories(server);
    if registry != server {
        directories.extend(paths::certificate_directories(registry));
    }
    for directory in directories {
        // As podman does, this goes on without a closed one. `closed_directory` tells of it later.
        if let PathState::Present = paths::state_of_directory(&directory) {
            add_directory(&mut options, &directory, warn)?;
        }
    }
    options.into_config()
}

/// Why one of a host's directories was not read, if so. That may be why a handshake failed.
///
/// It is not worth a warning beforehand, since `/etc/docker` is often for root alone.
pub(super) fn closed_directory(host: &str) -> Option<Error> {
    for directory in paths::certificate_directories(host) {
        if let PathState::Unknown(why) = paths::state_of_directory(&directory) {
            return Some(why);
        }
    }
    None
}

fn add_directory(options: &mut TlsOptions, directory: &Path, warn: &dyn Fn(&str)) -> Result<()> {
    for path in paths::files_ending_in(directory, "crt")? {
        if let PathState::Absent = paths::state_of(&path) {
            warn(&format!(
                "{} leads nowhere; fix or remove the link",
                path.display()
            ));
            continue;
        }
        match pem::certificates(&disk::read_bytes(&path)?, path.display()) {
            Ok(certificates) => options.trusted.extend(certificates),
            Err(error) => warn(&error.to_string()),
        }
    }

    // The key of `NAME.cert` is in `NAME.key`.
    for path in paths::files_ending_in(directory, "cert")? {
        let key_path = path.with_extension("key");
        let key = disk::read_bytes(&key_path)?;
        let identity = ClientIdentity::new(read_certificates(&path)?, &key, key_path.display())?;
        options.identities.push(identity);
    }
    Ok(())
}

fn read_certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    pem::certificates(&disk::read_bytes(path)?, path.display())
}
