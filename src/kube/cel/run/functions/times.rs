//! Arithmetic on timestamps and durations, and their parts.

use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::moment::{HOUR, MINUTE, Moment, SECOND};
use crate::kube::cel::run::value::CelValue;

const MILLISECOND: i64 = SECOND / 1000;
const OVERFLOW: RunFailure = RunFailure::Error("a time is out of range");

pub(super) fn call(name: &str, operands: &[CelValue], _: &mut RunBudget) -> RunResult<CelValue> {
    use CelValue::{Duration, Int, String, Timestamp};

    Ok(match (name, operands) {
        ("_+_", [Duration(left), Duration(right)]) => {
            Duration(left.checked_add(*right).ok_or(OVERFLOW)?)
        }
        ("_-_", [Duration(left), Duration(right)]) => {
            Duration(left.checked_sub(*right).ok_or(OVERFLOW)?)
        }
        ("_+_", [Timestamp(moment), Duration(nanos)] | [Duration(nanos), Timestamp(moment)]) => {
            later(*moment, i128::from(*nanos))?
        }
        ("_-_", [Timestamp(moment), Duration(nanos)]) => later(*moment, -i128::from(*nanos))?,
        ("_-_", [Timestamp(left), Timestamp(right)]) => {
            Duration((left.nanos - right.nanos).try_into().or(Err(OVERFLOW))?)
        }

        ("getHours", [Duration(nanos)]) => Int(nanos / HOUR),
        ("getMinutes", [Duration(nanos)]) => Int(nanos / MINUTE),
        ("getSeconds", [Duration(nanos)]) => Int(nanos / SECOND),
        ("getMilliseconds", [Duration(nanos)]) => Int(nanos / MILLISECOND),
        (_, [Timestamp(moment)]) => Int(part(name, *moment, 0)?),
        (_, [Timestamp(moment), String(zone)]) if name.starts_with("get") => {
            Int(part(name, *moment, offset_of(zone)?)?)
        }
        _ => return Err(RunFailure::NoOverload),
    })
}

fn later(moment: Moment, nanos: i128) -> RunResult<CelValue> {
    let moved = Moment::new(moment.nanos + nanos, moment.offset).ok_or(OVERFLOW)?;
    Ok(CelValue::Timestamp(moved))
}

fn part(function: &str, moment: Moment, offset: i64) -> RunResult<i64> {
    let reading = Moment { offset, ..moment }.reading();
    Ok(match function {
        "getFullYear" => reading.year,
        "getMonth" => reading.month - 1,
        "getDate" => reading.day,
        "getDayOfMonth" => reading.day - 1,
        "getDayOfYear" => reading.day_of_year,
        "getDayOfWeek" => reading.weekday,
        "getHours" => reading.nanos_of_day / HOUR,
        "getMinutes" => reading.nanos_of_day % HOUR / MINUTE,
        "getSeconds" => reading.nanos_of_day % MINUTE / SECOND,
        "getMilliseconds" => reading.nanos_of_day % SECOND / MILLISECOND,
        _ => return Err(RunFailure::NoOverload),
    })
}

/// The seconds by which a zone such as `-03:30` is ahead of UTC.
fn offset_of(zone: &str) -> RunResult<i64> {
    if matches!(zone, "" | "UTC") {
        return Ok(0);
    }
    let Some((hours, minutes)) = zone.split_once(':') else {
        return Err(RunFailure::Unknown(
            "a named time zone depends on the server's database",
        ));
    };

    let (Ok(hours), Ok(minutes)) = (hours.parse::<i32>(), minutes.parse::<i32>()) else {
        return Err(RunFailure::Error("a time zone is malformed"));
    };
    let sign = if zone.starts_with('-') { -1 } else { 1 };
    Ok(i64::from(hours) * 3600 + sign * i64::from(minutes) * 60)
}
