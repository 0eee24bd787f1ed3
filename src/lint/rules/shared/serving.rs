//! What OLM makes for a deployment that serves webhooks or API services, and what gets in its way.

use std::borrow::Cow;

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
    csv.webhooks()
        .chain(csv.owned_api_services())
        .any(|served| served.field("deploymentName").text() == name)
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

/// Why OLM cannot turn an object into the one of that name which it needs.
pub(crate) struct Obstacle<'a> {
    /// In the object.
    pub(crate) node: Node<'a>,
    /// The `deploymentName` that makes OLM want the object.
    pub(crate) deployment: Node<'a>,
    pub(crate) message: String,
}

/// What keeps OLM from taking this object over for the CSV's webhooks and API services.
pub(crate) fn obstacle<'a>(csv: Csv<'a>, object: &'a Manifest) -> Option<Obstacle<'a>> {
    let kind = object.kind();
    let name = object.metadata().name();
    let service = match kind {
        "Service" => &*name,
        "Secret" | "RoleBinding" => name.strip_suffix("-cert")?,
        "ClusterRoleBinding" => name.strip_suffix("-system:auth-delegator")?,
        _ => return None,
    };

    let mut ports = ServedPort::all_of(csv);
    ports.retain(|port| port.service_name() == service);
    let deployment = ports.first()?.deployment();

    let root = object.root();
    let (node, fault) = match kind {
        "Service" => port_in_the_way(root.fields("spec.ports"), &ports)?,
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
    for port in listed.items() {
        let number = port.field("port").as_i64();
        let is_tcp = matches!(port.field("protocol").str(), "" | "TCP");
        if is_tcp && added.iter().any(|own| Some(own.number()) == number) {
            continue;
        }

        let name = port.field("name").text();
        if name.is_empty() {
            let fault = "and adds a port beside one that has no name";
            return Some((port.field("port"), fault.to_owned()));
        }
        if added.iter().any(|own| own.number().to_string() == name) {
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
