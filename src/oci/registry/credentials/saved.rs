//! Saves a login where a search will find it first, and removes one from every place.

use std::path::PathBuf;

use super::file::AuthFile;
use super::helper::CredentialHelper;
use super::key::CredentialKey;
use super::search::files_in_order;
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
    let path = file_to_save_in(key, settings)?;
    let mut file = AuthFile::open(&path)?;

    if let Some(helper_name) = file.helpers(key.host()).first() {
        let helper = CredentialHelper::new(helper_name, settings)?;
        helper.store(key.host(), user, password).await?;
        return Ok(helper.program().to_owned());
    }

    file.insert(key.as_str(), user, password);
    file.write()?;
    Ok(path.display().to_string())
}

/// Returns the names of the files and the helpers that had the login.
pub(crate) async fn remove(key: &CredentialKey, settings: &Settings) -> Result<Vec<String>> {
    // Helpers know only hosts, and a host's login is not that of a path in it.
    let is_whole_host = key.as_str() == key.host();
    let mut places = Vec::new();

    for path in files_in_order(settings) {
        let mut file = AuthFile::open(&path)?;

        if is_whole_host {
            for helper_name in file.helpers(key.host()) {
                let helper = CredentialHelper::new(helper_name, settings)?;
                if helper.erase(key.host()).await? {
                    places.push(helper.program().to_owned());
                }
            }
        }

        if file.remove(key.as_str()) {
            file.write()?;
            places.push(path.display().to_string());
        }
    }
    Ok(places)
}

fn file_to_save_in(key: &CredentialKey, settings: &Settings) -> Result<PathBuf> {
    let usual = settings
        .auth_file
        .clone()
        .or_else(|| path_in("REGISTRY_AUTH_FILE"))
        .or_else(paths::docker_config_file);

    for path in files_in_order(settings) {
        // An older entry earlier in the search would hide the new one, so that one is replaced.
        if Some(&path) == usual.as_ref() || AuthFile::open(&path)?.has_match(key.as_str()) {
            return Ok(path);
        }
    }

    usual.ok_or_else(|| {
        Error::invalid("there is no home directory to keep the login in")
            .with_hint(RegistryHint::NameAuthFile)
    })
}
