//! Searches the settings, the credential files and their helpers for a repository's credentials.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::file::AuthFile;
use super::helper::CredentialHelper;
use super::key::host_of;
use super::places::{self, LoginPlace};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::RegistryHint;
use crate::oci::registry::paths::{self, PathState};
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
    /// Where to search, which is worked out and warned of only once.
    places: Option<Arc<[LoginPlace]>>,
}

impl HelperAnswers {
    /// A helper that had nothing, or failed, is not worth a second wait, and stays remembered.
    pub(in crate::oci::registry) fn forget_credentials(&mut self) {
        self.by_program.retain(|_, answer| answer.is_none());
    }

    fn places(&mut self, settings: &Settings) -> Result<Arc<[LoginPlace]>> {
        if let Some(places) = &self.places {
            return Ok(places.clone());
        }
        let places = places::in_order(settings)?;
        Ok(self.places.insert(places.into()).clone())
    }

    /// `named_in` is the file that names the helper.
    async fn ask(
        &mut self,
        helper: &CredentialHelper,
        host: &str,
        named_in: &str,
        settings: &Settings,
    ) -> Option<Credential> {
        if let Some(answer) = self.by_program.get(helper.program()) {
            return answer.clone();
        }

        let answer = match helper.get(host).await {
            Ok(answer) => answer,
            // Another file may still have a match, and a public image needs none.
            Err(error) => {
                let error = error.about(named_in);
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
        && let PathState::Absent = paths::state_of(path)
    {
        let message = format!("the auth file {} does not exist", path.display());
        return Err(Error::new(ErrorKind::NotFound, message).with_help("check the path"));
    }

    let places = answers.places(settings)?;
    let mut search = CredentialSearch {
        name,
        settings,
        answers,
        searched: Vec::new(),
    };
    for place in places.iter() {
        // Unboxed, this nests futures beyond the compiler's limit in programs that use the library.
        if let Some(found) = Box::pin(search.in_place(place)).await? {
            return Ok(found);
        }
    }
    Ok(Lookup::Missing {
        searched: search.searched,
    })
}

/// A search that is under way.
struct CredentialSearch<'a> {
    name: &'a str,
    settings: &'a Settings,
    answers: &'a mut HelperAnswers,
    /// The places that had no match.
    searched: Vec<String>,
}

impl CredentialSearch<'_> {
    async fn in_place(&mut self, place: &LoginPlace) -> Result<Option<Lookup>> {
        match place {
            LoginPlace::File(path) => self.in_file(&AuthFile::open(path)?).await,
            LoginPlace::Variable(content) => self.in_file(content).await,
            LoginPlace::Helper(name) => self.with_helper(name, "registries.conf").await,
        }
    }

    async fn in_file(&mut self, file: &AuthFile) -> Result<Option<Lookup>> {
        for helper_name in file.helpers(host_of(self.name)) {
            if let Some(found) = self.with_helper(helper_name, &file.name()).await? {
                return Ok(Some(found));
            }
        }

        let Some(entry) = file.find(self.name)? else {
            self.searched.push(file.name());
            return Ok(None);
        };
        Ok(Some(Lookup::Found {
            credential: entry.credential,
            origin: format!("the key `{}` in {}", entry.key, file.name()),
        }))
    }

    async fn with_helper(&mut self, helper_name: &str, named_in: &str) -> Result<Option<Lookup>> {
        let helper = CredentialHelper::new(helper_name, self.settings)?;
        let host = host_of(self.name);

        let Some(credential) = self
            .answers
            .ask(&helper, host, named_in, self.settings)
            .await
        else {
            self.searched.push(helper.program().to_owned());
            return Ok(None);
        };
        let origin = format!("{}, which {named_in} names", helper.program());
        Ok(Some(Lookup::Found { credential, origin }))
    }
}
