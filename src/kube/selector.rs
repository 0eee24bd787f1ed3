//! Label selectors in their text form, as in `suite=a,name notin (b,c)`.

use std::fmt;

use super::names::Form;
use crate::base::wording::quote;

/// Terms that must all hold.
#[derive(Debug)]
pub(crate) struct Selector {
    terms: Vec<SelectorTerm>,
}

impl Selector {
    pub(crate) fn parse(text: &str) -> Result<Self, SelectorError> {
        let mut terms = Vec::new();
        if !text.trim().is_empty() {
            for term in split_terms(text) {
                terms.push(SelectorTerm::parse(term.trim())?);
            }
        }
        Ok(Self { terms })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// `labels` are pairs of a key and a value.
    pub(crate) fn matches(&self, labels: &[(&str, &str)]) -> bool {
        self.terms.iter().all(|term| {
            let label = labels.iter().find(|(key, _)| *key == term.key);
            term.test.holds_for(label.map(|(_, value)| *value))
        })
    }
}

/// Splits at the commas that are outside parentheses.
fn split_terms(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_set = false;
    text.split(move |character| {
        match character {
            '(' => is_in_set = true,
            ')' => is_in_set = false,
            _ => {}
        }
        character == ',' && !is_in_set
    })
}

/// A demand on one label.
#[derive(Debug)]
struct SelectorTerm {
    key: String,
    test: LabelTest,
}

impl SelectorTerm {
    fn parse(text: &str) -> Result<Self, SelectorError> {
        if let Some(key) = text.strip_prefix('!') {
            return Ok(Self {
                key: parse_key(key)?,
                test: LabelTest::Absent,
            });
        }

        let key_length = text
            .find(|next: char| next.is_whitespace() || "=!<>(".contains(next))
            .unwrap_or(text.len());
        let (key, rest) = text.split_at(key_length);
        Ok(Self {
            key: parse_key(key)?,
            test: LabelTest::parse(rest.trim_start(), text)?,
        })
    }
}

#[derive(Debug)]
enum LabelTest {
    Exists,
    Absent,
    In(Vec<String>),
    NotIn(Vec<String>),
    Above(i64),
    Below(i64),
}

impl LabelTest {
    /// Reads what follows a key. The whole `term` is for errors.
    fn parse(text: &str, term: &str) -> Result<Self, SelectorError> {
        if text.is_empty() {
            Ok(Self::Exists)
        } else if let Some(value) = text.strip_prefix("==").or(text.strip_prefix('=')) {
            Ok(Self::In(vec![parse_value(value)?]))
        } else if let Some(value) = text.strip_prefix("!=") {
            Ok(Self::NotIn(vec![parse_value(value)?]))
        } else if let Some(bound) = text.strip_prefix('>') {
            Ok(Self::Above(parse_number(bound, term)?))
        } else if let Some(bound) = text.strip_prefix('<') {
            Ok(Self::Below(parse_number(bound, term)?))
        } else if let Some(set) = text.strip_prefix("notin") {
            Ok(Self::NotIn(parse_set(set, term)?))
        } else if let Some(set) = text.strip_prefix("in") {
            Ok(Self::In(parse_set(set, term)?))
        } else {
            Err(SelectorError::NoOperator(term.to_owned()))
        }
    }

    /// `value` is `None` if there is no such label.
    fn holds_for(&self, value: Option<&str>) -> bool {
        let Some(value) = value else {
            return matches!(self, Self::Absent | Self::NotIn(_));
        };
        match self {
            Self::Exists => true,
            Self::Absent => false,
            Self::In(values) => values.iter().any(|listed| listed == value),
            Self::NotIn(values) => values.iter().all(|listed| listed != value),
            Self::Above(bound) => value.parse().is_ok_and(|number: i64| number > *bound),
            Self::Below(bound) => value.parse().is_ok_and(|number: i64| number < *bound),
        }
    }
}

fn parse_key(text: &str) -> Result<String, SelectorError> {
    let key = text.trim().to_owned();
    match Form::QualifiedName.fault(&key) {
        Some(fault) => Err(SelectorError::Key { key, fault }),
        None => Ok(key),
    }
}

fn parse_value(text: &str) -> Result<String, SelectorError> {
    let value = text.trim().to_owned();
    match Form::LabelValue.fault(&value) {
        Some(fault) => Err(SelectorError::Value { value, fault }),
        None => Ok(value),
    }
}

fn parse_number(text: &str, term: &str) -> Result<i64, SelectorError> {
    parse_value(text)?
        .parse()
        .map_err(|_| SelectorError::NoNumber(term.to_owned()))
}

fn parse_set(text: &str, term: &str) -> Result<Vec<String>, SelectorError> {
    let values = text
        .trim()
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .ok_or_else(|| SelectorError::NoParentheses(term.to_owned()))?;
    values.split(',').map(parse_value).collect()
}

/// Why a text is no selector. The last three hold the term at fault.
#[derive(Debug)]
pub(crate) enum SelectorError {
    Key { key: String, fault: String },
    Value { value: String, fault: String },
    NoOperator(String),
    NoParentheses(String),
    NoNumber(String),
}

impl fmt::Display for SelectorError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key { key, fault } => write!(f, "the key {} {fault}", quote(key)),
            Self::Value { value, fault } => write!(f, "the value {} {fault}", quote(value)),
            Self::NoOperator(term) => write!(
                f,
                "{} has no operator such as `=`, `!=` or `in`",
                quote(term)
            ),
            Self::NoParentheses(term) => {
                write!(f, "{} needs its values in parentheses", quote(term))
            }
            Self::NoNumber(term) => write!(f, "{} needs a whole number", quote(term)),
        }
    }
}

impl std::error::Error for SelectorError {}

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
            let selector = Selector::parse(text).unwrap();
            assert_eq!(selector.matches(&labels), expected, "{text}");
        }
    }

    #[test]
    fn blank_text_has_no_terms() {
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
