//! TLS, proxies and `registries.conf`.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};
use olm_bundle::{Bundle, Client, Event, Image};
use rcgen::CertificateParams;

use crate::credentials::{DOCKER, auths, right};
use crate::support::operator::image_at;
use crate::support::pki::{self, Authority, Identity};
use crate::support::proxy::{Server, reply};
use crate::support::registry::{Options, Registry};
use crate::support::{ANNOTATIONS, Run, User};

const CONF: &str = ".config/containers/registries.conf";

const INSECURE_ENTRY: &str = r"
[[registry]]
location = '$HOST'
insecure = true
";

const MIRRORED_ENTRY: &str = r"
[[registry]]
location = '$ORIGIN/acme'
mirror = [{location = '$MIRROR/first'}, {location = '$MIRROR/second'}]
";

const MOVED_ENTRY: &str = r"
[[registry]]
prefix = '$OLD'
location = '$NEW'
";

fn serving(identity: &Identity) -> Registry {
    Registry::start(&Options {
        tls: Some(identity),
        ..Options::default()
    })
}

fn certs_d(registry: &Registry, name: &str) -> String {
    format!(".config/containers/certs.d/{}/{name}", registry.host)
}

fn push(user: &User, registry: &Registry, flags: &str) -> Run {
    user.run(&format!("build --push -t {} {flags}", registry.image("v1")))
}

#[test]
fn a_private_authority_is_trusted_only_when_given() {
    let user = User::new();
    let authority = Authority::new();
    let registry = serving(&authority.issue("127.0.0.1"));
    user.write("ca.pem", authority.certificate.replace('\n', "\r\n"));
    user.write("other.pem", Authority::new().certificate);

    push(&user, &registry, "")
        .fails("an authority that is not trusted")
        .tells("--ca-file");
    push(&user, &registry, "--ca-file other.pem").fails("127.0.0.1");
    push(&user, &registry, &format!("--ca-file {ANNOTATIONS}")).fails("holds no whole certificate");
    push(&user, &registry, "--use-http").exits(2);

    push(&user, &registry, "--ca-file ca.pem").ok();
}

#[test]
fn an_authority_is_read_however_its_file_was_saved() {
    let user = User::new();
    let authority = Authority::new();
    let registry = serving(&authority.issue("127.0.0.1"));
    let own = &authority.certificate;
    let other = Authority::new().certificate;

    let base64: String = own.lines().filter(|line| !line.starts_with('-')).collect();
    let der = BASE64_STANDARD.decode(base64).unwrap();
    let joined_with_byte_order_marks = format!("\u{feff}{other}\u{feff}{own}");
    let joined_without_a_line_break = format!("{}{own}", other.trim_end());
    let indented_in_yaml = format!("ca: |\n  {}", own.replace('\n', "\n  "));
    let after_a_latin_1_comment = [b"# Soci\xe9t\xe9\n", own.as_bytes()].concat();
    let utf_16 = own.encode_utf16().flat_map(u16::to_le_bytes).collect();

    for saved in [
        der,
        joined_with_byte_order_marks.into_bytes(),
        joined_without_a_line_break.into_bytes(),
        indented_in_yaml.into_bytes(),
        after_a_latin_1_comment,
        utf_16,
    ] {
        user.write("saved.cer", saved);
        push(&user, &registry, "--ca-file saved.cer").ok();
    }
}

#[test]
fn an_authority_may_come_from_the_environment() {
    let authority = Authority::new();
    let registry = serving(&authority.issue("127.0.0.1"));
    let user = User::new();
    let file = user.path("ca.pem");
    user.write(&file, authority.certificate.replace('\n', "\r\n"));

    let user = user.with("SSL_CERT_FILE", file);
    push(&user, &registry, "").ok();
}

#[test]
fn an_authority_may_come_from_certs_d() {
    let user = User::new();
    let authority = Authority::new();
    let registry = serving(&authority.issue("127.0.0.1"));
    user.write(certs_d(&registry, "ca.crt"), &authority.certificate);

    push(&user, &registry, "").ok();
}

#[test]
fn a_flag_or_registries_conf_turns_verification_off() {
    let user = User::new();
    let registry = serving(&Authority::new().issue("127.0.0.1"));

    push(&user, &registry, "--skip-tls-verify").ok();

    user.write(CONF, INSECURE_ENTRY.replace("$HOST", &registry.host));
    push(&user, &registry, "").ok();
}

/// Pushes to a registry whose self-signed certificate the user trusts.
///
/// First it checks that a twin, which differs only in its key, does not stand in for it.
#[track_caller]
fn push_trusting_self_signed(parameters: &CertificateParams) -> Run {
    let user = User::new();
    let identity = pki::self_signed(parameters);
    let registry = serving(&identity);
    user.write("own.pem", &identity.certificate);
    user.write("twin.pem", pki::self_signed(parameters).certificate);

    push(&user, &registry, "--ca-file twin.pem").fails("certificate");
    push(&user, &registry, "--ca-file own.pem")
}

#[test]
fn a_self_signed_certificate_is_trusted_whether_or_not_it_is_an_authority() {
    for is_ca in [true, false] {
        let parameters = pki::parameters(&["127.0.0.1"], is_ca);

        push_trusting_self_signed(&parameters).ok();
    }
}

