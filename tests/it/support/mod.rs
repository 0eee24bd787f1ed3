//! A user with an empty home directory, and the servers that they talk to.

pub(crate) mod catalogs;
pub(crate) mod images;
pub(crate) mod operator;
pub(crate) mod pki;
pub(crate) mod promise;
pub(crate) mod proxy;
pub(crate) mod registry;
pub(crate) mod tokens;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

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
    let mut directories = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .chain([repository("target/tools/bin")])
        .collect::<Vec<_>>()
        .into_iter();
    let found =
        directories.find_map(|directory| Some(directory.join(name)).filter(|path| path.is_file()));
    found.unwrap_or_else(|| {
        panic!("{name} is missing: run the tests with `make test`, or put it on PATH")
    })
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
            files.extend(
                tree(&path)
                    .into_iter()
                    .map(|(inner, bytes)| (name.join(inner), bytes)),
            );
        } else {
            files.insert(name, fs::read(&path).unwrap());
        }
    }
    files
}

/// A working directory that is also the home directory, with the fixture in `bundle/`.
pub(crate) struct User {
    directory: TempDir,
    variables: BTreeMap<String, OsString>,
}

impl User {
    pub(crate) fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let path = env::join_paths(
            [directory.path().join("bin")]
                .into_iter()
                .chain(env::split_paths(&env::var_os("PATH").unwrap())),
        )
        .unwrap();
        let variables = [
            ("PATH", path),
            ("HOME", directory.path().into()),
            ("XDG_RUNTIME_DIR", directory.path().join("run").into()),
            // Nothing may need a temporary directory.
            ("TMPDIR", directory.path().join("no-such-directory").into()),
        ];
        let user = Self {
            directory,
            variables: variables
                .map(|(name, value)| (name.to_owned(), value))
                .into(),
        };
        // With a file of their own, the machine's registries.conf is not read.
        user.write(".config/containers/registries.conf", "");
        user.copy_fixture("bundle");
        user
    }

    pub(crate) fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.to_owned(), value.into());
        self
    }

    pub(crate) fn copy_fixture(&self, to: &str) {
        tree(&repository("fixtures/widget"))
            .iter()
            .for_each(|(path, bytes)| self.write(Path::new(to).join(path), bytes));
    }

    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.directory.path().join(path)
    }

    pub(crate) fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes a shell script into a directory on the user's PATH. A child writes it, since a file that this process
    /// has open for writing cannot be run by another test's child.
    pub(crate) fn install(&self, name: &str, script: &str) {
        self.write(format!("bin/{name}.sh"), format!("#!/bin/sh\n{script}\n"));
        self.shell(&format!(
            "cp bin/{name}.sh bin/{name} && chmod +x bin/{name}"
        ))
        .ok();
    }

    #[track_caller]
    pub(crate) fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{path} has no {old}");
        self.write(path, text.replacen(old, new, 1));
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.directory.path())
            .env_clear()
            .envs(&self.variables);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Runs the binary with arguments that have no spaces in them.
    pub(crate) fn run(&self, arguments: &str) -> Run {
        self.run_words(&arguments.split_whitespace().collect::<Vec<_>>())
    }

    pub(crate) fn run_words(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(BINARY).args(arguments))
    }

    pub(crate) fn run_with_input(&self, arguments: &str, input: &str) -> Run {
        let mut child = self
            .command(BINARY)
            .args(arguments.split_whitespace())
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(input.as_bytes())
            .unwrap();
        Run::from(child.wait_with_output().unwrap())
    }

    /// Runs a shell script in which `$BUNDLE` is the binary.
    pub(crate) fn shell(&self, script: &str) -> Run {
        Run::of(
            self.command("sh")
                .args(["-c", script])
                .env("BUNDLE", BINARY),
        )
    }

    pub(crate) fn skopeo(&self, arguments: &str) -> Run {
        let mut command = self.command(tool("skopeo"));
        Run::of(
            command
                .env("TMPDIR", self.directory.path())
                .arg("--insecure-policy")
                .args(arguments.split_whitespace()),
        )
    }

    /// Builds `bundle/`, pushes it and returns its digest.
    #[track_caller]
    pub(crate) fn publish(&self, reference: &str) -> String {
        self.run(&format!("build --push -t {reference}")).digest()
    }
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert_eq!(
            self.status,
            Some(status),
            "\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        self.exits(0)
    }

    /// The work could not be done, and stderr says this.
    #[track_caller]
    pub(crate) fn fails(self, words: &str) -> Self {
        self.exits(2).tells(words)
    }

    #[track_caller]
    pub(crate) fn tells(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words),
            "stderr lacks {words:?}:\n{}",
            self.stderr
        );
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, words: &str) -> Self {
        assert!(
            self.stdout.contains(words),
            "stdout lacks {words:?}:\n{}",
            self.stdout
        );
        self
    }

    #[track_caller]
    pub(crate) fn never_shows(self, words: &str) -> Self {
        assert!(
            !self.stdout.contains(words) && !self.stderr.contains(words),
            "{words:?} is shown:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// The digest that a successful command printed, alone.
    #[track_caller]
    pub(crate) fn digest(self) -> String {
        let digest = self.ok().stdout;
        assert!(
            digest.starts_with("sha256:") && digest.len() == 72,
            "{digest}"
        );
        digest.trim_end().to_owned()
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("not JSON:\n{}{}", self.stdout, self.stderr))
    }

    /// Each finding of the first bundle, as `severity rule`.
    #[track_caller]
    pub(crate) fn findings(&self) -> Vec<String> {
        let report = self.json();
        let findings = report["bundles"][0]["findings"].as_array().unwrap().iter();
        findings
            .map(|finding| {
                format!(
                    "{} {}",
                    finding["severity"].as_str().unwrap(),
                    finding["rule"].as_str().unwrap()
                )
            })
            .collect()
    }
}
