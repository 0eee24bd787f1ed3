//! Reads lists that a registry gives page by page.

use std::collections::BTreeSet;

use bytes::Bytes;
use reqwest::Url;
use reqwest::header::LINK;

use super::Repository;
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::Limit;
use crate::oci::registry::failure::Attempt;
use crate::oci::registry::request::{Request, headers_of};
use crate::oci::registry::urls;

const MOST_PAGES: usize = 200;

/// Follows `Link` headers until they end or come round again.
pub(super) struct ListPages<'a> {
    repository: &'a Repository,
    /// What is listed, as in "tags".
    items: &'static str,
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
        items: &'static str,
    ) -> Self {
        Self {
            repository,
            items,
            next_request: Some(first),
            visited: BTreeSet::new(),
        }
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
        if self.visited.len() > MOST_PAGES {
            let message = format!(
                "the list of {} has more than {MOST_PAGES} pages",
                self.items
            );
            return Err(Error::new(ErrorKind::Limit, message).into());
        }

        let host = &self.repository.host;
        let page = host.with_retries(|| self.try_fetch(&request)).await?;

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
        let subject = format!("a page of {}", self.items);
        let body = transport
            .read_body(response, Limit::ManifestBytes, &subject)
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
