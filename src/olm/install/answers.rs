//! The answers that a cluster has given, and the questions that are still open.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::objects::{items, name_of, text};
use super::paths::{api_path, escaped, list_path};
use crate::base::error::Result;

/// A value, or why the cluster left it unknown, in words for the user.
pub(crate) type Known<T> = Result<T, String>;

/// A question for the cluster. Each is a GET of a path.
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

impl Query {
    pub(crate) fn path(&self) -> &str {
        match self {
            Self::Object(path) | Self::List(path) | Self::Names(path) | Self::Fit { path, .. } => {
                path
            }
        }
    }
}

/// What the cluster said.
#[derive(Clone, Debug)]
pub(crate) enum Answer<T> {
    Found(T),
    Absent,
    /// With why, such as a 403.
    Unknown(String),
}

impl<T> Answer<T> {
    pub(crate) fn map<U>(self, convert: impl FnOnce(T) -> U) -> Answer<U> {
        match self {
            Self::Found(value) => Answer::Found(convert(value)),
            Self::Absent => Answer::Absent,
            Self::Unknown(why) => Answer::Unknown(why),
        }
    }
}

/// All that is known of a cluster so far.
#[derive(Debug, Default)]
pub(crate) struct Answers {
    answers: BTreeMap<Query, Answer<Value>>,
    /// What has been asked since the last fetch, and has no answer yet.
    open: RefCell<BTreeSet<Query>>,
}

impl Answers {
    /// Runs `look` until it asks nothing new, and gives its last result. Between the rounds,
    /// `fetch` answers the open questions, in their order.
    pub(crate) fn settle<T>(
        &mut self,
        look: impl Fn(&Self) -> T,
        mut fetch: impl FnMut(&[Query]) -> Result<Vec<Answer<Value>>>,
    ) -> Result<T> {
        loop {
            let result = look(self);
            let open: Vec<Query> = self.open.take().into_iter().collect();
            if open.is_empty() {
                return Ok(result);
            }

            let answers = fetch(&open)?;
            self.answers.extend(open.into_iter().zip(answers));
        }
    }

    /// `None` for what is absent. A new question is unknown until the next round.
    pub(crate) fn ask(&self, query: Query) -> Known<Option<&Value>> {
        match self.answers.get(&query) {
            Some(Answer::Found(value)) => Ok(Some(value)),
            Some(Answer::Absent) => Ok(None),
            Some(Answer::Unknown(why)) => Err(why.clone()),
            None => {
                self.open.borrow_mut().insert(query);
                Err("it has not been asked for".to_owned())
            }
        }
    }

    /// Why each answer that is unknown is so.
    pub(crate) fn unknowns(&self) -> BTreeSet<&str> {
        let mut reasons = BTreeSet::new();
        for answer in self.answers.values() {
            if let Answer::Unknown(why) = answer {
                reasons.insert(why.as_str());
            }
        }
        reasons
    }

    /// One object. `namespace` is `None` for a resource that has none.
    pub(crate) fn object(
        &self,
        api: &str,
        namespace: Option<&str>,
        plural: &str,
        name: &str,
    ) -> Known<Option<&Value>> {
        // These would ask for something else.
        if matches!(name, "" | "." | "..") {
            return Ok(None);
        }
        let list = list_path(api, namespace, plural);
        self.ask(Query::Object(format!("{list}/{}", escaped(name))))
    }

    /// Whether a list has an object of this name that meets the further terms of a field selector.
    pub(crate) fn has_named(&self, list: &str, name: &str, terms: &[&str]) -> Known<bool> {
        Ok(self.metadata_of(list, name, terms)?.is_some())
    }

    /// That object. Only its metadata is read, so that no Secret's content is.
    pub(crate) fn metadata_of(
        &self,
        list: &str,
        name: &str,
        terms: &[&str],
    ) -> Known<Option<&Value>> {
        let by_name = format!("metadata.name={name}");
        let fields = [&[by_name.as_str()], terms].concat().join(",");

        let query = Query::Names(format!("{list}?fieldSelector={}", escaped(&fields)));
        Ok(self
            .listed(query)?
            .iter()
            .find(|object| name_of(object) == name))
    }

    /// The objects of one namespace, or of all.
    pub(crate) fn list(&self, api: &str, namespace: Option<&str>, plural: &str) -> Known<&[Value]> {
        self.listed(Query::List(list_path(api, namespace, plural)))
    }

    /// The objects that a query lists. A resource that is not served has none.
    pub(crate) fn listed(&self, query: Query) -> Known<&[Value]> {
        match self.ask(query)? {
            Some(list) => Ok(items(list)),
            None => Ok(&[]),
        }
    }

    /// What discovery says of an API's resources; `None` if the API is not served.
    pub(crate) fn resources(&self, api: &str) -> Known<Option<&[Value]>> {
        let discovery = self.ask(Query::Object(api_path(api)))?;
        Ok(discovery.map(|discovery| items(&discovery["resources"])))
    }

    /// Discovery's entry for a kind; `None` if the kind is not served.
    pub(crate) fn resource(&self, api: &str, kind: &str) -> Known<Option<&Value>> {
        let Some(resources) = self.resources(api)? else {
            return Ok(None);
        };
        // A subresource, such as `pods/status`, has its owner's kind.
        Ok(resources
            .iter()
            .find(|resource| resource["kind"] == kind && !text(&resource["name"]).contains('/')))
    }

    /// The version of Kubernetes, if the cluster tells it. As OLM reads it: without what vendors
    /// add.
    pub(crate) fn version(&self) -> Option<&str> {
        let Ok(Some(build)) = self.ask(Query::Object("/version".to_owned())) else {
            return None;
        };
        let version = build["gitVersion"].as_str()?;
        version.trim_start_matches('v').split(['-', '+']).next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_path() {
        let answers = Answers::default();
        let answer = answers.object("../v1", Some("a"), "pods", "../x?watch=1");
        assert!(answer.is_err());

        let asked = answers.open.take().pop_first().unwrap();
        assert_eq!(
            asked.path(),
            "/apis/%2E%2E/v1/namespaces/a/pods/%2E%2E%2Fx%3Fwatch%3D1"
        );
    }
}
