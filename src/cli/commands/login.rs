//! `bundle login` and `logout`.

use std::io::{self, IsTerminal, Read};

use clap::Args;
use serde_json::json;

use crate::base::error::{Error, Result};
use crate::base::reference::{Reference, canonical_host, is_host};
use crate::base::wording::{UNSEEN_SPACES, list};
use crate::cli::flags::OutputFlag;
use crate::cli::{App, ExitStatus};
use crate::disk;
use crate::oci::registry::Network;
use crate::oci::registry::credentials::{self, Credential, Secret};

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
    let (host, key) = parse_key(&arguments.registry)?;
    let user = arguments
        .username
        .clone()
        .map_or_else(|| ask("Username", console::Term::read_line), Ok)?;
    let password = match &arguments.password {
        Some(password) => password.clone(),
        None if arguments.password_stdin => read_password()?,
        None => ask("Password", console::Term::read_secure_line)?,
    };
    if user.is_empty() || user.contains(':') || password.is_empty() {
        return Err(
            Error::invalid("the user or the password is empty, or the user has a `:`")
                .with_help("check the variables that they came from"),
        );
    }
    let advice = if password.trim() != password
        || password.contains('\n')
        || password.contains(UNSEEN_SPACES)
    {
        "the password has a line break, a no-break space or space at an end; nothing was saved"
    } else {
        "check the user and the password; nothing was saved"
    };
    let password = Secret::new(password);
    let mut settings = app.client.network().settings().clone();
    settings.credentials = vec![(
        host.clone(),
        Credential::Password {
            user: user.clone(),
            password: password.clone(),
        },
    )];
    let network = Network::new(settings);
    let refused = |error: Error| {
        if error.kind() == crate::ErrorKind::Denied {
            error.with_help(advice)
        } else {
            error
        }
    };
    app.block_on(network.check_login(&host))
        .map_err(|error| refused(error.about(&host)))?;
    let place = app.block_on(credentials::save(
        &key,
        &user,
        &password,
        network.settings(),
    ))?;
    app.terminal.note(&format!(
        "Logged in to {key}; the credentials are in {place}"
    ));
    if arguments.output.is_json() {
        app.terminal
            .print_json(&json!({"registry": key, "saved_in": place}))?;
    }
    Ok(ExitStatus::Done)
}

pub(in crate::cli) fn logout(arguments: &LogoutArguments, app: &App) -> Result<ExitStatus> {
    let (_, key) = parse_key(&arguments.registry)?;
    let places = app.block_on(credentials::remove(&key, app.client.network().settings()))?;
    app.terminal.note(&if places.is_empty() {
        format!("There was no login for {key}")
    } else {
        format!("Removed the login for {key} from {}", list(&places, "and"))
    });
    if arguments.output.is_json() {
        app.terminal
            .print_json(&json!({"registry": key, "removed_from": places}))?;
    }
    Ok(ExitStatus::Done)
}

/// The host, and the key that credentials are kept under. A URL stands for its host.
fn parse_key(text: &str) -> Result<(String, String)> {
    let name = text
        .split_once("://")
        .map_or(text.trim_end_matches('/'), |(_, rest)| {
            rest.split('/').next().unwrap_or(rest)
        });
    let (host, path) = name.split_at(name.find('/').unwrap_or(name.len()));
    let is_path = path.is_empty()
        || Reference::parse(&format!("localhost{path}"))
            .is_ok_and(|name| name.tag().is_none() && name.digest().is_none());
    if !is_host(host) || !is_path {
        // The text is not repeated, since it may be a URL with a password.
        return Err(Error::invalid("the registry's name is malformed")
            .with_help("write HOST[:PORT] or HOST/PATH, with no user and no tag"));
    }
    Ok((
        canonical_host(host).to_owned(),
        format!("{}{path}", canonical_host(host)),
    ))
}

fn read_password() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .take(1 << 20)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::io("read the password", &cause))?;
    let text = disk::decode_text(&bytes).ok_or_else(|| {
        Error::invalid("the password is not UTF-8 text").with_help("pipe it as UTF-8")
    })?;
    Ok(text.trim_end_matches(['\r', '\n']).to_owned())
}

fn ask(prompt: &str, read: fn(&console::Term) -> io::Result<String>) -> Result<String> {
    let terminal = console::Term::stderr();
    if !io::stdin().is_terminal() || !terminal.is_term() {
        return Err(Error::invalid("there is no terminal to ask for a login on")
            .with_help("pass `--username NAME --password-stdin`"));
    }
    terminal
        .write_str(&format!("{prompt}: "))
        .and_then(|()| read(&terminal))
        .map_err(|cause| Error::io("read from the terminal", &cause))
}
