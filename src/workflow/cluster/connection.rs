//! Puts kube's client on top of the proxies and the TLS that registries are reached with.

use ::kube::client::{Body, ConfigExt};
use ::kube::{Client, Config};
use http::Uri;
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connect, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioExecutor;
use tower::{BoxError, ServiceBuilder};

use super::endpoint::ClusterEndpoint;
use super::failure::described;
use super::login::ClusterLogin;
use crate::base::error::{Error, ErrorKind, Result};
use crate::oci::net::Proxy;

/// Sends nothing yet.
pub(super) fn open(endpoint: &ClusterEndpoint, login: ClusterLogin) -> Result<Client> {
    let address = endpoint.url.as_str().parse::<Uri>();
    let mut config = Config::new(address.map_err(|cause| cannot_set_up(&cause))?);
    config.auth_info = login.user;

    let mut options = endpoint.tls_options();
    options.identities.extend(login.identity);
    let mut tls = HttpsConnectorBuilder::new()
        .with_tls_config(options.into_config()?)
        .https_or_http();
    if let Some(name) = &endpoint.server_name {
        tls = tls.with_server_name_resolver(FixedServerNameResolver::new(name.clone()));
    }
    let tls = tls.enable_http1();

    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    let Some(proxy) = &endpoint.proxy else {
        return client_over(tls.wrap_connector(tcp), &config);
    };

    let parts = parts_of(proxy, &config.cluster_url)?;
    if parts.uri().scheme_str() == Some("socks5h") {
        let mut socks = SocksV5::new(parts.uri().clone(), tcp);
        if let Some((user, password)) = parts.raw_auth() {
            socks = socks.with_auth(user.to_owned(), password.to_owned());
        }
        return client_over(tls.wrap_connector(socks), &config);
    }

    // As for kubectl, the cluster's authorities also judge a proxy that speaks TLS.
    let to_proxy = HttpsConnectorBuilder::new()
        .with_tls_config(endpoint.tls_options().into_config()?)
        .https_or_http()
        .enable_http1()
        .wrap_connector(tcp);
    let mut tunnel = Tunnel::new(parts.uri().clone(), to_proxy);
    if let Some(authorization) = parts.basic_auth() {
        tunnel = tunnel.with_auth(authorization.clone());
    }
    client_over(tls.wrap_connector(tunnel), &config)
}

/// The proxy's address and its login, split by the same code that reqwest uses.
fn parts_of(proxy: &Proxy, server: &Uri) -> Result<Intercept> {
    let matcher = Matcher::builder().all(proxy.url_with_password()).build();
    matcher.intercept(server).ok_or_else(|| proxy.unusable())
}

fn client_over(
    connector: impl Connect + Clone + Send + Sync + 'static,
    config: &Config,
) -> Result<Client> {
    let login = config.auth_layer();
    let impersonation = config.extra_headers_layer();
    let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
        .build::<_, Body>(connector);

    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(login.map_err(|cause| cannot_set_up(&cause))?)
        .layer(impersonation.map_err(|cause| cannot_set_up(&cause))?)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, &config.default_namespace))
}

fn cannot_set_up(cause: &dyn std::error::Error) -> Error {
    let message = format!("the cluster's login cannot be set up: {}", described(cause));
    Error::new(ErrorKind::Denied, message).with_help("check that `kubectl version` works")
}
