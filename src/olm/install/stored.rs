//! Holds stored custom resources to a new schema one at a time, as OLM does before it updates a CRD.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::answers::{name_of, namespace_of};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::wording::is_unsafe_to_show;
use crate::kube::schema;
use crate::yaml::{Document, Node};

const MOST_EXAMPLES: usize = 3;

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
    pub(crate) fn add(&mut self, object: &Value, schema: Node<'_>, limits: &Limits) {
        // YAML takes no control character that JSON leaves as it is.
        let mut json = String::new();
        for character in object.to_string().chars() {
            if is_unsafe_to_show(character) {
                json += &format!("\\u{:04x}", u32::from(character))
            } else {
                json.push(character)
            }
        }
        let document = Document::parse(Arc::new(Source::new("", json.into())), limits)
            .ok()
            .filter(|parsed| parsed.root().is_map());
        let Some(document) = document else {
            return self.unread += 1;
        };
        self.checked += 1;
        if let Some((_, fault)) = schema::stored_faults(document.root(), schema).first() {
            let name = [namespace_of(object), name_of(object)].join("/");
            self.failed += 1;
            self.examples.extend(
                (self.failed <= MOST_EXAMPLES)
                    .then(|| format!("{}: {fault}", name.trim_start_matches('/'))),
            );
        }
    }
}
