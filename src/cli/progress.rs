//! The progress bar on stderr. There is at most one at a time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::base::observer::Measure;
use crate::base::sync::lock;

/// Does nothing while no bar is on show.
#[derive(Clone, Default)]
pub(super) struct Progress {
    shown: Arc<Mutex<Option<ShownBar>>>,
}

#[derive(Clone)]
struct ShownBar {
    bar: ProgressBar,
    measure: Measure,
}

impl Progress {
    pub(super) fn begin(&self, verb: &'static str, measure: Measure) {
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
        *lock(&self.shown) = Some(ShownBar { bar, measure });
    }

    pub(super) fn end(&self) {
        if let Some(shown) = lock(&self.shown).take() {
            shown.bar.finish_and_clear();
        }
    }

    pub(super) fn item_done(&self) {
        if let Some(shown) = &*lock(&self.shown) {
            shown.bar.inc(1);
        }
    }

    pub(super) fn bytes_planned(&self, bytes: u64) {
        if let Some(shown) = &*lock(&self.shown)
            && shown.measure == Measure::Bytes
        {
            shown.bar.inc_length(bytes);
        }
    }

    pub(super) fn bytes_moved(&self, bytes: u64) {
        if let Some(shown) = &*lock(&self.shown)
            && shown.measure == Measure::Bytes
        {
            shown.bar.inc(bytes);
        }
    }

    /// Takes the bar off the screen while `print` runs, so that the two do not mix.
    pub(super) fn hidden_during<T>(&self, print: impl FnOnce() -> T) -> T {
        let shown = lock(&self.shown).clone();
        match shown {
            Some(shown) => shown.bar.suspend(print),
            None => print(),
        }
    }
}
