//! The Job in `deploy/`, whose root file system is read-only.

use serde_json::json;

use crate::support::catalogs::{LABEL, as_text, objects, publish};
use crate::support::images::{Layer, Shelf};
use crate::support::registry::Registry;
use crate::support::{User, repository, tree};

/// More than is held in memory, as any layer with opm is.
const LARGE_LAYER_BYTES: usize = 9 << 20;

#[test]
fn a_catalog_needs_only_the_temporary_directory_and_the_job_has_one() {
    let registry = Registry::plain();
    let host = &registry.host;
    publish(host, &objects(host));
    let layer = Layer::new()
        .file("bin/opm", &"x".repeat(LARGE_LAYER_BYTES))
        .file("configs/all.json", &as_text(&objects(host)))
        .bytes();
    let catalog = format!("{host}/acme/large:v1");
    Shelf::At(&catalog).image(&json!({LABEL: "/configs"}), &[layer]);
    let command = format!("mirror {catalog} --package other --shard 0/1 --to {host}/m");
    let user = User::new().with("TMPDIR", "scratch");

    user.run(&command).fails("temporary");
    std::fs::create_dir(user.path("scratch")).unwrap();
    let before = tree(&user.path(""));
    user.run(&command).ok();

    assert_eq!(tree(&user.path("")), before);
    let job = std::fs::read_to_string(repository("deploy/mirror-job.yaml")).unwrap();
    assert!(job.contains("{name: scratch, mountPath: /tmp}"));
    assert!(job.contains("- name: scratch\n          emptyDir:"));
}
