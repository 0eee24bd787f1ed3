//! Requests to the API server that `make conformance` starts.

use std::collections::HashMap;
use std::sync::Mutex;

use reqwest::{Method, StatusCode};
use serde_json::Value;

use crate::base::sync::lock;

/// How many dry runs are remembered at a time.
const REMEMBERED: usize = 2000;

/// What the server made of a request, or its refusal in its own words.
pub(super) type Reply = Result<Value, String>;

pub(super) struct ApiClient {
    http: reqwest::Client,
    url: String,
    token: String,
    /// Most of a trial's objects are the fixture's own, and need to be tried only once.
    dry_runs: Mutex<HashMap<String, Reply>>,
}

impl ApiClient {
    pub(super) fn from_environment() -> Self {
        #[allow(deprecated, reason = "ring is the provider that is always built")]
        let provider = rustls::crypto::ring::default_provider();
        // Another test may have installed it already.
        let _ = provider.install_default();

        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_danger_accept_invalid_certs(true)
            .build()
            .unwrap();
        Self {
            http,
            url: std::env::var("API_SERVER").expect("API_SERVER is set"),
            token: std::env::var("API_TOKEN").expect("API_TOKEN is set"),
            dry_runs: Mutex::default(),
        }
    }

    pub(super) async fn get(&self, path: &str) -> Value {
        self.send(Method::GET, path, String::new()).await.unwrap()
    }

    /// Creates an object as a dry run.
    pub(super) async fn try_to_create(&self, object: &Value) -> Reply {
        let body = object.to_string();
        if let Some(reply) = lock(&self.dry_runs).get(&body) {
            return reply.clone();
        }

        let reply = self.try_to_create_anew(object).await;
        let mut dry_runs = lock(&self.dry_runs);
        if dry_runs.len() >= REMEMBERED {
            dry_runs.clear();
        }
        dry_runs.insert(body, reply.clone());
        reply
    }

    /// As `try_to_create`, for a request whose answer may change.
    pub(super) async fn try_to_create_anew(&self, object: &Value) -> Reply {
        let path = format!("{}?dryRun=All", collection_of(object));
        self.send(Method::POST, &path, object.to_string()).await
    }

    pub(super) async fn create(&self, object: &Value) -> Reply {
        let path = collection_of(object);
        self.send(Method::POST, &path, object.to_string()).await
    }

    /// Replaces a stored object, as a dry run.
    pub(super) async fn try_to_replace(&self, object: &Value) -> Reply {
        let path = format!("{}?dryRun=All", path_of(object));
        self.send(Method::PUT, &path, object.to_string()).await
    }

    pub(super) async fn delete(&self, object: &Value) {
        let path = path_of(object);
        self.send(Method::DELETE, &path, String::new())
            .await
            .unwrap();
    }

    async fn send(&self, method: Method, path: &str, body: String) -> Reply {
        let request = self
            .http
            .request(method, format!("{}{path}", self.url))
            .bearer_auth(&self.token)
            .header("content-type", "application/json")
            .body(body);

        // Some schemas make the handler panic, which closes the connection.
        let response = request.send().await.map_err(|error| format!("{error:?}"))?;
        let status = response.status();
        let text = response.text().await.unwrap();
        assert_ne!(
            status,
            StatusCode::TOO_MANY_REQUESTS,
            "the server is busy, which is no verdict"
        );

        if status.is_success() {
            return Ok(serde_json::from_str(&text).unwrap());
        }
        let failure: Value = serde_json::from_str(&text).unwrap_or_default();
        let message = failure["message"].as_str().unwrap_or(&text);
        Err(format!("{}: {message}", status.as_u16()))
    }
}

fn path_of(object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().unwrap();
    format!("{}/{name}", collection_of(object))
}

/// The path that an object is posted to. This knows only the kinds that trials use.
fn collection_of(object: &Value) -> String {
    let kind = object["kind"].as_str().unwrap();
    let usual_api = if kind.contains("Role") {
        "rbac.authorization.k8s.io/v1"
    } else {
        "v1"
    };
    let api = object["apiVersion"].as_str().unwrap_or(usual_api);
    let root = if api == "v1" { "api" } else { "apis" };

    let is_global = kind.ends_with("Configuration")
        || ["APIService", "ClusterRole", "Custom", "Priority"]
            .iter()
            .any(|start| kind.starts_with(start));
    let scope = if is_global { "" } else { "/namespaces/default" };

    let plural = format!("{}s", kind.to_lowercase())
        .replace("sss", "sses")
        .replace("cys", "cies");
    format!("/{root}/{api}{scope}/{plural}")
}
