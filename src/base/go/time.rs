//! Dates and RFC 3339 timestamps.

/// Days since 1970-01-01 of `YYYY-MM-DD`.
pub(crate) fn parse_date(text: &str) -> Option<i64> {
    let [year, month, day] = numbers(text, '-', [4, 2, 2])?;
    if !(1..=12).contains(&month) || !(1..=days_in_month(year, month)).contains(&day) {
        return None;
    }
    let before_year =
        |year: i64| 365 * year + (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
    let before_month: i64 = (1..month).map(|earlier| days_in_month(year, earlier)).sum();
    Some(before_year(year) - before_year(1970) + before_month + day - 1)
}

/// Seconds since 1970 of a timestamp such as `2024-05-01T12:00:00.5+02:00`, without the fraction.
pub(crate) fn parse_timestamp(text: &str) -> Option<i64> {
    let (date, rest) = text.split_once('T')?;
    let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-'])?);
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let [hour, minute, second] = numbers(clock, ':', [2, 2, 2])?;
    let offset = match zone.split_at(1) {
        ("Z", "") => 0,
        ("Z", _) => return None,
        (sign, offset) => {
            let [hours, minutes] = numbers(offset, ':', [2, 2])
                .filter(|&[hours, minutes]| hours <= 24 && minutes <= 60)?;
            (hours * 60 + minutes) * if sign == "-" { -60 } else { 60 }
        }
    };
    (is_digits(fraction) && hour < 24 && minute < 60 && second < 60).then_some(())?;
    Some(parse_date(date)? * 86_400 + hour * 3600 + minute * 60 + second - offset)
}

/// The timestamp in UTC of a number of seconds since 1970.
pub(crate) fn format_timestamp(seconds: u32) -> String {
    let (mut day, clock) = (i64::from(seconds / 86_400), seconds % 86_400);
    let (mut year, mut month) = (1970, 1);
    while day >= days_in_month(year, month) {
        day -= days_in_month(year, month);
        (year, month) = if month == 12 {
            (year + 1, 1)
        } else {
            (year, month + 1)
        };
    }
    format!(
        "{year}-{month:02}-{:02}T{:02}:{:02}:{:02}Z",
        day + 1,
        clock / 3600,
        clock / 60 % 60,
        clock % 60
    )
}

fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i64; N]> {
    let mut parts = text.split(separator);
    let mut values = [0; N];
    for (value, width) in values.iter_mut().zip(widths) {
        *value = parts
            .next()
            .filter(|part| part.len() == width && is_digits(part))?
            .parse()
            .ok()?;
    }
    parts.next().is_none().then_some(values)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_timestamps() {
        assert_eq!(
            parse_timestamp("2023-11-15T00:13:20.25+02:00"),
            Some(1_700_000_000)
        );
        assert_eq!(format_timestamp(1_700_000_000), "2023-11-14T22:13:20Z");
        for seconds in [0, 951_782_400, u32::MAX] {
            assert_eq!(
                parse_timestamp(&format_timestamp(seconds)),
                Some(seconds.into())
            );
        }
        for text in [
            "",
            "null",
            "2023-02-29T00:00:00Z",
            "2023-01-01 00:00:00Z",
            "2023-01-01T00:00:00",
            "2023-01-01",
        ] {
            assert_eq!(parse_timestamp(text), None, "{text}");
        }
    }
}
