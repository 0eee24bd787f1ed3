//! Makes an HTTP exchange for a host: in its turn, and on a connection that works there.

use reqwest::{Response, StatusCode, Url};

use super::connections::Approach;
use super::failure::{Attempt, FailureKind};
use super::host::Host;
use super::request::{Lane, Request};
use super::secret::Secret;

impl Host {
    /// `url` is the host's own, or that of its token service or its storage.
    pub(super) async fn exchange(
        &self,
        request: &Request<'_>,
        url: &Url,
        authorization: Option<&Secret>,
    ) -> Attempt<Response> {
        let may_share = request.lane == Lane::Shared
            && url.scheme() == "https"
            && self.can_share_connection.get() != Some(&false);

        if may_share {
            let outcome = self
                .exchange_on(Lane::Shared, request, url, authorization)
                .await;
            if !self.sharing_has_failed(&outcome) {
                return outcome;
            }
        }
        self.exchange_on(Lane::Own, request, url, authorization)
            .await
    }

    async fn exchange_on(
        &self,
        lane: Lane,
        request: &Request<'_>,
        url: &Url,
        authorization: Option<&Secret>,
    ) -> Attempt<Response> {
        let approach = Approach {
            registry: self.name.clone(),
            check: self.certificate_check(),
            lane,
        };

        let started = self.throttle.turn().await;
        let response = self
            .transport
            .exchange(request, url, authorization, approach)
            .await?;

        if response.status() == StatusCode::TOO_MANY_REQUESTS {
            self.throttle.exchange_was_refused(started);
        } else {
            self.throttle.exchange_was_answered();
        }
        Ok(response)
    }

    /// Some proxies agree to HTTP/2 and then break it. So if a shared connection breaks before the
    /// host has ever answered on one, it is not offered again.
    fn sharing_has_failed(&self, outcome: &Attempt<Response>) -> bool {
        let has_broken = match outcome {
            Ok(_) => false,
            Err(failure) if failure.kind == FailureKind::Interrupted => true,
            Err(_) => return false,
        };
        let can_share = *self.can_share_connection.get_or_init(|| !has_broken);
        has_broken && !can_share
    }
}
