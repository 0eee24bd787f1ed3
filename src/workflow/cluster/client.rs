//! Reads a cluster. The only request that this can send is a GET.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ::kube::config::{KubeConfigOptions, Kubeconfig};
use ::kube::{Client, Config};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::is_loopback;
use crate::oci::registry::crypto_provider;
use crate::olm::bundle::Bundle;
use crate::olm::install::{Answer, Misfits, Query, text};

const FIRST_ANSWER: Duration = Duration::from_secs(5);
/// A custom resource can have a megabyte and a half.
const PAGE_OF_OBJECTS: usize = 100;
const PAGE_OF_NAMES: usize = 500;
const QUERIES_AT_ONCE: usize = 6;
const ONLY_METADATA: &str =
    "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";

pub(crate) struct Cluster {
    client: Client,
    server: String,
    patience: Duration,
}

/// Causes, from the outermost in. A kubeconfig's text, which holds secrets, stays out.
fn described(error: &dyn std::error::Error) -> String {
    let mut parts: Vec<String> = Vec::new();
    for cause in std::iter::successors(Some(error), |cause| cause.source()) {
        let line = cause.to_string();
        let line = line
            .lines()
            .next()
            .unwrap_or_default()
            .split(" (os error")
            .next()
            .unwrap_or_default()
            .to_owned();
        if !parts.iter().any(|earlier| earlier.contains(&line)) {
            parts.push(line);
        }
    }
    parts.join(": ").chars().take(400).collect()
}

async fn configuration(file: Option<&Path>, context: Option<&str>) -> Result<Config> {
    let unusable = |what: &str, cause: &dyn std::error::Error| {
        Error::invalid(format!("{what} cannot be used: {}", described(cause)))
            .with_help("check it with `kubectl config get-contexts`")
    };
    let listed = env::var_os("KUBECONFIG")
        .filter(|list| !list.is_empty())
        .map(|list| Vec::from_iter(env::split_paths(&list)));
    let mut paths: Vec<PathBuf> = listed
        .unwrap_or_else(|| Vec::from_iter(env::home_dir().map(|home| home.join(".kube/config"))));
    // As in kubectl, only a file that is named by a flag must exist.
    paths.retain(|path| path.is_file());
    let paths = file.map_or(paths, |file| vec![file.to_owned()]);
    if paths.is_empty() {
        let error = Error::new(
            ErrorKind::NotFound,
            "there is no kubeconfig, and no service account of a pod",
        );
        return Config::incluster()
            .map_err(|_| error.with_help("set KUBECONFIG, or pass `--kubeconfig FILE`"));
    }
    let mut merged = Kubeconfig::default();
    for path in paths {
        let read = Kubeconfig::read_from(&path).and_then(|next| merged.merge(next));
        merged =
            read.map_err(|cause| unusable(&format!("the kubeconfig {}", path.display()), &cause))?;
    }
    let options = KubeConfigOptions {
        context: context.map(str::to_owned),
        ..KubeConfigOptions::default()
    };
    Config::from_custom_kubeconfig(merged, &options)
        .await
        .map_err(|cause| unusable("the kubeconfig", &cause))
}

impl Cluster {
    /// Fails unless the server answers soon. `patience` is for each later request.
    pub(crate) async fn connect(
        file: Option<&Path>,
        context: Option<&str>,
        patience: Duration,
    ) -> Result<Self> {
        // Another may be installed already, which does as well.
        let _ = Arc::unwrap_or_clone(crypto_provider()).install_default();
        let mut config = configuration(file, context).await?;
        let server = config
            .cluster_url
            .authority()
            .map(|host| {
                host.as_str()
                    .rsplit('@')
                    .next()
                    .unwrap_or_default()
                    .to_owned()
            })
            .unwrap_or_default();
        config.proxy_url = config.proxy_url.filter(|_| !is_loopback(&server));
        config.default_retry = false;
        let client = Client::try_from(config).map_err(|cause| {
            Error::new(
                ErrorKind::Denied,
                format!(
                    "the login for {server} cannot be set up: {}",
                    described(&cause)
                ),
            )
            .with_help("check that `kubectl version` works")
        })?;
        let cluster = Self {
            client,
            server,
            patience: FIRST_ANSWER.min(patience),
        };
        cluster.get("/version", "application/json").await?;
        Ok(Self {
            patience,
            ..cluster
        })
    }

    pub(crate) async fn answer(
        &self,
        queries: &[Query],
        bundle: &Bundle,
    ) -> Result<Vec<Answer<Value>>> {
        stream::iter(queries)
            .map(|query| self.answer_one(query, bundle))
            .buffered(QUERIES_AT_ONCE)
            .try_collect()
            .await
    }

    async fn answer_one(&self, query: &Query, bundle: &Bundle) -> Result<Answer<Value>> {
        let (mut kept, mut misfits) = (Vec::new(), Misfits::default());
        let listed = match query {
            Query::Object(path) => return self.get(path, "application/json").await,
            Query::List(path) => {
                self.each(path, false, |object| kept.push(slim(object)))
                    .await?
            }
            Query::Names(path) => {
                self.each(path, true, |object| kept.push(only_names(&object)))
                    .await?
            }
            Query::Fit { path, crd, version } => {
                let schema = bundle
                    .crds()
                    .find(|own| own.name().text() == *crd)
                    .and_then(|own| own.schema_of(version));
                let check = |object: Value| {
                    schema
                        .into_iter()
                        .for_each(|schema| misfits.add(&object, schema, bundle.files().limits()))
                };
                return Ok(self
                    .each(path, false, check)
                    .await?
                    .and_then(|()| Answer::Found(json!(misfits))));
            }
        };
        Ok(listed.and_then(|()| Answer::Found(kept.into())))
    }

