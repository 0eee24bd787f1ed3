//! Submits a bundle's objects to the API server as OLM would, as dry runs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::olm::bundle::{Bundle, CSV_KIND, Manifest};

const CRDS: &str = "apiextensions.k8s.io/v1";
const RBAC: &str = "rbac.authorization.k8s.io/v1";
const ADMISSION: &str = "admissionregistration.k8s.io/v1";

/// An error is the server's refusal, in its own words.
type Verdict = Result<(), String>;

#[derive(Clone, Copy)]
enum Submission {
    DryRun,
    Stored,
}

pub(super) struct ApiServer {
    client: reqwest::Client,
    url: String,
    token: String,
}

impl ApiServer {
    pub(super) fn from_environment() -> Self {
        #[allow(deprecated, reason = "ring is the provider that is always built")]
        let provider = rustls::crypto::ring::default_provider();
        // Another test may have installed it already.
        let _ = provider.install_default();

        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_danger_accept_invalid_certs(true)
            .build()
            .unwrap();
        Self {
            client,
            url: std::env::var("API_SERVER").expect("API_SERVER is set"),
            token: std::env::var("API_TOKEN").expect("API_TOKEN is set"),
        }
    }

    /// Submits the bundle's own objects, and then those that OLM makes from the CSV.
    pub(super) async fn install(&self, bundle: &Bundle) -> Verdict {
        for manifest in bundle.manifests() {
            let object = as_submitted(manifest);
            // Only storage refuses a version, and a dry run stops short of it.
            let submission = if has_resource_version(&object) {
                Submission::Stored
            } else {
                Submission::DryRun
            };
            self.create(&object, submission).await?;
        }

        let csv = csv_of(bundle);
        let strategy = &csv["spec"]["install"]["spec"];
        for permission in items(&strategy["permissions"]) {
            self.try_permission(permission, "Role").await?;
        }
        for permission in items(&strategy["clusterPermissions"]) {
            self.try_permission(permission, "ClusterRole").await?;
        }
        for deployment in items(&strategy["deployments"]) {
            self.try_deployment(deployment).await?;
        }

        let webhooks = items(&csv["spec"]["webhookdefinitions"]);
        for webhook in webhooks {
            self.try_webhook_service(webhook, webhooks).await?;
            self.try_webhook_configuration(webhook).await?;
        }
        Ok(())
    }

    /// An example needs its CRD stored, so each call moves both to an API group of their own.
    pub(super) async fn create_examples(&self, bundle: &Bundle) -> Verdict {
        static GROUPS: AtomicUsize = AtomicUsize::new(0);
        let number = GROUPS.fetch_add(1, Ordering::Relaxed);
        let group = format!("p{}-{number}.example", std::process::id());

        for manifest in bundle.manifests() {
            if manifest.api_version() == CRDS {
                let crd = in_group(&as_submitted(manifest).to_string(), &group);
                self.create(&crd, Submission::Stored).await?;
            }
        }

        let csv = csv_of(bundle);
        let examples = csv["metadata"]["annotations"]["alm-examples"].as_str();
        for example in items(&in_group(examples.unwrap(), &group)) {
            self.try_once_served(example).await?;
        }
        Ok(())
    }

    async fn try_permission(&self, permission: &Value, role_kind: &str) -> Verdict {
        let account = json!({"metadata": {"name": permission["serviceAccountName"]}});
        self.try_out("v1", "ServiceAccount", account).await?;

        let role = json!({"metadata": {"name": "role"}, "rules": permission["rules"]});
        self.try_out(RBAC, role_kind, role).await
    }

    /// Tries the Deployment, and a pod from its template.
    async fn try_deployment(&self, entry: &Value) -> Verdict {
        let mut spec = entry["spec"].clone();
        spec["revisionHistoryLimit"] = 1.into();
        let metadata = json!({"name": entry["name"], "labels": entry["label"]});
        let deployment = json!({"metadata": metadata, "spec": spec});
        self.try_out("apps/v1", "Deployment", deployment).await?;

        let mut pod = json!({"metadata": {"name": "pod"}, "spec": spec["template"]["spec"]});
        // As the admission plugin for service accounts would, which is off because none exist.
        let account = &mut pod["spec"]["serviceAccountName"];
        if account.as_str().is_none_or(str::is_empty) {
            *account = "default".into();
        }
        self.try_out("v1", "Pod", pod).await
    }

