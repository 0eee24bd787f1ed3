//! The answers that a cluster has given, and the questions that are still open.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::base::error::Result;

/// Each is a GET of a path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Query {
    Object(String),
    /// The answer is an array.
    List(String),
    /// Likewise, of the objects' metadata alone.
    Names(String),
    /// Holds each object of a list to the bundle's schema for it, and keeps only the `Misfits`.
    Fit {
        path: String,
        crd: String,
        version: String,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Answer<T> {
    Found(T),
    Absent,
    /// With why, such as a 403.
    Unknown(String),
}

#[derive(Debug, Default)]
pub(crate) struct Answers {
    answers: BTreeMap<Query, Answer<Value>>,
    open: RefCell<BTreeSet<Query>>,
}

impl<T> Answer<T> {
    pub(crate) fn found(self) -> Option<T> {
        if let Self::Found(value) = self {
            Some(value)
        } else {
            None
        }
    }

    pub(crate) fn and_then<U>(self, next: impl FnOnce(T) -> Answer<U>) -> Answer<U> {
        match self {
            Self::Found(value) => next(value),
            Self::Absent => Answer::Absent,
            Self::Unknown(why) => Answer::Unknown(why),
        }
    }

    /// `None` for what is absent, and why for what is unknown.
    pub(crate) fn known(self) -> Result<Option<T>, String> {
        if let Self::Unknown(why) = self {
            Err(why)
        } else {
            Ok(self.found())
        }
    }
}

impl Query {
    pub(crate) fn path(&self) -> &str {
        let (Self::Object(path) | Self::List(path) | Self::Names(path) | Self::Fit { path, .. }) =
            self;
        path
    }
}

impl Answers {
    /// Runs `look` until it asks nothing new, and gives its last result.
    pub(crate) fn settle<T>(
        &mut self,
        look: impl Fn(&Self) -> T,
        mut fetch: impl FnMut(&[Query]) -> Result<Vec<Answer<Value>>>,
    ) -> Result<T> {
        loop {
            let result = look(self);
            let open = Vec::from_iter(self.open.take());
            if open.is_empty() {
                return Ok(result);
            }
            let answers = fetch(&open)?;
            self.answers.extend(open.into_iter().zip(answers));
        }
    }

    pub(crate) fn ask(&self, query: Query) -> Answer<&Value> {
        match self.answers.get(&query) {
            Some(Answer::Found(value)) => Answer::Found(value),
            Some(Answer::Absent) => Answer::Absent,
            Some(Answer::Unknown(why)) => Answer::Unknown(why.clone()),
            None => {
                self.open.borrow_mut().insert(query);
                Answer::Unknown("it has not been asked for".into())
            }
        }
    }

    /// Why each answer that is unknown is so.
    pub(crate) fn unknowns(&self) -> BTreeSet<&str> {
        self.answers
            .values()
            .filter_map(|answer| {
                if let Answer::Unknown(why) = answer {
                    Some(why.as_str())
                } else {
                    None
                }
            })
            .collect()
    }

    /// `namespace` is empty for what has none.
    pub(crate) fn object(
        &self,
        api: &str,
        namespace: &str,
        plural: &str,
        name: &str,
    ) -> Answer<&Value> {
        // These would ask for something else.
        if matches!(name, "" | "." | "..") {
            return Answer::Absent;
        }
        self.ask(Query::Object(format!(
            "{}/{}",
            path(api, namespace, plural),
            escaped(name)
        )))
    }

    /// With an empty `namespace`, of all. A resource that is not served has no objects.
    pub(crate) fn list(
        &self,
        api: &str,
        namespace: &str,
        plural: &str,
    ) -> Result<&[Value], String> {
        self.listed(Query::List(path(api, namespace, plural)))
    }

    pub(crate) fn listed(&self, query: Query) -> Result<&[Value], String> {
        Ok(self.ask(query).known()?.map_or(&[], items))
    }

    /// What discovery says of an API's resources.
    pub(crate) fn resources(&self, api: &str) -> Answer<&[Value]> {
        self.ask(Query::Object(api_path(api)))
            .and_then(|found| Answer::Found(items(&found["resources"])))
    }

    /// Discovery's entry for a kind.
    pub(crate) fn resource(&self, api: &str, kind: &str) -> Answer<&Value> {
        let is_meant =
            |resource: &&Value| resource["kind"] == kind && !text(&resource["name"]).contains('/');
        self.resources(api).and_then(|resources| {
            resources
                .iter()
                .find(is_meant)
                .map_or(Answer::Absent, Answer::Found)
        })
    }

    /// As OLM reads it: without what vendors add.
    pub(crate) fn version(&self) -> Option<&str> {
        let version = self.ask(Query::Object("/version".into())).found()?["gitVersion"].as_str()?;
        version.trim_start_matches('v').split(['-', '+']).next()
    }
}

pub(crate) fn api_path(api: &str) -> String {
    match api.split_once('/') {
        Some((group, version)) if !group.is_empty() => {
            format!("/apis/{}/{}", escaped(group), escaped(version))
        }
        _ => format!("/api/{}", escaped(api.trim_start_matches('/'))),
    }
}

/// The path of a resource's objects: those of one namespace, or all.
pub(crate) fn list_path(api: &str, namespace: Option<&str>, plural: &str) -> String {
    path(api, namespace.unwrap_or_default(), plural)
}

#[deprecated(note = "use `list_path`, which takes an `Option`, or `api_path`")]
pub(crate) fn path(api: &str, namespace: &str, plural: &str) -> String {
    let scope = if namespace.is_empty() {
        String::new()
    } else {
        format!("/namespaces/{}", escaped(namespace))
    };
    format!("{}{scope}/{}", api_path(api), escaped(plural))
}

/// A bundle's text must not choose what is asked for.
pub(super) fn escaped(text: &str) -> String {
    let is_plain = |byte: u8| {
        byte.is_ascii_alphanumeric() || byte == b'-' || (byte == b'.' && !text.starts_with('.'))
    };
    text.bytes()
        .map(|byte| {
            if is_plain(byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}

pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(crate) fn name_of(object: &Value) -> &str {
    text(&object["metadata"]["name"])
}

pub(super) fn namespace_of(object: &Value) -> &str {
    text(&object["metadata"]["namespace"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_path() {
        let facts = Answers::default();
        facts.object("../v1", "a", "pods", "../x?watch=1");
        assert_eq!(
            facts.open.take().pop_first().unwrap().path(),
            "/apis/%2E%2E/v1/namespaces/a/pods/%2E%2E%2Fx%3Fwatch%3D1"
        );
    }
}
