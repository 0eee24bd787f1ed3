//! What OLM would put into a CSV's `requirementStatus`, worked out from the live objects.

use std::collections::BTreeMap;

use serde_json::Value;

use super::answers::{items, text};
use super::{Install, shell};
use crate::base::wording::{list, quote};
use crate::kube::rbac::{self, PolicyRule};
use crate::olm::bundle::Api;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Row {
    Crd,
    ApiService,
    NativeApi,
    Account,
    Rights,
}

pub(crate) enum Status {
    Met,
    /// With OLM's word for it, what is wrong, and how to mend that.
    Unmet {
        word: &'static str,
        message: String,
        mend: String,
    },
    Unknown(String),
}

pub(crate) struct Requirement<'a> {
    pub(crate) row: Row,
    /// As OLM's entry has them.
    pub(crate) kind: String,
    pub(crate) name: String,
    pub(crate) node: Node<'a>,
    pub(crate) status: Status,
}

fn unmet(word: &'static str, message: String, mend: impl Into<String>) -> Result<Status, String> {
    Ok(Status::Unmet {
        word,
        message,
        mend: mend.into(),
    })
}

fn holds(object: &Value, condition: &str) -> bool {
    items(&object["status"]["conditions"])
        .iter()
        .any(|found| found["type"] == condition && found["status"] == "True")
}

