//! Label selectors in their text form, as in `suite=a,name notin (b,c)`.

use super::names::Form;
use crate::base::wording::quote;

#[derive(Debug)]
pub(crate) struct Selector(Vec<(String, Test)>);

#[derive(Debug)]
enum Test {
    Exists,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

impl Selector {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut in_set = false;
        let separates = move |character| {
            in_set = (in_set || character == '(') && character != ')';
            character == ',' && !in_set
        };
        let terms = text.split(separates).filter(|_| !text.trim().is_empty());
        terms
            .map(|text| term(text.trim()))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn matches(&self, labels: &[(&str, &str)]) -> bool {
        self.0.iter().all(|(key, test)| {
            let value = labels
                .iter()
                .find(|(name, _)| name == key)
                .map(|&(_, value)| value);
            let is_among = |values: &[String]| {
                value.is_some_and(|value| values.iter().any(|listed| listed == value))
            };
            let number = value.and_then(|value| value.parse::<i64>().ok());
            match test {
                Test::Exists => value.is_some(),
                Test::Absent => value.is_none(),
                Test::In(values) => is_among(values),
                Test::NotIn(values) => !is_among(values),
                Test::Above(bound) => number.is_some_and(|number| number > *bound),
                Test::Below(bound) => number.is_some_and(|number| number < *bound),
            }
        })
    }
}

fn term(text: &str) -> Result<(String, Test), String> {
    if let Some(key) = text.strip_prefix('!') {
        return Ok((checked("key", Form::QualifiedName, key)?, Test::Absent));
    }
    let key_length = text
        .find(|next: char| next.is_whitespace() || "=!<>(".contains(next))
        .unwrap_or(text.len());
    let (key, rest) = (
        checked("key", Form::QualifiedName, &text[..key_length])?,
        text[key_length..].trim_start(),
    );
    let operator = ["==", "!=", "=", ">", "<", "notin", "in"]
        .into_iter()
        .find(|operator| rest.starts_with(operator));
    let operand = rest[operator.map_or(0, str::len)..].trim();
    let value = |text| checked("value", Form::LabelValue, text);
    let set = || -> Result<Vec<String>, String> {
        let inside = operand
            .strip_prefix('(')
            .and_then(|operand| operand.strip_suffix(')'));
        inside
            .ok_or_else(|| format!("{} needs its values in parentheses", quote(text)))?
            .split(',')
            .map(value)
            .collect()
    };
    let number = || {
        value(operand)?
            .parse()
            .map_err(|_| format!("{} needs a whole number", quote(text)))
    };
    let test = match operator {
        None if rest.is_empty() => Test::Exists,
        None => {
            return Err(format!(
                "{} has no operator such as `=`, `!=` or `in`",
                quote(text)
            ));
        }
        Some("!=") => Test::NotIn(vec![value(operand)?]),
        Some(">") => Test::Above(number()?),
        Some("<") => Test::Below(number()?),
        Some("in") => Test::In(set()?),
        Some("notin") => Test::NotIn(set()?),
        Some(_) => Test::In(vec![value(operand)?]),
    };
    Ok((key, test))
}

fn checked(role: &str, form: Form, text: &str) -> Result<String, String> {
    let text = text.trim();
    form.fault(text).map_or_else(
        || Ok(text.to_owned()),
        |fault| Err(format!("the {role} {} {fault}", quote(text))),
    )
}

#[cfg(test)]
mod tests {
    use super::Selector;

    #[test]
    fn every_term_must_hold() {
        let labels = [("name", "a"), ("rank", "5")];
        for (text, expected) in [
            ("name=a", true),
            (" name == a , rank ", true),
            ("name in (b, a),!suite", true),
            ("suite!=x,suite notin(x)", true),
            ("rank>4,rank<6", true),
            ("name=a,name=b", false),
            ("name=", false),
            ("name>1", false),
            ("name in ()", false),
        ] {
            assert_eq!(
                Selector::parse(text).unwrap().matches(&labels),
                expected,
                "{text}"
            );
        }
        assert!(Selector::parse("  ").unwrap().is_empty());
    }

    #[test]
    fn refuses_malformed_selectors() {
        for text in [
            "=a", "a=b c", "a,", "a in b", "a in (b", "a>x", "!a=b", "a b", "a===b",
        ] {
            assert!(Selector::parse(text).is_err(), "{text}");
        }
    }
}
