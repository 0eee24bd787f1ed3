//! Checks on the parts that pods, services, webhooks and roles have in common.

use super::prelude::*;

/// Reports a webhook or an API service whose `deploymentName` is none of the CSV's deployments.
pub(crate) fn check_deployment_name(csv: Csv<'_>, owner: Node<'_>, cx: &mut Context<'_>) {
    let name = owner.field("deploymentName");
    let exists = csv
        .deployments()
        .any(|deployment| deployment.field("name").text() == name.text());
    if !exists {
        let message = format!("the CSV has no deployment {}", quote(&name.text()));
        cx.report(name, message);
    }
}