impl<'a> Install<'a> {
    pub(crate) fn requirements(&self, row: Row) -> Vec<Requirement<'a>> {
        let entry = |kind: &str, name: &str, node, status: Result<Status, String>| Requirement {
            row,
            kind: kind.to_owned(),
            name: name.to_owned(),
            node,
            status: status.unwrap_or_else(Status::Unknown),
        };
        let account = |permission: Node<'a>| permission.field("serviceAccountName");
        match row {
            Row::Crd => {
                // Of several entries for a name the last counts, and an owned one over a required one.
                let described = self.csv.required_crds().chain(self.csv.owned_crds());
                let by_name: BTreeMap<_, _> = described
                    .map(|crd| (crd.field("name").text(), crd))
                    .collect();
                by_name
                    .iter()
                    .map(|(name, crd)| {
                        entry(
                            "CustomResourceDefinition",
                            name,
                            crd.field("name"),
                            self.crd_status(name, *crd),
                        )
                    })
                    .collect()
            }
            Row::ApiService => {
                let services = self
                    .csv
                    .spec("apiservicedefinitions.required")
                    .items()
                    .map(|node| (Api::of_fields(node), node));
                services
                    .map(|(api, node)| {
                        entry(
                            "APIService",
                            &format!("{}.{}", api.version, api.group),
                            node,
                            self.service_status(&api),
                        )
                    })
                    .collect()
            }
            Row::NativeApi => {
                let apis = self
                    .csv
                    .spec("nativeAPIs")
                    .items()
                    .map(|node| (Api::of_fields(node), node));
                apis.map(|(api, node)| entry(&api.kind, "", node, self.native_status(&api)))
                    .collect()
            }
            Row::Account | Row::Rights if self.creates_objects() => Vec::new(),
            Row::Account => {
                let accounts: BTreeMap<_, _> = self
                    .csv
                    .permissions()
                    .map(|(permission, _)| (account(permission).text(), account(permission)))
                    .collect();
                accounts
                    .iter()
                    .map(|(name, node)| {
                        entry("ServiceAccount", name, *node, self.account_status(name))
                    })
                    .collect()
            }
            Row::Rights => {
                let status = |(permission, is_cluster_wide): (Node<'a>, bool)| {
                    let name = account(permission).text();
                    entry(
                        "ServiceAccount",
                        &name,
                        permission.field("rules"),
                        self.rights_status(&name, permission, is_cluster_wide),
                    )
                };
                self.csv.permissions().map(status).collect()
            }
        }
    }

    fn crd_status(&self, name: &str, described: Node<'_>) -> Result<Status, String> {
        let (version, shipped) = (
            described.field("version").text(),
            self.bundle.crds().find(|crd| crd.name().text() == name),
        );
        // Whether the bundle's own CRD fits is judged offline.
        if shipped.is_some() && self.creates_objects() {
            return Ok(Status::Met);
        }
        let mend = match shipped {
            Some(crd) => format!("apply the bundle's {}", crd.manifest.path()),
            None => "install the operator that provides it; a Subscription does that only if one of the cluster's catalogs has it".to_owned(),
        };
        let Some(crd) = self.crd(name)? else {
            return unmet("NotPresent", format!("the cluster has no CRD {name}"), mend);
        };
        let served = items(&crd["spec"]["versions"])
            .iter()
            .filter(|found| found["served"] == true)
            .map(|found| text(&found["name"]));
        if !served.clone().any(|found| found == version) {
            let has = Some(list(served, "and")).filter(|names| !names.is_empty());
            return unmet(
                "NotPresent",
                format!(
                    "the CRD {name} is there, but serves {} and not {version}",
                    has.as_deref().unwrap_or("nothing")
                ),
                mend,
            );
        }
        match ["NamesAccepted", "Established"]
            .into_iter()
            .find(|condition| !holds(crd, condition))
        {
            Some(condition) => unmet(
                "PresentNotAvailable",
                format!("the CRD {name} is there, but not {condition}"),
                format!(
                    "see why with `{} describe crd {}`",
                    self.kubectl,
                    shell::word(name)
                ),
            ),
            None => Ok(Status::Met),
        }
    }

    fn service_status(&self, api: &Api) -> Result<Status, String> {
        let (name, mend) = (
            format!("{}.{}", api.version, api.group),
            "install or repair the operator that provides it",
        );
        match self
            .facts
            .object("apiregistration.k8s.io/v1", "", "apiservices", &name)
            .known()?
        {
            None => unmet(
                "NotPresent",
                format!("the cluster has no APIService {name}"),
                mend,
            ),
            Some(service) if !holds(service, "Available") => unmet(
                "NotPresent",
                format!("the APIService {name} is not available"),
                mend,
            ),
            Some(_) => self.native_status(api),
        }
    }

    fn native_status(&self, api: &Api) -> Result<Status, String> {
        if self.will_define(api)
            || self
                .facts
                .resource(&format!("{}/{}", api.group, api.version), &api.kind)
                .known()?
                .is_some()
        {
            return Ok(Status::Met);
        }
        unmet(
            "NotPresent",
            format!("the cluster does not serve {api}"),
            "install what provides it, or use a cluster that has it",
        )
    }

    fn account_status(&self, name: &str) -> Result<Status, String> {
        let Some(account) = self
            .facts
            .object("v1", self.namespace, "serviceaccounts", name)
            .known()?
        else {
            let command = format!(
                "{} create serviceaccount -n {} {}",
                self.kubectl,
                shell::word(self.namespace),
                shell::word(name)
            );
            return unmet(
                "NotPresent",
                format!("the namespace has no service account {}", quote(name)),
                format!("run: {command}"),
            );
        };
        match self.foreign_owner(account) {
            Some(owner) => unmet(
                "PresentNotSatisfied",
                format!(
                    "the service account {} belongs to the CSV {owner}",
                    quote(name)
                ),
                "install through a Subscription, or use another account",
            ),
            None => Ok(Status::Met),
        }
    }

    fn rights_status(
        &self,
        account: &str,
        permission: Node<'_>,
        is_cluster_wide: bool,
    ) -> Result<Status, String> {
        let (asked, granted) = (
            Vec::from_iter(permission.field("rules").items().map(PolicyRule::of)),
            self.granted(account, is_cluster_wide),
        );
        let lacking = rbac::joined(
            asked
                .iter()
                .map(|rule| rule.uncovered(granted.rules.iter())),
        );
        if lacking.is_empty() {
            return Ok(Status::Met);
        }
        granted.unknown.map_or(Ok(()), Err)?;
        let scope = if is_cluster_wide {
            "cluster-wide"
        } else {
            "in the namespace"
        };
        let mut message = format!(
            "the service account {} lacks, {scope}: {}",
            quote(account),
            rbac::describe(&lacking).join("; ")
        );
        if !granted.group_bindings.is_empty() {
            message += &format!(
                " (OLM does not count {}, which binds a group)",
                list(granted.group_bindings, "or")
            );
        }
        unmet(
            "PresentNotSatisfied",
            message,
            format!(
                "run: {}",
                self.command_to_grant(account, is_cluster_wide, &lacking)
            ),
        )
    }
}
