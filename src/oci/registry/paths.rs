//! Where Docker and podman keep their files.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::base::error::Result;
use crate::disk::{self, path_in};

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

/// A host's files with one extension in the `certs.d` directories, the user's first.
pub(super) fn certificate_files(host: &str, extension: &str) -> Vec<PathBuf> {
    let directories = [
        in_containers_config("certs.d"),
        Some("/etc/containers/certs.d".into()),
        Some("/etc/docker/certs.d".into()),
    ];

    directories
        .into_iter()
        .flatten()
        .flat_map(|directory| files_ending_in(&directory.join(host), extension))
        .collect()
}

/// A directory's files with one extension, in name order. One that cannot be read has none.
pub(super) fn files_ending_in(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = disk::list(directory).unwrap_or_default();
    entries
        .into_iter()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

/// A configuration file's text; `None` if the file does not exist.
pub(super) fn read_if_present(path: &Path) -> Result<Option<String>> {
    // A directory that we may not enter is another user's, and holds nothing of ours.
    if fs::metadata(path).is_err() {
        return Ok(None);
    }
    disk::read_text(path).map(Some)
}
