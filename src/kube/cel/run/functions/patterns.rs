//! The functions that take a regular expression.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::text::limit;
use crate::base::go::pattern::{PricedPattern, Uncompiled};
use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::value::CelValue;

/// The patterns that one run has compiled.
#[derive(Default)]
pub(in crate::kube::cel::run) struct PatternCache {
    compiled: BTreeMap<Rc<str>, Rc<PricedPattern>>,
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
        let search_price = pattern.price_of_search(text);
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

        let pattern = match PricedPattern::compile(written, |price| budget.spend(price)) {
            Ok(pattern) => Rc::new(pattern),
            Err(Uncompiled::Invalid) => {
                return Err(RunFailure::Error("a pattern is no Go regular expression"));
            }
            Err(Uncompiled::TooLarge) => {
                return Err(RunFailure::Unknown("a pattern is very large"));
            }
            Err(Uncompiled::Unpaid(failure)) => return Err(failure),
        };
        self.compiled.insert(written.clone(), pattern.clone());
        Ok(pattern)
    }
}
