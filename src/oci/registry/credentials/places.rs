//! The places that may hold a login, in the order in which they are searched.

use std::env;
use std::path::{Path, PathBuf};

use super::file::AuthFile;
use crate::base::error::Result;
use crate::disk::path_in;
use crate::oci::registry::paths::{self, PathState};
use crate::oci::registry::registries_conf::RegistriesConf;
use crate::oci::registry::settings::Settings;

/// The variable in which CI systems give the content of a Docker configuration.
pub(super) const AUTH_VARIABLE: &str = "DOCKER_AUTH_CONFIG";
/// Among the `credential-helpers` of `registries.conf`, this name stands for the files.
const THE_FILES: &str = "containers-auth.json";

pub(super) enum LoginPlace {
    /// It need not exist.
    File(PathBuf),
    /// The content of `AUTH_VARIABLE`, which cannot be changed.
    Variable(AuthFile),
    /// A helper that `registries.conf` names.
    Helper(String),
}

/// Warns of each place that has to be left out.
pub(super) fn in_order(settings: &Settings) -> Result<Vec<LoginPlace>> {
    let mut names = RegistriesConf::load()?.credential_helpers;
    if names.is_empty() {
        names.push(THE_FILES.to_owned());
    }

    let mut places = Vec::from_iter(settings.auth_file.clone().map(LoginPlace::File));
    for name in names {
        if name != THE_FILES {
            places.push(LoginPlace::Helper(name));
        } else if settings.auth_file.is_none() {
            places.extend(usual_files(settings));
        }
    }
    Ok(places)
}

/// As for Docker, the variable comes just before Docker's own file.
fn usual_files(settings: &Settings) -> Vec<LoginPlace> {
    let mut of_podman = vec![
        path_in("REGISTRY_AUTH_FILE"),
        paths::runtime_auth_file(),
        paths::in_containers_config("auth.json"),
    ];
    of_podman.dedup();
    let of_docker = [paths::docker_config_file(), paths::in_home(".dockercfg")];

    let mut places = Vec::new();
    for path in of_podman.into_iter().flatten() {
        places.extend(unless_closed(path, settings));
    }
    places.extend(variable(settings));
    for path in of_docker.into_iter().flatten() {
        places.extend(unless_closed(path, settings));
    }
    places
}

/// A closed directory is no error: a container often has another user's home, and a public image
/// needs no login.
fn unless_closed(path: PathBuf, settings: &Settings) -> Option<LoginPlace> {
    if let PathState::Unknown(why) = paths::state_of(&path) {
        let warning = format!("{}; any login there is passed over", why.message());
        settings.observer.warn(&warning);
        return None;
    }
    Some(LoginPlace::File(path))
}

/// As for Docker, a malformed value is no error.
fn variable(settings: &Settings) -> Option<LoginPlace> {
    let value = env::var_os(AUTH_VARIABLE).filter(|value| !value.is_empty())?;
    let value = value.to_string_lossy();

    // A shell that fills the variable from a file keeps its byte order mark.
    let text = value.trim_start_matches('\u{feff}');
    match AuthFile::parse(text, Path::new(AUTH_VARIABLE)) {
        Ok(content) => Some(LoginPlace::Variable(content)),
        Err(error) => {
            settings.observer.warn(&format!(
                "{}, and is passed over; set the variable to the content of a config.json",
                error.message()
            ));
            None
        }
    }
}
