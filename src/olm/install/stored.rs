//! Holds stored custom resources to a new schema one at a time, as OLM does before it updates a
//! CRD.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::objects::{name_of, namespace_of};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::wording::is_unsafe_to_show;
use crate::kube::schema;
use crate::yaml::{Document, Node};

const MOST_EXAMPLES: usize = 3;

/// A tally of the objects that a schema refuses. There may be too many to keep.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Misfits {
    pub(crate) checked: usize,
    pub(crate) failed: usize,
    /// Objects beyond a limit on input.
    pub(crate) unread: usize,
    /// The first few, each with its first fault.
    pub(crate) examples: Vec<String>,
}

impl Misfits {
    /// Checks one more object.
    pub(crate) fn add(&mut self, object: &Value, schema: Node<'_>, limits: &Limits) {
        let Some(document) = as_document(object, limits) else {
            self.unread += 1;
            return;
        };
        let Ok(faults) = schema::faults_of_stored(document.root(), schema) else {
            self.unread += 1;
            return;
        };
        self.checked += 1;

        let Some(fault) = faults.first() else {
            return;
        };
        self.failed += 1;

        if self.examples.len() < MOST_EXAMPLES {
            let name = name_of(object);
            self.examples.push(match namespace_of(object) {
                Some(namespace) => format!("{namespace}/{name}: {}", fault.message),
                None => format!("{name}: {}", fault.message),
            });
        }
    }
}

/// The object as the tree that rules judge; `None` if it cannot be read as one.
pub(crate) fn as_document(object: &Value, limits: &Limits) -> Option<Document> {
    // YAML takes no control character that JSON leaves as it is.
    let mut json = String::new();
    for character in object.to_string().chars() {
        if is_unsafe_to_show(character) {
            json += &format!("\\u{:04x}", u32::from(character));
        } else {
            json.push(character);
        }
    }

    let source = Arc::new(Source::new("", json.into()));
    let document = Document::parse(source, limits).ok()?;
    document.root().is_map().then_some(document)
}
