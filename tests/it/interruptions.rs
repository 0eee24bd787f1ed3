//! Cut connections, killed processes, full disks and parallel commands lose nothing.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use serde_json::Value;

use crate::support::images::sha256;
use crate::support::proxy::{Ending, Server, reply};
use crate::support::registry::Registry;
use crate::support::{BINARY, Run, User, tree};

const STORE: &str = ".local/share/olm-bundle/store";

/// Every blob has its digest, and every name leads to a whole bundle.
#[track_caller]
fn assert_store_is_whole(user: &User) -> usize {
    let blobs = user.path(STORE).join("blobs/sha256");
    for (name, bytes) in if blobs.exists() {
        tree(&blobs)
    } else {
        Default::default()
    } {
        assert_eq!(sha256(&bytes), format!("sha256:{}", name.display()));
    }
    let listed = user.run("store ls -o json").ok().json();
    let names: Vec<String> = listed["images"]
        .as_array()
        .unwrap()
        .iter()
        .map(|image| format!("local:{}", image["name"].as_str().unwrap()))
        .collect();
    if !names.is_empty() {
        user.run(&format!("validate {}", names.join(" "))).ok();
    }
    names.len()
}

/// Cuts the `victim`th request: before the registry sees it, before its answer, or within its answer.
fn cutting(registry: &Registry, victim: usize, moment: usize) -> Server {
    let count = AtomicUsize::new(0);
    Server::before(registry, move |request, forward| {
        match (count.fetch_add(1, Ordering::SeqCst) == victim, moment) {
            (false, _) => forward(request),
            (true, 0) => reply(200).ending(Ending::Silent),
            (true, 1) => forward(request).ending(Ending::Silent),
            (true, _) => Some(forward(request))
                .map(|response| {
                    response
                        .clone()
                        .ending(Ending::CutAfter(response.body.len() / 2))
                })
                .unwrap(),
        }
    })
}

#[test]
fn a_push_cut_at_any_request_recovers_or_converges() {
    let (user, registry) = (User::new(), Registry::plain());
    let digest = user.run("build --to oci:built").digest();
    for (victim, moment, retries) in (0..6).flat_map(|victim| {
        [
            (victim, 0, 0),
            (victim, 1, 0),
            (victim, 0, 1),
            (victim, 1, 1),
        ]
    }) {
        let (proxy, name) = (
            cutting(&registry, victim, moment),
            format!("cut{victim}{moment}{retries}:v1"),
        );
        let push = format!("push oci:built {}/{name} --retries {retries}", proxy.host);
        if retries == 0 {
            user.run(&push).fails("run the command again");
            let tagged = user.run(&format!("validate {}/{name}", registry.host));
            if (victim, moment) == (5, 1) {
                tagged.ok()
            } else {
                tagged.fails("404")
            };
        }
        assert_eq!(user.run(&push).digest(), digest);
        user.run(&format!("validate {}/{name}", registry.host)).ok();
    }
}

#[test]
fn a_pull_cut_at_any_request_recovers_or_converges() {
    let registry = Registry::plain();
    let digest = User::new().publish(&registry.image("v1"));
    for (victim, moment, retries) in (0..3).flat_map(|victim| {
        [
            (victim, 1, 0),
            (victim, 2, 0),
            (victim, 1, 1),
            (victim, 2, 1),
        ]
    }) {
        let (user, proxy) = (User::new(), cutting(&registry, victim, moment));
        let pull = format!("pull {} --retries {retries}", proxy.image("v1"));
        if retries == 0 {
            user.run(&pull).fails("run the command again");
            assert_eq!(assert_store_is_whole(&user), 0);
        }
        assert_eq!(user.run(&pull).digest(), digest);
        assert_eq!(assert_store_is_whole(&user), 1);
    }
}

/// A user with a small image stored and unpacked, and a larger one in the registry and in `bundle/`.
fn user_between_versions(registry: &Registry) -> (User, [String; 3]) {
    let (user, image, mut random) = (
        User::new(),
        registry.image("v1"),
        fastrand::Rng::with_seed(1),
    );
    user.write("bundle/tests/scorecard/data", "old");
    user.run(&format!("build -t {image}")).ok();
    user.run(&format!("unpack local:{image} -o out")).ok();
    user.write(
        "bundle/tests/scorecard/data",
        Vec::from_iter((0..400_000).map(|_| random.u8(..))),
    );
    user.run(&format!("push bundle {image}")).ok();
    (
        user,
        [
            format!("build -t {image} --format docker"),
            format!("pull {image}"),
            format!("unpack {image} -o out"),
        ],
    )
}

