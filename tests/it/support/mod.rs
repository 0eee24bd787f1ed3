//! A user with an empty home directory, and the servers that they talk to.

pub(crate) mod catalogs;
pub(crate) mod images;
pub(crate) mod nginx;
pub(crate) mod operator;
pub(crate) mod pki;
pub(crate) mod promise;
pub(crate) mod proxy;
pub(crate) mod registry;
mod run;
pub(crate) mod tls_front;
pub(crate) mod tokens;
pub(crate) mod tunnel;
mod user;
pub(crate) mod versions;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

pub(crate) use run::Run;
pub(crate) use user::User;

pub(crate) const CSV: &str = "bundle/manifests/widget-operator.clusterserviceversion.yaml";
pub(crate) const CRD: &str = "bundle/manifests/acme.example_widgets.yaml";
pub(crate) const SERVICE: &str = "bundle/manifests/widget-metrics.service.yaml";
pub(crate) const ANNOTATIONS: &str = "bundle/metadata/annotations.yaml";
pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_bundle");

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A program that `make test` has made sure of.
pub(crate) fn tool(name: &str) -> PathBuf {
    let path = env::var_os("PATH").unwrap_or_default();
    let directories = env::split_paths(&path).chain([repository("target/tools/bin")]);

    for directory in directories {
        let program = directory.join(name);
        if program.is_file() {
            return program;
        }
    }
    panic!("{name} is missing: run the tests with `make test`, or put it on PATH")
}

/// Every file below a directory, with its bytes.
pub(crate) fn tree(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for path in fs::read_dir(root)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = PathBuf::from(path.file_name().unwrap());
        if path.is_dir() {
            for (inner, bytes) in tree(&path) {
                files.insert(name.join(inner), bytes);
            }
        } else {
            files.insert(name, fs::read(&path).unwrap());
        }
    }
    files
}
