//! The forms of a path inside a volume or on a node.

use crate::lint::rules::shared::demands::words::*;

/// A path that does not lead out of the directory that it starts in.
pub(super) const INSIDE: Allowed = Text(stays_inside, "relative, with no `..`");

/// The path of a file that the kubelet writes. It keeps names that start with `..` for itself.
pub(super) const FILE_IN_VOLUME: Allowed = Text(is_free_for_file, "relative, with no `..`");

pub(super) const NO_STEP_UP: Allowed = Text(has_no_step_up, "free of `..`");

pub(super) fn stays_inside(path: &str) -> bool {
    !path.starts_with('/') && has_no_step_up(path)
}

fn is_free_for_file(path: &str) -> bool {
    stays_inside(path) && !path.starts_with("..")
}

fn has_no_step_up(path: &str) -> bool {
    path.split('/').all(|part| part != "..")
}
