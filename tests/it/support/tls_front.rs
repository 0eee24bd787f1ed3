//! TLS in front of a plain server, for requests that have no body.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{NoClientAuth, WebPkiClientVerifier};
use rustls::{RootCertStore, ServerConfig, ServerConnection, StreamOwned};

use super::pki::{self, Authority, Identity};

/// It passes on the name that the client asked for in the handshake, as the header `server-name`.
pub(crate) struct TlsFront {
    pub(crate) host: String,
}

impl TlsFront {
    pub(crate) fn start(identity: &Identity, upstream: &str) -> Self {
        Self::listen(identity, Arc::new(NoClientAuth), upstream)
    }

    /// It has a certificate from the authority, and wants one from each client.
    pub(crate) fn for_clients_of(authority: &Authority, upstream: &str) -> Self {
        let mut roots = RootCertStore::empty();
        roots
            .add(pki::to_der(&authority.certificate).into())
            .unwrap();
        let clients = WebPkiClientVerifier::builder_with_provider(roots.into(), provider());

        Self::listen(
            &authority.issue("127.0.0.1"),
            clients.build().unwrap(),
            upstream,
        )
    }

    fn listen(identity: &Identity, clients: Arc<dyn ClientCertVerifier>, upstream: &str) -> Self {
        let chain = CertificateDer::pem_slice_iter(identity.certificate.as_bytes());
        let key = PrivateKeyDer::from_pem_slice(identity.key.as_bytes()).unwrap();
        let config = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_client_cert_verifier(clients)
            .with_single_cert(chain.map(Result::unwrap).collect(), key);
        let config = Arc::new(config.unwrap());

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let upstream = upstream.to_owned();
        thread::spawn(move || {
            for client in listener.incoming().map_while(Result::ok) {
                let tls = ServerConnection::new(config.clone()).unwrap();
                let upstream = upstream.clone();
                // An error means that a handshake has failed, which tests provoke.
                thread::spawn(move || pass_on(StreamOwned::new(tls, client), &upstream));
            }
        });
        Self { host }
    }
}

#[allow(deprecated, reason = "ring is what the binary is built with")]
fn provider() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Passes on one request, and closes the connection.
fn pass_on(mut client: StreamOwned<ServerConnection, TcpStream>, upstream: &str) -> io::Result<()> {
    let mut head = String::new();
    for line in BufReader::new(&mut client).lines() {
        let line = line?;
        if line.is_empty() {
            break;
        }
        head += &format!("{line}\r\n");
    }

    let name = client.conn.server_name().unwrap_or_default();
    head += &format!("server-name: {name}\r\nconnection: close\r\n\r\n");
    let mut server = TcpStream::connect(upstream)?;
    server.write_all(head.as_bytes())?;

    io::copy(&mut server, &mut client)?;
    client.conn.send_close_notify();
    client.flush()
}