    /// One Service has the ports of all the webhooks of a deployment.
    async fn try_webhook_service(&self, webhook: &Value, all: &[Value]) -> Verdict {
        let mut ports = Vec::new();
        for other in all {
            if other["deploymentName"] == webhook["deploymentName"] {
                ports.push(json!({
                    "name": port_of(other).to_string(),
                    "port": port_of(other),
                    "targetPort": other["targetPort"],
                }));
            }
        }
        ports.dedup();

        let service = json!({"metadata": {"name": service_of(webhook)}, "spec": {"ports": ports}});
        self.try_out("v1", "Service", service).await
    }

    async fn try_webhook_configuration(&self, definition: &Value) -> Verdict {
        let webhook_type = definition["type"].as_str().unwrap();
        // A conversion webhook has no configuration of its own.
        let Some(action) = webhook_type.strip_suffix("AdmissionWebhook") else {
            return Ok(());
        };

        let mut webhook = definition.clone();
        webhook["name"] = definition["generateName"].clone();
        webhook["clientConfig"] = json!({"service": {
            "namespace": "default",
            "name": service_of(definition),
            "port": port_of(definition),
            "path": definition["webhookPath"],
        }});

        let metadata = json!({"name": "webhook", "labels": {"generate-name": webhook["name"]}});
        let configuration = json!({"metadata": metadata, "webhooks": [webhook]});
        let kind = format!("{action}WebhookConfiguration");
        self.try_out(ADMISSION, &kind, configuration).await
    }

    /// A CRD is served a moment after it is stored.
    async fn try_once_served(&self, object: &Value) -> Verdict {
        for _ in 0..40 {
            match self.create(object, Submission::DryRun).await {
                Err(refusal) if refusal.contains("404") => {
                    tokio::time::sleep(Duration::from_millis(250)).await;
                }
                verdict => return verdict,
            }
        }
        Err("the version is not served".into())
    }

    async fn try_out(&self, api: &str, kind: &str, mut object: Value) -> Verdict {
        object["apiVersion"] = api.into();
        object["kind"] = kind.into();
        self.create(&object, Submission::DryRun).await
    }

    async fn create(&self, object: &Value, submission: Submission) -> Verdict {
        let query = match submission {
            Submission::DryRun => "?dryRun=All",
            Submission::Stored => "",
        };
        let request = self
            .client
            .post(format!("{}{}{query}", self.url, collection_of(object)))
            .bearer_auth(&self.token)
            .header("content-type", "application/json")
            .body(object.to_string());

        // Some schemas make the handler panic, which closes the connection.
        let response = request.send().await.map_err(|error| format!("{error:?}"))?;
        if response.status().is_success() {
            return Ok(());
        }
        Err(response.text().await.unwrap())
    }
}

/// OLM reads a CSV into a struct and writes it again, so its strategy always has a `spec`.
fn as_submitted(manifest: &Manifest) -> Value {
    let mut object = serde_json::to_value(manifest.root()).unwrap();
    let install = &object["spec"]["install"];
    if install.is_object() && install["spec"].is_null() {
        object["spec"]["install"]["spec"] = json!({});
    }
    object
}

fn csv_of(bundle: &Bundle) -> Value {
    let csvs = bundle.manifests().filter(|file| file.kind() == CSV_KIND);
    csvs.last().map(as_submitted).unwrap_or_default()
}

fn has_resource_version(object: &Value) -> bool {
    let text = object["metadata"]["resourceVersion"].as_str();
    text.is_some_and(|text| text.parse::<u64>().is_ok_and(|version| version > 0))
}

/// The path that an object is posted to. This knows only the kinds that examples use.
fn collection_of(object: &Value) -> String {
    let kind = object["kind"].as_str().unwrap();
    let usual_api = if kind.contains("Role") { RBAC } else { "v1" };
    let api = object["apiVersion"].as_str().unwrap_or(usual_api);
    let root = if api == "v1" { "api" } else { "apis" };

    let is_global = kind.ends_with("Configuration")
        || ["ClusterRole", "Custom", "Priority"]
            .iter()
            .any(|start| kind.starts_with(start));
    let scope = if is_global { "" } else { "/namespaces/default" };

    let plural = format!("{}s", kind.to_lowercase())
        .replace("sss", "sses")
        .replace("cys", "cies");
    format!("/{root}/{api}{scope}/{plural}")
}

fn in_group(json: &str, group: &str) -> Value {
    serde_json::from_str(&json.replace("acme.example", group)).unwrap()
}

fn port_of(webhook: &Value) -> Value {
    webhook.get("containerPort").cloned().unwrap_or(443.into())
}

fn service_of(webhook: &Value) -> String {
    let deployment = webhook["deploymentName"].as_str().unwrap_or_default();
    format!("{deployment}-service")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
