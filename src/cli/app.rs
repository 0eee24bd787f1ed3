//! What every command gets: the flags resolved into settings, and a client whose runtime starts on first use.

use super::flags::{GlobalFlags, UploadMethod};
use super::terminal::Terminal;
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::observer::Observer;
use crate::base::reference::{canonical_host, is_host};
use crate::oci::registry::credentials::{Credential, Secret};
use crate::oci::registry::{Settings, UploadForm};
use crate::workflow::session::Session;

pub(crate) struct App {
    pub(super) terminal: Terminal,
    pub(super) session: Session,
}

impl App {
    pub(super) fn new(flags: &GlobalFlags, terminal: Terminal) -> Result<Self> {
        let mut limits = Limits::default();
        flags
            .limit
            .iter()
            .filter(|setting| !setting.is_empty())
            .try_for_each(|setting| limits.set(setting))?;
        let observing = terminal.clone();
        let settings = Settings {
            use_http: flags.use_http,
            skip_tls_verify: flags.skip_tls_verify,
            ca_files: flags.ca_file.clone(),
            auth_file: flags.authfile.clone(),
            credentials: flags
                .creds
                .iter()
                .filter(|text| !text.is_empty())
                .map(|text| credentials(text))
                .collect::<Result<_>>()?,
            retries: flags.retries,
            stall_timeout: flags.stall_timeout,
            upload_form: flags
                .chunk_size
                .map_or(upload_form(flags.upload_with), UploadForm::Chunks),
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

impl std::ops::Deref for App {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

fn upload_form(method: UploadMethod) -> UploadForm {
    match method {
        UploadMethod::Put => UploadForm::Put,
        UploadMethod::Post => UploadForm::Post,
        UploadMethod::Patch => UploadForm::Patch,
    }
}

/// Parsed here and not by clap, whose error would repeat the password.
fn credentials(text: &str) -> Result<(String, Credential)> {
    let parts = text
        .split_once('=')
        .filter(|(host, _)| is_host(host))
        .and_then(|(host, login)| Some((host, login.split_once(':')?)));
    let (host, (user, password)) = parts.ok_or_else(|| {
        Error::invalid("`--creds` is malformed").with_help("write HOST=USER:PASSWORD")
    })?;
    Ok((
        canonical_host(host).to_owned(),
        Credential::Password {
            user: user.to_owned(),
            password: Secret::new(password),
        },
    ))
}
