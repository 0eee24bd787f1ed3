//! Three shards, in turn or at once, do together what one run does.

use std::collections::BTreeMap;

use super::count_copied;
use crate::support::operator::Operator;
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
