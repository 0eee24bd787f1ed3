//! Comparisons, arithmetic, and the functions on optionals.

use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::value::CelValue;

const OVERFLOW: RunFailure = RunFailure::Error("a number overflows");

pub(super) fn call(
    name: &str,
    operands: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    use CelValue::{Bool, Double, Int, Map, Optional, Uint};

    Ok(match (name, operands) {
        ("!_", [Bool(truth)]) => Bool(!truth),
        ("_==_", [left, right]) => Bool(left.equals(right, budget)?),
        ("_!=_", [left, right]) => Bool(!left.is_same(right, budget)?),
        ("_<_", [left, right]) => Bool(left.compare(right, budget)?.is_lt()),
        ("_<=_", [left, right]) => Bool(left.compare(right, budget)?.is_le()),
        ("_>_", [left, right]) => Bool(left.compare(right, budget)?.is_gt()),
        ("_>=_", [left, right]) => Bool(left.compare(right, budget)?.is_ge()),
        ("@in", [key, Map(map)]) => Bool(map.get(key).is_some()),
        ("size", [Map(map)]) => CelValue::count(map.entries().len()),

        ("-_", [Int(number)]) => Int(number.checked_neg().ok_or(OVERFLOW)?),
        ("-_", [Double(number)]) => Double(-number),
        // The quotient overflows, and the server does not go on to the remainder.
        ("_%_", [Int(i64::MIN), Int(-1)]) => return Err(OVERFLOW),
        (_, [Int(left), Int(right)]) => {
            let exact = whole_arithmetic(name, (*left).into(), (*right).into())?;
            Int(exact.try_into().or(Err(OVERFLOW))?)
        }
        (_, [Uint(left), Uint(right)]) => {
            let exact = whole_arithmetic(name, (*left).into(), (*right).into())?;
            Uint(exact.try_into().or(Err(OVERFLOW))?)
        }
        ("_+_", [Double(left), Double(right)]) => Double(left + right),
        ("_-_", [Double(left), Double(right)]) => Double(left - right),
        ("_*_", [Double(left), Double(right)]) => Double(left * right),
        ("_/_", [Double(left), Double(right)]) => Double(left / right),

        ("optional.none", []) => Optional(None),
        ("optional.ofNonZeroValue", [value]) if is_zero(value) => Optional(None),
        ("optional.of" | "optional.ofNonZeroValue", [value]) => {
            CelValue::optional(Some(value.clone()))
        }
        ("hasValue", [Optional(inner)]) => Bool(inner.is_some()),
        ("value", [Optional(Some(inner))]) => CelValue::clone(inner),
        ("value", [Optional(None)]) => return Err(RunFailure::Error("an optional has no value")),
        _ => return Err(RunFailure::NoOverload),
    })
}

fn whole_arithmetic(operator: &str, left: i128, right: i128) -> RunResult<i128> {
    match operator {
        "_+_" => Ok(left + right),
        "_-_" => Ok(left - right),
        "_*_" => left.checked_mul(right).ok_or(OVERFLOW),
        "_/_" | "_%_" if right == 0 => Err(RunFailure::Error("it divides by zero")),
        "_/_" => Ok(left / right),
        "_%_" => Ok(left % right),
        _ => Err(RunFailure::NoOverload),
    }
}

fn is_zero(value: &CelValue) -> bool {
    /// Go's zero of time is the start of the year 1.
    const FIRST_NANOSECOND: i128 = -62_135_596_800_000_000_000;

    match value {
        CelValue::Null | CelValue::Bool(false) | CelValue::Duration(0) => true,
        CelValue::String(_) | CelValue::Bytes(_) => value.text_length() == 0,
        CelValue::List(list) => list.items.is_empty() && !list.is_from_resource,
        CelValue::Map(map) => map.entries().len() == 0 && !map.is_from_resource,
        CelValue::Timestamp(moment) => moment.nanos == FIRST_NANOSECOND,
        _ => value.whole_number() == Some(0),
    }
}
