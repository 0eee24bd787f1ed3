//! Whose an object on the cluster is, by the marks that OLM leaves on what it creates.

use serde_json::Value;

use super::csvs::stem;
use crate::olm::bundle::CSV_KIND;
use crate::olm::install::objects::optional_text;
use crate::olm::install::{Install, Known, items, text};

/// Whose an object is, to the bundle's operator.
pub(crate) enum Ownership<'a> {
    /// Of some version of it.
    Own,
    /// With the name of that CSV.
    OtherCsv(&'a str),
    Unmarked,
}

impl<'a> Install<'a> {
    /// An object of a namespace has references to its CSVs, and any other has a label.
    pub(crate) fn ownership_of(&self, object: &'a Value) -> Known<Ownership<'a>> {
        let mut owners = referenced_csvs(object);
        owners.extend(optional_text(&object["metadata"]["labels"]["olm.owner"]));
        let Some(first) = owners.first() else {
            return Ok(Ownership::Unmarked);
        };

        let own_name = self.csv.name().text();
        let lineage = self.lineage()?;
        for owner in &owners {
            if lineage.contains(*owner) || stem(owner) == stem(&own_name) {
                return Ok(Ownership::Own);
            }
        }
        Ok(Ownership::OtherCsv(first))
    }

    /// Whether an object's labels name this CSV, or one that it takes over from.
    pub(crate) fn may_adopt(&self, object: &Value) -> Known<bool> {
        let labels = &object["metadata"]["labels"];
        Ok(labels["olm.owner.namespace"] == self.namespace
            && self.lineage()?.contains(text(&labels["olm.owner"])))
    }

    /// The CSV that owns an object, if that is not this one.
    pub(super) fn foreign_owner(&self, object: &'a Value) -> Option<&'a str> {
        let owners = referenced_csvs(object);
        if owners.contains(&&*self.csv.name().text()) {
            return None;
        }
        owners.first().copied()
    }

    /// The earlier version whose plan last wrote a CRD, if this CSV's own never did. OLM notes on
    /// a CRD each CSV that it was installed with.
    pub(super) fn earlier_installer(&self, crd: &Value) -> Known<Option<String>> {
        const PREFIX: &str = "operatorframework.io/installed-alongside-";

        let mut installers = Vec::new();
        for (key, value) in crd["metadata"]["annotations"]
            .as_object()
            .into_iter()
            .flatten()
        {
            if key.starts_with(PREFIX)
                && let Some((namespace, name)) = text(value).split_once('/')
                && namespace == self.namespace
            {
                installers.push(name);
            }
        }
        if installers.contains(&&*self.csv.name().text()) {
            return Ok(None);
        }

        for predecessor in self.predecessors()? {
            let name = text(&predecessor["metadata"]["name"]);
            if installers.contains(&name) {
                return Ok(Some(name.to_owned()));
            }
        }
        Ok(None)
    }
}

fn referenced_csvs(object: &Value) -> Vec<&str> {
    items(&object["metadata"]["ownerReferences"])
        .iter()
        .filter(|owner| owner["kind"] == CSV_KIND)
        .map(|owner| text(&owner["name"]))
        .collect()
}