    async fn each(
        &self,
        path: &str,
        only_metadata: bool,
        mut take: impl FnMut(Value),
    ) -> Result<Answer<()>> {
        let (accept, size) = if only_metadata {
            (ONLY_METADATA, PAGE_OF_NAMES)
        } else {
            ("application/json", PAGE_OF_OBJECTS)
        };
        let mut token = String::new();
        loop {
            let page = form_urlencoded::Serializer::new(String::new())
                .append_pair("limit", &size.to_string())
                .append_pair("continue", &token)
                .finish();
            let mut page = match self
                .get(
                    &format!("{path}{}{page}", if path.contains('?') { '&' } else { '?' }),
                    accept,
                )
                .await?
            {
                Answer::Found(page) => page,
                other => return Ok(other.and_then(|_| Answer::Absent)),
            };
            if let Some(Value::Array(objects)) = page.get_mut("items").map(Value::take) {
                objects
                    .into_iter()
                    .filter(Value::is_object)
                    .for_each(&mut take);
            }
            match text(&page["metadata"]["continue"]) {
                "" => return Ok(Answer::Found(())),
                next if next == token => {
                    return Ok(Answer::Unknown(format!("the pages of {path} do not end")));
                }
                next => token = next.to_owned(),
            }
        }
    }

    async fn get(&self, path: &str, accept: &str) -> Result<Answer<Value>> {
        let unreachable = |cause: String| {
            Error::new(
                ErrorKind::Network,
                format!("the cluster at {} cannot be reached: {cause}", self.server),
            )
            .with_help("check the kubeconfig's context, and the network")
        };
        let exchange = async || {
            let request = http::Request::get(path)
                .header(http::header::ACCEPT, accept)
                .body(Vec::new().into());
            let response = self
                .client
                .send(request.map_err(|cause| described(&cause))?)
                .await
                .map_err(|cause| described(&cause))?;
            Ok((
                response.status(),
                response
                    .into_body()
                    .collect_bytes()
                    .await
                    .map_err(|cause| described(&cause))?,
            ))
        };
        let mut pauses = [1, 2, 4].map(Duration::from_secs).into_iter();
        let (status, body) = loop {
            let answer = tokio::time::timeout(self.patience, exchange())
                .await
                .unwrap_or_else(|_| Err(format!("no answer in {:?}", self.patience)));
            match (answer.map_err(unreachable)?, pauses.next()) {
                // A server says this while it is busy, or fills its cache of a new CRD.
                ((http::StatusCode::TOO_MANY_REQUESTS, _), Some(pause)) => {
                    tokio::time::sleep(pause).await
                }
                (answer, _) => break answer,
            }
        };
        let (content, resource) = (
            serde_json::from_slice::<Value>(&body)
                .ok()
                .filter(Value::is_object),
            path.split('?').next().unwrap_or(path),
        );
        Ok(match (status.as_u16(), content) {
            (200, Some(content)) => Answer::Found(content),
            (200, None) => {
                return Err(unreachable(
                    "what answers there is not a Kubernetes API server".into(),
                ));
            }
            (401, _) => {
                let error = Error::new(
                    ErrorKind::Denied,
                    format!(
                        "the cluster at {} does not accept the kubeconfig's credentials",
                        self.server
                    ),
                );
                return Err(error.with_help("log in again"));
            }
            (404, _) => Answer::Absent,
            (403, _) => Answer::Unknown(format!("reading {resource} is forbidden")),
            (_, content) => {
                let words: String = text(&content.unwrap_or_default()["message"])
                    .chars()
                    .take(200)
                    .collect();
                Answer::Unknown(
                    format!("{resource} gave {status} {words}")
                        .trim_end()
                        .to_owned(),
                )
            }
        })
    }
}

/// Without what makes objects large and no rule reads.
fn slim(mut object: Value) -> Value {
    let is_csv = object["kind"] == crate::olm::bundle::CSV_KIND;
    let mut drop_from = |pointer: &str, keys: &[&str]| {
        object
            .pointer_mut(pointer)
            .and_then(Value::as_object_mut)
            .into_iter()
            .for_each(|fields| fields.retain(|key, _| !keys.contains(&&**key)));
    };
    drop_from("/metadata", &["managedFields"]);
    drop_from(
        "/metadata/annotations",
        &[
            "kubectl.kubernetes.io/last-applied-configuration",
            "alm-examples",
        ],
    );
    if is_csv {
        drop_from("/spec", &["description", "icon", "install"]);
    }
    object
}

fn only_names(object: &Value) -> Value {
    let fields = ["name", "namespace", "labels", "finalizers"].into_iter();
    json!({"metadata": Value::from_iter(fields.filter_map(|field| Some((field, object["metadata"].get(field)?.clone()))))})
}
