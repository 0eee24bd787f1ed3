//! Resource quantities such as `64Mi` and `10m`.

use crate::yaml::Node;

const BILLION: i128 = 1_000_000_000;

/// Further digits after the point are dropped.
const MOST_DECIMALS: usize = 18;

/// An amount of a resource. It saturates far beyond any real amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Quantity {
    /// Kubernetes keeps nothing finer.
    billionths: i128,
}

impl Quantity {
    pub(crate) const ZERO: Self = Self { billionths: 0 };

    /// The quantity in a field, written as a number or as a string.
    pub(crate) fn of(value: Node<'_>) -> Option<Self> {
        match value.as_f64() {
            Some(number) => Self::parse(&number.to_string()),
            None => Self::parse(value.str().trim()),
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        let billionths = self.billionths.saturating_add(other.billionths);
        Self { billionths }
    }

    pub(crate) fn is_zero(self) -> bool {
        self == Self::ZERO
    }

    pub(crate) fn is_whole(self) -> bool {
        self.billionths % BILLION == 0
    }

    /// Whether this, rounded up to a whole number, is so many times a positive whole unit.
    pub(crate) fn is_multiple_of(self, unit: Self) -> bool {
        let rounded = self
            .billionths
            .unsigned_abs()
            .div_ceil(BILLION.unsigned_abs());
        let size = (unit.billionths / BILLION).unsigned_abs();
        unit > Self::ZERO && unit.is_whole() && rounded.is_multiple_of(size)
    }

    pub(crate) fn billionths(self) -> i128 {
        self.billionths
    }

    pub(crate) fn is_negative(self) -> bool {
        self.billionths < 0
    }

    /// Reads a sign, a decimal number and a suffix.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let Spelling {
            whole,
            fraction,
            suffix,
        } = Spelling::of(text);
        if text.is_empty() || fraction.contains('.') {
            return None;
        }

        let magnitude = to_billionths(whole, fraction, Multiplier::of(suffix)?);
        let billionths = if text.starts_with('-') {
            -magnitude
        } else {
            magnitude
        };
        Some(Self { billionths })
    }
}

/// The parts of a quantity as it is written, less its sign.
struct Spelling<'a> {
    whole: &'a str,
    fraction: &'a str,
    suffix: &'a str,
}

impl<'a> Spelling<'a> {
    fn of(text: &'a str) -> Self {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_length = unsigned
            .find(|next: char| !next.is_ascii_digit() && next != '.')
            .unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_length);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        Self {
            whole,
            fraction,
            suffix,
        }
    }

    /// Kubernetes keeps a text that looks canonical at a glance, such as `1.500` or `+2`.
    fn is_kept(&self) -> bool {
        let Some(multiplier) = Multiplier::of(self.suffix) else {
            return true;
        };
        let whole = self.whole.trim_start_matches('0');
        if multiplier.power_of_two > 0 {
            let most_digits = 14_u32.saturating_sub(multiplier.power_of_two * 3 / 10);
            let is_short = self.fraction.is_empty() && whole.len() <= most_digits as usize;
            return is_short
                && whole
                    .parse()
                    .is_ok_and(|number: u64| !number.is_multiple_of(8));
        }

        let digits = format!("{whole}{}", self.fraction);
        let exponent = i64::from(multiplier.power_of_ten) - self.fraction.len() as i64;
        let is_short = digits.len() <= MOST_DECIMALS && exponent >= -9;
        is_short && !whole.is_empty() && !digits.ends_with("000") && exponent % 3 == 0
    }
}

/// A field's quantity as Kubernetes writes it: a whole number, with the largest suffix of the
/// family that it was given in.
pub(crate) fn canonical(value: Node<'_>) -> String {
    let written = match value.as_f64() {
        Some(number) => number.to_string(),
        None => value.str().trim().to_owned(),
    };
    let Some(quantity) = Quantity::parse(&written).filter(|quantity| !quantity.is_zero()) else {
        return "0".to_owned();
    };

    let spelling = Spelling::of(&written);
    let is_binary = spelling.suffix.ends_with('i');
    let has_exponent = !is_binary && spelling.suffix.len() > 1;
    if spelling.is_kept() {
        written
    } else if is_binary && quantity.is_whole() && quantity.billionths.abs() >= 1024 * BILLION {
        with_binary_suffix(quantity.billionths / BILLION)
    } else {
        with_decimal_suffix(quantity.billionths, has_exponent)
    }
}

