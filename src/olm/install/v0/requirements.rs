//! What OLM would put into a CSV's `requirementStatus`, worked out from the live objects.

use std::collections::BTreeMap;

use crate::base::wording::{list, quote};
use crate::kube::rbac::{self, PolicyRule};
use crate::olm::bundle::{Api, CRD_KIND, PermissionEntry, scope_in_words};
use crate::olm::install::objects::has_condition;
use crate::olm::install::{Install, Known, served_versions, shell};
use crate::yaml::Node;

/// The kinds of thing that a CSV waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RequirementKind {
    Crd,
    ApiService,
    NativeApi,
    Account,
    Rights,
}

impl RequirementKind {
    pub(crate) const ALL: [Self; 5] = [
        Self::Crd,
        Self::ApiService,
        Self::NativeApi,
        Self::Account,
        Self::Rights,
    ];
}

/// The status of an entry in `requirementStatus`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EntryStatus {
    Present,
    NotPresent,
    PresentNotAvailable,
    PresentNotSatisfied,
}

impl EntryStatus {
    /// As OLM spells it.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Self::Present => "Present",
            Self::NotPresent => "NotPresent",
            Self::PresentNotAvailable => "PresentNotAvailable",
            Self::PresentNotSatisfied => "PresentNotSatisfied",
        }
    }
}

/// Why a requirement is not met.
pub(crate) struct Shortfall {
    pub(crate) status: EntryStatus,
    pub(crate) message: String,
    /// How to fix it.
    pub(crate) help: String,
}

/// One thing that the CSV waits for.
pub(crate) struct CsvRequirement<'a> {
    /// The kind in OLM's entry.
    pub(crate) kind: String,
    /// The name in OLM's entry. That of a native API is known by its kind alone.
    pub(crate) name: Option<String>,
    /// Where the CSV asks for it.
    pub(crate) node: Node<'a>,
    /// `None` if it is met.
    pub(crate) shortfall: Known<Option<Shortfall>>,
}

