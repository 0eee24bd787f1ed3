//! Reads a cluster. The only request that this can send is a GET.

use std::path::Path;
use std::time::Duration;

use ::kube::Client;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::StatusCode;
use serde_json::{Map, Value, json};

use super::endpoint::ClusterEndpoint;
use super::login::ClusterLogin;
use super::{connection, kubeconfig};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::observer::Observer;
use crate::oci::net::{CauseChain, TlsFault};
use crate::oci::registry::Settings;
use crate::oci::waiting::telling_of_wait;
use crate::olm::bundle::{Bundle, CSV_KIND};
use crate::olm::install::{Answer, Misfits, Query, text};

/// How long a server may take to show that it is there.
const FIRST_ANSWER: Duration = Duration::from_secs(5);
const QUERIES_AT_ONCE: usize = 6;
const SECONDS_BEFORE_RETRIES: [u64; 3] = [1, 2, 4];
/// Of a server's own words for a failure.
const MOST_QUOTED_CHARACTERS: usize = 200;

/// How much of each object to ask for.
#[derive(Clone, Copy)]
enum ObjectPart {
    Whole,
    Metadata,
}

impl ObjectPart {
    /// The header `Accept`.
    fn media_types(self) -> &'static str {
        match self {
            Self::Whole => "application/json",
            Self::Metadata => {
                "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
            }
        }
    }

    fn page_size(self) -> usize {
        match self {
            // A custom resource can have a megabyte and a half.
            Self::Whole => 100,
            // Its annotations can have a quarter of one, and often hold a copy of it.
            Self::Metadata => 200,
        }
    }
}

/// A whole response.
struct ClusterReply {
    status: StatusCode,
    body: Bytes,
}

/// A connection to an API server that has answered.
pub(super) struct ClusterClient {
    client: Client,
    endpoint: ClusterEndpoint,
    /// How long one request may take.
    patience: Duration,
    observer: Observer,
}

impl ClusterClient {
    /// Fails unless the server answers soon.
    pub(super) async fn connect(
        file: Option<&Path>,
        context: Option<&str>,
        settings: &Settings,
    ) -> Result<Self> {
        let patience = settings.stall_timeout;
        let context = kubeconfig::load(file, context)?;
        let endpoint = ClusterEndpoint::of(&context.cluster)?;
        let login = match endpoint.url.scheme() {
            "https" => ClusterLogin::of(context.user, &context.cluster)?,
            _ => ClusterLogin::without_credentials(context.user),
        };
        let client = connection::open(&endpoint, login)?;

        let mut cluster = Self {
            client,
            endpoint,
            patience: FIRST_ANSWER.min(patience),
            observer: settings.observer.clone(),
        };
        cluster.get("/version", ObjectPart::Whole).await?;
        cluster.patience = patience;
        Ok(cluster)
    }

    /// One answer for each query, in their order.
    pub(super) async fn answer(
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
        match query {
            Query::Object(path) => self.get(path, ObjectPart::Whole).await,
            Query::List(path) => self.list(path, ObjectPart::Whole).await,
            Query::Names(path) => self.list(path, ObjectPart::Metadata).await,
            Query::Fit { path, crd, version } => {
                let schema = bundle.crd(crd).and_then(|crd| crd.schema_of(version));
                let mut misfits = Misfits::default();
                let visited = self.visit(path, ObjectPart::Whole, |object| {
                    if let Some(schema) = schema {
                        misfits.add(&object, schema, bundle.files().limits());
                    }
                });
                Ok(visited.await?.map(|()| json!(misfits)))
            }
        }
    }

    /// A list's objects, as an array.
    async fn list(&self, path: &str, part: ObjectPart) -> Result<Answer<Value>> {
        let mut objects = Vec::new();
        let visited = self.visit(path, part, |object| match part {
            ObjectPart::Whole => objects.push(without_bulk(object)),
            ObjectPart::Metadata => objects.push(only_metadata(&object)),
        });
        Ok(visited.await?.map(|()| Value::Array(objects)))
    }

