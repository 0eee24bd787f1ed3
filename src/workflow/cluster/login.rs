//! Works out what a kubeconfig's user shows to the cluster: a token, a client certificate, or both.

use std::path::Path;

use ::kube::config::{AuthInfo, Cluster};
use secrecy::{ExposeSecret, SecretString};

use super::kubeconfig::data_or_file;
use super::plugin;
use crate::base::error::{Error, Result};
use crate::disk;
use crate::oci::net::{ClientIdentity, pem};

pub(super) struct ClusterLogin {
    /// What kube turns into headers. It has no files to read, and no plugin to run.
    pub(super) user: AuthInfo,
    pub(super) identity: Option<ClientIdentity>,
}

impl ClusterLogin {
    /// Reads the user's files, and runs the plugin if nothing else gives a login.
    pub(super) fn of(mut user: AuthInfo, cluster: &Cluster) -> Result<Self> {
        let mut identity = identity_of(&user)?;
        user.token = token_of(&user)?;
        user.token_file = None;

        let has_login = user.token.is_some() || user.username.is_some() || identity.is_some();
        if let Some(exec) = user.exec.take()
            && !has_login
        {
            let answer = plugin::run(&exec, cluster)?;
            user.token = answer.token;
            identity = answer.identity;
        }
        Ok(Self { user, identity })
    }

    /// For plain HTTP, over which kubectl sends no credentials. Whom to act as is no secret.
    pub(super) fn without_credentials(user: AuthInfo) -> Self {
        let user = AuthInfo {
            impersonate: user.impersonate,
            impersonate_uid: user.impersonate_uid,
            impersonate_groups: user.impersonate_groups,
            impersonate_user_extra: user.impersonate_user_extra,
            ..AuthInfo::default()
        };
        Self {
            user,
            identity: None,
        }
    }
}

/// The file comes first, since it is what gets renewed.
fn token_of(user: &AuthInfo) -> Result<Option<SecretString>> {
    let written = user
        .token
        .as_ref()
        .map(|token| token.expose_secret().trim());
    let written = written.filter(|token| !token.is_empty());
    let Some(path) = user.token_file.as_deref().map(Path::new) else {
        return Ok(written.map(SecretString::from));
    };

    match (disk::read_text(path), written) {
        (Ok(text), _) if !text.trim().is_empty() => Ok(Some(text.trim().into())),
        (_, Some(token)) => Ok(Some(token.into())),
        (Ok(_), None) => {
            let message = format!("the token file {} is empty", path.display());
            Err(Error::invalid(message).with_help("log in again"))
        }
        (Err(error), None) => Err(error.about("the kubeconfig's `tokenFile`")),
    }
}

fn identity_of(user: &AuthInfo) -> Result<Option<ClientIdentity>> {
    let data = user.client_certificate_data.as_deref();
    let Some(certificate) = data_or_file(
        "client-certificate",
        data,
        user.client_certificate.as_deref(),
    )?
    else {
        return Ok(None);
    };

    let data = user.client_key_data.as_ref().map(|key| key.expose_secret());
    let Some(key) = data_or_file("client-key", data, user.client_key.as_deref())? else {
        return Err(
            Error::invalid("the kubeconfig's user has a client certificate but no key")
                .with_help("add `client-key` or `client-key-data`"),
        );
    };

    let chain = pem::certificates(&certificate.bytes, certificate.origin)?;
    ClientIdentity::new(chain, &key.bytes, key.origin).map(Some)
}
