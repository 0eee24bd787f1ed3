//! The file in which a directory of ours states the version of its format.

use std::path::Path;

use serde_json::Value;

use super::layout::create_once;
use crate::base::error::{Error, Result};
use crate::disk;

/// The file's name, and the version that this program reads and writes.
pub(crate) struct FormatFile {
    pub(crate) name: &'static str,
    pub(crate) version: u64,
}

impl FormatFile {
    /// Leaves one that is there as it is.
    pub(crate) fn create(&self, root: &Path) -> Result<()> {
        let content = format!("{{\"version\":{}}}\n", self.version);
        create_once(&root.join(self.name), content.as_bytes())
    }

    /// A layout without the file is another tool's, and passes.
    pub(crate) fn check(&self, root: &Path) -> Result<()> {
        let path = root.join(self.name);
        if !disk::exists(&path)? {
            return Ok(());
        }

        let found = match stated_version(&disk::read_text(&path)?) {
            Some(version) if version == self.version => return Ok(()),
            Some(version) => format!("format version {version}"),
            None => "no format version that can be read".to_owned(),
        };
        let message = format!(
            "{} has {found}, and this program knows {}",
            path.display(),
            self.version
        );
        Err(Error::invalid(message).with_help("use the release that wrote it, or a newer one"))
    }
}

fn stated_version(text: &str) -> Option<u64> {
    let json: Value = serde_json::from_str(text).ok()?;
    json["version"].as_u64()
}
