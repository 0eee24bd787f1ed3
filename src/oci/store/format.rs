//! The file in which a directory of ours states the version of its format.

use std::path::Path;

use super::layout::create_once;
use crate::base::error::{Error, Result};
use crate::disk;

pub(crate) struct FormatFile {
    pub(crate) name: &'static str,
    pub(crate) version: u64,
}

impl FormatFile {
    /// Leaves one that is there as it is.
    pub(crate) fn create(&self, root: &Path) -> Result<()> {
        create_once(
            &root.join(self.name),
            format!("{{\"version\":{}}}\n", self.version).as_bytes(),
        )
    }

    /// A layout without the file is another tool's, and passes.
    pub(crate) fn check(&self, root: &Path) -> Result<()> {
        let path = root.join(self.name);
        if !path.exists() {
            return Ok(());
        }
        let stated =
            serde_json::from_str::<serde_json::Value>(&disk::read_text(&path)?).unwrap_or_default();
        let found = match stated["version"].as_u64() {
            Some(version) if version == self.version => return Ok(()),
            Some(version) => format!("format version {version}"),
            None => "no format version that can be read".into(),
        };
        Err(Error::invalid(format!(
            "{} has {found}, and this program knows {}",
            path.display(),
            self.version
        ))
        .with_help("use the release that wrote it, or a newer one"))
    }
}
