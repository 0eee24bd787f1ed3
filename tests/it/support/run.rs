//! A finished command, and assertions on its status and output that can be chained.

use std::process::Command;

use serde_json::Value;

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl From<std::process::Output> for Run {
    fn from(output: std::process::Output) -> Self {
        Self {
            status: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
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

    /// Stderr has these words.
    #[track_caller]
    pub(crate) fn tells(self, words: &str) -> Self {
        assert!(
            self.stderr.contains(words),
            "stderr lacks {words:?}:\n{}",
            self.stderr
        );
        self
    }

    /// Stdout has these words.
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

        let mut findings = Vec::new();
        for finding in report["bundles"][0]["findings"].as_array().unwrap() {
            let severity = finding["severity"].as_str().unwrap();
            let rule = finding["rule"].as_str().unwrap();
            findings.push(format!("{severity} {rule}"));
        }
        findings
    }
}
