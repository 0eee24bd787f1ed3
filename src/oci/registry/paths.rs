//! Where Docker and podman keep their files.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use crate::base::error::{Error, Result};
use crate::disk::{self, path_in};

/// Whether a file or a directory is there.
pub(super) enum PathState {
    Present,
    Absent,
    /// Mostly, a directory on the way to it is another user's.
    Unknown(Error),
}

pub(super) fn in_home(path: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(path))
}

/// A file or directory of the user's podman configuration.
pub(super) fn in_containers_config(name: &str) -> Option<PathBuf> {
    let config = path_in("XDG_CONFIG_HOME").or_else(|| in_home(".config"))?;
    Some(config.join("containers").join(name))
}

/// Where `podman login` writes.
#[cfg(target_os = "linux")]
pub(super) fn runtime_auth_file() -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;

    if let Some(directory) = path_in("XDG_RUNTIME_DIR") {
        return Some(directory.join("containers/auth.json"));
    }
    let user = fs::metadata("/proc/self").ok()?.uid();
    Some(format!("/run/containers/{user}/auth.json").into())
}

/// Where `podman login` writes.
#[cfg(not(target_os = "linux"))]
pub(super) fn runtime_auth_file() -> Option<PathBuf> {
    in_home(".config/containers/auth.json")
}

/// Where `docker login` writes.
pub(super) fn docker_config_file() -> Option<PathBuf> {
    let directory = path_in("DOCKER_CONFIG").or_else(|| in_home(".docker"))?;
    Some(directory.join("config.json"))
}

/// A host's directory in each `certs.d`, the user's first.
pub(super) fn certificate_directories(host: &str) -> Vec<PathBuf> {
    let parents = [
        in_containers_config("certs.d"),
        Some("/etc/containers/certs.d".into()),
        Some("/etc/docker/certs.d".into()),
    ];
    parents
        .into_iter()
        .flatten()
        .map(|parent| parent.join(host))
        .collect()
}

/// A directory's files with one extension, in name order.
pub(super) fn files_ending_in(directory: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    Ok(disk::list(directory)?
        .into_iter()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        // What cannot be looked at stays in, and its reader says why.
        .filter(|path| !matches!(disk::is_directory(path), Ok(true)))
        .collect())
}

/// A link that leads nowhere counts as absent.
pub(super) fn state_of(path: &Path) -> PathState {
    state_from(path, fs::metadata(path))
}

/// A directory counts as present only if it can be listed.
pub(super) fn state_of_directory(path: &Path) -> PathState {
    state_from(path, fs::read_dir(path))
}

fn state_from<T>(path: &Path, outcome: io::Result<T>) -> PathState {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};

    match outcome {
        Ok(_) => PathState::Present,
        // On Windows, no file's name can have the colon of `HOST:PORT`.
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | InvalidFilename) => {
            PathState::Absent
        }
        Err(cause) => {
            PathState::Unknown(Error::io(format_args!("read {}", path.display()), &cause))
        }
    }
}
