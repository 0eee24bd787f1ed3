//! Reads the keys that flags name, and the password of a private one.

use std::env::{self, VarError};
use std::path::Path;

use clap::Args;
use console::Term;
use zeroize::Zeroizing;

use super::stdin;
use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference};
use crate::disk;
use crate::oci::signing::{LockedKey, PrivateKey, PublicKey};
use crate::oci::store::Address;
use crate::workflow::session::Session;
use crate::workflow::signing;

const PASSWORD_VARIABLES: [&str; 2] = ["OLM_BUNDLE_KEY_PASSWORD", "COSIGN_PASSWORD"];

#[derive(Args)]
pub(super) struct SignKeyFlag {
    /// Sign the image with this private key: a file, or env://VARIABLE
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    sign_key: Option<String>,
}

/// A key that is ready before an image is stored, so that a wrong password stores nothing.
pub(super) struct PendingSignature<'a> {
    key: Option<PrivateKey>,
    destinations: &'a [Address],
    names: &'a [Reference],
}

impl SignKeyFlag {
    pub(super) fn prepare<'a>(
        &self,
        destinations: &'a [Address],
        names: &'a [Reference],
    ) -> Result<PendingSignature<'a>> {
        if self.sign_key.is_some() {
            signing::check_signable(destinations, names)?;
        }
        Ok(PendingSignature {
            key: self.sign_key.as_deref().map(private_key).transpose()?,
            destinations,
            names,
        })
    }
}

impl PendingSignature<'_> {
    /// `digest` is `None` if no image was made.
    pub(super) fn sign(self, digest: Option<&str>, session: &Session) -> Result<()> {
        let (Some(key), Some(digest)) = (&self.key, digest) else {
            return Ok(());
        };
        let digest = Digest::parse(digest).map_err(Error::corrupt)?;
        signing::sign_stored(session, &digest, self.destinations, self.names, key)
    }
}

pub(super) fn private_key(location: &str) -> Result<PrivateKey> {
    let about_key = |error: Error| error.about(location);
    let locked = LockedKey::parse(&read(location)?).map_err(about_key)?;

    let password = match password_in_environment()? {
        Some(password) => password,
        None => ask(&format!("Password of {location}"))?,
    };
    locked.unlock(&password).map_err(|error| {
        let [own, cosigns] = PASSWORD_VARIABLES;
        about_key(error).with_help(format!("{own} is read first, and then {cosigns}"))
    })
}

pub(super) fn public_keys(locations: &[String]) -> Result<Vec<PublicKey>> {
    let mut keys = Vec::new();
    for location in locations {
        let parsed = PublicKey::parse_all(&read(location)?);
        keys.extend(parsed.map_err(|error| error.about(location))?);
    }
    Ok(keys)
}

pub(super) fn new_password() -> Result<Zeroizing<String>> {
    if let Some(password) = password_in_environment()? {
        return Ok(password);
    }

    let password = ask("Password for the new key")?;
    if password != ask("The same again")? {
        return Err(Error::invalid("the two passwords differ").with_help("try again"));
    }
    Ok(password)
}

/// For a command that was given no key.
pub(super) fn keyless() -> Error {
    Error::invalid("there is no `--key`, and keyless signatures are not supported")
        .with_help("give a key, which `bundle keygen` can make, or use cosign")
}

fn read(location: &str) -> Result<Zeroizing<String>> {
    // Any other error would show the location, and so the key. No path has such a long part.
    let is_encoded = location.split(['/', '\\']).any(|part| part.len() > 255);
    if location.contains("-----") || location.contains('\n') || is_encoded {
        return Err(
            Error::invalid("a key itself was given in place of its name")
                .with_help("name a file, or write env://VARIABLE"),
        );
    }

    if let Some(name) = location.strip_prefix("env://") {
        return variable(name)?.ok_or_else(|| {
            Error::invalid(format!("the variable {name} is not set"))
                .with_help("put the text of the key into it")
        });
    }
    if let Some((service, _)) = location.split_once(':')
        && (location.contains("://") || service == "pkcs11")
    {
        let message =
            format!("keys in a service or a device, as in `{service}:`, are not supported");
        return Err(Error::invalid(message).with_help("use cosign for those"));
    }
    disk::read_text(Path::new(location)).map(Zeroizing::new)
}

fn password_in_environment() -> Result<Option<Zeroizing<String>>> {
    let mut set = PASSWORD_VARIABLES.into_iter().map(variable);
    set.find_map(Result::transpose).transpose()
}

fn variable(name: &str) -> Result<Option<Zeroizing<String>>> {
    match env::var(name) {
        Ok(value) => Ok(Some(Zeroizing::new(value))),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => Err(Error::invalid(format!("{name} is not UTF-8 text"))),
    }
}

fn ask(prompt: &str) -> Result<Zeroizing<String>> {
    let Some(answer) = stdin::ask(prompt, Term::read_secure_line)? else {
        let help = format!("set {}, which may be empty", PASSWORD_VARIABLES[0]);
        return Err(
            Error::invalid("there is no terminal to ask for the key's password on").with_help(help),
        );
    };
    Ok(Zeroizing::new(answer))
}
