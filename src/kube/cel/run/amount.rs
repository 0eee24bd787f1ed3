//! A quantity, with what the API server lets show of the way in which it was written.

use super::budget::{RunFailure, RunResult};
use crate::kube::quantity::Quantity;

const BILLION: i128 = 1_000_000_000;

/// Beyond this many billionths, our arithmetic is no longer exact.
const LARGEST: u128 = 10_u128.pow(36);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Amount {
    pub(super) billionths: i128,
    /// The server keeps a short quantity as an integer times ten to this power. Only with a power
    /// of zero or more is it "an integer", so neither `1.0` nor `1000m` is one.
    power: Option<i32>,
    /// The server cannot take a sum or a difference on the right of `==`.
    is_computed: bool,
}

impl Amount {
    pub(super) fn parse(text: &str) -> RunResult<Self> {
        let quantity = Quantity::parse(text).ok_or(RunFailure::Error("a text is no quantity"))?;
        let mut billionths = quantity.billionths();
        if text.ends_with('i') {
            let most = i128::from(i64::MAX) * BILLION;
            billionths = billionths.clamp(-most, most);
        }

        Self::checked(Self {
            billionths,
            power: power_as_written(text),
            is_computed: false,
        })
    }

    pub(super) fn of_integer(number: i64) -> Self {
        Self {
            billionths: i128::from(number) * BILLION,
            power: Some(0),
            is_computed: false,
        }
    }

    fn checked(self) -> RunResult<Self> {
        if self.billionths.unsigned_abs() > LARGEST {
            return Err(RunFailure::Unknown("a quantity is very large"));
        }
        Ok(self)
    }

    pub(super) fn negated(self) -> Self {
        Self {
            billionths: -self.billionths,
            ..self
        }
    }

    pub(super) fn plus(self, other: Self) -> RunResult<Self> {
        let power = match (self.power, other.power) {
            (Some(ours), Some(_)) if other.billionths == 0 => Some(ours),
            (Some(_), Some(theirs)) if self.billionths == 0 => Some(theirs),
            (Some(ours), Some(theirs)) => Some(ours.min(theirs)),
            _ => None,
        };
        let mut sum = Self {
            billionths: self.billionths + other.billionths,
            power,
            is_computed: true,
        };

        if power.is_some_and(|power| i64::try_from(sum.digits(power)).is_err()) {
            sum.power = None;
        }
        sum.checked()
    }

    pub(super) fn equals(self, other: Self) -> RunResult<bool> {
        if other.is_computed {
            return Err(RunFailure::Error(
                "`==` does not take a computed quantity on its right",
            ));
        }
        Ok(self.billionths == other.billionths)
    }

    pub(super) fn as_integer(self) -> Option<i64> {
        if self.power? < 0 {
            return None;
        }
        i64::try_from(self.billionths / BILLION).ok()
    }

    /// It is rounded as on the server, which multiplies the digits by a power of ten.
    pub(super) fn as_double(self) -> f64 {
        let power = self.power.unwrap_or(-9).min(30);
        self.digits(power) as f64 * 10_f64.powi(power)
    }

    /// The integer that gives this amount when it is multiplied by ten to this power.
    fn digits(self, power: i32) -> i128 {
        self.billionths / 10_i128.saturating_pow(power.saturating_add(9).unsigned_abs())
    }
}

/// `None` if the server needs a long decimal for this valid quantity.
fn power_as_written(text: &str) -> Option<i32> {
    let unsigned = text.trim_start_matches(['+', '-']);
    let suffix = unsigned.trim_start_matches(|next: char| next.is_ascii_digit() || next == '.');
    let number = &unsigned[..unsigned.len() - suffix.len()];
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let whole_digits = whole.trim_start_matches('0').len().max(1);

    if let Some(letter) = suffix.strip_suffix('i') {
        // Each step of 1024 takes the room of three digits.
        let steps = "KMGTPE".find(letter)? + 1;
        let is_short = fraction.is_empty() && whole_digits + 3 * steps <= 14;
        return is_short.then_some(0);
    }

    let exponent: i32 = match suffix {
        "" => 0,
        _ if suffix.len() == 1 => 3 * ("num kMGTPE".find(suffix)? as i32 - 3),
        _ => suffix[1..].parse().ok()?,
    };
    if whole_digits + fraction.len() > 18 {
        return None;
    }
    let power = exponent.checked_sub(fraction.len() as i32)?;
    (power >= -9).then_some(power)
}
