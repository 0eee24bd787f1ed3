//! The shape of the source tree, as `docs/architecture.md` describes it.

use crate::support::{repository, tree};

/// The modules that never touch files, the network, processes, the environment or the clock.
const PURE: &[&str] = &[
    "catalog",
    "cluster",
    "compare",
    "graph",
    "pin",
    "mirror_plan",
    "overrides",
    "prediction",
    "error",
    "wording",
    "limits",
    "reference",
    "source",
    "files",
    "syntax",
    "yaml",
    "cel",
    "kube",
    "schema",
    "bundle",
    "facts",
    "report",
    "rule",
    "rules",
    "validator",
    "image",
    "authoring",
    "config",
    "output",
];

/// Each file's top-level module, path and code, without tests and comments.
fn sources() -> Vec<(String, String, String)> {
    let files = tree(&repository("src")).into_iter().map(|(path, bytes)| {
        (
            path.to_string_lossy().replace('\\', "/"),
            String::from_utf8(bytes).unwrap(),
        )
    });
    let product = files.filter(|(path, _)| {
        path.ends_with(".rs")
            && !path.ends_with("tests.rs")
            && !path.starts_with("validator/cluster/")
            && ![
                "lib.rs",
                "main.rs",
                "validator/case.rs",
                "validator/examples.rs",
                "validator/example_cluster.rs",
            ]
            .contains(&&**path)
    });
    let code = |text: &str| {
        text.split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap()
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect()
    };
    product
        .map(|(path, text)| {
            (
                path.split(['/', '.']).next().unwrap().to_owned(),
                path,
                code(&text),
            )
        })
        .collect()
}

#[test]
fn a_module_imports_only_from_above() {
    let root = std::fs::read_to_string(repository("src/lib.rs")).unwrap();
    let order: Vec<&str> = root
        .lines()
        .filter_map(|line| {
            line.trim_start_matches("pub ")
                .strip_prefix("mod ")?
                .strip_suffix(';')
        })
        .collect();
    for (module, path, code) in sources() {
        for below in order.iter().skip_while(|name| **name != module).skip(1) {
            assert!(
                !code.contains(&format!("crate::{below}::"))
                    && !code.contains(&format!("crate::{below};")),
                "{path} imports {below}"
            );
        }
        assert!(order.contains(&&*module), "{module} is not in lib.rs");
    }
}

#[test]
fn pure_modules_do_no_io() {
    for (_, path, code) in sources()
        .into_iter()
        .filter(|(module, ..)| PURE.contains(&&**module))
    {
        for mark in [
            "std::fs",
            "std::env",
            "std::process",
            "Tcp",
            "tokio",
            "reqwest",
            "SystemTime",
            "Instant",
            "println!",
            "stdout",
            "crate::disk",
        ] {
            assert!(!code.contains(mark), "{path} has {mark}");
        }
    }
}
