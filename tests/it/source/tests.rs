//! The reader of source, tried on small crates.

use super::Index;
use super::modules::load;

/// All that the module `crate::user` uses.
fn uses_in(root: &str) -> Vec<String> {
    let index = Index::of_text(root);
    index
        .uses(index.module("crate::user").unwrap())
        .into_iter()
        .collect()
}

#[test]
fn declarations_lead_to_files_and_test_modules_are_left_out() {
    let modules = load(&|file| {
        let text = match file {
            "src/lib.rs" => "mod b; #[cfg(all(test, unix))] mod c; #[cfg(any(test, unix))] mod a;",
            "src/b/mod.rs" => "mod inner; #[cfg(test)] mod tests;",
            "src/a.rs" | "src/b/inner.rs" => "",
            _ => return None,
        };
        Some(text.to_owned())
    });

    let files: Vec<_> = modules.iter().map(|module| &module.file).collect();
    assert_eq!(
        files,
        ["src/lib.rs", "src/b/mod.rs", "src/b/inner.rs", "src/a.rs"]
    );
}

#[test]
fn grouped_and_relative_imports_are_expanded() {
    let uses = uses_in(
        "mod a { struct A; }
         mod user {
             mod b {}
             use std::{env, fs::{self, File as Handle}};
             use {self::b::*, super::a::A};
         }",
    );

    assert_eq!(
        uses,
        [
            "crate::a::A",
            "crate::user::b",
            "std::env",
            "std::fs",
            "std::fs::File"
        ]
    );
}

#[test]
fn paths_are_seen_in_expressions_types_attributes_and_macros() {
    let uses = uses_in(
        "mod user {
             use std::time;
             #[derive(clap::Args)]
             struct Flags(Vec<tokio::fs::File>);
             fn run(console: u8) {
                 time::Instant::now();
                 vec![(std::env::args(), println!(), console != 0)];
             }
         }",
    );

    for path in [
        "clap::Args",
        "tokio::fs::File",
        "std::time::Instant::now",
        "std::env::args",
        "println!",
    ] {
        assert!(uses.contains(&path.to_owned()), "{path} is not in {uses:?}");
    }
    assert!(
        !uses.iter().any(|path| path.starts_with("console")),
        "{uses:?}"
    );
}

#[test]
fn a_re_export_leads_to_the_definition() {
    let uses = uses_in(
        "mod rules { fn rules() {} }
         mod inner { struct Deep; }
         mod prelude { use crate::inner::*; }
         use rules::rules;
         mod user {
             use super::prelude::*;
             fn run(_: Deep) { crate::rules(); }
         }",
    );

    for path in ["crate::inner::Deep", "crate::rules::rules"] {
        assert!(uses.contains(&path.to_owned()), "{path} is not in {uses:?}");
    }
}

#[test]
fn code_for_tests_uses_nothing() {
    let uses = uses_in(
        "mod user {
             #[cfg(test)] use std::fs;
             #[cfg(test)] mod tests { use std::env; }
             impl Thing { #[cfg(test)] fn show() { println!(); } }
             const THING: Thing = Thing { #[cfg(test)] start: std::time::UNIX_EPOCH };
         }",
    );

    assert!(uses.is_empty(), "{uses:?}");
}

#[test]
fn types_and_rule_ids_are_listed() {
    let index = Index::of_text(
        r#"trait Check {}
           fn run() { enum Step {} }
           #[cfg(test)] struct Case;
           const NAME: Rule = Rule { id: "csv/name", ..BASE };
           const OTHER: Other = Other { id: "a/b" };"#,
    );

    assert_eq!(index.modules[0].types, ["Check", "Step"]);
    assert_eq!(index.modules[0].rule_ids, ["csv/name"]);
}
