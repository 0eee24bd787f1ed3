//! HTTP/2, through a real nginx.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use super::{large_layer, publish_images};
use crate::support::User;
use crate::support::images::{Shelf, sha256};
use crate::support::nginx::{Logged, Nginx, NginxOptions};
use crate::support::pki::Authority;
use crate::support::registry::Registry;

fn with_http2(registry: &Registry, http: &str) -> Nginx {
    let options = NginxOptions {
        http2: true,
        http,
        location: "",
    };
    Nginx::before(registry, &options)
}

fn user_trusting(proxies: [&Nginx; 2]) -> User {
    let user = User::new();
    user.write("ca.pem", proxies.map(|nginx| &*nginx.authority).concat());
    user
}

#[test]
fn small_requests_share_http2_and_each_large_blob_has_its_own_connection() {
    let source = Registry::plain();
    let target = Registry::plain();
    let from = with_http2(&source, "");
    let to = with_http2(&target, "");
    let user = user_trusting([&from, &to]);
    let layers = [1, 2, 3].map(large_layer);
    Shelf::At(&source.image("v1")).image(&json!({}), &layers);

    let image = format!("{}/acme/widget:v1", from.host);
    user.run(&format!("mirror {image} --to {} --ca-file ca.pem", to.host))
        .ok();

    assert_eq!(target.tags(""), source.tags(""));
    let digests = layers.map(|layer| sha256(&layer));
    let moves_layer = |line: &Logged| {
        line.method != "HEAD" && digests.iter().any(|digest| line.target.ends_with(digest))
    };
    for log in [from.log(), to.log()] {
        let (large, small): (Vec<_>, Vec<_>) = log.into_iter().partition(moves_layer);
        assert_eq!(large.len(), 3, "{large:#?}");
        assert!(large.iter().all(|line| !line.is_http2), "{large:#?}");
        assert!(small.iter().all(|line| line.is_http2), "{small:#?}");
    }
}

/// nginx closes a connection after so many requests, and refuses streams beyond its limit.
#[test]
fn a_server_may_close_shared_connections_and_allow_few_streams() {
    let limits = "keepalive_requests 40; http2_max_concurrent_streams 8;";
    let source = Registry::plain();
    let target = Registry::plain();
    let from = with_http2(&source, limits);
    let to = with_http2(&target, limits);
    let user = user_trusting([&from, &to]);
    let images = publish_images(&source, 8, &from.host);

    user.run(&format!(
        "mirror {images} --to {} --ca-file ca.pem",
        to.host
    ))
    .ok();

    assert_eq!(target.tags(""), source.tags(""));
    let shared = to.log().into_iter().filter(|line| line.is_http2);
    let connections: BTreeSet<u64> = shared.map(|line| line.connection).collect();
    assert!(connections.len() > 2, "{connections:?}");
}

/// Agrees to HTTP/2 and then hangs up. A GET in HTTP/1.1 is passed on. Returns its address.
#[allow(deprecated, reason = "the provider that the product uses")]
fn breaking_http2(registry: &Registry, authority: &Authority) -> String {
    let identity = authority.issue("127.0.0.1");
    let certificate = CertificateDer::from_pem_slice(identity.certificate.as_bytes()).unwrap();
    let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate], key)
        .unwrap();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];

    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let config = Arc::new(config);
    let upstream = registry.host.clone();
    thread::spawn(move || {
        for socket in listener.incoming().map_while(Result::ok) {
            let connection = ServerConnection::new(config.clone()).unwrap();
            pass_on_if_http1(StreamOwned::new(connection, socket), &upstream);
        }
    });
    address
}

fn pass_on_if_http1(mut client: impl Read + Write, upstream: &str) {
    let mut head = [0; 4096];
    let length = client.read(&mut head).unwrap_or(0);
    let head = String::from_utf8_lossy(&head[..length]);
    if !head.starts_with("GET ") {
        return;
    }

    let mut registry = TcpStream::connect(upstream).unwrap();
    let closing = head.replacen("\r\n", "\r\nconnection: close\r\n", 1);
    registry.write_all(closing.as_bytes()).unwrap();
    std::io::copy(&mut registry, &mut client).unwrap();
}

#[test]
fn a_proxy_that_breaks_http2_is_spoken_to_in_http1() {
    let user = User::new();
    let registry = Registry::plain();
    let authority = Authority::new();
    let proxy = breaking_http2(&registry, &authority);
    user.publish(&registry.image("v1"));
    user.write("ca.pem", &authority.certificate);

    user.run(&format!(
        "validate {proxy}/acme/widget:v1 --ca-file ca.pem --retries 0"
    ))
    .ok();
}
