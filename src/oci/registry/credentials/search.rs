//! Searches the settings, the credential files and their helpers for a repository's credentials.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::file::AuthFile;
use super::helper::CredentialHelper;
use super::key::host_of;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::RegistryHint;
use crate::disk::path_in;
use crate::oci::registry::paths;
use crate::oci::registry::secret::Credential;
use crate::oci::registry::settings::Settings;

/// The outcome of a search, with enough about it to explain a refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::oci::registry) enum Lookup {
    Found {
        credential: Credential,
        origin: String,
    },
    Missing {
        searched: Vec<String>,
    },
}

impl Lookup {
    pub(in crate::oci::registry) fn credential(&self) -> Option<&Credential> {
        match self {
            Self::Found { credential, .. } => Some(credential),
            Self::Missing { .. } => None,
        }
    }

    /// What to do if `host` denies access after this search.
    pub(in crate::oci::registry) fn hint(&self, host: &str) -> RegistryHint {
        let host = host.to_owned();
        match self {
            Self::Found { origin, .. } => RegistryHint::CheckCredentials {
                host,
                origin: origin.clone(),
            },
            Self::Missing { searched } => RegistryHint::LogIn {
                host,
                searched: searched.clone(),
            },
        }
    }
}

/// What each helper program said about one host. They may be slow, or prompt, so each is asked once.
#[derive(Default)]
pub(in crate::oci::registry) struct HelperAnswers {
    by_program: BTreeMap<String, Option<Credential>>,
}

impl HelperAnswers {
    /// A helper that had nothing, or failed, is not worth a second wait, and stays remembered.
    pub(in crate::oci::registry) fn forget_credentials(&mut self) {
        self.by_program.retain(|_, answer| answer.is_none());
    }

    /// `named_in` is the file that names the helper.
    async fn ask(
        &mut self,
        helper: &CredentialHelper,
        host: &str,
        named_in: &Path,
        settings: &Settings,
    ) -> Option<Credential> {
        if let Some(answer) = self.by_program.get(helper.program()) {
            return answer.clone();
        }

        let answer = match helper.get(host).await {
            Ok(answer) => answer,
            // Another file may still have a match, and a public image needs none.
            Err(error) => {
                let error = error.about(named_in.display());
                settings.observer.warn(&error.to_string());
                None
            }
        };
        self.by_program
            .insert(helper.program().to_owned(), answer.clone());
        answer
    }
}

/// `name` is a host, perhaps with a repository, and `answers` are those about that host.
pub(in crate::oci::registry) async fn look_up(
    name: &str,
    settings: &Settings,
    answers: &mut HelperAnswers,
) -> Result<Lookup> {
    let host = host_of(name);
    for (given_host, credential) in &settings.credentials {
        if given_host == host {
            return Ok(Lookup::Found {
                credential: credential.clone(),
                origin: "the command line".to_owned(),
            });
        }
    }

    if let Some(path) = &settings.auth_file
        && !path.exists()
    {
        let message = format!("the auth file {} does not exist", path.display());
        return Err(Error::new(ErrorKind::NotFound, message).with_help("check the path"));
    }

    let mut searched = Vec::new();
    for path in files_in_order(settings) {
        let file = AuthFile::open(&path)?;

        for helper_name in file.helpers(host) {
            let helper = CredentialHelper::new(helper_name, settings)?;
            if let Some(credential) = answers.ask(&helper, host, &path, settings).await {
                let origin = format!("{}, which {} names", helper.program(), path.display());
                return Ok(Lookup::Found { credential, origin });
            }
            searched.push(helper.program().to_owned());
        }

        if let Some(entry) = file.find(name)? {
            let origin = format!("the key `{}` in {}", entry.key, path.display());
            return Ok(Lookup::Found {
                credential: entry.credential,
                origin,
            });
        }
        searched.push(path.display().to_string());
    }
    Ok(Lookup::Missing { searched })
}

/// The credential files, in the order in which they are searched.
pub(super) fn files_in_order(settings: &Settings) -> Vec<PathBuf> {
    if let Some(only) = &settings.auth_file {
        return vec![only.clone()];
    }

    let candidates = [
        path_in("REGISTRY_AUTH_FILE"),
        paths::runtime_auth_file(),
        paths::in_containers_config("auth.json"),
        paths::docker_config_file(),
        paths::in_home(".dockercfg"),
    ];
    let mut files: Vec<PathBuf> = candidates.into_iter().flatten().collect();
    files.dedup();
    files
}
