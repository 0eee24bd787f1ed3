//! One try at a request: picks the scheme, logs in if asked to, and follows redirects.
//!
//! Each of those steps is an `exchange`. A try that a rate limit turns away does not count.

use reqwest::{Method, Response, StatusCode, Url};

use super::challenge::Challenge;
use super::failure::{Attempt, Failure, FailureKind, is_transient};
use super::host::Host;
use super::login::{Authorization, Login};
use super::request::{Body, Request};
use super::token_service::TokenService;
use super::urls::{self, MOST_REDIRECTS};
use crate::base::error::{Error, Result};
use crate::base::reference::split_port;

/// A response, and the authorization that its request was sent with.
struct Exchanged {
    sent: Option<Authorization>,
    response: Response,
}

impl Host {
    /// Any status comes back as a response, but for those that are worth another try.
    pub(super) async fn send(&self, request: &Request<'_>, login: &Login) -> Attempt<Response> {
        // A body that streams from another request would hold its slot while that one waits for
        // a slot too.
        let _slot = match request.body {
            Body::Stream { .. } => None,
            Body::Empty | Body::Bytes(_) => self.throttle.slot().await,
        };

        let mut refusals = 0;
        loop {
            match self.send_once(request, login).await {
                Ok(response) => {
                    self.throttle
                        .request_got_through(request.method != Method::HEAD);
                    return Ok(response);
                }
                Err(failure) if failure.has_status(StatusCode::TOO_MANY_REQUESTS) => {
                    refusals += 1;
                    self.yield_to_rate_limit(failure, request, refusals)?;
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    async fn send_once(&self, request: &Request<'_>, login: &Login) -> Attempt<Response> {
        let mut response = match self.base_url.get() {
            Some(base) => {
                let url = urls::resolve(base, &request.target)?;
                self.visit(request, &url, login).await?
            }
            None => self.visit_first(request, login).await?,
        };

        let mut redirects = 0;
        while let Some(next) = urls::redirect(&response)? {
            if redirects == MOST_REDIRECTS {
                return Err(urls::too_many_redirects(response.url()).into());
            }
            redirects += 1;
            response = self.follow(request, &next, login).await?;
        }

        if is_transient(response.status()) {
            return Err(self.transport.refusal(response).await);
        }
        Ok(response)
    }

    /// The failure that an unexpected response stands for. `denial` sums up a 401 or a 403.
    pub(super) async fn refusal(&self, response: Response, login: &Login, denial: &str) -> Failure {
        let is_own = self.is_own(response.url());
        let failure = self.transport.refusal(response).await;
        if !matches!(failure.status(), Some(401 | 403)) {
            return failure;
        }

        if is_own {
            return login.explain_denial(self, &failure, denial);
        }
        let help = format!(
            "{} sent the request there, and credentials never follow to another scheme, host or \
             port; check its external URL",
            self.name
        );
        failure.error.with_help(help).into()
    }

    /// As `visit`, for the target of a redirect.
    async fn follow(&self, request: &Request<'_>, url: &Url, login: &Login) -> Attempt<Response> {
        let mut outcome = self.visit(request, url, login).await;
        if let Err(failure) = &mut outcome
            && failure.kind == FailureKind::Unreachable
            && !self.is_own(url)
        {
            failure.kind = FailureKind::RedirectUnreachable;
        }
        outcome
    }

    /// Sends a request to one URL, and answers its challenge.
    async fn visit(&self, request: &Request<'_>, url: &Url, login: &Login) -> Attempt<Response> {
        if !self.is_own(url) {
            return self.visit_stranger(request, url).await;
        }

        let sent = login.current(self, request.extra_scope.as_deref()).await?;
        let first = self.exchange_as(request, url, sent).await?;
        self.answer_challenges(request, url, login, first).await
    }

    /// As `visit`, for a host whose scheme is not known yet.
    async fn visit_first(&self, request: &Request<'_>, login: &Login) -> Attempt<Response> {
        let response = self.learn_scheme(request).await?;
        let url = response.url().clone();
        if !self.is_own(&url) {
            return self.visit_stranger(request, &url).await;
        }

        let first = Exchanged {
            sent: None,
            response,
        };
        self.answer_challenges(request, &url, login, first).await
    }

    /// Another origin gets none of this host's credentials, but may hand out anonymous tokens.
    async fn visit_stranger(&self, request: &Request<'_>, url: &Url) -> Attempt<Response> {
        let response = self.exchange(request, url, None).await?;
        if response.status() != StatusCode::UNAUTHORIZED {
            return Ok(response);
        }
        let Some(Challenge::Bearer(challenge)) = Challenge::of(&response)? else {
            return Ok(response);
        };

        let token = TokenService::new(self, &challenge)
            .fetch(&challenge.scopes, None)
            .await?;
        self.exchange(request, url, Some(&token.header)).await
    }

    /// Sends a request with no credentials by each scheme in turn, and keeps the one that works.
    async fn learn_scheme(&self, request: &Request<'_>) -> Attempt<Response> {
        // If every scheme looks wrong, the likeliest one's outcome is the one to report.
        let mut likeliest = None;

        for scheme in self.schemes() {
            let base = self.base_url_with(scheme)?;
            let url = urls::resolve(&base, &request.target)?;
            let outcome = self.exchange(request, &url, None).await;

            if !self.may_be_wrong_scheme(scheme, &outcome) {
                return self.settle_on(base, outcome);
            }
            likeliest.get_or_insert((base, outcome));
        }

        match likeliest {
            Some((base, outcome)) => self.settle_on(base, outcome),
            None => Err(Error::invalid("no scheme is allowed").into()),
        }
    }

    fn base_url_with(&self, scheme: &str) -> Result<Url> {
        Url::parse(&format!("{scheme}://{}/", self.api_authority())).map_err(|cause| {
            Error::invalid(format!("`{}` is not a usable host: {cause}", self.name))
                .with_help("check the name and port")
                .with_source(cause)
        })
    }

    fn may_be_wrong_scheme(&self, scheme: &str, outcome: &Attempt<Response>) -> bool {
        // A TLS server answers plain HTTP with 400, or hangs up.
        match outcome {
            Ok(response) => scheme == "http" && response.status() == StatusCode::BAD_REQUEST,
            Err(failure) => match failure.kind {
                FailureKind::NotTls | FailureKind::Interrupted => true,
                // Unless the name has a port, the other scheme has another one.
                FailureKind::Unreachable => split_port(&self.name).1.is_none(),
                FailureKind::Status { .. }
                | FailureKind::RedirectUnreachable
                | FailureKind::Final => false,
            },
        }
    }

    /// Keeps `base` for later requests, if the host answered there.
    fn settle_on(&self, base: Url, outcome: Attempt<Response>) -> Attempt<Response> {
        let response = outcome?;
        self.base_url.get_or_init(|| base);
        Ok(response)
    }

    /// Sends the request again for as long as there is a new way to log in: at most twice.
    async fn answer_challenges(
        &self,
        request: &Request<'_>,
        url: &Url,
        login: &Login,
        mut last: Exchanged,
    ) -> Attempt<Response> {
        let scope = request.extra_scope.as_deref();

        // The host asks for a login for the first time.
        if last.sent.is_none()
            && self.learn_challenge(&last.response).await?
            && let Some(authorization) = login.current(self, scope).await?
        {
            last = self.exchange_as(request, url, Some(authorization)).await?;
        }

        // What was sent has expired, or lacks a scope.
        if let Some(refused) = &last.sent
            && self.learn_challenge(&last.response).await?
            && let Some(renewed) = login.renewed(self, scope, &refused.header).await?
        {
            last = self.exchange_as(request, url, Some(renewed)).await?;
        }

        if last.response.status() != StatusCode::UNAUTHORIZED
            && let Some(accepted) = last.sent
        {
            login.share(accepted, scope).await;
        }
        Ok(last.response)
    }

    /// Returns whether the response asks for a login in a way that we can answer.
    async fn learn_challenge(&self, response: &Response) -> Attempt<bool> {
        let challenge = match response.status() {
            StatusCode::UNAUTHORIZED => self.challenge_behind(response).await?,
            StatusCode::FORBIDDEN => Challenge::of(response)?.filter(Challenge::wants_more_scope),
            _ => None,
        };

        let Some(challenge) = challenge else {
            return Ok(false);
        };
        self.set_challenge(challenge);
        Ok(true)
    }

    /// The challenge that a 401 states, or else the one that the host is known to have.
    async fn challenge_behind(&self, response: &Response) -> Attempt<Option<Challenge>> {
        if let Some(known) = Challenge::of(response)?.or_else(|| self.challenge()) {
            return Ok(Some(known));
        }

        // Some registries state their challenge only at the API's root.
        let root = urls::resolve(response.url(), "/v2/")?;
        let request = Request::new(Method::GET, "/v2/");
        let at_root = self.exchange(&request, &root, None).await?;
        Ok(Challenge::of(&at_root)?)
    }

    async fn exchange_as(
        &self,
        request: &Request<'_>,
        url: &Url,
        sent: Option<Authorization>,
    ) -> Attempt<Exchanged> {
        let header = sent.as_ref().map(|sent| &sent.header);
        let response = self.exchange(request, url, header).await?;
        Ok(Exchanged { sent, response })
    }
}
