//! The HTTP clients, each of which keeps connections to one host open.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use reqwest::Url;

use super::request::Lane;
use super::settings::Settings;
use super::tls::{self, CertificateCheck};
use super::urls::authority;
use crate::base::error::{Error, Result};
use crate::base::reference::is_loopback;
use crate::base::sync::lock;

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
    authority: String,
    approach: Approach,
}

impl Connections {
    pub(super) fn client_for(
        &self,
        url: &Url,
        approach: Approach,
        settings: &Settings,
    ) -> Result<reqwest::Client> {
        let key = ClientKey {
            authority: authority(url),
            approach,
        };
        if let Some(client) = lock(&self.clients).get(&key) {
            return Ok(client.clone());
        }

        let client = new_client(&key, settings)?;
        Ok(lock(&self.clients).entry(key).or_insert(client).clone())
    }
}

fn new_client(key: &ClientKey, settings: &Settings) -> Result<reqwest::Client> {
    let mut tls = tls::config(&key.authority, &settings.ca_files, key.approach.check)?;
    tls.alpn_protocols = protocols_for(key.approach.lane);

    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("olm-bundle/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(LONGEST_CONNECT.min(settings.stall_timeout))
        // Without pings, every retry would go down a shared connection that has died.
        .http2_keep_alive_interval(settings.stall_timeout / 2)
        .http2_keep_alive_timeout(settings.stall_timeout)
        .tls_backend_preconfigured(tls);
    // As in Go, this machine is never reached through a proxy.
    if is_loopback(&key.authority) {
        builder = builder.no_proxy();
    }

    // The cause is dropped, since it may quote a proxy's URL with its password.
    builder.build().map_err(|_| {
        Error::invalid("the HTTP client cannot be set up")
            .with_help("check HTTPS_PROXY and HTTP_PROXY")
    })
}

/// What is offered in the TLS handshake, the preferred protocol first.
fn protocols_for(lane: Lane) -> Vec<Vec<u8>> {
    match lane {
        Lane::Shared => vec![b"h2".to_vec(), b"http/1.1".to_vec()],
        Lane::Own => vec![b"http/1.1".to_vec()],
    }
}
