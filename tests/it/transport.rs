//! TLS, proxies and `registries.conf`.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;

use base64::prelude::{BASE64_STANDARD, Engine};
use olm_bundle::{Bundle, Client, Event, Image};

use crate::credentials::{DOCKER, auths, right};
use crate::support::User;
use crate::support::operator::image_at;
use crate::support::pki::{self, Authority, Identity};
use crate::support::proxy::{Server, reply};
use crate::support::registry::{Options, Registry};

const CONF: &str = ".config/containers/registries.conf";

fn serving(identity: &Identity) -> Registry {
    Registry::start(&Options {
        tls: Some(identity),
        ..Options::default()
    })
}

fn certs_d(registry: &Registry, name: &str) -> String {
    format!(".config/containers/certs.d/{}/{name}", registry.host)
}

#[test]
fn a_private_authority_is_trusted_only_when_given() {
    let authority = Authority::new();
    let registry = serving(&authority.issue("127.0.0.1"));
    let push = format!("build --push -t {}", registry.image("v1"));
    let user = User::new();
    user.write("ca.pem", authority.certificate.replace('\n', "\r\n"));
    user.write("other.pem", Authority::new().certificate);
    user.run(&push)
        .fails("an authority that is not trusted")
        .tells("--ca-file");
    user.run(&format!("{push} --ca-file other.pem"))
        .fails("127.0.0.1");
    user.run(&format!(
        "{push} --ca-file bundle/metadata/annotations.yaml"
    ))
    .fails("holds no whole certificate");
    user.run(&format!("{push} --use-http")).exits(2);
    user.run(&format!("{push} --ca-file ca.pem")).ok();
    let (own, other) = (&authority.certificate, user.read("other.pem"));
    let body: String = own.lines().filter(|line| !line.starts_with('-')).collect();
    for saved in [
        BASE64_STANDARD.decode(body).unwrap(),
        format!("\u{feff}{other}\u{feff}{own}").into(),
        format!("{}{own}", other.trim_end()).into(),
        format!("ca: |\n  {}", own.replace('\n', "\n  ")).into(),
        [b"# Soci\xe9t\xe9\n", own.as_bytes()].concat(),
        own.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        user.write("saved.cer", saved);
        user.run(&format!("{push} --ca-file saved.cer")).ok();
    }
    user.run(&format!("{push} --skip-tls-verify")).ok();
    User::new()
        .with("SSL_CERT_FILE", user.path("ca.pem"))
        .run(&push)
        .ok();
    user.write(
        CONF,
        format!(
            "[[registry]]\nlocation = '{}'\ninsecure = true\n",
            registry.host
        ),
    );
    user.run(&push).ok();
    user.write(CONF, "");
    user.write(certs_d(&registry, "ca.crt"), &authority.certificate);
    user.run(&push).ok();
}

#[test]
fn a_self_signed_certificate_is_trusted_with_its_name_and_dates_checked() {
    let mut expired = pki::parameters(&["127.0.0.1"], true);
    expired.not_after = rcgen::date_time_ymd(2001, 1, 1);
    for (parameters, fault) in [
        (pki::parameters(&["127.0.0.1"], true), None),
        (pki::parameters(&["127.0.0.1"], false), None),
        (
            pki::parameters(&["other.example"], true),
            Some("not valid for name"),
        ),
        (expired, Some("expired")),
    ] {
        let (user, identity) = (User::new(), pki::self_signed(&parameters));
        let registry = serving(&identity);
        let push = format!("build --push -t {}", registry.image("v1"));
        user.write("own.pem", &identity.certificate);
        user.write("twin.pem", pki::self_signed(&parameters).certificate);
        user.run(&format!("{push} --ca-file twin.pem"))
            .fails("certificate");
        let run = user.run(&format!("{push} --ca-file own.pem"));
        if let Some(fault) = fault {
            run.fails(fault)
        } else {
            run.ok()
        };
    }
}

#[test]
fn a_client_certificate_comes_from_certs_d() {
    let (user, authority) = (User::new(), Authority::new());
    let (server, client) = (
        authority.issue("127.0.0.1"),
        authority.issue("client.example"),
    );
    let registry = Registry::start(&Options {
        tls: Some(&server),
        client_ca: Some(&authority.certificate),
        ..Options::default()
    });
    let push = format!("build --push -t {}", registry.image("v1"));
    user.write(certs_d(&registry, "ca.crt"), &authority.certificate);
    user.run(&push).fails("wants a client certificate");
    user.write(certs_d(&registry, "client.cert"), &client.certificate);
    user.run(&push).fails("client.key");
    user.write(certs_d(&registry, "client.key"), &client.key);
    user.run(&push).ok();
}

