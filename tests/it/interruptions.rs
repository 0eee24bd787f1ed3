//! Cut connections, killed processes, full disks and parallel commands lose nothing.

use std::io::{BufRead, BufReader};
use std::process::Child;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;

use crate::support::images::sha256;
use crate::support::proxy::{Ending, Server, reply};
use crate::support::registry::Registry;
use crate::support::{BINARY, Run, User, tree};

const STORE: &str = ".local/share/olm-bundle/store";

const REQUESTS_IN_A_PUSH: usize = 6;
const REQUESTS_IN_A_PULL: usize = 3;

/// Every blob has its digest, and the store has this many names, each of a whole bundle.
#[track_caller]
fn assert_store_is_whole(user: &User, images: usize) {
    let blobs = user.path(STORE).join("blobs/sha256");
    if blobs.exists() {
        for (name, bytes) in tree(&blobs) {
            assert_eq!(sha256(&bytes), format!("sha256:{}", name.display()));
        }
    }

    let listed = user.run("store ls -o json").ok().json();
    let mut names = Vec::new();
    for image in listed["images"].as_array().unwrap() {
        names.push(format!("local:{}", image["name"].as_str().unwrap()));
    }
    assert_eq!(names.len(), images);

    if !names.is_empty() {
        user.run(&format!("validate {}", names.join(" "))).ok();
    }
}

fn start(user: &User, command: &str) -> Child {
    user.command(BINARY)
        .args(command.split(' '))
        .spawn()
        .unwrap()
}

/// When a connection is cut.
#[derive(Clone, Copy, PartialEq)]
enum Cut {
    BeforeTheRegistrySeesIt,
    BeforeTheAnswer,
    WithinTheAnswer,
}

/// Cuts one request, counted from zero, and passes the others on.
fn cutting(registry: &Registry, victim: usize, cut: Cut) -> Server {
    let count = AtomicUsize::new(0);
    Server::before(registry, move |request, forward| {
        if count.fetch_add(1, Ordering::SeqCst) != victim {
            return forward(request);
        }

        match cut {
            Cut::BeforeTheRegistrySeesIt => reply(200).ending(Ending::Silent),
            Cut::BeforeTheAnswer => forward(request).ending(Ending::Silent),
            Cut::WithinTheAnswer => {
                let response = forward(request);
                let half = response.body.len() / 2;
                response.ending(Ending::CutAfter(half))
            }
        }
    })
}

#[test]
fn a_push_cut_at_any_request_recovers_by_a_retry() {
    let user = User::new();
    let registry = Registry::plain();
    let digest = user.run("build --to oci:built").digest();

    for victim in 0..REQUESTS_IN_A_PUSH {
        for cut in [Cut::BeforeTheRegistrySeesIt, Cut::BeforeTheAnswer] {
            let proxy = cutting(&registry, victim, cut);
            let name = format!("cut{victim}{}:v1", cut as u8);

            let push = format!("push oci:built {}/{name} --retries 1", proxy.host);
            assert_eq!(user.run(&push).digest(), digest);

            user.run(&format!("validate {}/{name}", registry.host)).ok();
        }
    }
}

#[test]
fn a_push_cut_at_any_request_tags_nothing_partial_and_the_next_finishes_it() {
    let user = User::new();
    let registry = Registry::plain();
    let digest = user.run("build --to oci:built").digest();

    for victim in 0..REQUESTS_IN_A_PUSH {
        for cut in [Cut::BeforeTheRegistrySeesIt, Cut::BeforeTheAnswer] {
            let proxy = cutting(&registry, victim, cut);
            let name = format!("cut{victim}{}:v1", cut as u8);
            let push = format!("push oci:built {}/{name} --retries 0", proxy.host);
            let validate = format!("validate {}/{name}", registry.host);

            let run = user.run(&push);
            let requests = proxy.take();
            let was_stored = |part| cut == Cut::BeforeTheAnswer && requests[victim].is("PUT", part);

            // A blob whose answer was lost is asked for, and so needs no retry.
            if was_stored("/blobs/") {
                run.ok();
            } else {
                run.fails("run the command again");
            }
            if was_stored("/blobs/") || was_stored("/manifests/") {
                user.run(&validate).ok();
            } else {
                user.run(&validate).fails("404");
            }

            assert_eq!(user.run(&push).digest(), digest);
            user.run(&validate).ok();
        }
    }
}

