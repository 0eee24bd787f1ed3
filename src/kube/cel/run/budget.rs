//! Why a run gives no value, and the budget that ends one which is too long.

/// The API server's limit for one run of a rule, in units that are close to ours.
const MOST_FOR_A_RULE: u64 = 1_000_000;
/// Its limit for all the rules on one resource.
const MOST_IN_ALL: u64 = 10_000_000;

/// Why a part of an expression has no value.
#[derive(Clone, Debug)]
pub(super) enum RunFailure {
    /// It fails on the server too, for this reason.
    Error(&'static str),
    /// A function was given values that it does not take. This is an error as well.
    NoOverload,
    /// The server may have a value for it, but we have none.
    Unknown(&'static str),
    /// Unlike the others, this ends the run at once.
    OverBudget,
}

pub(super) type RunResult<T> = Result<T, RunFailure>;

/// What is left to spend on running rules. Whatever takes time or memory is paid for beforehand: a
/// unit is one step, one item of a list, or ten bytes of text.
#[derive(Debug)]
pub(crate) struct RunBudget {
    in_all: u64,
    for_this_rule: u64,
}

impl Default for RunBudget {
    fn default() -> Self {
        Self {
            in_all: MOST_IN_ALL,
            for_this_rule: MOST_FOR_A_RULE,
        }
    }
}

impl RunBudget {
    pub(crate) fn is_spent(&self) -> bool {
        self.in_all == 0
    }

    /// Pays for work between the runs of rules.
    pub(crate) fn deduct(&mut self, units: usize) {
        self.in_all = self.in_all.saturating_sub(units as u64);
    }

    pub(super) fn start_rule(&mut self) {
        self.for_this_rule = MOST_FOR_A_RULE.min(self.in_all);
    }

    pub(super) fn spend(&mut self, units: usize) -> RunResult<()> {
        let units = units as u64;
        if units > self.for_this_rule {
            self.in_all -= self.for_this_rule;
            self.for_this_rule = 0;
            return Err(RunFailure::OverBudget);
        }

        self.for_this_rule -= units;
        self.in_all -= units;
        Ok(())
    }

    pub(super) fn spend_on_text(&mut self, bytes: usize) -> RunResult<()> {
        self.spend(bytes / 10)
    }
}