impl<'a> Install<'a> {
    pub(crate) fn requirements(&self, kind: RequirementKind) -> Vec<CsvRequirement<'a>> {
        match kind {
            RequirementKind::Crd => self.crd_requirements(),
            RequirementKind::ApiService => self.api_service_requirements(),
            RequirementKind::NativeApi => self.native_api_requirements(),
            RequirementKind::Account | RequirementKind::Rights if self.creates_objects() => {
                Vec::new()
            }
            RequirementKind::Account => self.account_requirements(),
            RequirementKind::Rights => self.rights_requirements(),
        }
    }

    fn crd_requirements(&self) -> Vec<CsvRequirement<'a>> {
        // Of several entries for a name the last counts, and an owned one over a required one.
        let mut by_name = BTreeMap::new();
        for entry in self.csv.required_crds().chain(self.csv.owned_crds()) {
            by_name.insert(entry.field("name").text(), entry);
        }

        let mut requirements = Vec::new();
        for (name, entry) in by_name {
            requirements.push(CsvRequirement {
                kind: CRD_KIND.to_owned(),
                node: entry.field("name"),
                shortfall: self.crd_shortfall(&name, &entry.field("version").text()),
                name: Some(name.into_owned()),
            });
        }
        requirements
    }

    fn crd_shortfall(&self, name: &str, version: &str) -> Known<Option<Shortfall>> {
        let help = match self.bundle.crd(name) {
            // Whether the bundle's own CRD fits is judged offline.
            Some(_) if self.creates_objects() => return Ok(None),
            Some(shipped) => format!("apply the bundle's {}", shipped.manifest.path()),
            None => "install the operator that provides it; a Subscription does that only if one \
                     of the cluster's catalogs has it"
                .to_owned(),
        };

        let Some(crd) = self.live_crd(name)? else {
            return Ok(Some(Shortfall {
                status: EntryStatus::NotPresent,
                message: format!("the cluster has no CRD {name}"),
                help,
            }));
        };

        if self.owns_crd(name)
            && let Some(earlier) = self.earlier_installer(crd)?
        {
            return Ok(Some(Shortfall {
                status: EntryStatus::PresentNotSatisfied,
                message: format!("the CRD {name} is still the one that came with {earlier}"),
                help: self.help_after_handover_failed(help)?,
            }));
        }

        let served = served_versions(crd);
        if !served.contains(&version) {
            let served = if served.is_empty() {
                "nothing".to_owned()
            } else {
                list(served, "and")
            };
            return Ok(Some(Shortfall {
                status: EntryStatus::NotPresent,
                message: format!("the CRD {name} is there, but serves {served} and not {version}"),
                help,
            }));
        }

        for condition in ["NamesAccepted", "Established"] {
            if !has_condition(crd, condition) {
                let command = format!("{} describe crd {}", self.kubectl, shell::word(name));
                return Ok(Some(Shortfall {
                    status: EntryStatus::PresentNotAvailable,
                    message: format!("the CRD {name} is there, but not {condition}"),
                    help: format!("see why with `{command}`"),
                }));
            }
        }
        Ok(None)
    }

    fn api_service_requirements(&self) -> Vec<CsvRequirement<'a>> {
        let mut requirements = Vec::new();
        for node in self.csv.required_api_services() {
            let api = Api::of_fields(node);
            let name = format!("{}.{}", api.version, api.group);
            requirements.push(CsvRequirement {
                kind: "APIService".to_owned(),
                node,
                shortfall: self.api_service_shortfall(&name, &api),
                name: Some(name),
            });
        }
        requirements
    }

    fn api_service_shortfall(&self, name: &str, api: &Api) -> Known<Option<Shortfall>> {
        let message = match self.live_api_service(name)? {
            Some(service) if has_condition(service, "Available") => {
                return self.native_api_shortfall(api);
            }
            Some(_) => format!("the APIService {name} is not available"),
            None => format!("the cluster has no APIService {name}"),
        };
        Ok(Some(Shortfall {
            status: EntryStatus::NotPresent,
            message,
            help: "install or repair the operator that provides it".to_owned(),
        }))
    }

    fn native_api_requirements(&self) -> Vec<CsvRequirement<'a>> {
        let mut requirements = Vec::new();
        for node in self.csv.spec("nativeAPIs").items() {
            let api = Api::of_fields(node);
            requirements.push(CsvRequirement {
                name: None,
                node,
                shortfall: self.native_api_shortfall(&api),
                kind: api.kind,
            });
        }
        requirements
    }

    fn native_api_shortfall(&self, api: &Api) -> Known<Option<Shortfall>> {
        let api_version = format!("{}/{}", api.group, api.version);
        if self.will_define(api) || self.facts.resource(&api_version, &api.kind)?.is_some() {
            return Ok(None);
        }
        Ok(Some(Shortfall {
            status: EntryStatus::NotPresent,
            message: format!("the cluster does not serve {api}"),
            help: "install what provides it, or use a cluster that has it".to_owned(),
        }))
    }

    fn account_requirements(&self) -> Vec<CsvRequirement<'a>> {
        let mut by_name = BTreeMap::new();
        for entry in self.csv.permission_entries() {
            by_name.insert(entry.account().text(), entry.account());
        }

        let mut requirements = Vec::new();
        for (name, node) in by_name {
            requirements.push(CsvRequirement {
                kind: "ServiceAccount".to_owned(),
                node,
                shortfall: self.account_shortfall(&name),
                name: Some(name.into_owned()),
            });
        }
        requirements
    }

    fn account_shortfall(&self, name: &str) -> Known<Option<Shortfall>> {
        let shown = quote(name);
        let Some(account) = self.live_object("v1", "serviceaccounts", name)? else {
            let help = format!(
                "run: {} create serviceaccount -n {} {}",
                self.kubectl,
                shell::word(self.namespace),
                shell::word(name)
            );
            return Ok(Some(Shortfall {
                status: EntryStatus::NotPresent,
                message: format!("the namespace has no service account {shown}"),
                help,
            }));
        };

        let Some(owner) = self.foreign_owner(account) else {
            return Ok(None);
        };
        Ok(Some(Shortfall {
            status: EntryStatus::PresentNotSatisfied,
            message: format!("the service account {shown} belongs to the CSV {owner}"),
            help: if self.lineage()?.contains(owner) {
                self.help_after_handover_failed("install through a Subscription".to_owned())?
            } else {
                "use another account".to_owned()
            },
        }))
    }

    /// For what an install plan hands over from the earlier version, and has not.
    fn help_after_handover_failed(&self, help_by_hand: String) -> Known<String> {
        match self.live_csv()? {
            Some(csv) if !self.by_hand && !self.has_unfinished_plan()? => {
                let advice = self.advice_to_start_over(csv)?;
                Ok(format!(
                    "no install plan is left to hand it over, so {advice}"
                ))
            }
            _ => Ok(help_by_hand),
        }
    }

    fn rights_requirements(&self) -> Vec<CsvRequirement<'a>> {
        self.csv
            .permission_entries()
            .map(|entry| CsvRequirement {
                kind: "ServiceAccount".to_owned(),
                name: Some(entry.account().text().into_owned()),
                node: entry.rules(),
                shortfall: self.rights_shortfall(entry),
            })
            .collect()
    }

    fn rights_shortfall(&self, entry: PermissionEntry<'_>) -> Known<Option<Shortfall>> {
        let asked: Vec<PolicyRule> = entry.rules().items().map(PolicyRule::of).collect();
        let granted = self.granted(entry);
        let rights = rbac::GrantedRights::by(&granted.rules);
        let uncovered = asked.iter().map(|rule| rule.uncovered(&rights));
        let lacking = rbac::joined(uncovered);

        if lacking.is_empty() {
            return Ok(None);
        }
        if let Some(why) = granted.unknown {
            return Err(why);
        }

        let account = quote(&entry.account().text());
        let scope = scope_in_words(entry.is_cluster_wide);
        let rights = rbac::describe(&lacking).join("; ");
        let mut message = format!("the service account {account} lacks, {scope}: {rights}");
        if !granted.group_bindings.is_empty() {
            let bindings = list(granted.group_bindings.into_iter().map(quote), "or");
            message += &format!("; OLM does not count the binding {bindings}, which is to a group");
        }

        Ok(Some(Shortfall {
            status: EntryStatus::PresentNotSatisfied,
            message,
            help: format!("run: {}", self.command_to_grant(entry, &lacking)),
        }))
    }
}
