//! Kubernetes' functions on quantities, semantic versions and named formats.

use std::cmp::Ordering;
use std::rc::Rc;

use crate::base::go::version::{self, Version};
use crate::kube::cel::run::amount::Amount;
use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::value::CelValue;
use crate::kube::formats;
use crate::kube::names::Form;
use crate::kube::quantity;

const FORMATS: [&str; 13] = [
    "dns1123Label",
    "dns1123Subdomain",
    "dns1035Label",
    "dns1123LabelPrefix",
    "dns1123SubdomainPrefix",
    "dns1035LabelPrefix",
    "qualifiedName",
    "labelValue",
    "uri",
    "uuid",
    "byte",
    "date",
    "datetime",
];

/// About what the server pays to check ten bytes against its dearest format.
const PRICE_OF_A_FORMAT: usize = 300;

pub(super) fn call(
    name: &str,
    operands: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    use CelValue::{Bool, Double, Format, Int, Quantity, Semver, String};

    Ok(match (name, operands) {
        ("quantity", [String(text)]) => Quantity(Amount::parse(text)?),
        ("isQuantity", [String(text)]) => Bool(quantity::Quantity::parse(text).is_some()),
        ("sign", [Quantity(amount)]) => Int(amount.billionths.signum() as i64),
        ("isInteger", [Quantity(amount)]) => Bool(amount.as_integer().is_some()),
        ("asInteger", [Quantity(amount)]) => {
            let whole = amount.as_integer();
            Int(whole.ok_or(RunFailure::Error("a quantity is not written as an integer"))?)
        }
        ("asApproximateFloat", [Quantity(amount)]) => Double(amount.as_double()),
        ("add", [Quantity(left), right]) => Quantity(left.plus(amount_of(right)?)?),
        ("sub", [Quantity(left), right]) => Quantity(left.plus(amount_of(right)?.negated())?),
        (_, [Quantity(left), Quantity(right)]) => {
            comparison(name, left.billionths.cmp(&right.billionths))?
        }

        ("isSemver", [String(text), rest @ ..]) => Bool(parse_version(text, rest)?.is_some()),
        ("semver", [String(text), rest @ ..]) => {
            let parsed = parse_version(text, rest)?;
            Semver(Rc::new(
                parsed.ok_or(RunFailure::Error("a text is no semantic version"))?,
            ))
        }
        ("major", [Semver(version)]) => Int(version.major as i64),
        ("minor", [Semver(version)]) => Int(version.minor as i64),
        ("patch", [Semver(version)]) => Int(version.patch as i64),
        (_, [Semver(left), Semver(right)]) => comparison(name, left.cmp_precedence(right))?,

        ("format.named", [String(wanted)]) => CelValue::optional(format_named(wanted)),
        ("validate", [Format(format), String(text)]) => {
            budget.spend(PRICE_OF_A_FORMAT.saturating_mul(text.len() / 10 + 1))?;
            let messages = CelValue::Unknown("it reads the server's messages about a format");
            CelValue::optional((!has_format(text, format)).then_some(messages))
        }
        (_, []) => {
            let format = name.strip_prefix("format.").and_then(format_named);
            format.ok_or(RunFailure::NoOverload)?
        }
        _ => return Err(RunFailure::NoOverload),
    })
}

fn amount_of(value: &CelValue) -> RunResult<Amount> {
    match value {
        CelValue::Quantity(amount) => Ok(*amount),
        CelValue::Int(number) => Ok(Amount::of_integer(*number)),
        _ => Err(RunFailure::NoOverload),
    }
}

fn comparison(function: &str, order: Ordering) -> RunResult<CelValue> {
    match function {
        "isLessThan" => Ok(CelValue::Bool(order.is_lt())),
        "isGreaterThan" => Ok(CelValue::Bool(order.is_gt())),
        "compareTo" => Ok(CelValue::Int(order as i64)),
        _ => Err(RunFailure::NoOverload),
    }
}

/// A further argument says whether to take forms such as `v1.02`.
fn parse_version(text: &str, arguments: &[CelValue]) -> RunResult<Option<Version>> {
    match arguments {
        [] | [CelValue::Bool(false)] => Ok(version::strict(text)),
        [CelValue::Bool(true)] if text.trim() != text => Ok(None),
        [CelValue::Bool(true)] => Ok(version::lenient(text)),
        _ => Err(RunFailure::NoOverload),
    }
}

fn format_named(wanted: &str) -> Option<CelValue> {
    let name = FORMATS.into_iter().find(|name| *name == wanted)?;
    Some(CelValue::Format(name))
}

fn has_format(text: &str, format: &str) -> bool {
    if let Some(whole) = format.strip_suffix("Prefix") {
        // The server puts a letter in place of a final dash and of the byte before it.
        return match text.as_bytes() {
            [start @ .., _, b'-'] => {
                has_format(&format!("{}a", String::from_utf8_lossy(start)), whole)
            }
            _ => has_format(text, whole),
        };
    }

    match format {
        "dns1123Label" => Form::Label.accepts(text),
        "dns1123Subdomain" => Form::Subdomain.accepts(text),
        "dns1035Label" => Form::LetterLabel.accepts(text),
        "qualifiedName" => Form::QualifiedName.accepts(text),
        "labelValue" => Form::LabelValue.accepts(text),
        _ => formats::accepts(format, text),
    }
}