/// A proxy that tunnels every CONNECT to one registry, so that no name is ever looked up.
fn tunnel_to(registry: &Registry) -> String {
    let (listener, upstream) = (
        TcpListener::bind("127.0.0.1:0").unwrap(),
        registry.host.clone(),
    );
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in listener.incoming().map_while(Result::ok) {
            BufReader::new(&client)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .for_each(drop);
            let server = TcpStream::connect(&upstream).unwrap();
            client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").unwrap();
            for (mut from, mut to) in [
                (client.try_clone().unwrap(), server.try_clone().unwrap()),
                (server, client),
            ] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    address
}

#[test]
fn docker_hub_is_reached_through_a_proxy_under_its_api_name() {
    let authority = Authority::new();
    let registry = Registry::start(&Options {
        tls: Some(&authority.issue("registry-1.docker.io")),
        htpasswd: true,
        ..Options::default()
    });
    let user = User::new().with("HTTPS_PROXY", tunnel_to(&registry));
    user.write("ca.pem", &authority.certificate);
    user.write(DOCKER, auths("https://index.docker.io/v1/", right()));
    user.run("build --push -t index.docker.io/widget:v1 --ca-file ca.pem")
        .ok()
        .tells("Pushed docker.io/library/widget:v1");
    user.run("validate widget:v1 --ca-file ca.pem")
        .ok()
        .tells("names no registry");
}

#[test]
fn plain_http_beyond_loopback_needs_permission_and_loopback_needs_no_proxy() {
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);
    let user = User::new()
        .with("HTTPS_PROXY", tunnel_to(&registry))
        .with("http_proxy", format!("http://{}", proxy.host));
    let push = "build --push -t registry.example/acme/widget:v1";
    user.run(push)
        .fails("does not speak TLS")
        .tells("--use-http");
    user.run(&format!("{push} --skip-tls-verify"))
        .fails("does not speak TLS");
    user.run(&format!("{push} --use-http")).ok();
    user.write(
        CONF,
        "[[registry]]\nlocation = 'registry.example'\ninsecure = true\n",
    );
    user.run("validate registry.example/acme/widget:v1").ok();
    assert!(
        proxy
            .take()
            .iter()
            .all(|request| request.target().starts_with("http://registry.example/"))
    );
    user.run(&format!("validate {}", registry.image("v1"))).ok();
    assert_eq!(proxy.take().len(), 0);
}

#[test]
fn mirrors_are_tried_in_order_with_their_own_credentials_and_never_pushed_to() {
    let (user, origin, mirror) = (User::new(), Registry::plain(), Registry::with_password());
    user.write(DOCKER, auths(&mirror.host, right()));
    user.publish(&format!("{}/second/widget:v1", mirror.host));
    let entry = format!(
        "[[registry]]\nlocation = '{}/acme'\nmirror = [{{location = '{1}/first'}}, {{location = '{1}/second'}}]\n",
        origin.host, mirror.host
    );
    user.write(format!("{CONF}.d/10-mirror.conf"), &entry);
    user.run(&format!("validate {}", origin.image("v1")))
        .ok()
        .tells("first/widget was passed over");
    user.run(&format!("validate {}", origin.image("v2")))
        .fails("/first/widget: ")
        .tells("/second/widget: ")
        .tells("/acme/widget: ");
    user.publish(&origin.image("v2"));
    User::new()
        .run(&format!("validate {}", origin.image("v2")))
        .ok();

    user.write(
        format!("{CONF}.d/20-block.conf"),
        format!("{entry}blocked = true\n"),
    );
    user.run(&format!("validate {}", origin.image("v1"))).ok();
    user.run(&format!("validate {}", origin.image("v2")))
        .exits(2);
    user.run(&format!("push {}", origin.image("v2")))
        .fails("is blocked by")
        .tells("20-block.conf");
}

#[test]
fn tags_are_listed_at_a_registrys_location() {
    let user = User::new();
    let registry = Registry::plain();
    image_at(&registry.image("v1"), "content");
    let moved_from = Server::start(|_| reply(404));
    let old = &moved_from.host;
    let new = &registry.host;
    user.write(
        CONF,
        format!("[[registry]]\nprefix = '{old}'\nlocation = '{new}'\n"),
    );

    user.run(&format!("mirror {old}/acme/widget --tags v* --to oci:out"))
        .ok();
    assert!(moved_from.take().is_empty());
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_all().build().unwrap().block_on(work)
}

#[test]
fn a_program_hears_of_warnings_and_progress() {
    let user = User::new();
    let registry = Registry::plain();
    let proxy = Server::before(&registry, |request, forward| {
        forward(request).with("warning", "299 - \"moving soon\"")
    });
    let image = Image::build(&Bundle::from_dir(user.path("bundle")).unwrap()).unwrap();

    let (sender, events) = mpsc::channel();
    let client = Client::new()
        .on_event(move |event| sender.send(event).unwrap())
        .use_http();
    block_on(client.push(&image, &proxy.image("v1").parse().unwrap())).unwrap();

    let mut warnings = Vec::new();
    let mut planned = 0;
    let mut moved = 0;
    for event in events.try_iter() {
        match event {
            Event::Warning { message, .. } => warnings.push(message),
            Event::BytesPlanned { bytes, .. } => planned += bytes,
            Event::BytesMoved { bytes, .. } => moved += bytes,
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(warnings, [format!("{} says: moving soon", proxy.host)]);
    assert!(planned > 0);
    assert_eq!(moved, planned);
}

#[test]
fn a_program_is_told_of_methods_and_gets_the_cause_without_its_url() {
    let registry = serving(&Authority::new().issue("127.0.0.1"));
    let reference = registry.image("v1").parse().unwrap();

    let error = block_on(Client::new().pull(&reference)).unwrap_err();
    let text = error.to_string();
    assert!(text.contains("`Client::ca_file`"), "{text}");

    let cause = format!("{:?}", std::error::Error::source(&error).unwrap());
    assert!(!cause.contains("/manifests/"), "{cause}");
}
