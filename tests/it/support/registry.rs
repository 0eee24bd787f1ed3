//! A real registry, on a free loopback port.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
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
        let file = |name: &str, content: &str| {
            fs::write(directory.path().join(name), content).unwrap();
            Value::from(directory.path().join(name).to_str())
        };
        let mut config = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": directory.path().join("data")}, "delete": {"enabled": true}},
            "http": {"addr": "127.0.0.1:0", "secret": "for tests"},
            "compatibility": {"schema1": {"enabled": true}},
            "validation": {"disabled": true},
        });
        if let Some(identity) = options.tls {
            config["http"]["tls"] = json!({"certificate": file("tls.crt", &identity.certificate), "key": file("tls.key", &identity.key)});
        }
        if let Some(authority) = options.client_ca {
            config["http"]["tls"]["clientcas"] = json!([file("clients.crt", authority)]);
        }
        if options.htpasswd {
            config["auth"]["htpasswd"] = json!({"realm": "tests", "path": file("htpasswd", &format!("{USER}:{PASSWORD_HASH}\n"))});
        }
        if let Some(service) = options.tokens {
            let roots = file("tokens.crt", &service.certificate);
            config["auth"]["token"] = json!({"realm": service.realm(), "service": "tests", "issuer": "tests", "rootcertbundle": roots});
        }
        let log = File::create(directory.path().join("log")).unwrap();
        let mut command = Command::new(super::tool("docker-registry"));
        command
            .arg("serve")
            .arg(file("config.yml", &config.to_string()).as_str().unwrap())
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
            if let Some((address, _)) = log
                .split_once("listening on ")
                .and_then(|(_, rest)| rest.split_once([',', '"']))
            {
                return address.to_owned();
            }
            assert!(
                self.process.try_wait().unwrap().is_none()
                    && started.elapsed() < Duration::from_secs(60),
                "no registry:\n{log}"
            );
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    pub(crate) fn image(&self, tag: &str) -> String {
        format!("{}/acme/widget:{tag}", self.host)
    }

    /// Every tag below a prefix, as `PATH:TAG` without the prefix, and its digest.
    pub(crate) fn tags(&self, prefix: &str) -> BTreeMap<String, String> {
        let root = self
            .directory
            .path()
            .join("data/docker/registry/v2/repositories")
            .join(prefix);
        let files = if root.exists() {
            super::tree(&root)
        } else {
            BTreeMap::new()
        };
        let tag = |(path, digest): (PathBuf, Vec<u8>)| {
            let name = path
                .to_str()?
                .strip_suffix("/current/link")?
                .replace("/_manifests/tags/", ":");
            Some((name, String::from_utf8(digest).unwrap()))
        };
        files.into_iter().filter_map(tag).collect()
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
