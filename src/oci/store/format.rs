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
        create_once(&root.join(self.name), self.content().as_bytes())
    }

    pub(crate) fn content(&self) -> String {
        format!("{{\"version\":{}}}\n", self.version)
    }

    /// A layout without the file is another tool's, and passes.
    pub(crate) fn check(&self, root: &Path) -> Result<()> {
        let path = root.join(self.name);
        if !disk::exists(&path)? {
            return Ok(());
        }
        self.check_content(disk::read_text(&path)?.as_bytes(), &path)
    }

    /// `path` is for the message.
    pub(crate) fn check_content(&self, content: &[u8], path: &Path) -> Result<()> {
        let found = match stated_version(content) {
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

fn stated_version(content: &[u8]) -> Option<u64> {
    let json: Value = serde_json::from_slice(content).ok()?;
    json["version"].as_u64()
}
