//! Logs in to a registry, by saving credentials that it takes, and logs out again.

use super::Client;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::wording::UNSEEN_SPACES;
use crate::oci::registry::credentials::{self, CredentialKey};
use crate::oci::registry::{Credential, Secret};

impl Client {
    /// Returns the name of the file or the helper that the login was saved in.
    pub(crate) async fn log_in(
        &self,
        key: &CredentialKey,
        user: &str,
        password: &str,
    ) -> Result<String> {
        if user.is_empty() || user.contains(':') || password.is_empty() {
            return Err(
                Error::invalid("the user or the password is empty, or the user has a `:`")
                    .with_help("check the variables that they came from"),
            );
        }

        let host = key.host();
        let secret = Secret::new(password);
        let credential = Credential::Password {
            user: user.to_owned(),
            password: secret.clone(),
        };
        let trial = self
            .clone()
            .changed(|settings| settings.credentials = vec![(host.to_owned(), credential)]);

        match trial.network.check_login(host).await {
            Ok(()) => credentials::save(key, user, &secret, self.settings()).await,
            Err(error) if error.kind() == ErrorKind::Denied => {
                Err(error.about(host).with_help(help_for_refused(password)))
            }
            Err(error) => Err(error.about(host)),
        }
    }

    /// Returns the names of the files and the helpers that the login was removed from.
    pub(crate) async fn log_out(&self, key: &CredentialKey) -> Result<Vec<String>> {
        credentials::remove(key, self.settings()).await
    }
}

fn help_for_refused(password: &str) -> &'static str {
    let has_stray_space =
        password.trim() != password || password.contains('\n') || password.contains(UNSEEN_SPACES);
    if has_stray_space {
        "the password has a line break, a no-break space or space at an end; nothing was saved"
    } else {
        "check the user and the password; nothing was saved"
    }
}
