//! What a mirror should hold. It says nothing of one run, so equal selections give equal bytes.

use serde::{Deserialize, Serialize};

use super::{Kind, Use};
use crate::base::error::{Error, Result};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    version: u64,
    pub(crate) images: Vec<RecordedImage>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RecordedImage {
    pub(crate) source: String,
    pub(crate) kind: Kind,
    /// Null for a tag that was not resolved.
    pub(crate) digest: Option<String>,
    /// A repository, or `oci:DIR`.
    pub(crate) destination: String,
    pub(crate) tags: Vec<String>,
    pub(crate) found_in: Vec<Use>,
    pub(crate) attachments: Vec<RecordedAttachment>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RecordedAttachment {
    pub(crate) digest: String,
    pub(crate) subject: String,
    /// Null for a referrer.
    pub(crate) tag: Option<String>,
}

impl Record {
    pub(crate) const FILE: &str = "record.json";

    pub(crate) fn new(images: Vec<RecordedImage>) -> Self {
        Self {
            version: VERSION,
            images,
        }
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let malformed = |cause: serde_json::Error| {
            Error::invalid(format!("it is not a mirror's record ({cause})")).with_help(format!(
                "name the {} that `--manifests-dir` wrote, or oci:DIR",
                Self::FILE
            ))
        };
        let whole: serde_json::Value = serde_json::from_str(text).map_err(malformed)?;
        if let Some(version) = whole["version"]
            .as_u64()
            .filter(|version| *version > VERSION)
        {
            return Err(Error::invalid(format!(
                "it has format version {version}, and this program knows {VERSION}"
            ))
            .with_help("use a newer release"));
        }
        serde_json::from_value(whole).map_err(malformed)
    }
}
