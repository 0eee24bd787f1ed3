//! Lists a repository's tags, and suggests some for one that is missing.

use std::collections::BTreeSet;

use reqwest::{Method, StatusCode};
use serde_json::Value;

use super::Repository;
use super::pages::ListPages;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::is_tag;

/// Some registries refuse larger pages.
const PAGE_SIZE: usize = 1000;
const MOST_SUGGESTIONS: usize = 5;

impl Repository {
    /// The tags in order. A repository that does not exist has none.
    pub(crate) async fn list_tags(&self) -> Result<Vec<String>> {
        let request = self.request(Method::GET, &format!("tags/list?n={PAGE_SIZE}"));
        let mut pages = ListPages::new(self, request, "tags");
        let mut tags = BTreeSet::new();

        loop {
            match pages.next().await {
                Ok(Some(page)) => tags.extend(tags_on(&page)?),
                Ok(None) => break,
                Err(failure) if failure.has_status(StatusCode::NOT_FOUND) => break,
                Err(failure) => return Err(failure.into()),
            }
        }
        Ok(tags.into_iter().collect())
    }

    /// Adds to "not found" which tags there are.
    pub(crate) async fn with_tag_advice(&self, error: Error) -> Error {
        let Some(wanted) = self.reference.tag() else {
            return error;
        };
        if error.kind() != ErrorKind::NotFound || self.reference.digest().is_some() {
            return error;
        }
        let Ok(mut tags) = self.list_tags().await else {
            return error;
        };

        if tags.is_empty() {
            return error.with_help(
                "the repository has no tags; check its name, and that the image was pushed",
            );
        }
        tags.sort_by_cached_key(|tag| strsim::osa_distance(tag, wanted));
        tags.truncate(MOST_SUGGESTIONS);
        error.with_help(format!("the nearest tags there are: {}", tags.join(", ")))
    }
}

/// Leaves out the nulls and invalid names that some registries list.
fn tags_on(page: &[u8]) -> Result<Vec<String>> {
    let page: Value = serde_json::from_slice(page)
        .map_err(|cause| Error::corrupt("the list of tags is not JSON").with_source(cause))?;
    let Some(listed) = page["tags"].as_array() else {
        return Ok(Vec::new());
    };

    let names = listed.iter().filter_map(Value::as_str);
    Ok(names
        .filter(|name| is_tag(name))
        .map(str::to_owned)
        .collect())
}
