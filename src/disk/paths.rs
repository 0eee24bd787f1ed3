//! Questions about names and paths.

use std::env;
use std::path::{self, Path, PathBuf};

/// Temporary files start with this, so that those left by a killed process can be told and removed.
pub(crate) const TEMPORARY_PREFIX: &str = ".olm-bundle-";

/// The path in an environment variable, unless that is empty.
pub(crate) fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// The directory that a path lies in. For a bare name that is `.`, and not the empty path.
pub(crate) fn directory_of(path: &Path) -> &Path {
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// Whether `path`, which need not exist yet, is `directory` or lies below it.
pub(crate) fn is_within(path: &Path, directory: &Path) -> bool {
    match (without_links(path), without_links(directory)) {
        (Some(path), Some(directory)) => path.starts_with(directory),
        _ => false,
    }
}

/// An absolute path, with the links resolved in as much of it as exists.
fn without_links(path: &Path) -> Option<PathBuf> {
    let path = path::absolute(path).ok()?;
    for ancestor in path.ancestors() {
        if let Ok(real) = ancestor.canonicalize() {
            let rest = path.strip_prefix(ancestor).ok()?;
            return Some(real.join(rest));
        }
    }
    None
}

pub(crate) fn is_visible_yaml(name: &str) -> bool {
    !name.starts_with('.') && has_yaml_ending(name)
}

/// JSON is YAML too.
pub(super) fn has_yaml_ending(name: &str) -> bool {
    [".yaml", ".yml", ".json"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// On Windows, a `\` or a drive letter in one part of a path would lead elsewhere.
pub(super) fn is_portable(path: &str) -> bool {
    !cfg!(windows) || !path.contains(['\\', ':'])
}
