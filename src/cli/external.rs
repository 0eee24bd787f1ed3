//! Runs the user's own validators, as operator-sdk does but with a time limit.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use crate::base::error::{Error, Result, describe_io};
use crate::lint::facts::ExternalRun;
use crate::olm::bundle::Bundle;

const MOST_OUTPUT: u64 = 16 << 20;

pub(super) struct Externals {
    pub(super) programs: Vec<PathBuf>,
    pub(super) timeout: Duration,
}

impl Externals {
    /// A bundle that is not in a directory is written to a temporary one.
    pub(super) fn run(
        &self,
        bundle: &Bundle,
        directory: Option<&Path>,
    ) -> Result<Vec<ExternalRun>> {
        let run_all = |root: &Path| {
            let run = |program: &PathBuf| ExternalRun {
                program: program.display().to_string(),
                output: self.run_one(program, root),
            };
            self.programs.iter().map(run).collect::<Vec<_>>()
        };
        if let Some(directory) = directory.or(self.programs.is_empty().then_some(Path::new(""))) {
            return Ok(run_all(directory));
        }
        let temporary = tempfile::tempdir().map_err(|cause| {
            Error::io(
                "make a temporary directory for the external validators",
                &cause,
            )
        })?;
        let name = temporary.path().display().to_string();
        let unnamed = |text: &str| text.replace(&format!("{name}/"), "").replace(&name, ".");
        bundle.write_to(temporary.path()).map_err(|error| {
            Error::new(error.kind(), unnamed(error.message())).with_help("check TMPDIR")
        })?;
        let mut runs = run_all(temporary.path());
        for output in runs.iter_mut().filter_map(|run| run.output.as_mut().ok()) {
            *output = unnamed(&String::from_utf8_lossy(output)).into_bytes();
        }
        Ok(runs)
    }

    /// The program's output. The error completes "the validator …".
    fn run_one(&self, program: &Path, root: &Path) -> Result<Vec<u8>, String> {
        let mut command = Command::new(program);
        // Its stderr is passed on and not inherited, so that a process it leaves behind cannot hold ours open.
        command
            .arg(root)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .map_err(|cause| format!("cannot be started ({})", describe_io(&cause)))?;
        let outcome = self.wait(&mut child);
        // It has ended already, unless it ran out of time.
        let _ = child.kill().and_then(|()| child.wait());
        outcome
    }

    fn wait(&self, child: &mut Child) -> Result<Vec<u8>, String> {
        let deadline = Instant::now() + self.timeout;
        let too_slow = || {
            format!(
                "did not finish in {:?} (see `--external-timeout`)",
                self.timeout
            )
        };
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let passed_on = in_background(move || {
            stderr.map(|mut stderr| io::copy(&mut stderr, &mut io::stderr()))
        });
        let read = in_background(move || {
            let mut output = Vec::new();
            stdout
                .map_or(Ok(0), |stdout| {
                    stdout.take(MOST_OUTPUT + 1).read_to_end(&mut output)
                })
                .map(|_| output)
        });
        let unreadable = |cause: io::Error| format!("cannot be read ({})", describe_io(&cause));
        let output = read
            .recv_timeout(self.timeout)
            .map_err(|_| too_slow())?
            .map_err(unreadable)?;
        if output.len() as u64 > MOST_OUTPUT {
            return Err(format!("printed more than {MOST_OUTPUT} bytes"));
        }
        let status = loop {
            match child.try_wait().map_err(unreadable)? {
                Some(status) => break status,
                None if Instant::now() > deadline => return Err(too_slow()),
                None => thread::sleep(Duration::from_millis(2)),
            }
        };
        let _ = passed_on.recv_timeout(Duration::from_millis(200));
        if status.success() {
            Ok(output)
        } else {
            Err(format!("failed ({status})"))
        }
    }
}

fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> mpsc::Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(work()));
    receiver
}
