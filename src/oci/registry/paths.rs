//! Where Docker and podman keep their files.

use std::env;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::disk::path_in;

pub(super) fn in_home(path: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(path))
}

/// A file or directory of the user's podman configuration.
pub(super) fn in_containers_config(name: &str) -> Option<PathBuf> {
    Some(
        path_in("XDG_CONFIG_HOME")
            .or_else(|| in_home(".config"))?
            .join("containers")
            .join(name),
    )
}

/// Where `podman login` writes.
pub(super) fn runtime_auth_file() -> Option<PathBuf> {
    #[cfg(target_os = "linux")]
    return path_in("XDG_RUNTIME_DIR")
        .map(|directory| directory.join("containers/auth.json"))
        .or_else(|| {
            let user = std::os::unix::fs::MetadataExt::uid(&std::fs::metadata("/proc/self").ok()?);
            Some(format!("/run/containers/{user}/auth.json").into())
        });
    #[cfg(not(target_os = "linux"))]
    in_home(".config/containers/auth.json")
}

pub(super) fn docker_config_file() -> Option<PathBuf> {
    Some(
        path_in("DOCKER_CONFIG")
            .or_else(|| in_home(".docker"))?
            .join("config.json"),
    )
}

pub(super) fn certificate_directories(host: &str) -> impl Iterator<Item = PathBuf> {
    let system = ["/etc/containers/certs.d", "/etc/docker/certs.d"].map(PathBuf::from);
    in_containers_config("certs.d")
        .into_iter()
        .chain(system)
        .map(move |directory| directory.join(host))
}

/// The files of a directory that end in `.extension`, in name order. A directory that cannot be read has none.
pub(super) fn files_ending_in(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = crate::disk::list(directory)
        .unwrap_or_default()
        .into_iter()
        .map(|entry| entry.path());
    paths
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

/// A configuration file's text; `None` if the file does not exist.
pub(super) fn read_if_present(path: &Path) -> Result<Option<String>> {
    // A directory that we may not enter is another user's, and holds nothing of ours.
    if std::fs::metadata(path).is_err() {
        return Ok(None);
    }
    crate::disk::read_text(path).map(Some)
}
