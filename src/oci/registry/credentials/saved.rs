//! Saves a login where a search will find it first, and removes one from every place.

use std::path::Path;

use super::file::AuthFile;
use super::helper::CredentialHelper;
use super::key::CredentialKey;
use super::places::{self, AUTH_VARIABLE, LoginPlace};
use crate::base::error::{Error, Result};
use crate::base::hint::RegistryHint;
use crate::disk::path_in;
use crate::oci::registry::paths;
use crate::oci::registry::secret::Secret;
use crate::oci::registry::settings::Settings;

/// Returns the name of the file or the helper that has the login.
pub(crate) async fn save(
    key: &CredentialKey,
    user: &str,
    password: &Secret,
    settings: &Settings,
) -> Result<String> {
    let usual_file = settings
        .auth_file
        .clone()
        .or_else(|| path_in("REGISTRY_AUTH_FILE"))
        .or_else(paths::docker_config_file);

    for place in places::in_order(settings)? {
        match place {
            LoginPlace::Helper(name) => {
                return save_with_helper(&name, key, user, password, settings).await;
            }
            LoginPlace::Variable(content) => warn_if_in_variable(&content, key, settings),
            LoginPlace::File(path) => {
                // An older entry earlier in the search would hide the new one, so it is replaced.
                if Some(&path) == usual_file.as_ref()
                    || AuthFile::open(&path)?.has_match(key.as_str())
                {
                    return save_in_file(&path, key, user, password, settings).await;
                }
            }
        }
    }

    let error =
        Error::invalid("there is no home directory to keep the login in, or it may not be entered");
    Err(error.with_hint(RegistryHint::NameAuthFile))
}

/// Returns the names of the files and the helpers that had the login.
pub(crate) async fn remove(key: &CredentialKey, settings: &Settings) -> Result<Vec<String>> {
    let mut removed_from = Vec::new();

    for place in places::in_order(settings)? {
        match place {
            LoginPlace::Helper(name) => removed_from.extend(erase(&name, key, settings).await?),
            LoginPlace::Variable(content) => warn_if_in_variable(&content, key, settings),
            LoginPlace::File(path) => {
                let mut file = AuthFile::open(&path)?;
                for name in file.helpers(key.host()) {
                    removed_from.extend(erase(name, key, settings).await?);
                }
                if file.remove(key.as_str()) {
                    file.write()?;
                    removed_from.push(file.name());
                }
            }
        }
    }
    Ok(removed_from)
}

async fn save_in_file(
    path: &Path,
    key: &CredentialKey,
    user: &str,
    password: &Secret,
    settings: &Settings,
) -> Result<String> {
    let mut file = AuthFile::open(path)?;
    if let Some(helper_name) = file.helpers(key.host()).first() {
        return save_with_helper(helper_name, key, user, password, settings).await;
    }

    file.insert(key.as_str(), user, password);
    file.write()?;
    Ok(file.name())
}

async fn save_with_helper(
    helper_name: &str,
    key: &CredentialKey,
    user: &str,
    password: &Secret,
    settings: &Settings,
) -> Result<String> {
    let helper = CredentialHelper::new(helper_name, settings)?;
    helper.store(key.host(), user, password).await?;
    Ok(helper.program().to_owned())
}

/// Returns the helper's program if it had the login.
async fn erase(
    helper_name: &str,
    key: &CredentialKey,
    settings: &Settings,
) -> Result<Option<String>> {
    // Helpers know only hosts, and a host's login is not that of a path in it.
    if key.as_str() != key.host() {
        return Ok(None);
    }

    let helper = CredentialHelper::new(helper_name, settings)?;
    let is_erased = helper.erase(key.host()).await?;
    Ok(is_erased.then(|| helper.program().to_owned()))
}

fn warn_if_in_variable(content: &AuthFile, key: &CredentialKey, settings: &Settings) {
    if content.has_match(key.as_str()) {
        settings.observer.warn(&format!(
            "{AUTH_VARIABLE} has a login for {key}, which stays in use; unset it to change that"
        ));
    }
}
