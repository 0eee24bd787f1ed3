//! The Subscriptions and install plans of the namespace, and how they stand to the bundle.
//!
//! OLM resolves all the Subscriptions of a namespace together, and carries the result out in one
//! plan. An install by hand has nothing to do with either.

use serde_json::Value;

use super::chain;
use super::uninstall::delete_csvs;
use crate::olm::install::{Install, Known, OLM, items, name_of, phase_of, shell, text};

impl<'a> Install<'a> {
    pub(crate) fn subscriptions(&self) -> Known<&'a [Value]> {
        if self.by_hand {
            return Ok(&[]);
        }
        self.facts.list(OLM, Some(self.namespace), "subscriptions")
    }

    /// The Subscription to the bundle's package, or else one that has led to its CSV.
    pub(crate) fn subscription(&self) -> Known<Option<&'a Value>> {
        let subscriptions = self.subscriptions()?;

        if let Some(package) = self.bundle.package()
            && let Some(own) = subscriptions
                .iter()
                .find(|own| own["spec"]["name"] == package)
        {
            return Ok(Some(own));
        }
        self.subscription_of(&self.csv.name().text())
    }

    /// The Subscription that has installed a CSV, or is about to.
    pub(crate) fn subscription_of(&self, csv_name: &str) -> Known<Option<&'a Value>> {
        Ok(self.subscriptions()?.iter().find(|subscription| {
            let status = &subscription["status"];
            status["installedCSV"] == csv_name || status["currentCSV"] == csv_name
        }))
    }

    /// The CSV that the package's Subscription has installed, if that is still there.
    pub(crate) fn subscribed_csv(&self) -> Known<Option<&'a Value>> {
        let Some(subscription) = self.subscription()? else {
            return Ok(None);
        };
        self.csv_named(text(&subscription["status"]["installedCSV"]))
    }

    fn plans(&self) -> Known<&'a [Value]> {
        if self.by_hand {
            return Ok(&[]);
        }
        self.facts.list(OLM, Some(self.namespace), "installplans")
    }

    /// Whether a plan installs the bundle's CSV.
    pub(crate) fn is_planned_by(&self, plan: &Value) -> bool {
        let name = self.csv.name().text();
        let planned = items(&plan["spec"]["clusterServiceVersionNames"]);
        planned.iter().any(|planned| *planned == *name)
    }

    /// The plan that the package's Subscription refers to, for whichever version.
    fn subscribed_plan(&self) -> Known<Option<&'a Value>> {
        let Some(subscription) = self.subscription()? else {
            return Ok(None);
        };
        let name = text(&subscription["status"]["installPlanRef"]["name"]);
        Ok(self.plans()?.iter().find(|plan| name_of(plan) == name))
    }

    /// The plan that has made the bundle's CSV, or is to make it. Those of earlier tries stay in
    /// the namespace for a while, and do not count.
    pub(crate) fn own_plan(&self) -> Known<Option<&'a Value>> {
        if self.live_csv()?.is_none() {
            let subscribed = self.subscribed_plan()?;
            return Ok(subscribed.filter(|plan| self.is_planned_by(plan)));
        }

        let naming = self.plans()?.iter().filter(|plan| self.is_planned_by(plan));
        Ok(naming.max_by_key(|plan| plan["spec"]["generation"].as_i64()))
    }

    /// Whether the bundle's plan has stopped, or is still under way.
    pub(crate) fn has_unfinished_plan(&self) -> Known<bool> {
        Ok(self.own_plan()?.is_some_and(is_unfinished))
    }

    /// The unfinished plan that matters to this install: its own, or else the one for another
    /// version that holds up its Subscription.
    pub(crate) fn unfinished_plan(&self) -> Known<Option<&'a Value>> {
        if self.has_unfinished_plan()? {
            return self.own_plan();
        }
        if self.has_succeeded()? {
            return Ok(None);
        }
        Ok(self.subscribed_plan()?.filter(|plan| is_unfinished(plan)))
    }

    /// How to clear the way for a new Subscription, given one of the operator's CSVs.
    pub(crate) fn advice_to_start_over(&self, csv: &'a Value) -> Known<String> {
        let Some(names) = chain::oldest_first(csv, self.csvs()?) else {
            return Ok("delete the CSVs once they no longer replace each other".to_owned());
        };

        let mut command = delete_csvs(self.kubectl, self.namespace, &names);
        if let Some(subscription) = self.subscription()? {
            let unsubscribe = self.command_to_delete("subscription", subscription);
            command = format!("{unsubscribe} && {command}");
        }
        Ok(format!(
            "install the operator again, which keeps its CRDs and their objects; to remove it \
             first, in the only safe order, run: {command}"
        ))
    }

    /// Deletes an object of OLM's API group from the namespace.
    pub(crate) fn command_to_delete(&self, resource: &str, object: &Value) -> String {
        format!(
            "{} delete -n {} -- {resource}.operators.coreos.com {}",
            self.kubectl,
            shell::word(self.namespace),
            shell::word(name_of(object))
        )
    }
}

fn is_unfinished(plan: &Value) -> bool {
    phase_of(plan) != "Complete"
}
