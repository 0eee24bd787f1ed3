//! Asks whether a manifest or a blob is there. Only a 404 means that it is not.

use reqwest::{Method, Response, StatusCode};

use super::{Purpose, Repository};
use crate::base::error::{Error, Result};
use crate::oci::registry::request::Request;

/// A registry's answer to whether it has something.
pub(super) enum Probed<T> {
    Present(T),
    Absent,
    /// It would not say.
    Refused(Error),
}

impl<T> Probed<T> {
    /// What is there, for a caller that must know: a refusal is an error.
    pub(super) fn known(self) -> Result<Option<T>> {
        match self {
            Self::Present(found) => Ok(Some(found)),
            Self::Absent => Ok(None),
            Self::Refused(error) => Err(error),
        }
    }

    /// As `known`, unless the answer only decides whether a write can be skipped.
    ///
    /// Many registries refuse to speak of a repository that the push is yet to create, and some
    /// logins may only write. The write is then tried, and succeeds or is refused in its turn.
    pub(super) fn for_purpose(self, purpose: Purpose) -> Result<Option<T>> {
        match (self, purpose) {
            (Self::Refused(_), Purpose::Write | Purpose::DryRun) => Ok(None),
            (answer, _) => answer.known(),
        }
    }
}

impl Repository {
    /// Sends a HEAD request, and the same as a GET if that is refused. No content is read.
    pub(super) async fn probe(&self, mut request: Request<'_>) -> Result<Probed<Response>> {
        let mut response = self.host.with_retries(|| self.send(&request)).await?;

        // Some registries refuse HEAD. A GET is answered, or has a body that explains.
        if is_refusal(response.status()) {
            request.method = Method::GET;
            response = self.host.with_retries(|| self.send(&request)).await?;
        }

        if is_refusal(response.status()) {
            let failure = self.refused_read(response).await;
            Ok(Probed::Refused(failure.error))
        } else if response.status() == StatusCode::NOT_FOUND {
            Ok(Probed::Absent)
        } else {
            Ok(Probed::Present(response))
        }
    }
}

fn is_refusal(status: StatusCode) -> bool {
    !status.is_success() && status != StatusCode::NOT_FOUND
}
