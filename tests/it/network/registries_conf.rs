//! The mirrors, locations and blocks of `registries.conf`.

use super::{CONF, push};
use crate::credentials::{DOCKER, auths, right};
use crate::support::User;
use crate::support::operator::image_at;
use crate::support::proxy::{Server, reply};
use crate::support::registry::Registry;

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

#[test]
fn a_file_that_cannot_be_read_is_not_taken_for_absent() {
    let registry = Registry::plain();

    let user = User::new();
    user.make_unreadable(&format!("{CONF}.d/10-block.conf"));
    push(&user, &registry, "")
        .fails("cannot read")
        .tells("10-block.conf");

    let user = User::new().with("CONTAINERS_REGISTRIES_CONF", "mistyped.conf");
    push(&user, &registry, "").fails("cannot read mistyped.conf");
}

#[test]
fn a_place_that_cannot_be_looked_at_is_warned_of() {
    let user = User::new();
    user.make_unreadable(&format!("{CONF}.d"));

    push(&user, &Registry::plain(), "")
        .ok()
        .tells("registries.conf.d: ")
        .tells("blocked registries there do not apply");
}
