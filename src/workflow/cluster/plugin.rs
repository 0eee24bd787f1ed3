//! Runs a kubeconfig's exec plugin, a program that prints a token or a client certificate.
//!
//! kube would run it three times for one connection, and it may prompt. What it prints, and its
//! arguments, can be secret, and are never shown.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::Arc;

use ::kube::config::{Cluster, ExecAuthCluster, ExecConfig, ExecInteractiveMode};
use secrecy::SecretString;
use serde_json::json;

use super::failure::described;
use crate::base::error::{Error, ErrorKind, Result, describe_io};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::oci::net::{ClientIdentity, pem};
use crate::yaml::Document;

/// It has at least one of the two.
pub(super) struct PluginLogin {
    pub(super) token: Option<SecretString>,
    pub(super) identity: Option<ClientIdentity>,
}

pub(super) fn run(exec: &ExecConfig, cluster: &Cluster) -> Result<PluginLogin> {
    let Some(program) = exec.command.as_deref() else {
        return Err(Error::invalid("the kubeconfig's `exec` has no `command`")
            .with_help("name the login plugin there"));
    };

    let outcome = command(program, exec, cluster)?.output();
    let output = outcome.map_err(|cause| {
        let help = exec
            .install_hint
            .as_deref()
            .unwrap_or("install it, or put it on PATH");
        failed(
            program,
            &format!("cannot be started ({})", describe_io(&cause)),
        )
        .with_help(help.trim())
    })?;
    if !output.status.success() {
        return Err(failed(program, &format!("failed ({})", output.status)));
    }
    login_in(output.stdout, program)
}

fn command(program: &str, exec: &ExecConfig, cluster: &Cluster) -> Result<Command> {
    // On Windows, `Command` alone would not find a `.cmd` file.
    let mut command = Command::new(which::which(program).unwrap_or_else(|_| program.into()));
    command.args(exec.args.iter().flatten());
    for variable in exec.env.iter().flatten() {
        if let Some(name) = variable.get("name") {
            command.env(name, variable.get("value").map_or("", String::as_str));
        }
    }

    let is_interactive = is_interactive(program, exec)?;
    command.stderr(Stdio::inherit());
    if is_interactive {
        command.stdin(Stdio::inherit());
    }

    let mut request = json!({
        "apiVersion": exec.api_version,
        "kind": "ExecCredential",
        "spec": {"interactive": is_interactive},
    });
    if exec.provide_cluster_info {
        let about = ExecAuthCluster::try_from(cluster).map_err(|cause| {
            failed(
                program,
                &format!("cannot be told of the cluster: {}", described(&cause)),
            )
        })?;
        request["spec"]["cluster"] = json!(about);
    }
    command.env("KUBERNETES_EXEC_INFO", request.to_string());
    Ok(command)
}

/// Whether the plugin may ask the user something.
fn is_interactive(program: &str, exec: &ExecConfig) -> Result<bool> {
    let has_terminal = io::stdin().is_terminal();
    match exec.interactive_mode {
        Some(ExecInteractiveMode::Never) => Ok(false),
        Some(ExecInteractiveMode::Always) if !has_terminal => {
            Err(failed(program, "needs a terminal")
                .with_help("run the command in one, or change the kubeconfig's `interactiveMode`"))
        }
        _ => Ok(has_terminal),
    }
}

/// Plugins print JSON, but kubectl takes YAML too.
fn login_in(output: Vec<u8>, program: &str) -> Result<PluginLogin> {
    let source = Source::new(program, output.into());
    let answer = Document::parse(Arc::new(source), &Limits::default())?;
    let status = answer.root().get("status");
    if !status.is_map() {
        return Err(failed(
            program,
            "did not print an ExecCredential with a status",
        ));
    }

    let token = match status.get("token").str() {
        "" => None,
        token => Some(SecretString::from(token)),
    };

    let mut identity = None;
    let certificate = status.get("clientCertificateData").str();
    if !certificate.is_empty() {
        let origin = format!("the answer of the login plugin {program}");
        let chain = pem::certificates(certificate.as_bytes(), &origin)?;
        let key = status.get("clientKeyData").str();
        identity = Some(ClientIdentity::new(chain, key.as_bytes(), &origin)?);
    }

    if token.is_none() && identity.is_none() {
        return Err(failed(program, "gave neither a token nor a certificate"));
    }
    Ok(PluginLogin { token, identity })
}

fn failed(program: &str, how: &str) -> Error {
    Error::new(
        ErrorKind::Denied,
        format!("the login plugin {program} {how}"),
    )
    .with_help("log in to the cluster's provider, and check that `kubectl version` works")
}
