//! Results go to stdout and all else to stderr, with colour and progress only on a terminal.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use console::Term;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::flags::GlobalFlags;
use super::hints;
use crate::base::error::{Error, Result};
use crate::base::observer::{Measure, Notice};
use crate::base::sync::lock;
use crate::base::wording::printable;
use crate::cli::output::wrap::wrapped;
use crate::cli::output::{json, text};

const WIDTH_OF_A_LOG: usize = 140;

#[derive(Clone, Default)]
pub(super) struct Terminal {
    pub(super) quiet: bool,
    /// The bar on show, and what it counts.
    bar: Arc<Mutex<Option<(ProgressBar, Measure)>>>,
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
            bar: Arc::default(),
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

    /// Writes a result that has no colours. A reader that has gone away is no failure.
    pub(super) fn print(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
        match self.without_bar(|| write(&mut out).and_then(|()| out.flush())) {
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
            write(&mut styled).and_then(|()| out.write_all(&styled.into_inner()))
        })
    }

    pub(super) fn print_json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.print(|out| json::write_value(value, "  ", out))
    }

    /// Writes to stderr. If that fails, there is nowhere left to say so.
    pub(super) fn tell(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let _ = self.without_bar(|| fitted(&Term::stderr(), write, &mut anstream::stderr().lock()));
    }

    fn without_bar<T>(&self, work: impl FnOnce() -> T) -> T {
        let bar = lock(&self.bar).clone();
        match bar {
            Some((bar, _)) => bar.suspend(work),
            None => work(),
        }
    }

    pub(super) fn error(&self, error: &Error) {
        self.tell(|out| writeln!(out, "{}", text::error(error)));
    }

    pub(super) fn warn(&self, message: &str) {
        if !self.quiet {
            self.tell(|out| {
                writeln!(
                    out,
                    "{0}warning{0:#}: {1}",
                    text::YELLOW,
                    printable(message)
                )
            });
        }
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
            Notice::Warning {
                message,
                hint: None,
            } => self.warn(message),
            Notice::Warning {
                message,
                hint: Some(hint),
            } => self.warn(&format!("{message}; {}", hints::words(hint))),
            Notice::Failure(error) => self.error(error),
            Notice::StageBegan { verb, measure } => self.begin_bar(verb, measure),
            Notice::ItemDone => {
                if let Some((bar, _)) = &*lock(&self.bar) {
                    bar.inc(1);
                }
            }
            Notice::StageEnded => {
                if let Some((bar, _)) = lock(&self.bar).take() {
                    bar.finish_and_clear();
                }
            }
            Notice::BytesPlanned(bytes) => {
                if let Some((bar, Measure::Bytes)) = &*lock(&self.bar) {
                    bar.inc_length(bytes);
                }
            }
            Notice::BytesMoved(bytes) => {
                if let Some((bar, Measure::Bytes)) = &*lock(&self.bar) {
                    bar.inc(bytes);
                }
            }
        }
    }

    fn begin_bar(&self, verb: &'static str, measure: Measure) {
        if self.quiet || !io::stderr().is_terminal() {
            return;
        }

        let (total, template) = match measure {
            Measure::Bytes => (0, "{spinner} {msg} [{wide_bar}] {bytes}/{total_bytes}"),
            Measure::Items { total } => (total as u64, "{spinner} {msg} [{wide_bar}] {pos}/{len}"),
        };
        let style = ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("=> ");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::stderr())
            .with_style(style)
            .with_message(verb);
        bar.enable_steady_tick(Duration::from_millis(100));
        *lock(&self.bar) = Some((bar, measure));
    }

    /// Prints each request as it is made. Our dependencies' own traces stay silent.
    fn show_requests(&self) {
        let terminal = self.clone();
        let format = tracing_subscriber::fmt::layer()
            .without_time()
            .with_level(false)
            .with_target(false)
            .with_writer(move || RequestLog(terminal.clone()));
        let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), tracing::Level::DEBUG);
        tracing_subscriber::registry()
            .with(format)
            .with(ours)
            .init();
    }
}

/// Takes one line of the log with each write, and shows it clear of the progress bar.
struct RequestLog(Terminal);

impl Write for RequestLog {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        self.0
            .tell(|out| writeln!(out, "{}", printable(text.trim_end())));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn columns(stream: &Term) -> Option<usize> {
    stream
        .size_checked()
        .filter(|_| stream.is_term())
        .map(|(_, columns)| columns.into())
}

/// A pipe or a log gets each line whole.
fn fitted(
    stream: &Term,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Some(width) = columns(stream) else {
        return write(out);
    };
    let mut text = Vec::new();
    write(&mut text)
        .and_then(|()| out.write_all(wrapped(&String::from_utf8_lossy(&text), width).as_bytes()))
}
