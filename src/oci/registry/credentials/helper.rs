//! The `docker-credential-*` programs.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use super::{Credential, DOCKER_HUB_KEY, Secret};
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::reference::DOCKER_HUB;
use crate::base::wording::quote;
use crate::oci::registry::settings::Settings;

const NOT_FOUND: &str = "credentials not found";
const LONGEST_ANSWER: u64 = 1 << 20;

pub(super) struct Helper {
    program: String,
    timeout: Duration,
}

impl Helper {
    pub(super) fn new(name: &str, settings: &Settings) -> Result<Self> {
        if name.contains(['/', '\\']) {
            return Err(Error::invalid(format!(
                "the credential helper's name {} holds a path",
                quote(name)
            ))
            .with_help(
                "give only what follows `docker-credential-`, and put the program on PATH",
            ));
        }
        Ok(Self {
            program: format!("docker-credential-{name}"),
            timeout: settings.stall_timeout,
        })
    }

    pub(super) async fn get(&self, host: &str) -> Result<Option<Credential>> {
        for server in spellings(host) {
            let Some(answer) = self.run("get", server).await? else {
                continue;
            };
            let answer: Value =
                serde_json::from_str(&answer).map_err(|_| self.failed("did not answer in JSON"))?;
            let text = |field: &str| answer[field].as_str().unwrap_or_default();
            match (text("Username"), text("Secret")) {
                (_, "") => {}
                ("<token>", token) => {
                    return Ok(Some(Credential::IdentityToken(Secret::new(token))));
                }
                (user, password) => {
                    return Ok(Some(Credential::Password {
                        user: user.into(),
                        password: Secret::new(password),
                    }));
                }
            }
        }
        Ok(None)
    }

    pub(super) async fn store(&self, host: &str, user: &str, password: &Secret) -> Result<()> {
        let entry =
            json!({"ServerURL": spellings(host)[0], "Username": user, "Secret": password.reveal()});
        self.run("store", &entry.to_string()).await.map(drop)
    }

    /// Returns whether there was a login to erase.
    pub(super) async fn erase(&self, host: &str) -> Result<bool> {
        let mut erased = false;
        if self.get(host).await?.is_some() {
            for server in spellings(host) {
                erased |= self.run("erase", server).await?.is_some();
            }
        }
        Ok(erased)
    }

    /// The program's output; `None` if it knows no such login. What it prints on failure may be secret, and is not shown.
    async fn run(&self, action: &str, input: &str) -> Result<Option<String>> {
        let mut command = Command::new(&self.program);
        command
            .arg(action)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .kill_on_drop(true);
        let mut child = command.spawn().map_err(|cause| {
            self.failed(&format!("cannot be started ({})", describe_io(&cause)))
        })?;
        let exchange = async {
            if let Some(mut stdin) = child.stdin.take() {
                // A helper may answer without reading.
                let _ = stdin.write_all(input.as_bytes()).await;
            }
            let mut output = String::new();
            if let Some(stdout) = child.stdout.take() {
                stdout
                    .take(LONGEST_ANSWER)
                    .read_to_string(&mut output)
                    .await?;
            }
            child.wait().await.map(|status| (status, output))
        };
        match tokio::time::timeout(self.timeout, exchange).await {
            Ok(Ok((status, output))) if status.success() => Ok(Some(output)),
            Ok(Ok((_, output))) if output.contains(NOT_FOUND) => Ok(None),
            Ok(Ok((status, _))) => Err(self.failed(&format!("failed ({status})"))),
            Ok(Err(cause)) => {
                Err(self.failed(&format!("cannot be read ({})", describe_io(&cause))))
            }
            Err(_) => Err(self.failed(&format!("gave no answer in {:?}", self.timeout))),
        }
    }

    fn failed(&self, cause: &str) -> Error {
        Error::new(
            ErrorKind::Denied,
            format!("the credential helper {} {cause}", self.program),
        )
        .with_help(format!("run `echo HOST | {} get` to see why", self.program))
    }
}

fn spellings(host: &str) -> Vec<&str> {
    if host == DOCKER_HUB {
        vec![DOCKER_HUB_KEY, DOCKER_HUB, "index.docker.io"]
    } else {
        vec![host]
    }
}
