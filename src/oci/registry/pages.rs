//! Lists that a registry gives page by page.

use std::collections::BTreeSet;

use bytes::Bytes;
use reqwest::header::LINK;

use super::failure::{Attempt, Failure};
use super::repository::Repository;
use super::request::{self, Request};
use crate::base::error::{Error, ErrorKind};
use crate::base::limits::Limit;

const MOST_PAGES: usize = 200;

impl Repository {
    /// Follows `Link` headers until they end or come round again. `what` names the items, as in "tags".
    pub(super) async fn each_page(
        &self,
        mut request: Request<'_>,
        what: &str,
        mut read: impl FnMut(Bytes) -> Attempt<()>,
    ) -> Attempt<()> {
        let mut visited = BTreeSet::new();
        while visited.insert(request.target.clone()) {
            if visited.len() > MOST_PAGES {
                let message = format!("the list of {what} has more than {MOST_PAGES} pages");
                return Err(Error::new(ErrorKind::Limit, message).into());
            }
            let page = self.host.with_retries(|| async {
                let response = self.expect(&request).await?;
                let links = response
                    .headers()
                    .get_all(LINK)
                    .into_iter()
                    .filter_map(|value| value.to_str().ok());
                let next = links.filter_map(next_link).next();
                let next = next
                    .map(|target| request::destination(response.url(), target))
                    .transpose()?;
                let subject = format!("a page of {what}");
                Ok::<_, Failure>((
                    self.host
                        .transport
                        .read_body(response, Limit::ManifestBytes, &subject)
                        .await?,
                    next,
                ))
            });
            let (body, next) = page.await?;
            read(body)?;
            let Some(next) = next else { break };
            request.target = next.into();
        }
        Ok(())
    }
}

fn next_link(header: &str) -> Option<&str> {
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links
        .find(|(_, parameters)| {
            parameters
                .replace([' ', '"'], "")
                .to_ascii_lowercase()
                .contains("rel=next")
        })
        .map(|(target, _)| target)
}