fn with_binary_suffix(units: i128) -> String {
    const SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

    let most = i128::from(i64::MAX);
    let (number, steps) = divide_out(units.clamp(-most, most), 1024);
    format!("{number}{}", SUFFIXES[steps])
}

fn with_decimal_suffix(billionths: i128, has_exponent: bool) -> String {
    const SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

    let (number, steps) = divide_out(billionths, 1000);
    let exponent = 3 * steps as i32 - 9;
    match SUFFIXES.get(steps) {
        Some(suffix) if !has_exponent || exponent == 0 => format!("{number}{suffix}"),
        _ => format!("{number}e{exponent}"),
    }
}

/// Divides a number that is not 0 for as long as it stays whole, and counts the steps.
fn divide_out(mut number: i128, base: i128) -> (i128, usize) {
    let mut steps = 0;
    while number % base == 0 {
        number /= base;
        steps += 1;
    }
    (number, steps)
}

/// The value of `whole.fraction` times the multiplier, rounded up.
fn to_billionths(whole: &str, fraction: &str, multiplier: Multiplier) -> i128 {
    let fraction = &fraction[..fraction.len().min(MOST_DECIMALS)];
    let mut mantissa = 0_i128;
    for digit in whole.bytes().chain(fraction.bytes()) {
        mantissa = mantissa
            .saturating_mul(10)
            .saturating_add((digit - b'0').into());
    }
    let mantissa = mantissa
        .saturating_mul(1 << multiplier.power_of_two)
        .unsigned_abs();

    let exponent = i64::from(multiplier.power_of_ten) + 9 - fraction.len() as i64;
    let factor = 10_u128.saturating_pow(exponent.unsigned_abs().min(40) as u32);
    let billionths = if exponent < 0 {
        mantissa.div_ceil(factor)
    } else {
        mantissa.saturating_mul(factor)
    };
    i128::try_from(billionths).unwrap_or(i128::MAX)
}

/// What a suffix stands for.
#[derive(Clone, Copy)]
struct Multiplier {
    power_of_two: u32,
    power_of_ten: i32,
}

impl Multiplier {
    fn of(suffix: &str) -> Option<Self> {
        Some(match suffix {
            "Ki" => Self::binary(10),
            "Mi" => Self::binary(20),
            "Gi" => Self::binary(30),
            "Ti" => Self::binary(40),
            "Pi" => Self::binary(50),
            "Ei" => Self::binary(60),
            "n" => Self::decimal(-9),
            "u" => Self::decimal(-6),
            "m" => Self::decimal(-3),
            "" => Self::decimal(0),
            "k" => Self::decimal(3),
            "M" => Self::decimal(6),
            "G" => Self::decimal(9),
            "T" => Self::decimal(12),
            "P" => Self::decimal(15),
            "E" => Self::decimal(18),
            _ => Self::decimal(suffix.strip_prefix(['e', 'E'])?.parse().ok()?),
        })
    }

    fn binary(power_of_two: u32) -> Self {
        Self {
            power_of_two,
            power_of_ten: 0,
        }
    }

    fn decimal(power_of_ten: i32) -> Self {
        Self {
            power_of_two: 0,
            power_of_ten,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Quantity, canonical};
    use crate::yaml::Document;

    fn parse(text: &str) -> Quantity {
        Quantity::parse(text).unwrap()
    }

    #[test]
    fn compares_across_suffixes() {
        assert_eq!(parse("0.1"), parse("100m"));
        assert_eq!(parse("1.5Ki"), parse("1536"));
        assert_eq!(parse("1e3"), parse("+1k"));

        assert!(parse("1G") < parse("1Gi"));
        assert!(parse("-1n") < parse("0"));
        assert!(parse("1e99") > parse("8Ei"));
    }

    #[test]
    fn writes_the_largest_suffix_of_the_same_family() {
        for (written, expected) in [
            ("0.5", "500m"),
            ("2000m", "2"),
            ("2000000000", "2G"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("0.5Ki", "512"),
            ("1000Mi", "1000Mi"),
            ("'12e4'", "120e3"),
            ("0Gi", "0"),
            ("'1.500'", "1.500"),
        ] {
            assert_eq!(canonical(Document::of(written).root()), expected);
        }
    }

    #[test]
    fn refuses_malformed_quantities() {
        for text in ["", "64MB", "1K", "1.1.M", "1 Gi", "1e", "1mi", "ten"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
