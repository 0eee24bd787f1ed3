//! Lists a repository's tags.

use std::collections::BTreeSet;

use reqwest::Method;
use serde_json::Value;

use super::repository::Repository;
use crate::base::error::{Error, Result};
use crate::base::reference::is_tag;

/// Some registries refuse larger pages.
const PAGE_SIZE: usize = 1000;

impl Repository {
    /// Sorted, and without the nulls and invalid names that some registries list.
    pub(crate) async fn list_tags(&self) -> Result<Vec<String>> {
        let mut tags = BTreeSet::new();
        let listed = self.each_page(
            self.request(Method::GET, &format!("tags/list?n={PAGE_SIZE}")),
            "tags",
            |body| {
                let page: Value = serde_json::from_slice(&body)
                    .map_err(|_| Error::corrupt("the list of tags is not JSON"))?;
                let names = page["tags"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str);
                tags.extend(names.filter(|tag| is_tag(tag)).map(str::to_owned));
                Ok(())
            },
        );
        match listed.await {
            Err(failure) if failure.status() != Some(404) => Err(failure.into()),
            _ => Ok(tags.into_iter().collect()),
        }
    }
}
