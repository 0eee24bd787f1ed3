//! A bound on the work of holding values to schemas.
//!
//! That work can be far more than the input's size: defaults hold lists whose items get defaults,
//! every item meets every schema of a junctor, and a short pattern compiles to megabytes.

use std::collections::HashMap;

use crate::base::go::pattern::{PricedPattern, Uncompiled};

/// A step is a look at one value, one field of a schema, or ten bytes of text.
const MOST_STEPS: usize = 5_000_000;
const OUT_OF_STEPS: &str = "it takes more than 5000000 steps (a fixed limit)";
const PATTERN_TOO_LARGE: &str =
    "a pattern is too large or too deep to compile in 8 MiB (a fixed limit)";

/// The price of something that stays in memory, such as a fault or the copy of a default.
pub(super) const STEPS_TO_KEEP: usize = 25;

const MOST_BYTES_OF_PATTERNS: usize = 32 << 20;

/// The work that is left, for a bundle's examples or for a CRD's defaults.
#[derive(Debug, Default)]
pub(crate) struct Effort {
    steps_taken: usize,
    /// Why the value at hand cannot be judged.
    obstacle: Option<&'static str>,
    patterns: HashMap<String, PricedPattern>,
    bytes_of_patterns: usize,
}

impl Effort {
    /// Pays for some steps. If that fails, the caller leaves its work undone.
    pub(super) fn pay(&mut self, steps: usize) -> bool {
        self.steps_taken = self.steps_taken.saturating_add(steps);
        if self.steps_taken > MOST_STEPS {
            self.obstacle = Some(OUT_OF_STEPS);
        }
        self.obstacle.is_none()
    }

    /// Ends the work on one value. Fails if some was left undone, so that its results mean nothing.
    pub(super) fn finish_value(&mut self) -> Result<(), &'static str> {
        self.obstacle.take().map_or(Ok(()), Err)
    }

    /// Whether a text is known not to match a pattern.
    pub(super) fn rules_out(&mut self, written: &str, text: &str) -> bool {
        if !self.patterns.contains_key(written) {
            self.compile(written);
        }
        let Some(pattern) = self.patterns.get(written) else {
            return false;
        };

        let price = pattern.price_of_search(text);
        self.pay(price) && !self.patterns[written].regex.is_match(text)
    }

    fn compile(&mut self, written: &str) {
        match PricedPattern::compile(written, |price| self.pay(price).then_some(()).ok_or(())) {
            Ok(pattern) => {
                if self.bytes_of_patterns > MOST_BYTES_OF_PATTERNS {
                    self.forget_patterns();
                }
                self.bytes_of_patterns += pattern.size;
                self.patterns.insert(written.to_owned(), pattern);
            }
            Err(Uncompiled::TooLarge) => self.obstacle = Some(PATTERN_TOO_LARGE),
            // The first is a fault of the schema, and the second has left its obstacle.
            Err(Uncompiled::Invalid | Uncompiled::Unpaid(())) => {}
        }
    }

    pub(super) fn forget_patterns(&mut self) {
        self.patterns.clear();
        self.bytes_of_patterns = 0;
    }
}
