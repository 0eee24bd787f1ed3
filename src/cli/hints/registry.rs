//! The flags and commands for next steps in reaching registries and stores.

use crate::base::hint::RegistryHint;

pub(super) fn words(hint: &RegistryHint) -> String {
    match *hint {}
}
