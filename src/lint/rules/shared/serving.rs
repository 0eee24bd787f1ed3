//! What OLM makes for a deployment that serves webhooks or API services, and what gets in its way.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::prelude::*;

/// The port of a definition that states none.
const HTTPS: i64 = 443;

/// The volumes that OLM puts in the place of a pod's own of these names, if it serves requests.
pub(crate) const CERTIFICATE_VOLUMES: [&str; 2] = ["apiservice-cert", "webhook-cert"];

/// Where OLM mounts them, in the place of whatever is mounted there.
pub(crate) const CERTIFICATE_PATHS: [&str; 2] = [
    "/apiserver.local.config/certificates",
    "/tmp/k8s-webhook-server/serving-certs",
];

/// Whether a deployment serves a webhook or an API, and so is given a certificate.
pub(crate) fn gets_certificates(csv: Csv<'_>, deployment: Node<'_>) -> bool {
    let name = deployment.field("name").text();
    ["webhookdefinitions", "apiservicedefinitions.owned"]
        .iter()
        .any(|list| csv.spec(list).item_with("deploymentName", &name).is_some())
}

/// A webhook or an owned API service, as one port of the Service `<deployment>-service`.
#[derive(Clone, Copy)]
pub(crate) struct ServedPort<'a> {
    pub(crate) definition: Node<'a>,
    /// An API service has no `targetPort`.
    pub(crate) stated_target: Option<Node<'a>>,
}

impl<'a> ServedPort<'a> {
    /// Those of the API services, then those of the webhooks.
    pub(crate) fn all_of(csv: Csv<'a>) -> Vec<Self> {
        let mut ports = Vec::new();
        for definition in csv.registered_api_services() {
            ports.push(Self {
                definition,
                stated_target: None,
            });
        }
        for definition in csv.webhooks() {
            ports.push(Self {
                definition,
                stated_target: definition.field("targetPort").set(),
            });
        }
        ports
    }

    pub(crate) fn deployment(self) -> Node<'a> {
        self.definition.field("deploymentName")
    }

    pub(crate) fn service_name(self) -> String {
        format!("{}-service", self.deployment().text())
    }

    /// Despite its name, `containerPort` is the port of the Service. OLM names it by its number.
    pub(crate) fn number(self) -> i64 {
        match self.definition.field("containerPort").as_i64() {
            Some(port) if port > 0 => port,
            _ => HTTPS,
        }
    }

    /// The number or name of the pod's port.
    pub(crate) fn target(self) -> Cow<'a, str> {
        match self.stated_target {
            Some(target) => target.text(),
            None => self.number().to_string().into(),
        }
    }
}

/// The ports that each of a CSV's deployments serves.
pub(crate) struct Serving<'a> {
    by_deployment: BTreeMap<Cow<'a, str>, Vec<ServedPort<'a>>>,
}

impl<'a> Serving<'a> {
    pub(crate) fn of(csv: Csv<'a>) -> Self {
        let mut by_deployment: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for port in ServedPort::all_of(csv) {
            by_deployment
                .entry(port.deployment().text())
                .or_default()
                .push(port);
        }
        Self { by_deployment }
    }

    pub(crate) fn is_done_by(&self, deployment: &str) -> bool {
        self.by_deployment.contains_key(deployment)
    }

    /// None, unless OLM makes this Service.
    pub(crate) fn ports_of_service(&self, service: &str) -> &[ServedPort<'a>] {
        let ports = service
            .strip_suffix("-service")
            .and_then(|deployment| self.by_deployment.get(deployment));
        ports.map_or(&[], Vec::as_slice)
    }

    /// Whether OLM makes this Secret.
    pub(crate) fn has_certificate_in(&self, secret: &str) -> bool {
        let service = secret.strip_suffix("-cert");
        service.is_some_and(|service| !self.ports_of_service(service).is_empty())
    }
}

/// Why OLM cannot turn an object into the one of that name which it needs.
pub(crate) struct Obstacle<'a> {
    /// In the object.
    pub(crate) node: Node<'a>,
    /// The `deploymentName` that makes OLM want the object.
    pub(crate) deployment: Node<'a>,
    pub(crate) message: String,
}

/// What keeps OLM from taking this object over for the CSV's webhooks and API services.
pub(crate) fn obstacle<'a>(serving: &Serving<'a>, object: &'a Manifest) -> Option<Obstacle<'a>> {
    let kind = object.kind();
    let name = object.metadata().name();
    let service = match kind {
        "Service" => &*name,
        "Secret" | "RoleBinding" => name.strip_suffix("-cert")?,
        "ClusterRoleBinding" => name.strip_suffix("-system:auth-delegator")?,
        _ => return None,
    };

    let ports = serving.ports_of_service(service);
    let deployment = ports.first()?.deployment();

    let root = object.root();
    let (node, fault) = match kind {
        "Service" => port_in_the_way(root.fields("spec.ports"), ports)?,
        "Secret" => unfit_for_certificate(root)?,
        "RoleBinding" => other_role(root.field("roleRef"), "Role", &name)?,
        _ => other_role(
            root.field("roleRef"),
            "ClusterRole",
            "system:auth-delegator",
        )?,
    };
    Some(Obstacle {
        node,
        deployment,
        message: format!("OLM takes over the {kind} {}, {fault}", quote(&name)),
    })
}

/// OLM merges its ports into the list by number and protocol, and the others stay beside them.
fn port_in_the_way<'a>(listed: Node<'a>, added: &[ServedPort<'_>]) -> Option<(Node<'a>, String)> {
    let added: BTreeSet<String> = added.iter().map(|own| own.number().to_string()).collect();

    for port in listed.items() {
        let number = port.field("port").as_i64();
        let is_tcp = matches!(port.field("protocol").str(), "" | "TCP");
        if is_tcp && number.is_some_and(|number| added.contains(&number.to_string())) {
            continue;
        }

        let name = port.field("name").text();
        if name.is_empty() {
            let fault = "and adds a port beside one that has no name";
            return Some((port.field("port"), fault.to_owned()));
        }
        if added.contains(&*name) {
            let fault = format!("and adds a second port named {}", quote(&name));
            return Some((port.field("name"), fault));
        }
    }
    None
}

fn unfit_for_certificate(secret: Node<'_>) -> Option<(Node<'_>, String)> {
    let secret_type = secret.field("type");
    if secret_type.str() != "kubernetes.io/tls" {
        let fault = "whose type cannot become `kubernetes.io/tls`";
        return Some((secret_type, fault.to_owned()));
    }

    let immutable = secret.field("immutable");
    if immutable.is_true() {
        return Some((immutable, "which is immutable".to_owned()));
    }
    None
}

fn other_role<'a>(role: Node<'a>, kind: &str, name: &str) -> Option<(Node<'a>, String)> {
    if role.field("kind").str() == kind && role.field("name").str() == name {
        return None;
    }
    Some((role, "whose `roleRef` cannot change".to_owned()))
}