    /// Gives each object of a list to `take`, holding one page at a time.
    async fn visit(
        &self,
        path: &str,
        part: ObjectPart,
        mut take: impl FnMut(Value),
    ) -> Result<Answer<()>> {
        let separator = if path.contains('?') { '&' } else { '?' };
        // The API's token for the first page is the empty one, and so is that after the last.
        let mut token = String::new();

        loop {
            let paging = form_urlencoded::Serializer::new(String::new())
                .append_pair("limit", &part.page_size().to_string())
                .append_pair("continue", &token)
                .finish();
            let mut page = match self
                .get(&format!("{path}{separator}{paging}"), part)
                .await?
            {
                Answer::Found(page) => page,
                Answer::Absent if token.is_empty() => return Ok(Answer::Absent),
                Answer::Absent => return Ok(Answer::Unknown(format!("{path} breaks off"))),
                Answer::Unknown(why) => return Ok(Answer::Unknown(why)),
            };

            let objects = match page.get_mut("items").map(Value::take) {
                Some(Value::Array(objects)) => objects,
                Some(Value::Null) => Vec::new(),
                _ => return Ok(Answer::Unknown(format!("{path} gave no list"))),
            };
            for object in objects.into_iter().filter(Value::is_object) {
                take(object);
            }

            let next = text(&page["metadata"]["continue"]);
            if next.is_empty() {
                return Ok(Answer::Found(()));
            }
            if next == token {
                return Ok(Answer::Unknown(format!("the pages of {path} do not end")));
            }
            token = next.to_owned();
        }
    }

    /// Fails only where no other request would fare better.
    async fn get(&self, path: &str, part: ObjectPart) -> Result<Answer<Value>> {
        let mut reply = self.send_in_time(path, part).await?;
        for seconds in SECONDS_BEFORE_RETRIES {
            // A server says this while it is busy, or fills its cache of a new CRD.
            if reply.status != StatusCode::TOO_MANY_REQUESTS {
                break;
            }
            let what = format!("the cluster at {}, which is busy", self.endpoint.name());
            self.observer.waiting_for(&what);
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            reply = self.send_in_time(path, part).await?;
        }
        self.interpret(path, &reply)
    }

    async fn send_in_time(&self, path: &str, part: ObjectPart) -> Result<ClusterReply> {
        let what = format!("the cluster at {} to answer", self.endpoint.name());
        let sending = telling_of_wait(&self.observer, &what, self.send(path, part));
        match tokio::time::timeout(self.patience, sending).await {
            Ok(reply) => reply,
            Err(_) => Err(self.unreachable(&format!("no answer in {:?}", self.patience))),
        }
    }

    async fn send(&self, path: &str, part: ObjectPart) -> Result<ClusterReply> {
        let request = http::Request::get(path)
            .header(http::header::ACCEPT, part.media_types())
            .body(Vec::new().into())
            .map_err(|cause| self.failed(&cause))?;

        let response = self.client.send(request).await;
        let response = response.map_err(|cause| self.failed(&cause))?;

        let status = response.status();
        let body = response.into_body().collect_bytes().await;
        let body = body.map_err(|cause| self.failed(&cause))?;
        Ok(ClusterReply { status, body })
    }

    /// Only a 404 means absent. What the server will not or cannot show is unknown.
    fn interpret(&self, path: &str, reply: &ClusterReply) -> Result<Answer<Value>> {
        let resource = path.split_once('?').map_or(path, |(resource, _)| resource);
        let content: Value = serde_json::from_slice(&reply.body).unwrap_or(Value::Null);

        match reply.status {
            StatusCode::OK if content.is_object() => Ok(Answer::Found(content)),
            StatusCode::OK => {
                Err(self.unreachable("what answers there is not a Kubernetes API server"))
            }
            StatusCode::NOT_FOUND => Ok(Answer::Absent),
            StatusCode::FORBIDDEN => {
                Ok(Answer::Unknown(format!("reading {resource} is forbidden")))
            }
            StatusCode::UNAUTHORIZED => {
                let message = format!(
                    "the cluster at {} does not accept the kubeconfig's credentials",
                    self.endpoint.name()
                );
                Err(Error::new(ErrorKind::Denied, message).with_help(self.login_advice()))
            }
            status => {
                let words = text(&content["message"]).chars();
                let words: String = words.take(MOST_QUOTED_CHARACTERS).collect();
                let why = format!("{resource} gave {status} {words}");
                Ok(Answer::Unknown(why.trim_end().to_owned()))
            }
        }
    }

