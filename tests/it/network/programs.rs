//! What a program that uses the library hears of the network.

use std::sync::mpsc;

use olm_bundle::{Bundle, Client, Event, Image};

use super::serving;
use crate::support::User;
use crate::support::pki::Authority;
use crate::support::proxy::Server;
use crate::support::registry::Registry;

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
