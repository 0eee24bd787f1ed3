//! The HTTP clients, each of which keeps connections to one host open.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use reqwest::Url;

use super::request::Lane;
use super::settings::Settings;
use super::tls;
use super::urls::authority;
use crate::base::error::{Error, Result};
use crate::base::sync::lock;
use crate::oci::net::{CertificateCheck, Proxy};

const LONGEST_CONNECT: Duration = Duration::from_secs(10);

/// How a URL is to be reached.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Approach {
    /// The registry that the request is made for, as users write it. The URL may be that of its
    /// token service or its storage.
    pub(super) registry: String,
    pub(super) check: CertificateCheck,
    pub(super) lane: Lane,
}

/// Makes each client on first use.
#[derive(Default)]
pub(super) struct Connections {
    clients: Mutex<BTreeMap<ClientKey, reqwest::Client>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ClientKey {
    /// The scheme, host and port, which together decide on a proxy.
    origin: String,
    approach: Approach,
}

impl Connections {
    pub(super) fn client_for(
        &self,
        url: &Url,
        approach: Approach,
        settings: &Settings,
        warn: &dyn Fn(&str),
    ) -> Result<reqwest::Client> {
        let key = ClientKey {
            origin: url.origin().ascii_serialization(),
            approach,
        };
        if let Some(client) = lock(&self.clients).get(&key) {
            return Ok(client.clone());
        }

        let client = new_client(url, &key.approach, settings, warn)?;
        Ok(lock(&self.clients).entry(key).or_insert(client).clone())
    }
}

fn new_client(
    url: &Url,
    approach: &Approach,
    settings: &Settings,
    warn: &dyn Fn(&str),
) -> Result<reqwest::Client> {
    let mut tls = tls::config(
        &approach.registry,
        &authority(url),
        &settings.ca_files,
        approach.check,
        warn,
    )?;
    tls.alpn_protocols = protocols_for(approach.lane);

    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("olm-bundle/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(LONGEST_CONNECT.min(settings.stall_timeout))
        // Without pings, every retry would go down a shared connection that has died.
        .http2_keep_alive_interval(settings.stall_timeout / 2)
        .http2_keep_alive_timeout(settings.stall_timeout)
        .tls_backend_preconfigured(tls)
        // reqwest reads the proxy variables by other rules than Go's.
        .no_proxy();
    if let Some(proxy) = Proxy::from_environment(url)? {
        // The cause is dropped, since it may quote the URL with its password.
        let parsed = reqwest::Proxy::all(proxy.url_with_password());
        builder = builder.proxy(parsed.map_err(|_| proxy.unusable())?);
    }

    builder.build().map_err(|cause| {
        Error::invalid(format!("the HTTP client cannot be set up: {cause}")).with_source(cause)
    })
}

/// What is offered in the TLS handshake, the preferred protocol first.
fn protocols_for(lane: Lane) -> Vec<Vec<u8>> {
    match lane {
        Lane::Shared => vec![b"h2".to_vec(), b"http/1.1".to_vec()],
        Lane::Own => vec![b"http/1.1".to_vec()],
    }
}
