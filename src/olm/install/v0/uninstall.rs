//! The commands for a clean uninstall, in the safe order.

use std::collections::BTreeSet;

use crate::olm::bundle::CRD_KIND;
use crate::olm::install::footprint_item::{FootprintItem, RemovedWith};
use crate::olm::install::removal::{UninstallCommand, deletion, word_with_namespace};
use crate::olm::install::shell::word;

/// What kubectl calls CSVs.
const CSVS: &str = "clusterserviceversion.operators.coreos.com";

/// How much of the uninstall it is safe to give commands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SafeExtent {
    All,
    WithoutCrds,
    Nothing,
}

/// Which CSVs to delete. `chain` says why their order matters.
pub(crate) enum CsvRemoval<'a> {
    /// Those that the cluster has, each after the one that it replaces.
    InOrder(&'a [&'a str]),
    /// The bundle's, on a cluster that has not been read.
    Unseen(&'a str),
}

/// What an uninstall is to delete, and how.
pub(crate) struct Uninstall<'a> {
    pub(crate) items: &'a [FootprintItem],
    pub(crate) csvs: CsvRemoval<'a>,
    pub(crate) namespace: &'a str,
    pub(crate) extent: SafeExtent,
    /// The start of a command that reaches the cluster.
    pub(crate) kubectl: &'a str,
}

/// What one run of commands deletes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum UninstallStage {
    CustomResources,
    Subscription,
    Csv,
    Leftovers,
    Crds,
    OperatorRecord,
}

impl UninstallStage {
    const IN_ORDER: [Self; 6] = [
        Self::CustomResources,
        Self::Subscription,
        Self::Csv,
        Self::Leftovers,
        Self::Crds,
        // OLM makes the Operator object again for as long as anything has its label.
        Self::OperatorRecord,
    ];

    fn purpose(self) -> &'static str {
        match self {
            Self::CustomResources => {
                "The custom resources, while the operator still runs to clear their finalizers"
            }
            Self::Subscription => {
                "The Subscription, so that OLM does not install the operator again"
            }
            Self::Csv => "The CSV, which stops the operator",
            Self::Leftovers => "What nothing else removes",
            Self::Crds => "The CRDs, with any custom resource that is left",
            Self::OperatorRecord => "The record that OLM keeps of the operator",
        }
    }

    fn destroys_data(self) -> bool {
        matches!(self, Self::CustomResources | Self::Crds)
    }

    fn is_within(self, extent: SafeExtent) -> bool {
        match extent {
            SafeExtent::All => true,
            SafeExtent::WithoutCrds => !self.destroys_data(),
            SafeExtent::Nothing => false,
        }
    }

    fn deletes(self, item: &FootprintItem) -> bool {
        match self {
            Self::CustomResources => item.is_data,
            Self::Subscription => item.kind == "Subscription",
            // They go in an order of their own.
            Self::Csv => false,
            Self::Leftovers => {
                item.removed_with == RemovedWith::Nothing
                    && item.kind != "Operator"
                    && !belongs_to_group(item)
            }
            Self::Crds => item.kind == CRD_KIND,
            Self::OperatorRecord => item.kind == "Operator" && !item.is_data,
        }
    }
}

impl Uninstall<'_> {
    /// The OperatorGroup always stays, since OLM did not create it.
    pub(crate) fn commands(&self) -> Vec<UninstallCommand> {
        let mut commands = Vec::new();
        for stage in UninstallStage::IN_ORDER {
            if !stage.is_within(self.extent) {
                continue;
            }

            let mut lines = lines_of(stage, self.items, self.kubectl);
            if stage == UninstallStage::Csv {
                lines.extend(self.line_for_csvs());
            }
            for command in lines {
                commands.push(UninstallCommand {
                    purpose: stage.purpose(),
                    command,
                    destroys_data: stage.destroys_data(),
                    is_gate: stage == UninstallStage::Csv,
                });
            }
        }
        commands
    }

    fn line_for_csvs(&self) -> Option<String> {
        match self.csvs {
            CsvRemoval::InOrder([]) => None,
            CsvRemoval::InOrder(names) => Some(delete_csvs(self.kubectl, self.namespace, names)),
            CsvRemoval::Unseen(name) => Some(self.delete_unless_replacing(name)),
        }
    }

    /// Deletes a CSV only if the cluster says that the one which it replaces is gone.
    fn delete_unless_replacing(&self, name: &str) -> String {
        let namespace = word_with_namespace(self.namespace);
        let get = format!("{} get -n {namespace}", self.kubectl);
        let csv = word(name);

        let read_replaces =
            format!("{get} --ignore-not-found -o 'jsonpath={{.spec.replaces}}' -- {CSVS} {csv}");
        let find_replaced =
            format!("{get} -o name --field-selector \"metadata.name=$replaced\" -- {CSVS}");
        let delete = delete_csvs(self.kubectl, self.namespace, &[name]);
        let refusal = word(
            "Not deleted: an older CSV may be there, and must go first. `bundle footprint -n` \
             gives the commands.",
        );

        format!(
            "if replaced=$({read_replaces}) && older=$({find_replaced}) && [ -z \"$older\" ]; \
             then {delete}; else echo {refusal} >&2; false; fi"
        )
    }
}

/// Deletes each CSV once those before it are gone: kubectl waits for that, and a failure ends it.
pub(crate) fn delete_csvs(kubectl: &str, namespace: &str, names: &[&str]) -> String {
    let namespace = word_with_namespace(namespace);

    let mut steps = Vec::new();
    for name in names {
        let name = word(name);
        steps.push(format!(
            "{kubectl} delete --ignore-not-found -n {namespace} -- {CSVS} {name}"
        ));
    }
    steps.join(" && ")
}

fn lines_of(stage: UninstallStage, items: &[FootprintItem], kubectl: &str) -> BTreeSet<String> {
    let deleted = items.iter().filter(|item| stage.deletes(item));
    deleted.filter_map(|item| deletion(item, kubectl)).collect()
}

/// Whether it is the OperatorGroup, or one of the roles that OLM makes for that.
fn belongs_to_group(item: &FootprintItem) -> bool {
    let name = item.name.as_deref();
    item.kind == "OperatorGroup" || name.is_some_and(|name| name.starts_with("olm.og."))
}
