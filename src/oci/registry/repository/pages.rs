//! Reads lists that a registry gives page by page.

use std::collections::BTreeSet;

use bytes::Bytes;
use reqwest::Url;
use reqwest::header::LINK;

use super::Repository;
use crate::base::limits::Limit;
use crate::oci::registry::failure::Attempt;
use crate::oci::registry::request::{Request, headers_of};
use crate::oci::registry::urls;

/// Every page counts as this large at least, so that empty ones come to an end too.
const LEAST_PAGE_BYTES: u64 = 2 << 10;

/// Follows `Link` headers until they end or come round again.
pub(super) struct ListPages<'a> {
    repository: &'a Repository,
    /// What is listed, as in "the list of tags".
    subject: &'static str,
    /// Bounds all the pages together.
    limit: Limit,
    bytes_read: u64,
    next_request: Option<Request<'static>>,
    visited: BTreeSet<String>,
}

struct ListPage {
    body: Bytes,
    next: Option<Url>,
}

impl<'a> ListPages<'a> {
    pub(super) fn new(
        repository: &'a Repository,
        first: Request<'static>,
        subject: &'static str,
        limit: Limit,
    ) -> Self {
        Self {
            repository,
            subject,
            limit,
            bytes_read: 0,
            next_request: Some(first),
            visited: BTreeSet::new(),
        }
    }

    pub(super) fn has_more(&self) -> bool {
        let next = self.next_request.as_ref();
        next.is_some_and(|request| !self.visited.contains(&request.target))
    }

    /// Names the next page, where the registry gave no link to it.
    pub(super) fn go_on_with(&mut self, request: Request<'static>) {
        self.next_request = Some(request);
    }

    /// The next page's body; `None` after the last.
    pub(super) async fn next(&mut self) -> Attempt<Option<Bytes>> {
        let Some(mut request) = self.next_request.take() else {
            return Ok(None);
        };
        let is_new = self.visited.insert(request.target.clone());
        if !is_new {
            return Ok(None);
        }

        let host = &self.repository.host;
        let page = host.with_retries(|| self.try_fetch(&request)).await?;

        self.bytes_read += LEAST_PAGE_BYTES.max((page.body.len() + request.target.len()) as u64);
        let limits = &host.settings().limits;
        limits
            .check(self.limit, self.bytes_read)
            .map_err(|error| error.about(self.subject))?;

        if let Some(next) = page.next {
            request.target = next.into();
            self.next_request = Some(request);
        }
        Ok(Some(page.body))
    }

    async fn try_fetch(&self, request: &Request<'_>) -> Attempt<ListPage> {
        let response = self.repository.send_expecting_success(request).await?;

        let link = headers_of(&response, LINK).find_map(next_link);
        let next = match link {
            Some(target) => Some(urls::resolve(response.url(), target)?),
            None => None,
        };

        let transport = &self.repository.host.transport;
        let body = transport
            .read_body(response, self.limit, self.subject)
            .await?;
        Ok(ListPage { body, next })
    }
}

/// The target in a header such as `</v2/a/tags/list?last=v1>; rel="next"`.
fn next_link(header: &str) -> Option<&str> {
    for link in header.split('<') {
        let Some((target, parameters)) = link.split_once('>') else {
            continue;
        };
        let parameters = parameters.replace([' ', '"'], "").to_ascii_lowercase();
        if parameters.contains("rel=next") {
            return Some(target);
        }
    }
    None
}
