//! What every command gets: a terminal, and a session with the global flags as its settings.

use super::flags::{GlobalFlags, UploadMethod};
use super::terminal::Terminal;
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::observer::Observer;
use crate::base::reference::{canonical_host, is_host};
use crate::oci::registry::credentials::{Credential, Secret};
use crate::oci::registry::{Settings, UploadForm};
use crate::workflow::session::Session;

/// A command passes `session` to its workflow, and prints the result on `terminal`.
pub(crate) struct App {
    pub(super) terminal: Terminal,
    pub(super) session: Session,
}

impl App {
    pub(super) fn new(flags: &GlobalFlags, terminal: Terminal) -> Result<Self> {
        let limits = limits(flags)?;
        let credentials = given_values(&flags.creds)
            .map(credential_for_host)
            .collect::<Result<_>>()?;
        let observing = terminal.clone();

        let settings = Settings {
            use_http: flags.use_http,
            skip_tls_verify: flags.skip_tls_verify,
            ca_files: flags.ca_file.clone(),
            auth_file: flags.authfile.clone(),
            credentials,
            retries: flags.retries,
            stall_timeout: flags.stall_timeout,
            upload_form: upload_form(flags),
            recent_bytes: 0,
            limits,
            observer: Observer::new(move |notice| observing.show(notice)),
        };
        Ok(Self {
            terminal,
            session: Session::new(settings),
        })
    }
}

/// An environment variable that is set but empty gives its flag an empty value, which means none.
fn given_values(values: &[String]) -> impl Iterator<Item = &str> {
    values
        .iter()
        .map(String::as_str)
        .filter(|value| !value.is_empty())
}

fn limits(flags: &GlobalFlags) -> Result<Limits> {
    let mut limits = Limits::default();
    for setting in given_values(&flags.limit) {
        limits.set(setting)?;
    }
    Ok(limits)
}

fn upload_form(flags: &GlobalFlags) -> UploadForm {
    if let Some(size) = flags.chunk_size {
        return UploadForm::Chunks(size);
    }
    match flags.upload_with {
        UploadMethod::Put => UploadForm::Put,
        UploadMethod::Post => UploadForm::Post,
        UploadMethod::Patch => UploadForm::Patch,
    }
}

/// Parsed here and not by clap, whose error would repeat the password.
fn credential_for_host(text: &str) -> Result<(String, Credential)> {
    if let Some((host, login)) = text.split_once('=')
        && is_host(host)
        && let Some((user, password)) = login.split_once(':')
    {
        let credential = Credential::Password {
            user: user.to_owned(),
            password: Secret::new(password),
        };
        return Ok((canonical_host(host).to_owned(), credential));
    }
    Err(Error::invalid("`--creds` is malformed").with_help("write HOST=USER:PASSWORD"))
}
