//! The certificates and keys that a kubeconfig holds in base64, or names as files.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::base::error::{Error, Result};
use crate::disk;

pub(in crate::workflow::cluster) struct GivenBytes {
    pub(in crate::workflow::cluster) bytes: Vec<u8>,
    /// The field or the file, for messages.
    pub(in crate::workflow::cluster) origin: String,
}

/// The content of the field `NAME-data`, or else of the file that the field `NAME` names.
pub(in crate::workflow::cluster) fn data_or_file(
    name: &str,
    data: Option<&str>,
    file: Option<&str>,
) -> Result<Option<GivenBytes>> {
    if let Some(data) = data {
        let origin = format!("the kubeconfig's `{name}-data`");
        // The decoder's error is dropped, since it quotes a byte of what may be a key.
        let Ok(bytes) = BASE64_STANDARD.decode(data.replace(['\n', '\r', ' '], "")) else {
            return Err(Error::invalid(format!("{origin} is not base64"))
                .with_help("give the base64 of the whole PEM file there"));
        };
        return Ok(Some(GivenBytes { bytes, origin }));
    }

    let Some(path) = file else {
        return Ok(None);
    };
    let bytes = disk::read_bytes(Path::new(path))
        .map_err(|error| error.about(format_args!("the kubeconfig's `{name}`")))?;
    let origin = path.to_owned();
    Ok(Some(GivenBytes { bytes, origin }))
}
