//! The example resources that a CSV holds as JSON in an annotation.

use serde::de::IgnoredAny;

use super::manifest::object_fault;
use super::{Api, Csv};
use crate::base::error::Result;
use crate::base::go::json::{self, JsonExtent};
use crate::base::limits::{Limit, Limits};
use crate::base::location::Location;
use crate::kube::split_api_version;
use crate::yaml::{Document, Node};

/// The examples, or where and why they cannot be read.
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

    /// The annotation that the examples are read from.
    pub(crate) fn annotation_of(csv: Csv<'_>) -> Option<Node<'_>> {
        [Self::KEY, Self::OLD_KEY]
            .into_iter()
            .map(|key| csv.annotations().get(key))
            .find(|value| value.is_present())
    }

    pub(super) fn read(csv: Csv<'_>, limits: &Limits) -> Result<Self> {
        let Some(annotation) = Self::annotation_of(csv) else {
            return Ok(Self::Absent);
        };

        let text = annotation.text();
        let document = parse_json_annotation(annotation, limits)?;
        if !text.is_empty()
            && let Some((location, cause)) = json_fault(&text, &document)
        {
            return Ok(Self::InvalidJson(location, cause));
        }
        if let Some((location, cause)) = document.syntax_error() {
            return Ok(Self::NotObjects(location, cause.to_owned()));
        }

        let root = document.root();
        if root.is_set() && !root.is_list() {
            let cause = "they must be a list".to_owned();
            return Ok(Self::NotObjects(root.location(), cause));
        }
        if let Some(fault) = root.items().find_map(object_fault) {
            return Ok(Self::NotObjects(fault.node.location(), fault.message));
        }
        Ok(Self::Parsed(Box::new(document)))
    }

    /// Each example with its API; `None` if they cannot be read.
    pub(crate) fn objects(&self) -> Option<impl Iterator<Item = (Api, Node<'_>)> + Clone> {
        let Self::Parsed(document) = self else {
            return None;
        };
        let examples = document.root().items();
        Some(examples.map(|example| (api_of(example), example)))
    }
}

fn api_of(object: Node<'_>) -> Api {
    let (group, version) = split_api_version(object.get("apiVersion").str());
    Api::new(group, version, object.get("kind").str())
}

/// Parses an annotation that should be JSON, within the limits.
pub(super) fn parse_json_annotation(annotation: Node<'_>, limits: &Limits) -> Result<Document> {
    let document = Document::parse_embedded(annotation, limits)?;

    // Not all JSON is YAML. What follows such a fault has not been counted, but JSON readers get to it.
    if document.syntax_error().is_some() {
        let extent = JsonExtent::of(annotation.text().as_bytes());
        limits
            .check(Limit::YamlDepth, extent.depth)
            .and_then(|()| limits.check(Limit::YamlNodes, extent.values))
            .map_err(|error| error.about(document.path()))?;
    }
    Ok(document)
}

/// Where and why `text`, which `document` was parsed from, is not JSON.
pub(crate) fn json_fault(text: &str, document: &Document) -> Option<(Location, String)> {
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    let (offset, cause) = json::fault(text.as_bytes(), &error);
    Some((document.locate(offset..offset + 1), cause))
}
