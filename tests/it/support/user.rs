//! A user with an empty home directory, who runs the binary there.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

use super::{BINARY, Run, repository, tool, tree};

/// A working directory that is also the home directory, with the fixture in `bundle/`.
pub(crate) struct User {
    directory: TempDir,
    variables: BTreeMap<String, OsString>,
}

impl User {
    pub(crate) fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let home = directory.path().to_owned();

        let mut programs = vec![home.join("bin")];
        programs.extend(env::split_paths(&env::var_os("PATH").unwrap()));

        let user = Self {
            directory,
            variables: BTreeMap::new(),
        }
        .with("PATH", env::join_paths(programs).unwrap())
        .with("HOME", &home)
        .with("XDG_RUNTIME_DIR", home.join("run"))
        // Nothing may need a temporary directory.
        .with("TMPDIR", home.join("no-such-directory"));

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
        for (path, bytes) in tree(&repository("fixtures/widget")) {
            self.write(Path::new(to).join(path), bytes);
        }
    }

    /// Puts the sample project in place of the sample bundle.
    pub(crate) fn with_project(self) -> Self {
        fs::remove_dir_all(self.path("bundle")).unwrap();
        for (path, bytes) in tree(&repository("fixtures/project")) {
            // They are no objects, and only kustomize reads them.
            if !path.ends_with("kustomization.yaml") {
                self.write(path, bytes);
            }
        }
        self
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

    /// Makes a link to itself. Unlike permissions, that stops root too.
    pub(crate) fn make_unreadable(&self, path: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        Run::of(self.command("ln").arg("-s").args([&path, &path])).ok();
    }

    /// Writes a shell script into a directory on the user's PATH.
    ///
    /// A child writes it, since a file that this process has open for writing cannot be run by
    /// another test's child.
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
