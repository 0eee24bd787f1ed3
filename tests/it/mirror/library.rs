//! Mirroring through the library, between real registries.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use olm_bundle::{CatalogFilter, Client, ErrorKind, Event, Mirror, MirrorReport, Reference};

use super::{Published, published};
use crate::support::operator::image_at;
use crate::support::registry::Registry;
use crate::support::{BINARY, CSV, Run, catalogs, tree};

/// Runs the work as a task of its own, which takes a future that is `Send` and borrows nothing.
fn spawned<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    runtime.block_on(runtime.spawn(work)).unwrap()
}

fn run(mirror: Mirror) -> MirrorReport {
    let report = spawned(async move { mirror.plan(&Client::new()).await?.run().await });
    report.unwrap()
}

fn mirror_of(source: &str, destination: &str) -> Mirror {
    let mirror = Mirror::to(destination).unwrap();
    mirror.source(source.parse().unwrap())
}

fn names<'a>(images: impl Iterator<Item = &'a Reference>) -> Vec<String> {
    images.map(Reference::to_string).collect()
}

fn cluster_files(report: &MirrorReport) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = report.cluster_files().unwrap();
    files
        .map(|(name, content)| (name.into(), content.to_vec()))
        .collect()
}

#[test]
fn a_plan_writes_nothing_until_it_is_run() {
    let Published {
        user,
        source: _source,
        target,
        operator,
    } = published();
    let destination = format!("{}/m", target.host);
    let mirror = mirror_of(&operator.bundle, &destination);

    let plan = spawned(async move { mirror.plan(&Client::new()).await }).unwrap();
    let planned = names(plan.to_copy());
    assert_eq!(planned.len(), 5);
    assert!(plan.bytes() > 0);
    assert_eq!(plan.failures().count(), 0);
    assert!(target.tags("").is_empty());

    let report = spawned(plan.run()).unwrap();
    assert!(report.passed());
    assert_eq!(names(report.copied()), planned);

    let again = run(mirror_of(&operator.bundle, &destination));
    assert_eq!(names(again.unchanged()), planned);
    assert_eq!(again.copied().count(), 0);

    // The command finds nothing left to do, and writes the same files.
    let bundle = &operator.bundle;
    let command = format!("mirror {bundle} --to {destination} --manifests-dir out");
    user.run(&command).ok().prints("5 unchanged");
    assert_eq!(cluster_files(&report), tree(&user.path("out")));
}

#[test]
fn failures_are_listed_and_withhold_the_cluster_files() {
    let Published {
        user,
        source,
        target,
        operator,
    } = published();
    let missing_image = format!("{}/acme/gone:v1", source.host);
    let missing_source = format!("{}/acme/nowhere:v1", source.host);
    user.edit(CSV, &operator.proxy, &missing_image);
    let bundle = format!("{}/acme/broken:v1", source.host);
    user.publish(&bundle);

    let mirror = mirror_of(&bundle, &target.host).source(missing_source.parse().unwrap());
    let plan = spawned(async move { mirror.plan(&Client::new()).await }).unwrap();
    assert_eq!(plan.failures().count(), 3);
    assert!(!names(plan.to_copy()).contains(&bundle));

    let report = spawned(plan.run()).unwrap();
    assert!(!report.passed());
    assert_eq!(report.copied().count(), 3);

    let failures: BTreeMap<_, _> = report.failures().collect();
    assert_eq!(failures[&*missing_source].kind(), ErrorKind::NotFound);
    assert_eq!(failures[&*missing_image].kind(), ErrorKind::NotFound);
    let held_back = failures[&*bundle].to_string();
    assert!(held_back.contains("held back"), "{held_back}");
    assert!(!held_back.contains("--"), "{held_back}");

    let refusal = report.cluster_files().err().unwrap().to_string();
    assert!(refusal.contains("incomplete, with 3 failures"), "{refusal}");
}

