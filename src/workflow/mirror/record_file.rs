//! Reads a mirror's record from disk.

use std::path::{Path, PathBuf};

use super::formats::Record;
use crate::base::error::{Error, Result};
use crate::disk;

/// `path` is the record, or the directory of cluster files that holds it.
pub(super) fn read(path: &Path) -> Result<Record> {
    let file = locate(path)?;
    let record = Record::parse(&disk::read_text(&file)?);
    record.map_err(|error| error.about(file.display()))
}

fn locate(path: &Path) -> Result<PathBuf> {
    if !disk::is_directory(path)? {
        return Ok(path.to_owned());
    }

    let inside = path.join(Record::FILE);
    if !disk::is_file(&inside)? {
        let message = format!("{} has no {}", path.display(), Record::FILE);
        return Err(Error::invalid(message).with_help(
            "name the directory of the cluster files; for a mirror directory, write oci:DIR",
        ));
    }
    Ok(inside)
}
