//! Dates and RFC 3339 timestamps.

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const EPOCH_YEAR: i64 = 1970;

/// Days since 1970-01-01 of `YYYY-MM-DD`.
pub(crate) fn parse_date(text: &str) -> Option<i64> {
    let [year, month, day] = numbers(text, '-', [4, 2, 2])?;
    if !(1..=12).contains(&month) || !(1..=days_in_month(year, month)).contains(&day) {
        return None;
    }

    let before_year = days_before_year(year) - days_before_year(EPOCH_YEAR);
    let before_month: i64 = (1..month).map(|earlier| days_in_month(year, earlier)).sum();
    Some(before_year + before_month + day - 1)
}

/// Seconds since 1970 of a timestamp such as `2024-05-01T12:00:00.5+02:00`, without the fraction.
pub(crate) fn parse_timestamp(text: &str) -> Option<i64> {
    let (date, time) = text.split_once('T')?;
    let zone_start = time.find(['Z', '+', '-'])?;
    let (clock, zone) = time.split_at(zone_start);

    Some(parse_date(date)? * DAY + parse_clock(clock)? - parse_zone(zone)?)
}

/// Whole seconds since midnight of `HH:MM:SS`, which a fraction may follow.
fn parse_clock(text: &str) -> Option<i64> {
    let (clock, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    let [hour, minute, second] = numbers(clock, ':', [2, 2, 2])?;

    if !is_digits(fraction) || hour >= 24 || minute >= 60 || second >= 60 {
        return None;
    }
    Some(hour * HOUR + minute * MINUTE + second)
}

/// Seconds ahead of UTC of `Z`, `+HH:MM` or `-HH:MM`.
fn parse_zone(zone: &str) -> Option<i64> {
    let (sign, offset) = match zone.split_at_checked(1)? {
        ("Z", "") => return Some(0),
        ("+", offset) => (1, offset),
        ("-", offset) => (-1, offset),
        _ => return None,
    };

    // Go lets both go one past their range.
    let [hours, minutes] = numbers(offset, ':', [2, 2])?;
    if hours > 24 || minutes > 60 {
        return None;
    }
    Some(sign * (hours * HOUR + minutes * MINUTE))
}

/// The timestamp in UTC of a number of seconds since 1970.
pub(crate) fn format_timestamp(seconds: u32) -> String {
    let seconds = i64::from(seconds);

    let mut year = EPOCH_YEAR;
    let mut month = 1;
    let mut day = 1 + seconds / DAY;
    while day > days_in_month(year, month) {
        day -= days_in_month(year, month);
        month += 1;
        if month > 12 {
            month = 1;
            year += 1;
        }
    }

    let hour = seconds % DAY / HOUR;
    let minute = seconds % HOUR / MINUTE;
    let second = seconds % MINUTE;
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}Z")
}

/// Days from the start of the year 0 to the start of `year`.
fn days_before_year(year: i64) -> i64 {
    let leap_years = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
    365 * year + leap_years
}

fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 if is_leap_year(year) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

fn is_leap_year(year: i64) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

/// Reads numbers with exactly these counts of digits, and a separator between them.
fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i64; N]> {
    let mut parts = text.split(separator);

    let mut values = [0; N];
    for (value, width) in values.iter_mut().zip(widths) {
        let part = parts.next()?;
        if part.len() != width || !is_digits(part) {
            return None;
        }
        *value = part.parse().ok()?;
    }

    if parts.next().is_some() {
        return None;
    }
    Some(values)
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
