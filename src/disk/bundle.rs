//! The public ways from a directory to a `Bundle`, and back.

use std::path::Path;

use super::read::read_bundle;
use super::write::write;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::olm::bundle::Bundle;

impl Bundle {
    /// Loads the bundle whose `manifests/` and `metadata/` are in `directory`.
    ///
    /// Fails if the directory cannot be read or is beyond a limit, but not because the bundle is
    /// invalid.
    ///
    /// ```
    /// let bundle = olm_bundle::Bundle::from_dir("fixtures/widget")?;
    /// assert_eq!(bundle.package(), Some("widget-operator"));
    /// assert_eq!(bundle.version(), Some("1.2.0"));
    /// # Ok::<(), olm_bundle::Error>(())
    /// ```
    pub fn from_dir(directory: impl AsRef<Path>) -> Result<Self> {
        let files = read_bundle(directory.as_ref(), Limits::default())?;
        Self::parse(files, None)
    }

    /// Writes the bundle's files into `directory`, which is created if need be.
    ///
    /// Each file is replaced whole or not at all. Other files there are kept.
    pub fn write_to(&self, directory: impl AsRef<Path>) -> Result<()> {
        write(self.files(), directory.as_ref())
    }
}
