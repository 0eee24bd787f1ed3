//! Resource quantities such as `64Mi` and `10m`.

/// A quantity in billionths, the finest that Kubernetes keeps. It saturates far beyond any real amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Quantity(i128);

impl Quantity {
    pub(crate) fn is_negative(self) -> bool {
        self.0 < 0
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_length = unsigned
            .find(|next: char| !next.is_ascii_digit() && next != '.')
            .unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(number_length);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if text.is_empty() || fraction.contains('.') {
            return None;
        }
        let (power_of_two, power_of_ten) = scale(suffix)?;
        let fraction = &fraction[..fraction.len().min(18)];
        let digits = whole.bytes().chain(fraction.bytes());
        let mantissa = digits.fold(0_i128, |sum, digit| {
            sum.saturating_mul(10).saturating_add((digit - b'0').into())
        });
        let magnitude = mantissa.saturating_mul(1 << power_of_two).unsigned_abs();
        let exponent = i64::from(power_of_ten) + 9 - fraction.len() as i64;
        let factor = 10_u128.saturating_pow(exponent.unsigned_abs().min(40) as u32);
        let billionths = if exponent < 0 {
            magnitude.div_ceil(factor)
        } else {
            magnitude.saturating_mul(factor)
        };
        let billionths = i128::try_from(billionths).unwrap_or(i128::MAX);
        Some(Self(if text.starts_with('-') {
            -billionths
        } else {
            billionths
        }))
    }
}

/// The powers of two and of ten that a suffix stands for.
fn scale(suffix: &str) -> Option<(u32, i32)> {
    if let Some(position) = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
        .iter()
        .position(|known| *known == suffix)
    {
        return Some((10 * (position as u32 + 1), 0));
    }
    match ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
        .iter()
        .position(|known| *known == suffix)
    {
        Some(position) => Some((0, 3 * position as i32 - 9)),
        None => Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::Quantity;

    #[test]
    fn compares_across_suffixes() {
        let parse = |text| Quantity::parse(text).unwrap();
        assert_eq!(parse("0.1"), parse("100m"));
        assert_eq!(parse("1.5Ki"), parse("1536"));
        assert_eq!(parse("1e3"), parse("+1k"));
        assert!(
            parse("1G") < parse("1Gi") && parse("-1n") < parse("0") && parse("1e99") > parse("8Ei")
        );
        for text in ["", "64MB", "1K", "1.1.M", "1 Gi", "1e", "1mi", "ten"] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }
}
