//! Timestamps and durations: reading them, writing them, and the calendar.

use std::fmt;

use crate::base::go::time;

pub(super) const SECOND: i64 = 1_000_000_000;
pub(super) const MINUTE: i64 = 60 * SECOND;
pub(super) const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// The seconds since 1970 of the years 1 to 9999.
const SECONDS_IN_RANGE: std::ops::Range<i128> = -62_135_596_800..253_402_300_800;

/// A timestamp.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moment {
    /// Since 1970.
    pub(super) nanos: i128,
    /// The seconds by which its zone is ahead of UTC.
    pub(super) offset: i64,
}

/// What a calendar and a clock show at a moment.
pub(super) struct CalendarReading {
    pub(super) year: i64,
    /// From 1.
    pub(super) month: i64,
    /// From 1.
    pub(super) day: i64,
    /// From 0.
    pub(super) day_of_year: i64,
    /// From 0, which is Sunday.
    pub(super) weekday: i64,
    pub(super) nanos_of_day: i64,
}

impl Moment {
    /// `None` outside the years that CEL allows.
    pub(super) fn new(nanos: i128, offset: i64) -> Option<Self> {
        let seconds = nanos.div_euclid(SECOND.into());
        SECONDS_IN_RANGE
            .contains(&seconds)
            .then_some(Self { nanos, offset })
    }

    pub(crate) fn parse_date(text: &str) -> Option<Self> {
        Self::new(i128::from(time::parse_date(text)?) * i128::from(DAY), 0)
    }

    /// Reads RFC 3339. As in Go, the hour may have one digit.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (date, rest) = text.split_once('T')?;
        let (clock, zone) = rest.split_at(rest.find(['Z', '+', '-'])?);
        let padding = if clock.find(':') == Some(1) { "0" } else { "" };

        let seconds = time::parse_timestamp(&format!("{date}T{padding}{clock}{zone}"))?;
        let offset = -time::parse_timestamp(&format!("1970-01-01T00:00:00{zone}"))?;
        let (_, fraction) = clock.split_once(['.', ',']).unwrap_or_default();
        let nanos: i128 = format!("{fraction:0<9.9}").parse().ok()?;
        Self::new(i128::from(seconds) * i128::from(SECOND) + nanos, offset)
    }

    pub(super) fn seconds(self) -> i64 {
        self.nanos.div_euclid(SECOND.into()) as i64
    }

    /// In its own zone.
    pub(super) fn reading(self) -> CalendarReading {
        let local = self.nanos + i128::from(self.offset) * i128::from(SECOND);
        let days = local.div_euclid(DAY.into()) as i64;

        // The guess is never too early, and at most a few years too late.
        let mut year = 1971 + (days * 400).div_euclid(146_097);
        while first_day_of(year) > days {
            year -= 1;
        }
        let day_of_year = days - first_day_of(year);

        let february = first_day_of(year + 1) - first_day_of(year) - 337;
        let mut month = 1;
        let mut day = day_of_year + 1;
        for length in [31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30] {
            if day <= length {
                break;
            }
            day -= length;
            month += 1;
        }

        CalendarReading {
            year,
            month,
            day,
            day_of_year,
            // 1970 began on a Thursday.
            weekday: (days + 4).rem_euclid(7),
            nanos_of_day: local.rem_euclid(DAY.into()) as i64,
        }
    }
}

/// In days since 1970.
fn first_day_of(year: i64) -> i64 {
    let past = year - 1;
    365 * past + past.div_euclid(4) - past.div_euclid(100) + past.div_euclid(400) - 719_162
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reading = self.reading();
        let nanos = reading.nanos_of_day;
        write!(
            f,
            "{:04}-{:02}-{:02}T{:02}:{:02}:{:02}",
            reading.year,
            reading.month,
            reading.day,
            nanos / HOUR,
            nanos % HOUR / MINUTE,
            nanos % MINUTE / SECOND
        )?;

        let fraction = format!(".{:09}", nanos % SECOND);
        f.write_str(fraction.trim_end_matches('0').trim_end_matches('.'))?;

        let minutes = self.offset.abs() / 60;
        match self.offset {
            0 => f.write_str("Z"),
            1.. => write!(f, "+{:02}:{:02}", minutes / 60, minutes % 60),
            _ => write!(f, "-{:02}:{:02}", minutes / 60, minutes % 60),
        }
    }
}

/// The nanoseconds of a duration in Go's form, such as `-1h30.5m`.
pub(super) fn parse_duration(text: &str) -> Option<i64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }

    let is_of_number = |next: char| next.is_ascii_digit() || next == '.';
    let mut total = 0_i128;
    loop {
        let (number, after) = rest.split_at(rest.find(|next| !is_of_number(next))?);
        let (unit, after) = after.split_at(after.find(is_of_number).unwrap_or(after.len()));
        total += times_unit(number, go_unit(unit)?)?;
        if total > 1 << 63 {
            return None;
        }

        rest = after;
        if rest.is_empty() {
            let sign = if text.starts_with('-') { -1 } else { 1 };
            return i64::try_from(sign * total).ok();
        }
    }
}

fn times_unit(number: &str, unit: i64) -> Option<i128> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
        return None;
    }

    let whole: u64 = format!("0{whole}").parse().ok()?;
    let fraction: i128 = format!("{fraction:0<18.18}").parse().ok()?;
    let unit = i128::from(unit);
    Some(i128::from(whole) * unit + fraction * unit / 10_i128.pow(18))
}

fn go_unit(name: &str) -> Option<i64> {
    Some(match name {
        "ns" => 1,
        "us" | "µs" | "μs" => 1_000,
        "ms" => 1_000_000,
        "s" => SECOND,
        "m" => MINUTE,
        "h" => HOUR,
        _ => return None,
    })
}

/// The nanoseconds of a field of the format `duration`, which may also be as loose as `3 days`.
pub(crate) fn parse_schema_duration(text: &str) -> Option<i64> {
    if let Some(nanos) = parse_duration(text) {
        return Some(nanos);
    }

    let mut total = None;
    let mut rest = text;
    while let Some(start) = rest.find(|next: char| next.is_ascii_digit()) {
        let from_number = &rest[start..];
        rest = from_number.trim_start_matches(|next: char| next.is_ascii_digit());
        let number: i64 = from_number[..from_number.len() - rest.len()].parse().ok()?;

        let mut words = rest.trim_start().split(|next: char| !next.is_alphabetic());
        if let Some(unit) = loose_unit(&words.next()?.to_lowercase()) {
            total = Some(number.checked_mul(unit)?.checked_add(total.unwrap_or(0))?);
        }
    }
    total
}

fn loose_unit(word: &str) -> Option<i64> {
    const STARTS: [(&str, i64); 8] = [
        ("nano", 1),
        ("micro", 1_000),
        ("milli", 1_000_000),
        ("sec", SECOND),
        ("min", MINUTE),
        ("hour", HOUR),
        ("day", DAY),
        ("week", 7 * DAY),
    ];
    if let Some((_, unit)) = STARTS.iter().find(|(start, _)| word.starts_with(start)) {
        return Some(*unit);
    }

    match word {
        "hr" => Some(HOUR),
        "d" => Some(DAY),
        "w" | "wk" => Some(7 * DAY),
        _ => go_unit(word),
    }
}
