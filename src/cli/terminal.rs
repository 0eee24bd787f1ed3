//! Results go to stdout and all else to stderr, with colour and progress only on a terminal.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use console::Term;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::flags::GlobalFlags;
use crate::error::{Error, Result};
use crate::output::wrap::wrapped;
use crate::output::{json, text};
use crate::registry::{Event, lock};
use crate::wording::printable;

const WIDTH_OF_A_LOG: usize = 140;

#[derive(Clone, Default)]
pub(super) struct Terminal {
    pub(super) quiet: bool,
    verbose: bool,
    /// The bar on show, and whether it counts bytes.
    bar: Arc<Mutex<Option<(ProgressBar, bool)>>>,
}

/// A progress bar, until this is dropped.
pub(super) struct Progress<'a>(&'a Terminal, ProgressBar);

impl Progress<'_> {
    pub(super) fn advance(&self) {
        self.1.inc(1);
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        lock(&self.0.bar).take();
        self.1.finish_and_clear();
    }
}

impl Terminal {
    pub(super) fn new(flags: &GlobalFlags) -> Self {
        match flags.color {
            clap::ColorChoice::Always => ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => ColorChoice::Never.write_global(),
            clap::ColorChoice::Auto => {}
        }
        Self {
            quiet: flags.quiet,
            verbose: flags.verbose,
            bar: Arc::default(),
        }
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

    pub(super) fn observe(&self, event: &Event<'_>) {
        let byte_bar = || {
            lock(&self.bar)
                .clone()
                .filter(|(_, counts_bytes)| *counts_bytes)
                .map(|(bar, _)| bar)
        };
        match event {
            Event::Detail(detail) if self.verbose => {
                self.tell(|out| writeln!(out, "{}", printable(&detail.to_string())))
            }
            Event::Detail(_) => {}
            Event::Warning(message) => self.warn(message),
            Event::Planned(bytes) => byte_bar()
                .into_iter()
                .for_each(|bar| bar.inc_length(*bytes)),
            Event::Moved(bytes) => byte_bar().into_iter().for_each(|bar| bar.inc(*bytes)),
        }
    }

    /// A bar for the bytes that are moved while it lives.
    pub(super) fn transfer_progress(&self, verb: &'static str) -> Progress<'_> {
        self.progress(
            verb,
            0,
            "{spinner} {msg} [{wide_bar}] {bytes}/{total_bytes}",
            true,
        )
    }

    pub(super) fn count_progress(&self, verb: &'static str, total: usize) -> Progress<'_> {
        self.progress(
            verb,
            total as u64,
            "{spinner} {msg} [{wide_bar}] {pos}/{len}",
            false,
        )
    }

    fn progress(
        &self,
        verb: &'static str,
        total: u64,
        template: &str,
        counts_bytes: bool,
    ) -> Progress<'_> {
        if self.quiet || !io::stderr().is_terminal() {
            return Progress(self, ProgressBar::hidden());
        }
        let style = ProgressStyle::with_template(template)
            .unwrap_or_else(|_| ProgressStyle::default_bar())
            .progress_chars("=> ");
        let bar = ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::stderr())
            .with_style(style)
            .with_message(verb);
        bar.enable_steady_tick(Duration::from_millis(100));
        *lock(&self.bar) = Some((bar.clone(), counts_bytes));
        Progress(self, bar)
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
