//! Lists a repository's tags, and suggests some for one that is missing.

use std::collections::BTreeSet;
use std::time::Instant;

use reqwest::{Method, StatusCode};
use serde::Deserialize;

use super::pages::ListPages;
use super::{Presence, Repository};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Limit;
use crate::base::observer::WAIT_WORTH_TELLING;
use crate::base::reference::is_tag;
use crate::oci::registry::failure::Attempt;
use crate::oci::registry::request::Request;

/// Some registries refuse larger pages.
const PAGE_SIZE: usize = 1000;
const MOST_SUGGESTIONS: usize = 5;
/// Advice is not worth a long wait.
const PAGES_READ_FOR_ADVICE: usize = 5;

#[derive(Deserialize)]
struct TagPage {
    /// Null in a repository that has none. An answer without the field is no list at all.
    #[serde(deserialize_with = "Option::deserialize")]
    tags: Option<Vec<Option<String>>>,
}

/// A repository's tags, as far as they have been read.
struct TagList<'a> {
    repository: &'a Repository,
    pages: ListPages<'a>,
    tags: BTreeSet<String>,
}

impl Repository {
    /// The tags in order. A repository that does not exist has none.
    pub(crate) async fn list_tags(&self) -> Result<Vec<String>> {
        let mut list = TagList::new(self, PAGE_SIZE);
        let started = Instant::now();

        while list.pages.has_more() {
            list.read_page().await?;
            if started.elapsed() >= WAIT_WORTH_TELLING {
                let what = format!("the tags of {}, {} so far", self.name(), list.tags.len());
                self.host.settings().observer.waiting_for(&what);
            }
        }
        Ok(list.tags.into_iter().collect())
    }

    /// Whether there is any tag, which the first page shows.
    pub(crate) async fn probe_tags(&self) -> Result<Presence<()>> {
        let mut list = TagList::new(self, 1);
        if let Err(failure) = list.read_page().await {
            return Presence::shown_by(failure);
        }

        if list.tags.is_empty() && !list.pages.has_more() {
            return Ok(Presence::Absent);
        }
        Ok(Presence::Present(()))
    }

    /// Adds to "not found" which tags there are.
    pub(crate) async fn with_tag_advice(&self, error: Error) -> Error {
        let Some(wanted) = self.reference.tag() else {
            return error;
        };
        if error.kind() != ErrorKind::NotFound || self.reference.digest().is_some() {
            return error;
        }

        let mut list = TagList::new(self, PAGE_SIZE);
        for _ in 0..PAGES_READ_FOR_ADVICE {
            if list.read_page().await.is_err() {
                return error;
            }
        }
        error.with_help(list.advice_on(wanted))
    }

    fn tags_request(&self, query: &str) -> Request<'static> {
        self.request(Method::GET, &format!("tags/list?{query}"))
    }
}

impl<'a> TagList<'a> {
    fn new(repository: &'a Repository, page_size: usize) -> Self {
        let first = repository.tags_request(&format!("n={page_size}"));
        Self {
            repository,
            pages: ListPages::new(repository, first, "the tags", Limit::TagListBytes),
            tags: BTreeSet::new(),
        }
    }

    /// Does nothing after the last page.
    async fn read_page(&mut self) -> Attempt<()> {
        let body = match self.pages.next().await {
            Ok(Some(body)) => body,
            Ok(None) => return Ok(()),
            // A later page that is missing leaves the list unknown.
            Err(failure) if self.tags.is_empty() && failure.has_status(StatusCode::NOT_FOUND) => {
                return Ok(());
            }
            Err(failure) => return Err(failure),
        };

        let page: TagPage = serde_json::from_slice(&body).map_err(no_list)?;
        let listed = page.tags.unwrap_or_default();
        let is_full = listed.len() == PAGE_SIZE;

        // Some registries list nulls and invalid names.
        let names: Vec<String> = listed
            .into_iter()
            .flatten()
            .filter(|name| is_tag(name))
            .collect();

        // A link is optional, so a full page without one may not be the last.
        if is_full
            && !self.pages.has_more()
            && let Some(last) = names.last()
        {
            let query = format!("n={PAGE_SIZE}&last={last}");
            self.pages.go_on_with(self.repository.tags_request(&query));
        }
        self.tags.extend(names);
        Ok(())
    }

    fn advice_on(self, wanted: &str) -> String {
        let read = self.tags.len();
        let mut nearest: Vec<String> = self.tags.into_iter().collect();
        nearest.sort_by_cached_key(|tag| strsim::osa_distance(tag, wanted));
        nearest.truncate(MOST_SUGGESTIONS);
        let nearest = nearest.join(", ");

        match (read, self.pages.has_more()) {
            (0, true) => "check the tag".to_owned(),
            (0, false) => {
                "the repository has no tags; check its name, and that the image was pushed"
                    .to_owned()
            }
            (_, true) => format!("the nearest of the first {read} tags there are: {nearest}"),
            (_, false) => format!("the nearest tags there are: {nearest}"),
        }
    }
}

fn no_list(cause: serde_json::Error) -> Error {
    Error::corrupt("the registry's answer is not a list of tags")
        .with_help("check whether a proxy or a sign-in page stands in front of it")
        .with_source(cause)
}
