//! Submits a bundle's objects as OLM would, as dry runs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use crate::olm::bundle::{Bundle, CSV_KIND};

const CRDS: &str = "apiextensions.k8s.io/v1";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

pub(crate) struct Server {
    client: reqwest::Client,
    url: String,
    token: String,
}

impl Server {
    pub(crate) fn from_environment() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
        #[allow(deprecated, reason = "ring is the provider that is always built")]
        let provider = rustls::crypto::ring::default_provider();
        _ = provider.install_default();
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_danger_accept_invalid_certs(true)
            .build()
            .unwrap();
        Self {
            client,
            url: variable("API_SERVER"),
            token: variable("API_TOKEN"),
        }
    }

    async fn create(&self, object: &Value, query: &str) -> Result<(), String> {
        let kind = object["kind"].as_str().unwrap();
        let api = object["apiVersion"]
            .as_str()
            .unwrap_or(if kind.contains("Role") { RBAC } else { "v1" });
        let root = if api == "v1" { "api" } else { "apis" };
        let is_global = ["ClusterRole", "Custom", "Priority"]
            .iter()
            .any(|start| kind.starts_with(start))
            || kind.ends_with("Configuration");
        let scope = if is_global { "" } else { "/namespaces/default" };
        let plural = format!("{}s", kind.to_lowercase())
            .replace("sss", "sses")
            .replace("cys", "cies");
        let request = self
            .client
            .post(format!("{}/{root}/{api}{scope}/{plural}?{query}", self.url));
        let request = request
            .bearer_auth(&self.token)
            .header("content-type", "application/json");
        // Some schemas make the handler panic, which closes the connection.
        let response = request
            .body(object.to_string())
            .send()
            .await
            .map_err(|error| format!("{error:?}"))?;
        if response.status().is_success() {
            Ok(())
        } else {
            Err(response.text().await.unwrap())
        }
    }

    async fn try_out(&self, api: &str, kind: &str, mut object: Value) -> Result<(), String> {
        (object["apiVersion"], object["kind"]) = (api.into(), kind.into());
        self.create(&object, "dryRun=All").await
    }

    pub(crate) async fn install(&self, bundle: &Bundle, with_examples: bool) -> Result<(), String> {
        let mut csv = Value::Null;
        for manifest in bundle.manifests() {
            let mut object = serde_json::to_value(manifest.root()).unwrap();
            if object["spec"]["install"].is_object() && object["spec"]["install"]["spec"].is_null()
            {
                object["spec"]["install"]["spec"] = json!({});
            }
            // Only storage refuses a version, and a dry run stops short of it.
            let has_version = object["metadata"]["resourceVersion"]
                .as_str()
                .is_some_and(|text| text.parse::<u64>().is_ok_and(|version| version > 0));
            self.create(&object, if has_version { "" } else { "dryRun=All" })
                .await?;
            if manifest.kind() == CSV_KIND {
                csv = object;
            }
        }
        let strategy = &csv["spec"]["install"]["spec"];
        for (field, kind) in [
            ("permissions", "Role"),
            ("clusterPermissions", "ClusterRole"),
        ] {
            for permission in items(&strategy[field]) {
                let account = json!({"metadata": {"name": permission["serviceAccountName"]}});
                self.try_out("v1", "ServiceAccount", account).await?;
                self.try_out(
                    RBAC,
                    kind,
                    json!({"metadata": {"name": "role"}, "rules": permission["rules"]}),
                )
                .await?;
            }
        }
        for deployment in items(&strategy["deployments"]) {
            let metadata = json!({"name": deployment["name"], "labels": deployment["label"]});
            let mut spec = deployment["spec"].clone();
            spec["revisionHistoryLimit"] = 1.into();
            self.try_out(
                "apps/v1",
                "Deployment",
                json!({"metadata": metadata, "spec": spec}),
            )
            .await?;
            let mut pod = json!({"metadata": {"name": "pod"}, "spec": spec["template"]["spec"]});
            // As the admission plugin for service accounts would, which is off because none exist.
            if pod["spec"]["serviceAccountName"]
                .as_str()
                .is_none_or(str::is_empty)
            {
                pod["spec"]["serviceAccountName"] = "default".into();
            }
            self.try_out("v1", "Pod", pod).await?;
        }
        for definition in items(&csv["spec"]["webhookdefinitions"]) {
            self.try_webhook(definition, items(&csv["spec"]["webhookdefinitions"]))
                .await?;
        }
        if with_examples {
            self.try_examples(bundle, &csv).await
        } else {
            Ok(())
        }
    }

    async fn try_webhook(&self, definition: &Value, all: &[Value]) -> Result<(), String> {
        let port_of = |definition: &Value| {
            definition
                .get("containerPort")
                .cloned()
                .unwrap_or(443.into())
        };
        let (port, deployment) = (port_of(definition), &definition["deploymentName"]);
        let name = format!("{}-service", deployment.as_str().unwrap_or_default());
        let served = all
            .iter()
            .filter(|other| other["deploymentName"] == *deployment);
        let mut ports: Vec<_> = served.map(|other| json!({"name": port_of(other).to_string(), "port": port_of(other), "targetPort": other["targetPort"]})).collect();
        ports.dedup();
        self.try_out(
            "v1",
            "Service",
            json!({"metadata": {"name": name}, "spec": {"ports": ports}}),
        )
        .await?;
        let Some(action) = definition["type"]
            .as_str()
            .unwrap()
            .strip_suffix("AdmissionWebhook")
        else {
            return Ok(());
        };
        let mut webhook = definition.clone();
        webhook["name"] = definition["generateName"].clone();
        let service = json!({"namespace": "default", "name": name, "port": port, "path": definition["webhookPath"]});
        webhook["clientConfig"] = json!({"service": service});
        let metadata = json!({"name": "webhook", "labels": {"generate-name": webhook["name"]}});
        let configuration = json!({"metadata": metadata, "webhooks": [webhook]});
        self.try_out(
            "admissionregistration.k8s.io/v1",
            &format!("{action}WebhookConfiguration"),
            configuration,
        )
        .await
    }

    /// An example needs its CRD stored, so each case gets a group of its own.
    async fn try_examples(&self, bundle: &Bundle, csv: &Value) -> Result<(), String> {
        static GROUPS: AtomicUsize = AtomicUsize::new(0);
        let group = format!(
            "p{}-{}.example",
            std::process::id(),
            GROUPS.fetch_add(1, Ordering::Relaxed)
        );
        let regroup = |text: &str| {
            serde_json::from_str::<Value>(&text.replace("acme.example", &group)).unwrap()
        };
        for manifest in bundle
            .manifests()
            .filter(|manifest| manifest.api_version() == CRDS)
        {
            self.create(
                &regroup(&serde_json::to_string(&manifest.root()).unwrap()),
                "",
            )
            .await?;
        }
        for example in items(&regroup(
            csv["metadata"]["annotations"]["alm-examples"]
                .as_str()
                .unwrap(),
        )) {
            self.create_once_served(example).await?;
        }
        Ok(())
    }

    async fn create_once_served(&self, object: &Value) -> Result<(), String> {
        for _ in 0..40 {
            match self.create(object, "dryRun=All").await {
                Err(refusal) if refusal.contains("404") => {
                    tokio::time::sleep(Duration::from_millis(250)).await
                }
                verdict => return verdict,
            }
        }
        Err("the version is not served".into())
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