#[test]
fn a_kill_at_any_moment_leaves_old_or_new_and_nothing_between() {
    let registry = Registry::plain();
    let (user, commands) = user_between_versions(&registry);
    let new = fs::read(user.path("bundle/tests/scorecard/data")).unwrap();
    for command in commands {
        let started = Instant::now();
        user.shell(&format!(
            "OLM_BUNDLE_STORE=timing $BUNDLE {}",
            command.replace("-o out", "-o timing-out")
        ))
        .ok();
        // Only to spread the kills over the command's life; nothing is asserted about time.
        let life = started.elapsed();
        for step in 0..12 {
            let mut child = user
                .command(BINARY)
                .args(command.split(' '))
                .spawn()
                .unwrap();
            std::thread::sleep(life * step / 10);
            child.kill().and_then(|()| child.wait()).unwrap();
            assert_eq!(assert_store_is_whole(&user), 1);
            let data = fs::read(user.path("out/tests/scorecard/data")).unwrap();
            assert!(data == b"old" || data == new);
            user.run("validate out").ok();
        }
        user.run(&command).ok();
    }
    user.run("store prune").ok();
    assert_eq!(tree(&user.path(STORE)).len(), 3 + 3);
}

/// A limit on file sizes makes writes fail partway, as a full disk does, and needs no root.
#[cfg(unix)]
#[test]
fn a_full_disk_fails_clearly_and_replaces_nothing() {
    let registry = Registry::plain();
    let (user, commands) = user_between_versions(&registry);
    let (listed, unpacked) = (user.run("store ls").stdout, tree(&user.path("out")));
    for command in &commands {
        user.shell(&format!("trap '' XFSZ; ulimit -f 100; $BUNDLE {command}"))
            .fails("free some space")
            .never_shows(".olm-bundle-");
        assert_eq!(
            (
                assert_store_is_whole(&user),
                &user.run("store ls").stdout,
                &tree(&user.path("out"))
            ),
            (1, &listed, &unpacked)
        );
    }
    commands
        .iter()
        .for_each(|command| drop(user.run(command).ok()));
}

#[test]
fn sixteen_commands_and_a_prune_share_one_store() {
    let (user, registry) = (User::new(), Registry::plain());
    User::new().publish(&registry.image("v1"));
    let command = |number: usize| match number % 2 {
        0 => format!("build -t a.example/b:{number} --label number={number}"),
        _ => format!("pull {} local:a.example/b:{number}", registry.image("v1")),
    };
    let commands = (0..16).flat_map(|number| {
        [command(number)]
            .into_iter()
            .chain((number % 4 == 1).then(|| "store prune".into()))
    });
    let children: Vec<_> = commands
        .map(|command| {
            user.command(BINARY)
                .args(command.split(' '))
                .spawn()
                .unwrap()
        })
        .collect();
    children
        .into_iter()
        .for_each(|child| drop(Run::from(child.wait_with_output().unwrap()).ok()));
    assert_eq!(assert_store_is_whole(&user), 16);
}

#[test]
fn the_store_lists_removes_prunes_and_mends() {
    let user = User::new();
    user.run("store").ok().tells("0 images");
    let digest = user.run("build -t a.example/b:1 -t a.example/b:2").digest();
    user.run("build -t a.example/c --label a=b").ok();
    user.run("store ls")
        .ok()
        .prints(&format!("a.example/b:2       {digest}"));
    user.run("store rm a.example/c a.example/absent local:a.example/b:1")
        .fails("a.example/absent:latest: it is not in the local store");
    assert_eq!(user.run("store prune -o json").json()["deleted_files"], 2);
    assert_eq!(assert_store_is_whole(&user), 1);

    user.write(
        format!("{STORE}/blobs/{}", digest.replace(':', "/")),
        "damaged",
    );
    user.run("store ls").ok().prints("damaged");
    user.run("store prune")
        .fails("bundle store rm a.example/b:2");
    user.run("build -t a.example/b:2").ok();
    assert_eq!(assert_store_is_whole(&user), 1);
    assert_eq!(
        user.run("store prune --all -o json").json()["deleted_files"],
        3
    );
}

#[test]
fn a_store_of_a_newer_format_is_left_alone() {
    let user = User::new();
    user.run("build -t a.example/b").ok();
    let format = format!("{STORE}/olm-bundle-store.json");
    assert_eq!(
        serde_json::from_str::<Value>(&user.read(&format)).unwrap()["version"],
        1
    );
    user.write(&format, r#"{"version": 2}"#);
    let before = tree(&user.path(STORE));
    [
        "build -t a.example/c",
        "store prune --all",
        "validate local:a.example/b",
    ]
    .iter()
    .for_each(|command| drop(user.run(command).fails("format version 2")));
    assert_eq!(tree(&user.path(STORE)), before);
}
