//! Three shards, in turn or at once, do together what one run does.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{count_copied, statuses};
use crate::support::operator::{Operator, image_at};
use crate::support::proxy::{Server, reply};
use crate::support::registry::Registry;
use crate::support::{BINARY, Run, User, tree};

/// Mirrors without shards, and gives the tags that arrive.
#[track_caller]
fn tags_of_one_run(user: &User, bundle: &str, target: &Registry) -> BTreeMap<String, String> {
    user.run(&format!("mirror {bundle} --to {}/whole", target.host))
        .ok();
    target.tags("whole")
}

/// Runs a shard for each destination, all at the same time.
#[track_caller]
fn mirror_at_once(user: &User, bundle: &str, destinations: [&str; 3]) {
    let mut children = Vec::new();
    for (index, to) in destinations.into_iter().enumerate() {
        let shard = format!("{index}/3");
        let arguments = ["mirror", bundle, "--to", to, "--shard", &shard];
        children.push(user.command(BINARY).args(arguments).spawn().unwrap());
    }

    for child in children {
        Run::from(child.wait_with_output().unwrap()).ok();
    }
}

#[test]
fn shards_in_turn_equal_one_run_and_the_last_writes_the_bundle() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let whole = tags_of_one_run(&user, &operator.bundle, &target);
    let command = format!("mirror {} --to {}/turns", operator.bundle, target.host);

    let mut copied = 0;
    for index in 0..3 {
        let run = user.run(&format!("{command} --shard {index}/3 -o json"));
        copied += count_copied(&run.ok());

        let there = target.tags("turns");
        let has_bundle = there.contains_key("acme/bundle:v1.2.0");
        let is_complete = there == whole;
        assert_eq!(has_bundle, is_complete, "after shard {index}");
    }

    assert_eq!(copied, 5);
    assert_eq!(target.tags("turns"), whole);
}

#[test]
fn shards_that_race_to_one_registry_equal_one_run() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let whole = tags_of_one_run(&user, &operator.bundle, &target);

    let to = format!("{}/racing", target.host);
    mirror_at_once(&user, &operator.bundle, [&to, &to, &to]);

    assert_eq!(target.tags("racing"), whole);
}

#[test]
fn shards_that_race_to_one_directory_equal_one_run() {
    let user = User::new();
    let source = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    user.run(&format!("mirror {} --to oci:single", operator.bundle))
        .ok();

    mirror_at_once(&user, &operator.bundle, ["oci:shared"; 3]);

    assert_eq!(tree(&user.path("shared")), tree(&user.path("single")));
}

#[test]
fn shards_in_directories_of_their_own_are_imported_apart_or_together() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let whole = tags_of_one_run(&user, &operator.bundle, &target);
    let to = &target.host;
    let parts = ["oci:part0", "oci:part1", "oci:part2"];

    mirror_at_once(&user, &operator.bundle, parts);

    let mut filled = Vec::new();
    for (index, part) in parts.into_iter().enumerate() {
        let shard = format!("{part} --shard {index}/3");
        user.run(&format!("mirror --verify {shard}")).ok();

        // With so few images, a shard may have none.
        let listed = user.read(&format!("part{index}/index.json"));
        if listed.contains("digest") {
            user.run(&format!("mirror {shard} --to {to}/carried")).ok();
            filled.push(part);
        }
    }
    assert_eq!(target.tags("carried"), whole);

    user.run(&format!("mirror {} --to {to}/together", filled.join(" ")))
        .ok();
    assert_eq!(target.tags("together"), whole);
}

/// Two shards, of which the one that does not own the manager is refused it at the source.
#[track_caller]
fn run_with_other_shards_image_refused(flags: &str) -> Run {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let is_refusing = Arc::new(AtomicBool::new(false));
    let switch = is_refusing.clone();
    let from = Server::before(&source, move |request, forward| {
        if switch.load(Ordering::SeqCst) && request.target().contains("/manager/") {
            return reply(403);
        }
        forward(request)
    });
    let bundle = Operator::publish(&user, &from.host).bundle;
    let command = format!(
        "mirror {bundle} --to {} {flags} -o json --shard",
        target.host
    );

    // The shards split images by name, and names have this run's port.
    let plan = user.run(&format!("{command} 0/2 --dry-run")).ok();
    let (owner, other) = if statuses(&plan).contains("manager=planned") {
        (0, 1)
    } else {
        (1, 0)
    };
    user.run(&format!("{command} {owner}/2")).ok();

    is_refusing.store(true, Ordering::SeqCst);
    let run = user.run(&format!("{command} {other}/2"));
    let has_bundle = target.tags("").contains_key("acme/bundle:v1.2.0");
    assert!(has_bundle || run.status == Some(2), "{run:?}");
    run
}

#[test]
fn a_shard_that_cannot_tell_whether_an_image_has_arrived_does_not_wait_for_it() {
    run_with_other_shards_image_refused("");
}

#[test]
fn a_shard_that_cannot_complete_the_record_fails() {
    run_with_other_shards_image_refused("--manifests-dir out").fails("/acme/manager:v1");
}

#[test]
fn a_shared_directory_is_outdated_until_every_shard_has_run_again() {
    let user = User::new();
    let source = Registry::plain();
    let images: Vec<String> = (0..24)
        .map(|number| source.image(&format!("v{number}")))
        .collect();
    let export = format!("mirror {} --no-attachments --to oci:usb", images.join(" "));
    let publish = |month: &str| {
        for image in &images {
            image_at(image, &format!("{image} {month}"));
        }
    };
    publish("first");
    user.run(&export).ok();

    publish("second");
    user.run(&format!("{export} --shard 0/2")).ok();
    user.run("mirror --verify oci:usb").fails("may be old");

    user.run(&format!("{export} --shard 1/2")).ok();
    user.run("mirror --verify oci:usb").ok();
}
