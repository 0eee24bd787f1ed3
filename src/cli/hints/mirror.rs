//! The flags and commands for next steps in mirroring.

use crate::base::hint::MirrorHint;

pub(super) fn words(hint: &MirrorHint) -> String {
    match *hint {}
}
