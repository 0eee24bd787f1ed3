//! The CSVs that are on the cluster already, and how they stand to the bundle's.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::base::go::version;
use crate::olm::bundle::Api;
use crate::olm::install::objects::optional_text;
use crate::olm::install::paths::OLM_V2;
use crate::olm::install::{
    Install, Known, OLM, OlmVersion, Query, items, list_path, name_of, phase_of, text,
};

impl<'a> Install<'a> {
    /// The CSVs of the install's namespace.
    pub(crate) fn csvs(&self) -> Known<&'a [Value]> {
        self.csvs_in(Some(self.namespace))
    }

    /// The CSVs of a namespace, or of all, without the copies that OLM spreads to tell of an
    /// operator.
    pub(crate) fn csvs_in(&self, namespace: Option<&str>) -> Known<&'a [Value]> {
        let list = list_path(OLM, namespace, "clusterserviceversions");
        let originals = format!("{list}?labelSelector=%21olm.copiedFrom");
        self.facts.listed(Query::List(originals))
    }

    /// The namespace's CSV of this name.
    pub(crate) fn csv_named(&self, name: &str) -> Known<Option<&'a Value>> {
        Ok(self.csvs()?.iter().find(|csv| name_of(csv) == name))
    }

    /// This bundle's CSV, if it is there already.
    pub(crate) fn live_csv(&self) -> Known<Option<&'a Value>> {
        self.csv_named(&self.csv.name().text())
    }

    /// Whether this bundle's CSV is there, and has succeeded.
    pub(crate) fn has_succeeded(&self) -> Known<bool> {
        Ok(self.olm == OlmVersion::V0 && self.live_csv()?.map(phase_of) == Some("Succeeded"))
    }

    /// Whether the bundle's CRDs, accounts and roles are still to come from an install plan. The
    /// CSV is a plan's first step, so once that is there they are owed only by an unfinished one.
    /// Where the CSVs cannot be read, the install is taken for a fresh one.
    pub(crate) fn creates_objects(&self) -> bool {
        if self.olm == OlmVersion::V1 {
            return true;
        }
        let is_begun = matches!(self.live_csv(), Ok(Some(_)));
        !self.by_hand && (!is_begun || matches!(self.has_unfinished_plan(), Ok(true)))
    }

    /// Whether the install itself makes the cluster serve this API.
    pub(crate) fn will_define(&self, api: &Api) -> bool {
        let mut crds = self.bundle.crds();
        self.creates_objects() && crds.any(|crd| crd.serves(&api.version) && crd.defines(api))
    }

    /// The CSVs that this one takes over from. Through a Subscription, OLM has it replace whichever
    /// version is installed, and writes that into the CSV.
    pub(crate) fn predecessors(&self) -> Known<Vec<&'a Value>> {
        let own_name = self.csv.name().text();
        let replaced = match self.live_csv()? {
            Some(own) => optional_text(&own["spec"]["replaces"]),
            None if self.csvs()?.is_empty() => None,
            None => self.subscribed_csv()?.map(name_of),
        };

        let mut predecessors = Vec::new();
        for other in self.csvs()? {
            let name = name_of(other);
            if name != own_name && (replaced == Some(name) || self.names_as_predecessor(other)) {
                predecessors.push(other);
            }
        }
        Ok(predecessors)
    }

    /// Whether the bundle's CSV replaces another or, with a Subscription, skips it.
    pub(crate) fn names_as_predecessor(&self, other: &Value) -> bool {
        name_of(other) == self.csv.spec("replaces").text() || (!self.by_hand && self.skips(other))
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

    /// Goes by what OLM has noted on a CSV, or else by the part of its name before the version.
    pub(crate) fn is_of_same_package(&self, other: &Value) -> bool {
        if let Some(package) = self.bundle.package() {
            if let Some(noted) = package_of(other) {
                return noted == package;
            }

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

    /// The names of the CRDs that this CSV and another both own.
    pub(crate) fn shared_crds(&self, other: &'a Value) -> BTreeSet<&'a str> {
        items(&other["spec"]["customresourcedefinitions"]["owned"])
            .iter()
            .map(|owned| text(&owned["name"]))
            .filter(|name| self.owns_crd(name))
            .collect()
    }

    pub(super) fn owns_crd(&self, name: &str) -> bool {
        let mut owned = self.csv.owned_crds();
        owned.any(|crd| crd.field("name").text() == name)
    }
}

/// The values of one type among the properties that OLM copies from the catalog onto a CSV.
pub(crate) fn properties_of(csv: &Value, property_type: &str) -> Vec<Value> {
    let annotation = text(&csv["metadata"]["annotations"]["operatorframework.io/properties"]);
    let Ok(noted) = serde_json::from_str::<Value>(annotation) else {
        return Vec::new();
    };

    items(&noted["properties"])
        .iter()
        .filter(|property| property["type"] == property_type)
        .map(|property| property["value"].clone())
        .collect()
}

/// `None` for a CSV that has not come from a catalog.
pub(crate) fn package_of(csv: &Value) -> Option<String> {
    let package = properties_of(csv, "olm.package").pop()?;
    optional_text(&package["packageName"]).map(str::to_owned)
}

/// Whether a CSV on the cluster owns an API, by a CRD or an API service.
pub(crate) fn provides(csv: &Value, api: &Api) -> bool {
    let crds = items(&csv["spec"]["customresourcedefinitions"]["owned"]);
    let services = items(&csv["spec"]["apiservicedefinitions"]["owned"]);

    crds.iter().chain(services).any(|owned| {
        let in_name = text(&owned["name"]).split_once('.').map(|(_, group)| group);
        let group = optional_text(&owned["group"]).or(in_name);
        group == Some(&api.group) && owned["version"] == api.version && owned["kind"] == api.kind
    })
}

/// `widget` of `widget.v1.2.0`.
pub(super) fn stem(csv_name: &str) -> &str {
    csv_name.split_once('.').map_or(csv_name, |(stem, _)| stem)
}
