//! Results go to stdout and all else to stderr, with colour and progress only on a terminal.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use annotate_snippets::Renderer;
use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use console::Term;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::flags::GlobalFlags;
use super::hints;
use super::progress::Progress;
use crate::base::error::{Error, Result};
use crate::base::observer::Notice;
use crate::base::sync::lock;
use crate::base::wording::printable;
use crate::cli::output::text::YELLOW;
use crate::cli::output::wrap::wrapped;
use crate::cli::output::{json, text};

/// The width to fill where output does not go to a screen.
const WIDTH_OF_A_LOG: usize = 140;
/// Many requests wait at once, and one line now and then speaks for them all.
const BETWEEN_WAITS_SHOWN: Duration = Duration::from_secs(20);

/// All that a command prints goes through here. Clones share one progress bar.
#[derive(Clone, Default)]
pub(super) struct Terminal {
    pub(super) quiet: bool,
    progress: Progress,
    last_wait_shown: Arc<Mutex<Option<Instant>>>,
}

impl Terminal {
    pub(super) fn new(flags: &GlobalFlags) -> Self {
        match flags.color {
            clap::ColorChoice::Always => ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => ColorChoice::Never.write_global(),
            clap::ColorChoice::Auto => {}
        }

        let terminal = Self {
            quiet: flags.quiet,
            ..Self::default()
        };
        if flags.verbose {
            terminal.show_requests();
        }
        terminal
    }

    /// Whether results go to a screen, and not to a pipe or a log.
    pub(super) fn is_screen(&self) -> bool {
        columns(&Term::stdout()).is_some()
    }

    pub(super) fn width(&self) -> usize {
        columns(&Term::stdout()).unwrap_or(WIDTH_OF_A_LOG)
    }

    /// Draws the findings that go to a stream. Colours that it would strip are not even made.
    pub(super) fn renderer_for(&self, stream: &impl RawStream) -> Renderer {
        let renderer = match AutoStream::choice(stream) {
            ColorChoice::Never => Renderer::plain(),
            _ => Renderer::styled(),
        };
        renderer.term_width(self.width())
    }

    /// Writes a result that has no colours. A reader that has gone away is no failure.
    pub(super) fn print(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        let written = self.progress.hidden_during(|| {
            write(&mut out)?;
            out.flush()
        });

        match written {
            Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::io("write the output", &cause))
            }
            _ => Ok(()),
        }
    }

    /// Writes a result for people: with its colours if they are wanted, and to fit a terminal.
    pub(super) fn print_styled(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.print_unwrapped(|out| fitted(&Term::stdout(), write, out))
    }

    /// Likewise, for lines that are to be copied whole.
    pub(super) fn print_unwrapped(
        &self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let choice = AutoStream::choice(&io::stdout());
        self.print(|out| {
            let mut styled = AutoStream::new(Vec::new(), choice);
            write(&mut styled)?;
            out.write_all(&styled.into_inner())
        })
    }

    pub(super) fn print_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.print(|out| json::write_value(value, "  ", out))
    }

    /// Writes to stderr. If that fails, there is nowhere left to say so.
    pub(super) fn tell(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let _ = self
            .progress
            .hidden_during(|| fitted(&Term::stderr(), write, &mut anstream::stderr().lock()));
    }

    /// Writes another program's stderr to ours, as it is.
    pub(super) fn pass_on(&self, bytes: &[u8]) {
        let _ = self
            .progress
            .hidden_during(|| io::stderr().write_all(bytes));
    }

    pub(super) fn error(&self, error: &Error) {
        self.tell(|out| writeln!(out, "{}", text::error(error)));
    }

    pub(super) fn warn(&self, message: &str) {
        if !self.quiet {
            self.warn_even_if_quiet(message);
        }
    }

    pub(super) fn warn_even_if_quiet(&self, message: &str) {
        self.tell(|out| writeln!(out, "{YELLOW}warning{YELLOW:#}: {}", printable(message)));
    }

    pub(super) fn note(&self, message: &str) {
        if !self.quiet {
            self.tell(|out| writeln!(out, "{}", printable(message)));
        }
    }

    /// Shows what a workflow tells its observer.
    pub(super) fn show(&self, notice: Notice<'_>) {
        match notice {
            Notice::Note(message) => self.note(message),
            Notice::Warning { message, hint } => match hint {
                Some(hint) => self.warn(&format!("{message}; {}", hints::words(hint))),
                None => self.warn(message),
            },
            Notice::Waiting(what) => self.show_wait(what),
            Notice::Failure(error) => self.error(error),
            Notice::StageBegan { verb, measure } => {
                if !self.quiet && io::stderr().is_terminal() {
                    self.progress.begin(verb, measure);
                }
            }
            Notice::ItemDone => self.progress.item_done(),
            Notice::StageEnded => self.progress.end(),
            Notice::BytesPlanned(bytes) => self.progress.bytes_planned(bytes),
            Notice::BytesMoved(bytes) => self.progress.bytes_moved(bytes),
        }
    }

    fn show_wait(&self, what: &str) {
        let mut last_shown = lock(&self.last_wait_shown);
        if last_shown.is_none_or(|last| last.elapsed() >= BETWEEN_WAITS_SHOWN) {
            *last_shown = Some(Instant::now());
            self.note(&format!("Waiting for {what}"));
        }
    }

    /// Prints each request as it is made. Our dependencies' own traces stay silent.
    fn show_requests(&self) {
        let terminal = self.clone();
        let format = tracing_subscriber::fmt::layer()
            .without_time()
            .with_level(false)
            .with_target(false)
            .with_writer(move || RequestLog {
                terminal: terminal.clone(),
            });
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), tracing::Level::DEBUG);

        tracing_subscriber::registry()
            .with(format)
            .with(ours)
            .init();
    }
}

/// Takes one line of the log with each write, and shows it clear of the progress bar.
struct RequestLog {
    terminal: Terminal,
}

impl Write for RequestLog {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        self.terminal
            .tell(|out| writeln!(out, "{}", printable(text.trim_end())));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The width of a stream, if it is a screen.
fn columns(stream: &Term) -> Option<usize> {
    if !stream.is_term() {
        return None;
    }
    let (_rows, columns) = stream.size_checked()?;
    Some(columns.into())
}

/// Wraps what is written to the width of `stream`. A pipe or a log gets each line whole.
fn fitted(
    stream: &Term,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(width) = columns(stream) else {
        return write(out);
    };

    let mut text = Vec::new();
    write(&mut text)?;
    out.write_all(wrapped(&String::from_utf8_lossy(&text), width).as_bytes())
}
