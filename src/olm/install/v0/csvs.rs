//! The CSVs that are on the cluster already, and how they stand to the bundle's.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::base::go::version;
use crate::olm::bundle::{Api, CSV_KIND};
use crate::olm::install::objects::optional_text;
use crate::olm::install::paths::OLM_V2;
use crate::olm::install::{Install, Known, OLM, Query, items, list_path, name_of, text};

impl<'a> Install<'a> {
    /// The CSVs of the install's namespace.
    pub(crate) fn csvs(&self) -> Known<&'a [Value]> {
        self.csvs_in(Some(self.namespace))
    }

    /// The CSVs of a namespace, or of all, without the copies that OLM spreads to tell of an
    /// operator.
    pub(super) fn csvs_in(&self, namespace: Option<&str>) -> Known<&'a [Value]> {
        let list = list_path(OLM, namespace, "clusterserviceversions");
        let originals = format!("{list}?labelSelector=%21olm.copiedFrom");
        self.facts.listed(Query::List(originals))
    }

    /// This bundle's CSV, if it is there already.
    pub(crate) fn live_csv(&self) -> Known<Option<&'a Value>> {
        let name = self.csv.name().text();
        Ok(self.csvs()?.iter().find(|csv| name_of(csv) == name))
    }

    /// Whether the bundle's CRDs, accounts and roles are still to come. Once the CSV is there,
    /// they should be too. Where the CSVs cannot be read, the install is taken for a fresh one.
    pub(crate) fn creates_objects(&self) -> bool {
        !self.by_hand && !matches!(self.live_csv(), Ok(Some(_)))
    }

    /// Whether the install itself makes the cluster serve this API.
    pub(crate) fn will_define(&self, api: &Api) -> bool {
        let mut crds = self.bundle.crds();
        self.creates_objects() && crds.any(|crd| crd.serves(&api.version) && crd.defines(api))
    }

    /// The CSVs that this one takes over from. With a Subscription, that may be one that it skips.
    pub(crate) fn predecessors(&self) -> Known<Vec<&'a Value>> {
        let own_name = self.csv.name().text();
        let replaced_name = self.csv.spec("replaces").text();

        let mut predecessors = Vec::new();
        for other in self.csvs()? {
            let name = name_of(other);
            let takes_over = name == replaced_name || (!self.by_hand && self.skips(other));
            if takes_over && name != own_name {
                predecessors.push(other);
            }
        }
        Ok(predecessors)
    }

    /// Whether this CSV skips another, by name or by range.
    fn skips(&self, other: &Value) -> bool {
        if self.csv.spec("skips").lists(name_of(other)) {
            return true;
        }
        let Some(version) = version::lenient(text(&other["spec"]["version"])) else {
            return false;
        };
        self.csv.skip_range_covers(&version) && self.is_of_same_package(other)
    }

    /// Goes by OLM's label, or else by the part of the name before the version.
    pub(super) fn is_of_same_package(&self, other: &Value) -> bool {
        if let Some(package) = self.bundle.package() {
            let label = format!("operators.coreos.com/{package}.{}", self.namespace);
            if other["metadata"]["labels"].get(label).is_some() {
                return true;
            }
        }
        stem(name_of(other)) == stem(&self.csv.name().text())
    }

    /// The names of this CSV and of all that `replaces` joins to it.
    pub(crate) fn lineage(&self) -> Known<BTreeSet<String>> {
        let mut names = BTreeSet::from([self.csv.name().text().into_owned()]);
        for predecessor in self.predecessors()? {
            names.insert(name_of(predecessor).to_owned());
        }

        loop {
            let known = names.len();
            for csv in self.csvs()? {
                let name = name_of(csv);
                if let Some(replaced) = optional_text(&csv["spec"]["replaces"])
                    && (names.contains(name) || names.contains(replaced))
                {
                    names.insert(name.to_owned());
                    names.insert(replaced.to_owned());
                }
            }
            if names.len() == known {
                return Ok(names);
            }
        }
    }

    /// The condition `Upgradeable` of a running operator. An administrator's override comes first.
    pub(crate) fn upgradeable_condition(&self, csv_name: &str) -> Known<Option<&'a Value>> {
        let Some(object) = self.live_object(OLM_V2, "operatorconditions", csv_name)? else {
            return Ok(None);
        };
        let lists = [
            &object["spec"]["overrides"],
            &object["spec"]["conditions"],
            &object["status"]["conditions"],
        ];
        let mut conditions = lists.into_iter().flat_map(items);
        Ok(conditions.find(|condition| condition["type"] == "Upgradeable"))
    }

    /// The CSV that owns an object, if that is not this one.
    pub(super) fn foreign_owner(&self, object: &'a Value) -> Option<&'a str> {
        let owners: Vec<&str> = items(&object["metadata"]["ownerReferences"])
            .iter()
            .filter(|owner| owner["kind"] == CSV_KIND)
            .map(|owner| text(&owner["name"]))
            .collect();

        if owners.contains(&&*self.csv.name().text()) {
            return None;
        }
        owners.first().copied()
    }

    /// The names of the CRDs that this CSV and another both own.
    pub(crate) fn shared_crds(&self, other: &'a Value) -> BTreeSet<&'a str> {
        items(&other["spec"]["customresourcedefinitions"]["owned"])
            .iter()
            .map(|owned| text(&owned["name"]))
            .filter(|name| self.owns_crd(name))
            .collect()
    }

    fn owns_crd(&self, name: &str) -> bool {
        let mut owned = self.csv.owned_crds();
        owned.any(|crd| crd.field("name").text() == name)
    }
}

/// `widget` of `widget.v1.2.0`.
fn stem(csv_name: &str) -> &str {
    csv_name.split_once('.').map_or(csv_name, |(stem, _)| stem)
}
