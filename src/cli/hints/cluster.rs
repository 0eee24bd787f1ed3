//! The flags and commands for next steps in reading clusters and comparing versions.

use crate::base::hint::ClusterHint;

pub(super) fn words(hint: &ClusterHint) -> String {
    match *hint {}
}