#[test]
fn a_pull_cut_at_any_request_recovers_by_a_retry() {
    let registry = Registry::plain();
    let digest = User::new().publish(&registry.image("v1"));

    for victim in 0..REQUESTS_IN_A_PULL {
        for cut in [Cut::BeforeTheAnswer, Cut::WithinTheAnswer] {
            let user = User::new();
            let proxy = cutting(&registry, victim, cut);

            let pull = format!("pull {} --retries 1", proxy.image("v1"));
            assert_eq!(user.run(&pull).digest(), digest);

            assert_store_is_whole(&user, 1);
        }
    }
}

#[test]
fn a_pull_cut_at_any_request_names_nothing_partial_and_the_next_finishes_it() {
    let registry = Registry::plain();
    let digest = User::new().publish(&registry.image("v1"));

    for victim in 0..REQUESTS_IN_A_PULL {
        for cut in [Cut::BeforeTheAnswer, Cut::WithinTheAnswer] {
            let user = User::new();
            let proxy = cutting(&registry, victim, cut);
            let pull = format!("pull {} --retries 0", proxy.image("v1"));

            user.run(&pull).fails("run the command again");
            assert_store_is_whole(&user, 0);

            assert_eq!(user.run(&pull).digest(), digest);
            assert_store_is_whole(&user, 1);
        }
    }
}

/// Has a small image stored and unpacked, and a larger one in the registry and in `bundle/`.
fn user_between_versions(image: &str) -> User {
    let user = User::new();
    user.write("bundle/tests/scorecard/data", "old");
    user.run(&format!("build -t {image}")).ok();
    user.run(&format!("unpack local:{image} -o out")).ok();

    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..400_000).map(|_| random.u8(..)).collect();
    user.write("bundle/tests/scorecard/data", noise);
    user.run(&format!("push bundle {image}")).ok();
    user
}

/// Each of these writes the larger version over what that user has.
fn replacing_commands(image: &str) -> [String; 3] {
    [
        format!("build -t {image} --format docker"),
        format!("pull {image}"),
        format!("unpack {image} -o out"),
    ]
}

/// How long a command takes, tried with a store and an output directory of its own.
fn lifetime_of(user: &User, command: &str) -> Duration {
    let rehearsal = command.replace("-o out", "-o timing-out");

    let started = Instant::now();
    user.shell(&format!("OLM_BUNDLE_STORE=timing $BUNDLE {rehearsal}"))
        .ok();
    started.elapsed()
}

#[test]
fn a_kill_at_any_moment_leaves_old_or_new_and_nothing_between() {
    let registry = Registry::plain();
    let image = registry.image("v1");
    let user = user_between_versions(&image);
    let new = fs::read(user.path("bundle/tests/scorecard/data")).unwrap();

    for command in replacing_commands(&image) {
        // Only to spread the kills over the command's life; nothing is asserted about time.
        let lifetime = lifetime_of(&user, &command);
        for tenths in 0..12 {
            let mut child = start(&user, &command);
            thread::sleep(lifetime * tenths / 10);
            child.kill().unwrap();
            child.wait().unwrap();

            assert_store_is_whole(&user, 1);
            let data = fs::read(user.path("out/tests/scorecard/data")).unwrap();
            assert!(data == b"old" || data == new);
            user.run("validate out").ok();
        }
        user.run(&command).ok();
    }

    // What is left is one image's three blobs, and the store's own three files.
    user.run("store prune").ok();
    assert_eq!(tree(&user.path(STORE)).len(), 3 + 3);
}

