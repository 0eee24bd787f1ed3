//! The example resources that a CSV holds as JSON in an annotation.

use serde::de::IgnoredAny;

use super::manifest::object_fault;
use super::{Api, Csv};
use crate::base::error::Result;
use crate::base::go::json;
use crate::base::limits::Limits;
use crate::base::location::Location;
use crate::kube::split_api_version;
use crate::yaml::{Document, Node};

#[derive(Debug, Default)]
pub(crate) enum Examples {
    /// Neither annotation is there.
    #[default]
    Absent,
    InvalidJson(Location, String),
    NotObjects(Location, String),
    /// A list of objects, or null.
    Parsed(Box<Document>),
}

impl Examples {
    pub(crate) const KEY: &str = "alm-examples";
    pub(crate) const OLD_KEY: &str = "olm.examples";

    pub(super) fn read(csv: Csv<'_>, limits: &Limits) -> Result<Self> {
        let keys = [Self::KEY, Self::OLD_KEY];
        let Some(host) = keys
            .into_iter()
            .map(|key| csv.annotations().get(key))
            .find(|value| value.is_present())
        else {
            return Ok(Self::Absent);
        };
        let document = Document::parse_embedded(host, limits)?;
        if !host.text().is_empty()
            && let Some((location, cause)) = json_fault(&host.text(), &document)
        {
            return Ok(Self::InvalidJson(location, cause));
        }
        if let Some((location, cause)) = document.syntax_error() {
            return Ok(Self::NotObjects(location, cause.to_owned()));
        }
        let root = document.root();
        if root.is_set() && !root.is_list() {
            return Ok(Self::NotObjects(
                root.location(),
                "they must be a list".into(),
            ));
        }
        let fault = root.items().find_map(object_fault);
        Ok(match fault {
            Some((node, cause)) => Self::NotObjects(node.location(), cause),
            None => Self::Parsed(document.into()),
        })
    }

    /// Each example with its API; `None` if they cannot be read.
    pub(crate) fn objects(&self) -> Option<impl Iterator<Item = (Api, Node<'_>)> + Clone> {
        let Self::Parsed(document) = self else {
            return None;
        };
        Some(document.root().items().map(|example| {
            let (group, version) = split_api_version(example.get("apiVersion").str());
            (Api::new(group, version, example.get("kind").str()), example)
        }))
    }
}

/// Where and why `text`, which `document` was parsed from, is not JSON.
pub(crate) fn json_fault(text: &str, document: &Document) -> Option<(Location, String)> {
    let (offset, cause) = json::fault(
        text.as_bytes(),
        &serde_json::from_str::<IgnoredAny>(text).err()?,
    );
    Some((document.locate(offset..offset + 1), cause))
}