    fn login_advice(&self) -> &'static str {
        match self.endpoint.url.scheme() {
            "https" => "log in again",
            _ => "none are sent over plain HTTP: give the `server` as https://HOST:PORT",
        }
    }

    fn failed(&self, cause: &dyn std::error::Error) -> Error {
        let chain = CauseChain::below(cause);
        let Some(fault) = chain.tls_fault() else {
            return self.unreachable(&chain.deepest_words());
        };

        let subject = match &self.endpoint.proxy {
            // The libraries do not say which of the two handshakes failed.
            Some(proxy) if proxy.speaks_tls() => "it, or the proxy,",
            _ => "it",
        };
        self.unreachable(&format!("{subject} {fault}"))
            .with_help(advice_on(&fault))
    }

    fn unreachable(&self, cause: &str) -> Error {
        let server = self.endpoint.name();
        let mut message = format!("the cluster at {server} cannot be reached");
        let mut help = "check the kubeconfig's context, and the network".to_owned();
        if let Some(proxy) = &self.endpoint.proxy {
            message = format!("{message} through {proxy}");
            help = proxy.advice();
        }
        Error::new(ErrorKind::Network, format!("{message}: {cause}")).with_help(help)
    }
}

fn advice_on(fault: &TlsFault) -> &'static str {
    match fault {
        TlsFault::NotTls => "check the scheme and the port of the kubeconfig's `server`",
        TlsFault::UnknownAuthority => "give its CA as the kubeconfig's `certificate-authority`",
        TlsFault::InvalidCertificate(_) => {
            "have it replaced, or if it is for another name, give that as `tls-server-name`"
        }
        TlsFault::ClientCertificateWanted => "check the kubeconfig's `client-certificate`",
        TlsFault::Other(_) => "check that `kubectl version` works",
    }
}

/// Without what makes objects large and no rule reads.
fn without_bulk(mut object: Value) -> Value {
    let annotations = [
        "kubectl.kubernetes.io/last-applied-configuration",
        "alm-examples",
    ];
    remove_keys(&mut object, "/metadata/annotations", &annotations);
    remove_keys(&mut object, "/metadata", &["managedFields"]);
    if object["kind"] == CSV_KIND {
        remove_keys(&mut object, "/spec", &["description", "icon", "install"]);
    }
    if object["kind"] == "InstallPlan" {
        remove_keys(&mut object, "/status", &["plan", "bundleLookups"]);
    }
    object
}

fn remove_keys(object: &mut Value, pointer: &str, keys: &[&str]) {
    if let Some(Value::Object(fields)) = object.pointer_mut(pointer) {
        fields.retain(|key, _| !keys.contains(&key.as_str()));
    }
}

/// The few fields of the metadata that are read.
fn only_metadata(object: &Value) -> Value {
    let mut metadata = Map::new();
    for field in ["name", "namespace", "labels", "finalizers"] {
        if let Some(value) = object["metadata"].get(field) {
            metadata.insert(field.to_owned(), value.clone());
        }
    }

    // Helm's say whose the object is. Another annotation may hold a copy of a Secret.
    if let Some(annotations) = object["metadata"]["annotations"].as_object() {
        let mut of_helm = annotations.clone();
        of_helm.retain(|key, _| key.contains("helm.sh/"));
        metadata.insert("annotations".to_owned(), of_helm.into());
    }
    json!({"metadata": metadata})
}