/// A limit on file sizes makes writes fail partway, as a full disk does, and needs no root.
#[cfg(unix)]
#[test]
fn a_full_disk_fails_clearly_and_replaces_nothing() {
    let registry = Registry::plain();
    let image = registry.image("v1");
    let user = user_between_versions(&image);
    let listed = user.run("store ls").stdout;
    let unpacked = tree(&user.path("out"));

    for command in replacing_commands(&image) {
        user.shell(&format!("trap '' XFSZ; ulimit -f 100; $BUNDLE {command}"))
            .fails("free some space")
            .never_shows(".olm-bundle-");

        assert_store_is_whole(&user, 1);
        assert_eq!(user.run("store ls").stdout, listed);
        assert_eq!(tree(&user.path("out")), unpacked);
    }

    for command in replacing_commands(&image) {
        user.run(&command).ok();
    }
}

#[test]
fn sixteen_commands_and_a_prune_share_one_store() {
    let user = User::new();
    let registry = Registry::plain();
    let image = registry.image("v1");
    User::new().publish(&image);

    let mut children = Vec::new();
    for number in 0..16 {
        let command = if number % 2 == 0 {
            format!("build -t a.example/b:{number} --label number={number}")
        } else {
            format!("pull {image} local:a.example/b:{number}")
        };
        children.push(start(&user, &command));

        if number % 4 == 1 {
            children.push(start(&user, "store prune"));
        }
    }

    for child in children {
        Run::from(child.wait_with_output().unwrap()).ok();
    }
    assert_store_is_whole(&user, 16);
}

#[test]
fn a_prune_says_that_it_waits_for_other_commands() {
    let user = User::new().with("OLM_BUNDLE_STORE", "store");
    user.run("build -t a.example/b:1").ok();
    let lease = std::fs::File::open(user.path("store/olm-bundle-store.json")).unwrap();
    lease.lock_shared().unwrap();

    let mut prune = start(&user, "store prune");
    let mut told = String::new();
    let mut stderr = BufReader::new(prune.stderr.take().unwrap());
    stderr.read_line(&mut told).unwrap();
    drop(lease);

    assert!(told.starts_with("Waiting for the other commands"), "{told}");
    assert!(prune.wait().unwrap().success());
}

#[test]
fn the_store_lists_removes_and_prunes() {
    let user = User::new();
    user.run("store").ok().tells("0 images");

    let digest = user.run("build -t a.example/b:1 -t a.example/b:2").digest();
    user.run("build -t a.example/c --label a=b").ok();
    user.run("store ls")
        .ok()
        .prints(&format!("a.example/b:2       {digest}"));

    user.run("store rm a.example/c a.example/absent local:a.example/b:1")
        .fails("a.example/absent:latest: it is not in the local store");
    let pruned = user.run("store prune -o json").json();
    assert_eq!(pruned["deleted_files"], 2);
    assert_store_is_whole(&user, 1);
}

#[test]
fn a_damaged_image_in_the_store_is_named_and_a_build_fixes_it() {
    let user = User::new();
    let digest = user.run("build -t a.example/b:2").digest();
    let manifest = format!("{STORE}/blobs/{}", digest.replace(':', "/"));
    user.write(manifest, "damaged");

    user.run("store ls").ok().prints("damaged");
    user.run("store prune")
        .fails("bundle store rm a.example/b:2");

    user.run("build -t a.example/b:2").ok();
    assert_store_is_whole(&user, 1);
    let pruned = user.run("store prune --all -o json").json();
    assert_eq!(pruned["deleted_files"], 3);
}

#[test]
fn a_store_of_a_newer_format_is_left_alone() {
    let user = User::new();
    user.run("build -t a.example/b").ok();
    let marker = format!("{STORE}/olm-bundle-store.json");
    let format: Value = serde_json::from_str(&user.read(&marker)).unwrap();
    assert_eq!(format["version"], 1);

    user.write(&marker, r#"{"version": 2}"#);
    let before = tree(&user.path(STORE));
    for command in [
        "build -t a.example/c",
        "store prune --all",
        "validate local:a.example/b",
    ] {
        user.run(command).fails("format version 2");
    }

    assert_eq!(tree(&user.path(STORE)), before);
}
