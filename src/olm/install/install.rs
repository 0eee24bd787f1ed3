//! One bundle, about to be installed in one namespace.

use std::collections::BTreeSet;

use serde_json::Value;

use super::answers::{Answers, Query, items, name_of, path, text};
use super::{CRDS, OLM};
use crate::base::go::range::Range;
use crate::base::go::version;
use crate::olm::bundle::{Api, Bundle, CSV_KIND, Csv};

#[derive(Clone, Copy)]
pub(crate) struct Install<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) csv: Csv<'a>,
    pub(crate) facts: &'a Answers,
    pub(crate) namespace: &'a str,
    /// Whether the CSV is applied with no Subscription, so that OLM creates nothing for it.
    pub(crate) by_hand: bool,
    /// The start of a command that reaches this cluster.
    pub(crate) kubectl: &'a str,
}

impl<'a> Install<'a> {
    /// The CSVs of a namespace, or of all, without the copies that OLM spreads to tell of an operator.
    pub(crate) fn csvs(&self, namespace: &str) -> Result<&'a [Value], String> {
        let list = path(OLM, namespace, "clusterserviceversions");
        self.facts.listed(Query::List(format!(
            "{list}?labelSelector=%21olm.copiedFrom"
        )))
    }

    /// This bundle's CSV, if it is there already.
    pub(crate) fn live_csv(&self) -> Option<&'a Value> {
        self.csvs(self.namespace)
            .ok()?
            .iter()
            .find(|csv| name_of(csv) == self.csv.name().text())
    }

    /// Whether the bundle's CRDs, accounts and roles are still to come. Once the CSV is there, they should be too.
    pub(crate) fn creates_objects(&self) -> bool {
        !self.by_hand && self.live_csv().is_none()
    }

    pub(crate) fn will_define(&self, api: &Api) -> bool {
        self.creates_objects()
            && self
                .bundle
                .crds()
                .any(|crd| crd.serves(&api.version) && crd.apis().any(|(own, _)| own == *api))
    }

    pub(crate) fn crd(&self, name: &str) -> Result<Option<&'a Value>, String> {
        self.facts
            .object(CRDS, "", "customresourcedefinitions", name)
            .known()
    }

    /// The CSVs that this one takes over from. With a Subscription, that may be one that it skips.
    pub(crate) fn predecessors(&self) -> Result<Vec<&'a Value>, String> {
        let range = Range::parse(&self.csv.annotations().get("olm.skipRange").text()).ok();
        let is_skipped = |other: &Value| {
            let in_range = range
                .as_ref()
                .zip(version::lenient(text(&other["spec"]["version"])))
                .is_some_and(|(range, own)| range.contains(&own));
            self.csv.spec("skips").lists(name_of(other))
                || (in_range && self.is_of_same_package(other))
        };
        let others = self
            .csvs(self.namespace)?
            .iter()
            .filter(|other| name_of(other) != self.csv.name().text());
        Ok(others
            .filter(|other| {
                name_of(other) == self.csv.spec("replaces").text()
                    || (!self.by_hand && is_skipped(other))
            })
            .collect())
    }

    pub(super) fn is_of_same_package(&self, other: &Value) -> bool {
        let stem = |name: &str| name.split('.').next().map(str::to_owned);
        let label = format!(
            "operators.coreos.com/{}.{}",
            self.bundle.package().unwrap_or_default(),
            self.namespace
        );
        other["metadata"]["labels"].get(label).is_some()
            || stem(name_of(other)) == stem(&self.csv.name().text())
    }

    /// The names of this CSV and of all that `replaces` joins to it.
    pub(crate) fn lineage(&self) -> Result<BTreeSet<String>, String> {
        let mut names: BTreeSet<String> = self
            .predecessors()?
            .into_iter()
            .map(|csv| name_of(csv).to_owned())
            .collect();
        names.insert(self.csv.name().text().into_owned());
        let edges = self
            .csvs(self.namespace)?
            .iter()
            .map(|csv| [name_of(csv), text(&csv["spec"]["replaces"])]);
        let joins = |edge: &[&str; 2], names: &BTreeSet<String>| {
            !edge[1].is_empty() && names.contains(edge[0]) != names.contains(edge[1])
        };
        while let Some(edge) = edges.clone().find(|edge| joins(edge, &names)) {
            names.extend(edge.map(str::to_owned));
        }
        Ok(names)
    }

    /// The CSV that owns an object, if that is not this one.
    pub(super) fn foreign_owner(&self, object: &'a Value) -> Option<&'a str> {
        let owners = items(&object["metadata"]["ownerReferences"])
            .iter()
            .filter(|owner| owner["kind"] == CSV_KIND);
        let names: Vec<&str> = owners.map(|owner| text(&owner["name"])).collect();
        names
            .first()
            .copied()
            .filter(|_| !names.contains(&&*self.csv.name().text()))
    }

    /// The names of the CRDs that this CSV and another both own.
    pub(crate) fn shared_crds(&self, other: &'a Value) -> BTreeSet<&'a str> {
        let theirs = items(&other["spec"]["customresourcedefinitions"]["owned"])
            .iter()
            .map(|owned| text(&owned["name"]));
        theirs
            .filter(|name| {
                self.csv
                    .owned_crds()
                    .any(|own| own.field("name").text() == *name)
            })
            .collect()
    }
}