#[test]
fn shards_cross_an_air_gap_and_equal_a_direct_run() {
    let Published {
        user,
        source: _source,
        target,
        operator,
    } = published();
    let direct = format!("{}/direct", target.host);
    assert!(run(mirror_of(&operator.bundle, &direct).keep_host()).passed());

    let usb = user.path("usb");
    for index in 0..2 {
        let export = mirror_of(&operator.bundle, &format!("oci:{}", usb.display()));
        let report = run(export.shard(index, 2).unwrap());
        assert!(cluster_files(&report).is_empty());
    }
    let import = Mirror::to(&format!("{}/carried", target.host)).unwrap();
    let report = run(import.source_layout(usb).keep_host());

    assert_eq!(report.copied().count(), 5);
    assert_eq!(target.tags("carried"), target.tags("direct"));
}

#[test]
fn a_catalog_is_filtered_and_offered_to_the_cluster() {
    let source = Registry::plain();
    let target = Registry::plain();
    let catalog = catalogs::publish(&source.host, &catalogs::objects(&source.host));

    let filter = CatalogFilter::new().package("other");
    let mirror = Mirror::to(&target.host).unwrap().max_components(1);
    let report = run(mirror.catalog(catalog.parse().unwrap(), filter));

    let tags: Vec<String> = target.tags("").into_keys().collect();
    assert_eq!(
        tags,
        ["acme-index:v4.19", "other-bundle:v1", "other-operator:v1"]
    );
    assert!(cluster_files(&report).contains_key(Path::new("catalog-source.yaml")));
}

#[test]
fn the_listener_gets_warnings_and_progress() {
    let Published {
        user: _user,
        source: _source,
        target,
        operator,
    } = published();
    let events = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&events);
    let client = Client::new().on_event(move |event| sink.lock().unwrap().push(event));

    let mirror = mirror_of(&operator.bundle, &target.host).exclude("*/proxy");
    let report = spawned(async move { mirror.plan(&client).await?.run().await }).unwrap();
    assert_eq!(report.copied().count(), 4);

    let mut warnings = Vec::new();
    let mut moved = 0;
    for event in events.lock().unwrap().drain(..) {
        match event {
            Event::Warning { message, .. } => warnings.push(message),
            Event::BytesMoved { bytes, .. } => moved += bytes,
            _ => {}
        }
    }
    let expected = format!("{} is excluded", operator.proxy);
    assert!(warnings[0].starts_with(&expected), "{warnings:?}");
    assert!(moved > 0);
}

#[test]
fn a_mirror_that_cannot_be_made_is_refused_without_naming_a_flag() {
    let registry = Registry::plain();
    let first = format!("{}/a:v1", registry.host);
    let second = format!("{}/b:v1", registry.host);
    image_at(&first, "first");
    image_at(&second, "second");
    let destination = format!("{}/all", registry.host);

    let clashing = mirror_of(&first, &destination)
        .source(second.parse().unwrap())
        .single_repository();
    let empty = Mirror::to(&destination).unwrap();
    let errors = [
        Mirror::to("https://mirror.example").unwrap_err(),
        Mirror::to(&destination).unwrap().shard(2, 2).unwrap_err(),
        spawned(async move { clashing.plan(&Client::new()).await }).unwrap_err(),
        spawned(async move { empty.plan(&Client::new()).await }).unwrap_err(),
    ];

    for error in errors {
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
        assert!(!error.to_string().contains("--"), "{error}");
    }
    assert!(registry.tags("all").is_empty());
}

#[test]
fn the_example_mirrors_a_bundle() {
    let Published {
        user,
        source,
        target,
        operator,
    } = published();
    let example = Path::new(BINARY).with_file_name("examples").join("mirror");
    assert!(example.exists(), "run `cargo build --example mirror` first");

    Run::of(
        user.command(&example)
            .args([&operator.bundle, &target.host]),
    )
    .ok()
    .prints(&format!("copied {}", operator.bundle));
    user.run("mirror --verify cluster-files")
        .ok()
        .prints("5 images verified");

    let missing = format!("{}/acme/nowhere:v1", source.host);
    Run::of(user.command(&example).args([&missing, &target.host]))
        .exits(1)
        .prints(&format!("failed {missing}"));
}
