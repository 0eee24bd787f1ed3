//! What the user may choose about how registries are reached, and who is told of progress.

use std::path::PathBuf;
use std::time::Duration;

use super::secret::Credential;
use crate::base::limits::Limits;
use crate::base::observer::Observer;

/// The requests that a blob is uploaded with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum UploadForm {
    /// POST, then one PUT with the content.
    #[default]
    Put,
    /// One POST with the content, which leaves no open upload behind if it is cut.
    Post,
    /// POST, one PATCH with the content, then an empty PUT.
    Patch,
    /// POST, PATCHes of this many bytes, then an empty PUT.
    Chunks(u64),
}

/// The choices that hold for every request of one client.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) use_http: bool,
    pub(crate) skip_tls_verify: bool,
    /// Certificates that are trusted beside those of the system.
    pub(crate) ca_files: Vec<PathBuf>,
    /// If set, the only file that credentials are looked up in.
    pub(crate) auth_file: Option<PathBuf>,
    /// Credentials by host, which come before any file.
    pub(crate) credentials: Vec<(String, Credential)>,
    /// How often a request is repeated after a transient failure.
    pub(crate) retries: u32,
    /// How long a connection may make no progress. A transfer as a whole has no limit.
    pub(crate) stall_timeout: Duration,
    pub(crate) upload_form: UploadForm,
    /// Room for manifests and small blobs that may be needed again in this run.
    pub(crate) recent_bytes: usize,
    pub(crate) limits: Limits,
    pub(crate) observer: Observer,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            use_http: false,
            skip_tls_verify: false,
            ca_files: Vec::new(),
            auth_file: None,
            credentials: Vec::new(),
            retries: 4,
            stall_timeout: Duration::from_secs(30),
            upload_form: UploadForm::default(),
            recent_bytes: 0,
            limits: Limits::default(),
            observer: Observer::default(),
        }
    }
}
