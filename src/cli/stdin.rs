//! Reads what is piped in.

use std::io::{self, IsTerminal, Read};

use console::Term;

use crate::base::error::{Error, Result};
use crate::base::limits::{Limit, Limits};
use crate::disk;

/// All of it, up to the size of a bundle.
pub(super) fn bytes(limits: &Limits) -> Result<Vec<u8>> {
    let most = limits.get(Limit::BundleBytes);

    let mut bytes = Vec::new();
    io::stdin()
        .take(most.saturating_add(1))
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::io("read stdin", &cause))?;

    let within_limit = limits.check(Limit::BundleBytes, bytes.len() as u64);
    within_limit.map_err(|error| error.about("stdin"))?;
    Ok(bytes)
}

pub(super) fn text(limits: &Limits) -> Result<String> {
    disk::decode_text(&bytes(limits)?).ok_or_else(|| {
        Error::invalid("stdin is not UTF-8 text").with_help("send UTF-8, not UTF-16")
    })
}

/// Whether it is something like the null device, which a job gets that is given no input.
#[cfg(unix)]
pub(super) fn is_device() -> bool {
    use std::fs::File;
    use std::os::fd::AsFd;
    use std::os::unix::fs::FileTypeExt;

    let file = io::stdin().as_fd().try_clone_to_owned().map(File::from);
    let found = file.and_then(|file| file.metadata());
    found.is_ok_and(|found| found.file_type().is_char_device())
}

/// Elsewhere, such a device passes for empty input.
#[cfg(not(unix))]
pub(super) fn is_device() -> bool {
    false
}

/// The user's answer to a prompt. `None` if there is no terminal to ask on.
pub(super) fn ask(prompt: &str, read: fn(&Term) -> io::Result<String>) -> Result<Option<String>> {
    let terminal = Term::stderr();
    if !io::stdin().is_terminal() || !terminal.is_term() {
        return Ok(None);
    }

    terminal
        .write_str(&format!("{prompt}: "))
        .and_then(|()| read(&terminal))
        .map(Some)
        .map_err(|cause| Error::io("read from the terminal", &cause))
}
