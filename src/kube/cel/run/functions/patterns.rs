//! The functions that take a regular expression.

use std::collections::BTreeMap;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};

use super::text::limit;
use crate::base::go::pattern;
use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::value::CelValue;

/// A pattern is compiled within the first of these sizes that holds it, and is priced by that.
const SIZES: [usize; 4] = [1 << 14, 1 << 17, 1 << 20, 1 << 23];

/// The patterns that one run has compiled.
#[derive(Default)]
pub(in crate::kube::cel::run) struct PatternCache {
    compiled: BTreeMap<Rc<str>, Rc<PricedPattern>>,
}

struct PricedPattern {
    regex: Regex,
    /// For every ten bytes that are searched.
    price: usize,
}

impl PatternCache {
    pub(super) fn call(
        &mut self,
        name: &str,
        operands: &[CelValue],
        budget: &mut RunBudget,
    ) -> RunResult<CelValue> {
        let [CelValue::String(text), CelValue::String(written), rest @ ..] = operands else {
            return Err(RunFailure::NoOverload);
        };
        let pattern = self.compile(written, budget)?;
        let search_price = pattern.price.saturating_mul(text.len() / 10 + 1);
        budget.spend(search_price)?;

        let most = match (name, rest) {
            ("matches", []) => return Ok(CelValue::Bool(pattern.regex.is_match(text))),
            ("find", []) => {
                let found = pattern.regex.find(text);
                return Ok(found.map_or("", |found| found.as_str()).into());
            }
            ("findAll", []) => usize::MAX,
            ("findAll", [CelValue::Int(most)]) => limit(*most),
            _ => return Err(RunFailure::NoOverload),
        };

        let mut found = Vec::new();
        for next in pattern.regex.find_iter(text).take(most) {
            // At worst, each search reads to the end of the text.
            budget.spend(search_price)?;
            found.push(CelValue::from(next.as_str()));
        }
        Ok(found.into())
    }

    fn compile(
        &mut self,
        written: &Rc<str>,
        budget: &mut RunBudget,
    ) -> RunResult<Rc<PricedPattern>> {
        if let Some(known) = self.compiled.get(written) {
            return Ok(known.clone());
        }

        budget.spend(written.len().saturating_mul(10))?;
        let Ok(translated) = pattern::translate(written) else {
            return Err(RunFailure::Error("a pattern is no Go regular expression"));
        };
        for size in SIZES {
            budget.spend(size / 32)?;
            if let Ok(regex) = RegexBuilder::new(&translated).size_limit(size).build() {
                let price = written.len().div_ceil(4).max(size / 4096);
                let pattern = Rc::new(PricedPattern { regex, price });
                self.compiled.insert(written.clone(), pattern.clone());
                return Ok(pattern);
            }
        }
        Err(RunFailure::Unknown("a pattern is very large"))
    }
}
