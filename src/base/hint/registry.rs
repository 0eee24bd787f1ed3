//! Next steps in reaching registries and stores.

use crate::base::wording::list;

#[derive(Clone, Debug)]
pub(crate) enum RegistryHint {
    /// A connection made no progress for too long.
    AllowLongerStall,
    /// The server does not speak TLS.
    UseHttp,
    /// `directory` is where the host's certificate authority is looked for.
    TrustAuthority { directory: String },
    /// The server's certificate has expired, or is for another name.
    ReplaceCertificate,
    /// A proxy refused a request for its size.
    SendSmallerRequests,
    /// The registry lost track of an upload in chunks.
    SendSmallerChunks,
    /// The registry refuses the manifest's media type.
    BuildOtherFormat,
    /// Nothing is known about the failure but the requests that led to it.
    SeeRequests,

    /// Credentials from `origin` were sent, and refused.
    CheckCredentials { host: String, origin: String },
    /// No credentials are in any of the places that were `searched`.
    LogIn { host: String, searched: Vec<String> },
    /// The saved login cannot be decoded.
    ReplaceLogin { host: String },
    /// The credentials file is not well-formed.
    FixAuthFile,
    /// There is no usual place to save a login in.
    NameAuthFile,

    /// The file is no archive of an image.
    GiveImageArchive,
    /// The local store has no image of this name.
    BuildIntoStore { reference: String },
    /// The local store has no such image to remove.
    ListStore,
    /// A damaged image keeps the local store from being pruned.
    RemoveDamagedImage { name: String },
}

impl RegistryHint {
    pub(super) fn for_programs(&self) -> Option<String> {
        let words = match self {
            Self::AllowLongerStall => "try again".to_owned(),
            Self::UseHttp => "if it serves plain HTTP, call `Client::use_http`".to_owned(),
            Self::TrustAuthority { directory } => format!(
                "give the CA with `Client::ca_file`, or as ca.crt in {directory}; \
                 `Client::skip_tls_verify` turns the check off"
            ),
            Self::ReplaceCertificate => {
                "have it replaced; `Client::skip_tls_verify` turns the check off".to_owned()
            }
            Self::SendSmallerRequests => {
                "a proxy in front of the registry limits request bodies: raise that limit"
                    .to_owned()
            }
            Self::BuildOtherFormat => "the registry refuses this image format".to_owned(),
            Self::CheckCredentials { origin, .. } => {
                format!("the credentials came from {origin}; check them and their rights")
            }
            Self::LogIn { host, searched } => format!(
                "no credentials for {host} are in {}; if it needs a login, name a file that has \
                 one with `Client::auth_file`",
                list(searched, "or")
            ),
            Self::ReplaceLogin { host } => format!("log in to {host} again to replace it"),
            Self::FixAuthFile => {
                "check the commas and quotes there, or name another with `Client::auth_file`"
                    .to_owned()
            }
            Self::NameAuthFile => "name a file with `Client::auth_file`".to_owned(),
            Self::GiveImageArchive => {
                "give a file from `docker save`, `podman save` or skopeo".to_owned()
            }
            Self::SendSmallerChunks
            | Self::SeeRequests
            | Self::BuildIntoStore { .. }
            | Self::ListStore
            | Self::RemoveDamagedImage { .. } => return None,
        };
        Some(words)
    }
}
