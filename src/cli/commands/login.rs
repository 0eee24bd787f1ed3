//! `bundle login` and `bundle logout`.

use std::io::{self, Read};

use clap::Args;
use console::Term;
use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::wording::list;
use crate::cli::flags::OutputFlag;
use crate::cli::{App, ExitStatus, stdin};
use crate::disk;
use crate::oci::registry::credentials::CredentialKey;

const LONGEST_PASSWORD: u64 = 1 << 20;

#[derive(Args)]
pub(in crate::cli) struct LoginArguments {
    /// A registry, or a path in it that has its own login
    #[arg(value_name = "HOST[/PATH]")]
    registry: String,
    /// The user; asked for if it is not given
    #[arg(short, long, value_name = "NAME")]
    username: Option<String>,
    /// Read the password or token from standard input
    #[arg(long, requires = "username")]
    password_stdin: bool,
    /// The password; other users of the machine can see it, so prefer --password-stdin
    #[arg(
        short,
        long,
        conflicts_with = "password_stdin",
        allow_hyphen_values = true
    )]
    password: Option<String>,
    #[command(flatten)]
    output: OutputFlag,
}

#[derive(Args)]
pub(in crate::cli) struct LogoutArguments {
    /// What was given to `login`
    #[arg(value_name = "HOST[/PATH]")]
    registry: String,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn login(arguments: &LoginArguments, app: &App) -> Result<ExitStatus> {
    let key = CredentialKey::parse(&arguments.registry)?;
    let user = match &arguments.username {
        Some(user) => user.clone(),
        None => ask("Username", Term::read_line)?,
    };
    let password = match &arguments.password {
        Some(password) => password.clone(),
        None if arguments.password_stdin => read_password()?,
        None => ask("Password", Term::read_secure_line)?,
    };

    let session = &app.session;
    let place = session.block_on(session.client.log_in(&key, &user, &password))?;

    app.terminal.note(&format!(
        "Logged in to {key}; the credentials are in {place}"
    ));
    if arguments.output.is_json() {
        let json = json!({"registry": key.as_str(), "saved_in": place});
        app.terminal.print_json(&json)?;
    }
    Ok(ExitStatus::Done)
}

pub(in crate::cli) fn logout(arguments: &LogoutArguments, app: &App) -> Result<ExitStatus> {
    let key = CredentialKey::parse(&arguments.registry)?;

    let session = &app.session;
    let places = session.block_on(session.client.log_out(&key))?;

    let note = if places.is_empty() {
        format!("There was no login for {key}")
    } else {
        format!("Removed the login for {key} from {}", list(&places, "and"))
    };
    app.terminal.note(&note);
    if arguments.output.is_json() {
        let json = json!({"registry": key.as_str(), "removed_from": places});
        app.terminal.print_json(&json)?;
    }
    Ok(ExitStatus::Done)
}

/// Standard input, without the line break at its end.
fn read_password() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .take(LONGEST_PASSWORD)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::io("read the password", &cause))?;

    let Some(text) = disk::decode_text(&bytes) else {
        return Err(Error::invalid("the password is not UTF-8 text").with_help("pipe it as UTF-8"));
    };
    Ok(text.trim_end_matches(['\r', '\n']).to_owned())
}

fn ask(prompt: &str, read: fn(&Term) -> io::Result<String>) -> Result<String> {
    stdin::ask(prompt, read)?.ok_or_else(|| {
        Error::invalid("there is no terminal to ask for a login on")
            .with_help("pass `--username NAME --password-stdin`")
    })
}
