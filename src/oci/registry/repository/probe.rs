//! Asks whether a manifest or a blob is there. Only a 404 means that it is not.

use reqwest::{Method, Response, StatusCode};

use super::Repository;
use crate::base::error::{Error, Result};
use crate::oci::registry::failure::{Attempt, Failure};
use crate::oci::registry::request::Request;

/// A registry's answer to whether it has something.
///
/// Many registries will not speak of a repository that a push is yet to create, and some withhold
/// what their policies block. So `Unknown` is common at a destination, and each caller must decide
/// whether it can go on without knowing.
#[derive(Clone)]
pub(crate) enum Presence<T> {
    Present(T),
    Absent,
    /// It would not say, for this reason.
    Unknown(Error),
}

impl<T> Presence<T> {
    /// What is there, for a caller that must know.
    pub(crate) fn known(self) -> Result<Option<T>> {
        match self {
            Self::Present(found) => Ok(Some(found)),
            Self::Absent => Ok(None),
            Self::Unknown(error) => Err(error),
        }
    }

    /// What is surely there, for a caller that would only spare itself a harmless write.
    pub(crate) fn if_sure(&self) -> Option<&T> {
        match self {
            Self::Present(found) => Some(found),
            Self::Absent | Self::Unknown(_) => None,
        }
    }

    /// Why there is no answer, if there is none.
    pub(crate) fn doubt(&self) -> Option<&Error> {
        match self {
            Self::Unknown(error) => Some(error),
            Self::Present(_) | Self::Absent => None,
        }
    }

    /// What a failed read shows. Fails itself if the registry gave no answer at all, or limits
    /// requests, since a write would then fare no better.
    pub(super) fn shown_by(failure: Failure) -> Result<Self> {
        if failure.has_status(StatusCode::NOT_FOUND) {
            return Ok(Self::Absent);
        }
        match failure.answered_status() {
            None | Some(StatusCode::TOO_MANY_REQUESTS) => Err(failure.error),
            Some(_) => Ok(Self::Unknown(failure.error)),
        }
    }
}

impl Repository {
    /// Sends a HEAD request, and the same as a GET if that is refused. No content is read.
    pub(super) async fn probe(&self, mut request: Request<'_>) -> Result<Presence<Response>> {
        match self.host.with_retries(|| self.send(&request)).await {
            Ok(response) if response.status().is_success() => {
                return Ok(Presence::Present(response));
            }
            Ok(response) if response.status() == StatusCode::NOT_FOUND => {
                return Ok(Presence::Absent);
            }
            Err(failure) if !is_server_fault(&failure) => return Presence::shown_by(failure),
            // Some registries refuse HEAD. A GET is answered, or has a body that explains.
            Ok(_) | Err(_) => request.method = Method::GET,
        }

        match self.read(&request).await {
            Ok(response) => Ok(Presence::Present(response)),
            Err(failure) => Presence::shown_by(failure),
        }
    }

    async fn read(&self, request: &Request<'_>) -> Attempt<Response> {
        self.host
            .with_retries(|| self.send_expecting_success(request))
            .await
    }
}

fn is_server_fault(failure: &Failure) -> bool {
    failure.has_status(StatusCode::INTERNAL_SERVER_ERROR)
}
