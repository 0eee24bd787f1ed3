//! Runs the `docker-credential-*` programs, which keep logins in a keychain or get them from a cloud.

use std::io;
use std::process::{self, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, Command};

use super::key::DOCKER_HUB_KEY;
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::observer::Observer;
use crate::base::reference::DOCKER_HUB;
use crate::base::wording::quote;
use crate::oci::registry::secret::{Credential, IDENTITY_TOKEN_USER, Secret};
use crate::oci::registry::settings::Settings;
use crate::oci::waiting::telling_of_wait;

/// The helpers' protocol has no exit code for an unknown login, only these words.
const NOT_FOUND: &str = "credentials not found";
const LONGEST_ANSWER: u64 = 1 << 20;

pub(super) struct CredentialHelper {
    program: String,
    timeout: Duration,
    observer: Observer,
}

/// How a helper ended, and what it printed.
struct HelperExit {
    status: process::ExitStatus,
    stdout: String,
}

impl CredentialHelper {
    /// `name` is what follows `docker-credential-`.
    pub(super) fn new(name: &str, settings: &Settings) -> Result<Self> {
        if name.contains(['/', '\\']) {
            let message = format!("the credential helper's name {} holds a path", quote(name));
            return Err(Error::invalid(message).with_help(
                "give only what follows `docker-credential-`, and put the program on PATH",
            ));
        }
        Ok(Self {
            program: format!("docker-credential-{name}"),
            timeout: settings.stall_timeout,
            observer: settings.observer.clone(),
        })
    }

    pub(super) fn program(&self) -> &str {
        &self.program
    }

    pub(super) async fn get(&self, host: &str) -> Result<Option<Credential>> {
        for server in spellings(host) {
            if let Some(answer) = self.run("get", server).await?
                && let Some(credential) = self.credential_in(&answer)?
            {
                return Ok(Some(credential));
            }
        }
        Ok(None)
    }

    pub(super) async fn store(&self, host: &str, user: &str, password: &Secret) -> Result<()> {
        let server = spellings(host)[0];
        let entry = json!({"ServerURL": server, "Username": user, "Secret": password.reveal()});
        self.run("store", &entry.to_string()).await?;
        Ok(())
    }

    /// Returns whether there was a login to erase.
    pub(super) async fn erase(&self, host: &str) -> Result<bool> {
        if self.get(host).await?.is_none() {
            return Ok(false);
        }

        let mut is_erased = false;
        for server in spellings(host) {
            if self.run("erase", server).await?.is_some() {
                is_erased = true;
            }
        }
        Ok(is_erased)
    }

    fn credential_in(&self, answer: &str) -> Result<Option<Credential>> {
        // The parser's error is dropped, since it can quote the answer.
        let answer: Value =
            serde_json::from_str(answer).map_err(|_| self.failed("did not answer in JSON"))?;
        let user = answer["Username"].as_str().unwrap_or_default();
        let secret = match answer["Secret"].as_str() {
            None | Some("") => return Ok(None),
            Some(secret) => Secret::new(secret),
        };

        if user == IDENTITY_TOKEN_USER {
            return Ok(Some(Credential::IdentityToken(secret)));
        }
        Ok(Some(Credential::Password {
            user: user.to_owned(),
            password: secret,
        }))
    }

    /// The program's output; `None` if it knows no such login.
    ///
    /// What it prints on failure may be secret, and is not shown.
    async fn run(&self, action: &str, input: &str) -> Result<Option<String>> {
        // On Windows, `Command` alone would not find a `.cmd` file, which gcloud's helper is.
        let program = which::which(&self.program).unwrap_or_else(|_| self.program.clone().into());
        let child = Command::new(program)
            .arg(action)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true)
            .spawn()
            .map_err(|cause| self.failed_with("cannot be started", cause))?;

        let what = format!("the credential helper {}", self.program);
        let conversation = telling_of_wait(&self.observer, &what, converse(child, input));
        let Ok(outcome) = tokio::time::timeout(self.timeout, conversation).await else {
            return Err(self.failed(&format!("gave no answer in {:?}", self.timeout)));
        };
        let exit = outcome.map_err(|cause| self.failed_with("cannot be read", cause))?;

        if exit.status.success() {
            Ok(Some(exit.stdout))
        } else if exit.stdout.contains(NOT_FOUND) {
            Ok(None)
        } else {
            Err(self.failed(&format!("failed ({})", exit.status)))
        }
    }

    fn failed(&self, how: &str) -> Error {
        let program = &self.program;
        Error::new(
            ErrorKind::Denied,
            format!("the credential helper {program} {how}"),
        )
        .with_help(format!("run `echo HOST | {program} get` to see why"))
    }

    fn failed_with(&self, how: &str, cause: io::Error) -> Error {
        self.failed(&format!("{how} ({})", describe_io(&cause)))
            .with_source(cause)
    }
}

/// Gives a helper its input, and waits for its answer.
async fn converse(mut child: Child, input: &str) -> io::Result<HelperExit> {
    if let Some(mut stdin) = child.stdin.take() {
        // A helper may answer without reading.
        let _ = stdin.write_all(input.as_bytes()).await;
    }

    let mut stdout = String::new();
    if let Some(pipe) = child.stdout.take() {
        pipe.take(LONGEST_ANSWER)
            .read_to_string(&mut stdout)
            .await?;
    }

    let status = child.wait().await?;
    Ok(HelperExit { status, stdout })
}

/// The names that a helper may know a host by. The first is the one that Docker stores.
fn spellings(host: &str) -> Vec<&str> {
    if host == DOCKER_HUB {
        vec![DOCKER_HUB_KEY, DOCKER_HUB, "index.docker.io"]
    } else {
        vec![host]
    }
}
