//! Runs the user's own validators, as operator-sdk does but with a time limit.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use futures_util::future::{Either, select};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, ChildStderr, Command};
use tokio::time::timeout;

use crate::base::error::{Error, Result, describe_io};
use crate::lint::facts::ExternalRun;
use crate::olm::bundle::Bundle;
use crate::workflow::session::Session;

const MOST_OUTPUT: u64 = 16 << 20;
/// How long to wait for the end of a program's stderr, once the program has ended.
const STDERR_GRACE: Duration = Duration::from_millis(200);

/// Programs that each get a bundle's directory as their argument, and print findings as JSON.
pub(crate) struct ExternalValidators<'a> {
    pub(crate) programs: Vec<PathBuf>,
    /// For each program.
    pub(crate) timeout: Duration,
    /// Gets what the programs write to their stderr, as it comes.
    pub(crate) on_stderr: &'a (dyn Fn(&[u8]) + Sync),
}

/// Why a program gave no output. Its text completes "the validator …".
enum ProgramFailure {
    NotStarted(io::Error),
    Unreadable(io::Error),
    TooSlow(Duration),
    TooMuchOutput,
    Failed(ExitStatus),
}

impl ExternalValidators<'_> {
    /// A bundle that is in no `directory` is written to a temporary one.
    pub(super) fn run(
        &self,
        session: &Session,
        bundle: &Bundle,
        directory: Option<&Path>,
    ) -> Result<Vec<ExternalRun>> {
        if self.programs.is_empty() {
            return Ok(Vec::new());
        }
        match directory {
            Some(directory) => self.run_on_directory(session, directory),
            None => self.run_on_copy(session, bundle),
        }
    }

    fn run_on_directory(&self, session: &Session, directory: &Path) -> Result<Vec<ExternalRun>> {
        session.block_on(async {
            let mut runs = Vec::new();
            for program in &self.programs {
                let output = self.output_of(program, directory).await;
                runs.push(ExternalRun {
                    program: program.display().to_string(),
                    output: output.map_err(|failure| failure.to_string()),
                });
            }
            Ok(runs)
        })
    }

    fn run_on_copy(&self, session: &Session, bundle: &Bundle) -> Result<Vec<ExternalRun>> {
        let temporary = tempfile::tempdir().map_err(|cause| {
            Error::io(
                "make a temporary directory for the external validators",
                &cause,
            )
        })?;
        let directory = temporary.path();
        bundle.write_to(directory).map_err(|error| {
            Error::new(error.kind(), without_directory(error.message(), directory))
                .with_help("check TMPDIR")
                .with_source(error)
        })?;

        let mut runs = self.run_on_directory(session, directory)?;
        for run in &mut runs {
            if let Ok(output) = &mut run.output {
                *output =
                    without_directory(&String::from_utf8_lossy(output), directory).into_bytes();
            }
        }
        Ok(runs)
    }

    async fn output_of(&self, program: &Path, directory: &Path) -> Result<Vec<u8>, ProgramFailure> {
        // Its stderr is passed on and not inherited, so that a process it leaves behind cannot hold
        // ours open.
        let mut child = Command::new(program)
            .arg(directory)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(ProgramFailure::NotStarted)?;

        let passing_on = pin!(self.pass_on(child.stderr.take()));
        let running = pin!(self.finish_in_time(child));
        match select(running, passing_on).await {
            Either::Left((output, passing_on)) => {
                let _ = timeout(STDERR_GRACE, passing_on).await;
                output
            }
            Either::Right(((), running)) => running.await,
        }
    }

    async fn finish_in_time(&self, mut child: Child) -> Result<Vec<u8>, ProgramFailure> {
        let output = timeout(self.timeout, read_output(&mut child)).await;

        // It has ended already, unless it ran out of time or printed too much.
        let _ = child.kill().await;
        output.unwrap_or(Err(ProgramFailure::TooSlow(self.timeout)))
    }

    async fn pass_on(&self, stderr: Option<ChildStderr>) {
        let Some(mut stderr) = stderr else { return };

        let mut buffer = [0; 8 << 10];
        while let Ok(length) = stderr.read(&mut buffer).await
            && length > 0
        {
            (self.on_stderr)(&buffer[..length]);
        }
    }
}

/// Reads all that a program prints, and waits for it to succeed.
async fn read_output(child: &mut Child) -> Result<Vec<u8>, ProgramFailure> {
    let mut output = Vec::new();
    if let Some(stdout) = child.stdout.take() {
        stdout
            .take(MOST_OUTPUT + 1)
            .read_to_end(&mut output)
            .await
            .map_err(ProgramFailure::Unreadable)?;
    }
    if output.len() as u64 > MOST_OUTPUT {
        return Err(ProgramFailure::TooMuchOutput);
    }

    let status = child.wait().await.map_err(ProgramFailure::Unreadable)?;
    if !status.success() {
        return Err(ProgramFailure::Failed(status));
    }
    Ok(output)
}

/// The name of a temporary directory means nothing to the user, so paths start from it.
fn without_directory(text: &str, directory: &Path) -> String {
    let name = directory.display().to_string();
    text.replace(&format!("{name}/"), "").replace(&name, ".")
}

impl fmt::Display for ProgramFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotStarted(cause) => write!(f, "cannot be started ({})", describe_io(cause)),
            Self::Unreadable(cause) => write!(f, "cannot be read ({})", describe_io(cause)),
            Self::TooSlow(limit) => {
                write!(f, "did not finish in {limit:?} (see `--external-timeout`)")
            }
            Self::TooMuchOutput => write!(f, "printed more than {MOST_OUTPUT} bytes"),
            Self::Failed(status) => write!(f, "failed ({status})"),
        }
    }
}
