//! Reads the values of a configuration, and goes on after a fault, so that one run names them all.
//!
//! Keys are matched whatever their case, as oc-mirror does.

use std::collections::BTreeSet;

use crate::base::error::Error;
use crate::base::hint::MirrorHint;
use crate::base::wording::{closest, list, quote};
use crate::yaml::Node;

/// What to do about the parts of a configuration that only oc-mirror can carry out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnsupportedParts {
    Refuse,
    /// Each gets a warning.
    Skip,
}

/// The keys of one kind of mapping.
pub(super) struct MappingKeys {
    pub(super) read: &'static [&'static str],
    /// The rest of the file means the same without these, so they may be skipped.
    pub(super) unsupported: &'static [&'static str],
}

/// What is wrong with a configuration so far.
pub(super) struct SetReader {
    unsupported_parts: UnsupportedParts,
    /// Each with its line.
    refusals: Vec<(usize, Error)>,
    pub(super) warnings: Vec<String>,
}

impl SetReader {
    pub(super) fn new(unsupported_parts: UnsupportedParts) -> Self {
        Self {
            unsupported_parts,
            refusals: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn refuse(&mut self, node: Node<'_>, message: &str, help: &str) {
        self.refuse_with(node, Error::invalid(message).with_help(help));
    }

    pub(super) fn refuse_with(&mut self, node: Node<'_>, error: Error) {
        let location = node.location();
        self.refusals.push((location.line(), error.about(location)));
    }

    pub(super) fn warn(&mut self, node: Node<'_>, message: &str) {
        self.warnings
            .push(format!("{}: {message}", node.location()));
    }

    pub(super) fn has_refusals(&self) -> bool {
        !self.refusals.is_empty()
    }

    /// In the order of the file.
    pub(super) fn into_refusals(mut self) -> Vec<Error> {
        self.refusals.sort_by_key(|(line, _)| *line);
        self.refusals.into_iter().map(|(_, error)| error).collect()
    }

    /// A key that is not read would be an order that is not carried out.
    pub(super) fn check_keys(&mut self, map: Node<'_>, keys: &MappingKeys) {
        if map.is_set() && !map.is_map() {
            self.refuse_as_no_mapping(map, keys);
        }

        let mut seen = BTreeSet::new();
        for (key, value) in map.entries() {
            if !seen.insert(key.to_ascii_lowercase()) {
                let message = format!("the key {} appears twice", quote(key));
                self.refuse(value.key(), &message, "join the two");
            }

            if is_among(key, keys.read) || !holds_something(value) {
                continue;
            }
            if is_among(key, keys.unsupported) {
                self.skip_or_refuse(value);
            } else {
                self.refuse_unknown(key, value, keys);
            }
        }
    }

    fn refuse_as_no_mapping(&mut self, node: Node<'_>, keys: &MappingKeys) {
        let help = format!("give it the keys {}", list(keys.read, "or"));
        self.refuse(node, "this is not a mapping", &help);
    }

    fn skip_or_refuse(&mut self, value: Node<'_>) {
        let message = not_supported(value);
        match self.unsupported_parts {
            UnsupportedParts::Skip => self.warn(value.key(), &format!("{message}, and is skipped")),
            UnsupportedParts::Refuse => {
                let error = Error::invalid(message).with_hint(MirrorHint::SkipUnsupported);
                self.refuse_with(value.key(), error);
            }
        }
    }

    fn refuse_unknown(&mut self, key: &str, value: Node<'_>, keys: &MappingKeys) {
        let help = match closest(key, keys.read.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!(
                "remove it, or leave that part to oc-mirror; the keys that are read here are {}",
                list(keys.read, "and")
            ),
        };
        self.refuse(value.key(), &not_supported(value), &help);
    }

    /// The items of a list that are mappings, as all must be.
    pub(super) fn items<'a>(&mut self, list: Node<'a>, keys: &MappingKeys) -> Vec<Node<'a>> {
        if list.is_set() && !list.is_list() {
            let message = format!("`{}` is not a list", list.path());
            self.refuse(list, &message, "start each item with `- `");
        }

        let mut mappings = Vec::new();
        for item in list.items() {
            if item.is_map() {
                self.check_keys(item, keys);
                mappings.push(item);
            } else {
                self.refuse_as_no_mapping(item, keys);
            }
        }
        mappings
    }

    /// A value as it is written, so that the channel 4.10 stays 4.10. An empty one is none.
    pub(super) fn optional<'a>(&mut self, owner: Node<'a>, key: &str) -> Option<&'a str> {
        let value = owner.field(key).set()?;
        let text = value.as_written();
        if text.is_none() {
            self.refuse(value, &format!("`{key}` is not a string"), "give one value");
        }
        text.filter(|text| !text.is_empty())
    }

    pub(super) fn required<'a>(&mut self, owner: Node<'a>, key: &str) -> Option<&'a str> {
        let value = owner.field(key);
        if !value.is_set() || value.as_written() == Some("") {
            self.refuse(owner, &format!("`{key}` is missing"), "add it");
        }
        self.optional(owner, key)
    }

    /// False if it is not given.
    pub(super) fn boolean(&mut self, owner: Node<'_>, key: &str) -> bool {
        let value = owner.field(key);
        if value.is_set() && value.as_bool().is_none() {
            let message = format!("`{key}` is not a boolean");
            self.refuse(value, &message, "write true or false, with no quotes");
        }
        value.as_bool() == Some(true)
    }
}

fn is_among(key: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(key))
}

/// False for a skeleton such as `helm: {repositories: []}`.
pub(super) fn holds_something(value: Node<'_>) -> bool {
    if value.is_map() {
        return value.entries().any(|(_, inner)| holds_something(inner));
    }
    value.is_set() && (value.as_written().is_some() || !value.is_empty())
}

fn not_supported(value: Node<'_>) -> String {
    format!("{} is not supported", quote(&value.path()))
}