#[test]
fn a_self_signed_certificate_has_its_name_checked() {
    let parameters = pki::parameters(&["other.example"], true);

    push_trusting_self_signed(&parameters).fails("not valid for name");
}

#[test]
fn a_self_signed_certificate_has_its_dates_checked() {
    let mut parameters = pki::parameters(&["127.0.0.1"], true);
    parameters.not_after = rcgen::date_time_ymd(2001, 1, 1);

    push_trusting_self_signed(&parameters).fails("expired");
}

#[test]
fn a_client_certificate_comes_from_certs_d() {
    let user = User::new();
    let authority = Authority::new();
    let client = authority.issue("client.example");
    let registry = Registry::start(&Options {
        tls: Some(&authority.issue("127.0.0.1")),
        client_ca: Some(&authority.certificate),
        ..Options::default()
    });

    user.write(certs_d(&registry, "ca.crt"), &authority.certificate);
    push(&user, &registry, "").fails("wants a client certificate");

    user.write(certs_d(&registry, "client.cert"), &client.certificate);
    push(&user, &registry, "").fails("client.key");

    user.write(certs_d(&registry, "client.key"), &client.key);
    push(&user, &registry, "").ok();
}

/// A proxy that tunnels every CONNECT to one registry, so that no name is ever looked up.
fn tunnel_to(registry: &Registry) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let upstream = registry.host.clone();

    thread::spawn(move || {
        for mut client in listener.incoming().map_while(Result::ok) {
            skip_request_head(&client);
            let server = TcpStream::connect(&upstream).unwrap();
            client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").unwrap();

            relay(&client, &server);
            relay(&server, &client);
        }
    });
    url
}

fn skip_request_head(client: &TcpStream) {
    for line in BufReader::new(client).lines().map_while(Result::ok) {
        if line.is_empty() {
            break;
        }
    }
}

fn relay(from: &TcpStream, to: &TcpStream) {
    let mut from = from.try_clone().unwrap();
    let mut to = to.try_clone().unwrap();
    thread::spawn(move || io::copy(&mut from, &mut to));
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

/// Whatever host this user names, the proxies lead to the registry.
fn user_behind_proxies(registry: &Registry, http_proxy: &Server) -> User {
    User::new()
        .with("HTTPS_PROXY", tunnel_to(registry))
        .with("http_proxy", format!("http://{}", http_proxy.host))
}

#[test]
fn plain_http_beyond_loopback_needs_permission() {
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);
    let user = user_behind_proxies(&registry, &proxy);
    let command = "build --push -t registry.example/acme/widget:v1";

    user.run(command)
        .fails("does not speak TLS")
        .tells("--use-http");
    user.run(&format!("{command} --skip-tls-verify"))
        .fails("does not speak TLS");

    user.run(&format!("{command} --use-http")).ok();
    user.write(CONF, INSECURE_ENTRY.replace("$HOST", "registry.example"));
    user.run("validate registry.example/acme/widget:v1").ok();

    for request in proxy.take() {
        let target = request.target();
        assert!(target.starts_with("http://registry.example/"), "{target}");
    }
}

#[test]
fn loopback_is_reached_without_a_proxy() {
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);
    let user = user_behind_proxies(&registry, &proxy);
    User::new().publish(&registry.image("v1"));

    user.run(&format!("validate {}", registry.image("v1"))).ok();

    assert_eq!(proxy.take().len(), 0);
}

fn mirrored_entry(origin: &Registry, mirror: &Registry) -> String {
    MIRRORED_ENTRY
        .replace("$ORIGIN", &origin.host)
        .replace("$MIRROR", &mirror.host)
}

/// The origin has two mirrors for this user, and only the second holds `v1`.
fn user_with_mirrors(origin: &Registry, mirror: &Registry) -> User {
    let user = User::new();
    user.write(DOCKER, auths(&mirror.host, right()));
    user.publish(&format!("{}/second/widget:v1", mirror.host));

    let entry = mirrored_entry(origin, mirror);
    user.write(format!("{CONF}.d/10-mirror.conf"), entry);
    user
}

#[test]
fn mirrors_are_tried_in_order_with_their_own_credentials() {
    let origin = Registry::plain();
    let mirror = Registry::with_password();
    let user = user_with_mirrors(&origin, &mirror);

    user.run(&format!("validate {}", origin.image("v1")))
        .ok()
        .tells("first/widget was passed over");
    user.run(&format!("validate {}", origin.image("v2")))
        .fails("/first/widget: ")
        .tells("/second/widget: ")
        .tells("/acme/widget: ");
}

#[test]
fn a_push_goes_to_the_origin_and_not_to_its_mirrors() {
    let origin = Registry::plain();
    let mirror = Registry::with_password();
    let user = user_with_mirrors(&origin, &mirror);

    user.publish(&origin.image("v2"));

    User::new()
        .run(&format!("validate {}", origin.image("v2")))
        .ok();
}

#[test]
fn a_blocked_registry_is_reached_only_through_its_mirrors() {
    let origin = Registry::plain();
    let mirror = Registry::with_password();
    let user = user_with_mirrors(&origin, &mirror);
    user.publish(&origin.image("v2"));

    let blocked = mirrored_entry(&origin, &mirror) + "blocked = true\n";
    user.write(format!("{CONF}.d/20-block.conf"), blocked);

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
    user.write(CONF, MOVED_ENTRY.replace("$OLD", old).replace("$NEW", new));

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
