//! Lists a repository's tags, page by page.

use std::collections::BTreeSet;

use reqwest::Method;
use reqwest::header::LINK;
use serde_json::Value;

use super::failure::Failure;
use super::repository::Repository;
use super::request;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limit;
use crate::reference::is_tag;

/// Some registries refuse larger pages.
const PAGE_SIZE: usize = 1000;
const MOST_PAGES: usize = 200;

impl Repository {
    /// Sorted, and without the nulls and invalid names that some registries list.
    pub(crate) async fn tags(&self) -> Result<Vec<String>> {
        let mut request = self.request(Method::GET, &format!("tags/list?n={PAGE_SIZE}"));
        let (mut tags, mut visited) = (BTreeSet::new(), BTreeSet::new());
        while visited.insert(request.target.clone()) {
            if visited.len() > MOST_PAGES {
                return Err(Error::new(ErrorKind::Limit, format!("the list of tags has more than {MOST_PAGES} pages")));
            }
            let page = self.host.with_retries(|| async {
                let response = self.expect(&request).await?;
                let links = response.headers().get_all(LINK).into_iter().filter_map(|value| value.to_str().ok());
                let next = links
                    .filter_map(next_link)
                    .next()
                    .map(|target| request::destination(response.url(), target))
                    .transpose()?;
                Ok::<_, Failure>((
                    self.host.transport.read_body(response, Limit::ManifestBytes, "a page of tags").await?,
                    next,
                ))
            });
            let (body, next) = match page.await {
                Err(failure) if failure.status() == Some(404) => break,
                page => page?,
            };
            let page: Value =
                serde_json::from_slice(&body).map_err(|_| Error::corrupt("the list of tags is not JSON"))?;
            tags.extend(
                page["tags"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str)
                    .filter(|tag| is_tag(tag))
                    .map(str::to_owned),
            );
            let Some(next) = next else { break };
            request.target = next.into();
        }
        Ok(tags.into_iter().collect())
    }
}

fn next_link(header: &str) -> Option<&str> {
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links
        .find(|(_, parameters)| parameters.replace([' ', '"'], "").to_ascii_lowercase().contains("rel=next"))
        .map(|(target, _)| target)
}
