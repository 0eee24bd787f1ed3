//! Submits a bundle's objects to the API server as OLM would, as dry runs.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::client::{ApiClient, Reply};
use super::from_csv::{self, items};
use crate::olm::bundle::{Bundle, CSV_KIND, Manifest};
use crate::olm::install::v1::{
    CertificateProvider, Extension, InstallSettings, LoadedBundle, RefusalKind,
};

const CRDS: &str = "apiextensions.k8s.io/v1";
const CSV_DEFINITION: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/\
                              clusterserviceversions.operators.coreos.com";

/// An error is the server's refusal, in its own words.
pub(super) type Verdict = Result<(), String>;

pub(super) struct ApiServer {
    pub(super) client: ApiClient,
    csv_schema: OnceCell<Value>,
}

impl ApiServer {
    pub(super) fn from_environment() -> Self {
        Self {
            client: ApiClient::from_environment(),
            csv_schema: OnceCell::new(),
        }
    }

    /// Submits the bundle's own objects, and then those that OLM makes from the CSV.
    pub(super) async fn install(&self, bundle: &Bundle) -> Verdict {
        let mut stored_csv = Value::Null;
        for manifest in bundle.manifests() {
            let stored = self.submit(manifest).await?;
            if manifest.kind() == CSV_KIND {
                stored_csv = stored;
            }
        }

        for object in from_csv::objects(&stored_csv) {
            self.client.try_to_create(&object).await?;
        }
        Ok(())
    }

    /// Submits the objects that OLM v1 renders and a pod of each Deployment, with no cert-manager.
    pub(super) async fn install_as_v1(
        &self,
        bundle: &Bundle,
        settings: &InstallSettings,
    ) -> Verdict {
        let settings = InstallSettings {
            namespace: Some("default".into()),
            watch_namespace: settings.watch_namespace.as_ref().map(|_| "default".into()),
            certificates: CertificateProvider::OpenShift,
        };
        let loaded = LoadedBundle::of(bundle);
        let extension = Extension::new(&loaded, &settings);

        // Without its Go types, OLM v1 would have nothing to send.
        let mut refusals = extension.refusals.iter();
        if let Some(refusal) = refusals.find(|refusal| refusal.kind == RefusalKind::Unreadable) {
            return Err(refusal.message.clone());
        }
        for rendered in &extension.objects {
            let stored = self.send(rendered.to_json()).await?;
            if stored["kind"] == "Deployment" {
                let pod = from_csv::pod(&stored["spec"]["template"]);
                self.client.try_to_create(&pod).await?;
            }
        }
        Ok(())
    }

    async fn submit(&self, manifest: &Manifest) -> Reply {
        let mut object = as_json(manifest);
        if manifest.kind() == CSV_KIND {
            from_csv::pass_through_go_type(&mut object, self.csv_schema().await);
        } else if manifest.is_sent_as_written() {
            drop_unreadable_labels(&mut object);
        }
        self.send(object).await
    }

    async fn send(&self, object: Value) -> Reply {
        // A dry run stops short of storage, which alone refuses a version or allots a node port.
        if has_resource_version(&object) {
            return self.client.create(&object).await;
        }
        if has_unusual_node_port(&object) {
            let mut stored = object.clone();
            stored["metadata"]["name"] = unique_name().into();
            stored["metadata"]["finalizers"] = Value::Null;
            self.client.create(&stored).await?;
            self.client.delete(&stored).await;
        }
        self.client.try_to_create(&object).await
    }

    async fn csv_schema(&self) -> &Value {
        let fetch = async || {
            let mut definition = self.client.get(CSV_DEFINITION).await;
            definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"].take()
        };
        self.csv_schema.get_or_init(fetch).await
    }

    /// Stores each object that differs between two versions, and tries to replace it.
    pub(super) async fn upgrade(&self, old: &Bundle, new: &Bundle) -> Verdict {
        let new_objects = replaceable_objects(new);
        for old in replaceable_objects(old) {
            let successor = new_objects.iter().find(|new| {
                new["kind"] == old["kind"] && new["metadata"]["name"] == old["metadata"]["name"]
            });
            if let Some(new) = successor.filter(|new| **new != old) {
                self.replace(old, new.clone()).await?;
            }
        }
        Ok(())
    }

    async fn replace(&self, mut old: Value, mut new: Value) -> Verdict {
        // Trials run side by side, so each has a name of its own.
        old["metadata"]["name"] = unique_name().into();
        let stored = self.client.create(&old).await?;

        for field in ["name", "resourceVersion"] {
            new["metadata"][field] = stored["metadata"][field].clone();
        }
        let reply = self.client.try_to_replace(&new).await;
        self.client.delete(&old).await;
        reply.map(drop)
    }

    /// An example needs its CRD stored, so each call moves both to an API group of their own.
    pub(super) async fn create_examples(&self, bundle: &Bundle) -> Verdict {
        let group = format!("{}.example", unique_name());
        for manifest in bundle.manifests() {
            if manifest.api_version() == CRDS {
                let crd = in_group(&as_json(manifest).to_string(), &group);
                self.client.create(&crd).await?;
            }
        }

        let examples = bundle.csv().unwrap().annotations().get("alm-examples");
        for example in items(&in_group(examples.str(), &group)) {
            self.try_once_served(example).await?;
        }
        Ok(())
    }

    /// A CRD is served a moment after it is stored.
    async fn try_once_served(&self, object: &Value) -> Verdict {
        for _ in 0..40 {
            match self.client.try_to_create_anew(object).await {
                Err(refusal) if refusal.starts_with("404") => {
                    tokio::time::sleep(Duration::from_millis(250)).await;
                }
                reply => return reply.map(drop),
            }
        }
        Err("the version is not served".into())
    }
}

/// OLM adds a label, and loses the others if they are not all strings.
fn drop_unreadable_labels(object: &mut Value) {
    if let Some(labels) = object.pointer_mut("/metadata/labels") {
        let is_readable = labels
            .as_object()
            .is_some_and(|map| map.values().all(Value::is_string));
        if !is_readable {
            *labels = Value::Null;
        }
    }
}

fn as_json(manifest: &Manifest) -> Value {
    json!(manifest.root())
}

/// The objects beside the CSV and the CRDs, and the CSV's Deployments.
fn replaceable_objects(bundle: &Bundle) -> Vec<Value> {
    let csv = as_json(bundle.csv().unwrap().manifest);
    let mut objects = from_csv::objects(&csv);
    objects.retain(|object| object["kind"] == "Deployment");
    objects.extend(bundle.objects().map(as_json));
    objects
}

fn unique_name() -> String {
    static NAMES: AtomicUsize = AtomicUsize::new(0);
    let number = NAMES.fetch_add(1, Ordering::Relaxed);
    format!("p{}-{number}", std::process::id())
}

fn has_resource_version(object: &Value) -> bool {
    let text = object["metadata"]["resourceVersion"].as_str();
    text.is_some_and(|text| text.parse::<u64>().is_ok_and(|version| version > 0))
}

/// Only one outside the usual range counts, since trials would take the others from each other.
fn has_unusual_node_port(object: &Value) -> bool {
    let ports = items(&object["spec"]["ports"]).iter();
    ports
        .filter_map(|port| port["nodePort"].as_i64())
        .any(|number| number != 0 && !(30_000..=32_767).contains(&number))
}

fn in_group(json: &str, group: &str) -> Value {
    serde_json::from_str(&json.replace("acme.example", group)).unwrap()
}
