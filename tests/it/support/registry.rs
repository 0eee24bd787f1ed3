//! A real registry, on a free loopback port.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::pki::Identity;
use super::tokens::TokenService;

pub(crate) const USER: &str = "alice";
pub(crate) const PASSWORD: &str = "open:sesame";
const PASSWORD_HASH: &str = "$2b$04$Oih1T7xGEFCBVBMdTmJy..qe64bnem.tv4/Wn2WFhdsEYTomOtogm";

pub(crate) struct Registry {
    pub(crate) host: String,
    process: Child,
    directory: TempDir,
}

#[derive(Default)]
pub(crate) struct Options<'a> {
    pub(crate) tls: Option<&'a Identity>,
    /// The PEM certificate of the authority that clients' certificates must come from.
    pub(crate) client_ca: Option<&'a str>,
    pub(crate) htpasswd: bool,
    pub(crate) tokens: Option<&'a TokenService>,
}

impl Registry {
    pub(crate) fn plain() -> Self {
        Self::start(&Options::default())
    }

    pub(crate) fn with_password() -> Self {
        Self::start(&Options {
            htpasswd: true,
            ..Options::default()
        })
    }

    pub(crate) fn with_tokens(service: &TokenService) -> Self {
        Self::start(&Options {
            tokens: Some(service),
            ..Options::default()
        })
    }

    pub(crate) fn start(options: &Options<'_>) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let config = configuration(options, directory.path()).to_string();
        let config_file = written(directory.path(), "config.yml", &config);

        let log = File::create(directory.path().join("log")).unwrap();
        let mut command = Command::new(super::tool("docker-registry"));
        command
            .arg("serve")
            .arg(config_file)
            // Its heap is small, so by default it collects garbage all the time.
            .env("GOGC", "400")
            .stdout(log.try_clone().unwrap())
            .stderr(log);

        let mut registry = Self {
            host: String::new(),
            process: command.spawn().unwrap(),
            directory,
        };
        registry.host = registry.wait_for_address();
        registry
    }

    fn wait_for_address(&mut self) -> String {
        let started = Instant::now();
        loop {
            let log = fs::read_to_string(self.directory.path().join("log")).unwrap();
            if let Some((_, rest)) = log.split_once("listening on ")
                && let Some((address, _)) = rest.split_once([',', '"'])
            {
                return address.to_owned();
            }

            let is_running = self.process.try_wait().unwrap().is_none();
            let has_time = started.elapsed() < Duration::from_secs(60);
            assert!(is_running && has_time, "no registry:\n{log}");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub(crate) fn image(&self, tag: &str) -> String {
        format!("{}/acme/widget:{tag}", self.host)
    }

    /// Every tag below a prefix, as `PATH:TAG` without the prefix, and its digest.
    pub(crate) fn tags(&self, prefix: &str) -> BTreeMap<String, String> {
        let root = self.repositories().join(prefix);
        if !root.exists() {
            return BTreeMap::new();
        }

        let mut tags = BTreeMap::new();
        for (path, digest) in super::tree(&root) {
            if let Some(name) = path.to_str().unwrap().strip_suffix("/current/link") {
                let name = name.replace("/_manifests/tags/", ":");
                tags.insert(name, String::from_utf8(digest).unwrap());
            }
        }
        tags
    }

    /// Gives `to` a copy of each repository below the prefix `from`. They share their blobs.
    pub(crate) fn copy_repositories(&self, from: &str, to: &str) {
        for (path, link) in super::tree(&self.repositories().join(from)) {
            let copy = self.repositories().join(to).join(path);
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, link).unwrap();
        }
    }

    fn repositories(&self) -> PathBuf {
        let data = self.directory.path().join("data");
        data.join("docker/registry/v2/repositories")
    }

    /// Deletes what no tag leads to.
    pub(crate) fn collect_garbage(&self) {
        let mut command = Command::new(super::tool("docker-registry"));
        command
            .args(["garbage-collect", "--delete-untagged"])
            .arg(self.directory.path().join("config.yml"));
        super::Run::of(&mut command).ok();
    }

    /// The file in which the registry keeps a blob.
    pub(crate) fn blob_file(&self, digest: &str) -> PathBuf {
        let hex = digest.trim_start_matches("sha256:");
        self.directory.path().join(format!(
            "data/docker/registry/v2/blobs/sha256/{}/{hex}/data",
            &hex[..2]
        ))
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// The files that it names are written into `directory`.
fn configuration(options: &Options<'_>, directory: &Path) -> Value {
    let mut config = json!({
        "version": "0.1",
        "storage": {
            "filesystem": {"rootdirectory": directory.join("data")},
            "delete": {"enabled": true},
        },
        "http": {"addr": "127.0.0.1:0", "secret": "for tests"},
        "compatibility": {"schema1": {"enabled": true}},
        "validation": {"disabled": true},
    });

    if let Some(identity) = options.tls {
        config["http"]["tls"] = json!({
            "certificate": written(directory, "tls.crt", &identity.certificate),
            "key": written(directory, "tls.key", &identity.key),
        });
    }
    if let Some(authority) = options.client_ca {
        config["http"]["tls"]["clientcas"] = json!([written(directory, "clients.crt", authority)]);
    }

    if options.htpasswd {
        let users = written(directory, "htpasswd", &format!("{USER}:{PASSWORD_HASH}\n"));
        config["auth"]["htpasswd"] = json!({"realm": "tests", "path": users});
    }
    if let Some(service) = options.tokens {
        config["auth"]["token"] = json!({
            "realm": service.realm(),
            "service": "tests",
            "issuer": "tests",
            "rootcertbundle": written(directory, "tokens.crt", &service.certificate),
        });
    }
    config
}

fn written(directory: &Path, name: &str, content: &str) -> PathBuf {
    let path = directory.join(name);
    fs::write(&path, content).unwrap();
    path
}
