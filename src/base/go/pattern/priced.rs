//! Compiles a pattern from the input, for a price that follows its time and memory.
//!
//! Prices are in the units of CEL's costs: one step, or ten bytes of text.

use regex::{Regex, RegexBuilder};

use super::translate;

/// A pattern is compiled within the first of these sizes that holds it, and is priced by that.
const SIZES: [usize; 4] = [1 << 14, 1 << 17, 1 << 20, 1 << 23];

/// A pattern is parsed whole before its size is known, at hundreds of bytes for a character.
const MOST_CHARACTERS: usize = 100_000;
/// What a class such as `\pL` takes to parse, in characters.
const CHARACTERS_IN_A_CLASS: usize = 50;

#[derive(Debug)]
pub(crate) struct PricedPattern {
    pub(crate) regex: Regex,
    /// The most bytes that it takes.
    pub(crate) size: usize,
    /// For every ten bytes that are searched.
    price: usize,
}

/// Why a pattern was not compiled.
pub(crate) enum Uncompiled<E> {
    Invalid,
    TooLarge,
    Unpaid(E),
}

impl PricedPattern {
    /// Each step is paid for before it is taken.
    pub(crate) fn compile<E>(
        written: &str,
        mut pay: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<Self, Uncompiled<E>> {
        pay(written.len().saturating_mul(10)).map_err(Uncompiled::Unpaid)?;
        let translated = translate(written).map_err(|_| Uncompiled::Invalid)?;

        let classes = translated.matches("\\p{").count();
        if written.len() + classes * CHARACTERS_IN_A_CLASS > MOST_CHARACTERS {
            return Err(Uncompiled::TooLarge);
        }

        for size in SIZES {
            pay(size / 32).map_err(Uncompiled::Unpaid)?;
            if let Ok(regex) = RegexBuilder::new(&translated).size_limit(size).build() {
                let price = written.len().div_ceil(4).max(size / 4096);
                return Ok(Self { regex, size, price });
            }
        }
        Err(Uncompiled::TooLarge)
    }

    pub(crate) fn price_of_search(&self, text: &str) -> usize {
        self.price.saturating_mul(text.len() / 10 + 1)
    }
}
