//! The `certs.d` directories, and the servers that each of them holds for.

use super::{push, serving};
use crate::support::User;
use crate::support::pki::{Authority, Identity};
use crate::support::proxy::{Server, reply};
use crate::support::registry::{Options, Registry};
use crate::support::tls_front::TlsFront;
use crate::support::tunnel::Tunnel;

const UNTRUSTED: &str = "an authority that is not trusted";

fn certs_d(host: &str, name: &str) -> String {
    format!(".config/containers/certs.d/{host}/{name}")
}

fn give_identity(user: &User, host: &str, name: &str, identity: &Identity) {
    user.write(
        certs_d(host, &format!("{name}.cert")),
        &identity.certificate,
    );
    user.write(certs_d(host, &format!("{name}.key")), &identity.key);
}

/// A registry that asks for a client certificate, and a user who trusts it.
fn wanting_a_certificate(authority: &Authority) -> (User, Registry) {
    let registry = Registry::start(&Options {
        tls: Some(&authority.issue("127.0.0.1")),
        client_ca: Some(&authority.certificate),
        ..Options::default()
    });
    let user = User::new();
    user.write(certs_d(&registry.host, "ca.crt"), &authority.certificate);
    (user, registry)
}

#[test]
fn a_directory_is_named_as_the_user_writes_the_registry() {
    let authority = Authority::new();

    for (host, server) in [
        ("registry.example", "registry.example"),
        ("registry.example:443", "registry.example"),
        ("docker.io", "registry-1.docker.io"),
    ] {
        let registry = serving(&authority.issue(server));
        let user = User::new().with("HTTPS_PROXY", Tunnel::http(&registry.host).url);
        user.write(certs_d(host, "ca.crt"), &authority.certificate);

        user.publish(&format!("{host}/acme/widget:v1"));
    }
}

#[test]
fn a_dead_link_or_an_empty_file_is_passed_over_with_a_warning() {
    let user = User::new();
    let authority = Authority::new();
    let registry = serving(&authority.issue("127.0.0.1"));
    user.write(certs_d(&registry.host, "ca.crt"), &authority.certificate);
    user.write(certs_d(&registry.host, "empty.crt"), "");
    let link = certs_d(&registry.host, "old.crt");
    user.shell(&format!("ln -s gone.pem {link}")).ok();

    push(&user, &registry, "")
        .ok()
        .tells("empty.crt holds no whole certificate")
        .tells("old.crt leads nowhere");
}

#[test]
fn a_directory_that_cannot_be_read_is_named_when_trust_is_lacking() {
    let user = User::new();
    let registry = serving(&Authority::new().issue("127.0.0.1"));
    user.make_unreadable(".config/containers/certs.d");

    push(&user, &registry, "")
        .fails(UNTRUSTED)
        .tells("(cannot read ");
    push(&user, &registry, "--skip-tls-verify").ok();
}

#[test]
fn a_client_certificate_needs_its_own_key() {
    let authority = Authority::new();
    let (user, registry) = wanting_a_certificate(&authority);
    let client = authority.issue("client.example");
    let key_file = certs_d(&registry.host, "client.key");
    push(&user, &registry, "").fails("wants a client certificate");

    user.write(certs_d(&registry.host, "client.cert"), &client.certificate);
    push(&user, &registry, "").fails("client.key");

    user.write(&key_file, authority.issue("other.example").key);
    push(&user, &registry, "").fails("client.key does not fit its certificate");

    user.write(&key_file, &client.key);
    push(&user, &registry, "").ok();
}

#[test]
fn a_client_certificate_may_be_of_version_1() {
    let authority = Authority::new();
    let (user, registry) = wanting_a_certificate(&authority);
    give_identity(
        &user,
        &registry.host,
        "client",
        &authority.issue_version_1(),
    );

    push(&user, &registry, "").ok();
}

#[test]
fn the_client_certificate_is_the_one_whose_issuer_the_server_names() {
    let authority = Authority::new();
    let (user, registry) = wanting_a_certificate(&authority);
    let other = Authority::named("another authority");
    give_identity(&user, &registry.host, "a", &other.issue("client.example"));
    give_identity(
        &user,
        &registry.host,
        "b",
        &authority.issue("client.example"),
    );

    push(&user, &registry, "").ok();
}

/// A registry that holds `v1`.
fn filled_registry() -> Registry {
    let registry = Registry::plain();
    User::new().publish(&registry.image("v1"));
    registry
}

/// Plays a registry that leaves its blobs to `storage`.
fn redirecting(registry: &Registry, storage: &TlsFront) -> Server {
    let storage = storage.host.clone();
    Server::before(registry, move |request, forward| {
        if request.is("GET", "/blobs/") {
            return reply(307).with("location", format!("https://{storage}{}", request.target()));
        }
        forward(request)
    })
}

#[test]
fn a_registrys_directory_holds_for_its_token_service() {
    let authority = Authority::new();
    let registry = filled_registry();
    let tokens = Server::start(|_| reply(200).with_body(r#"{"token": "made-up"}"#));
    let service = TlsFront::for_clients_of(&authority, &tokens.host);
    let challenge = format!(r#"Bearer realm="https://{}/token""#, service.host);
    let front = Server::before(&registry, move |request, forward| {
        match request.header("authorization") {
            Some(_) => forward(request),
            None => reply(401).with("www-authenticate", &challenge),
        }
    });
    let user = User::new();
    let pull = format!("pull {}", front.image("v1"));
    user.run(&pull).fails(UNTRUSTED);

    user.write(certs_d(&front.host, "ca.crt"), &authority.certificate);
    give_identity(
        &user,
        &front.host,
        "client",
        &authority.issue("client.example"),
    );
    user.run(&pull).ok();
}

#[test]
fn storage_is_trusted_only_for_the_registry_whose_directory_vouches_for_it() {
    let authority = Authority::new();
    let registry = filled_registry();
    let storage = TlsFront::for_clients_of(&authority, &registry.host);
    let vouching = redirecting(&registry, &storage);
    let other = redirecting(&registry, &storage);
    let user = User::new();
    user.write(certs_d(&vouching.host, "ca.crt"), &authority.certificate);
    give_identity(
        &user,
        &vouching.host,
        "client",
        &authority.issue("client.example"),
    );

    // The second image differs, so that its blobs are not remembered from the first.
    user.write("bundle/metadata/notes.txt", "second");
    user.publish(&registry.image("v2"));

    let first = vouching.image("v1");
    user.run(&format!("validate {first}")).ok();
    user.run(&format!("diff {first} {}", other.image("v2")))
        .fails(UNTRUSTED);
}

#[test]
fn storage_may_have_a_directory_of_its_own() {
    let authority = Authority::new();
    let registry = filled_registry();
    let storage = TlsFront::start(&authority.issue("127.0.0.1"), &registry.host);
    let front = redirecting(&registry, &storage);
    let user = User::new();
    user.write(certs_d(&storage.host, "ca.crt"), &authority.certificate);

    user.run(&format!("validate {}", front.image("v1"))).ok();
}
