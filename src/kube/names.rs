//! The forms that Kubernetes requires of names.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Subdomain,
    Label,
    PortName,
    /// A key of a ConfigMap or a Secret.
    DataKey,
    /// An RFC 1035 label.
    LetterLabel,
    LabelValue,
    QualifiedName,
}

impl Form {
    pub(crate) fn accepts(self, text: &str) -> bool {
        self.fault(text).is_none()
    }

    /// What is wrong, to follow the name in a sentence.
    pub(crate) fn fault(self, text: &str) -> Option<String> {
        let (valid, longest, form) = match self {
            Self::Subdomain => (
                text.split('.').all(is_label),
                253,
                "lower-case letters, digits, `-` and `.`, with a letter or digit at each end and around each dot",
            ),
            Self::Label => (
                is_label(text),
                63,
                "lower-case letters, digits and `-`, with a letter or digit at each end",
            ),
            Self::PortName => (
                is_label(text)
                    && !text.contains("--")
                    && text.contains(|character: char| character.is_ascii_lowercase()),
                15,
                "lower-case letters, digits and single `-`, and at least one letter",
            ),
            Self::DataKey => (
                !matches!(text, "" | ".")
                    && !text.starts_with("..")
                    && text
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)),
                253,
                "letters, digits, `-`, `_` and `.`",
            ),
            Self::LetterLabel => (
                is_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase()),
                63,
                "lower-case letters, digits and `-`, start with a letter and end with a letter or digit",
            ),
            Self::LabelValue => (
                text.is_empty() || is_word(text, |byte| byte.is_ascii_alphanumeric(), b"-_."),
                63,
                "letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
            ),
            Self::QualifiedName => return qualified_name_fault(text),
        };
        if !valid {
            Some(if text.is_empty() {
                "is empty".into()
            } else {
                format!("must hold only {form}")
            })
        } else {
            (text.len() > longest).then(|| {
                format!(
                    "is {} characters long, where the most is {longest}",
                    text.len()
                )
            })
        }
    }
}

fn qualified_name_fault(text: &str) -> Option<String> {
    let (prefix, name) = text
        .split_once('/')
        .map_or((None, text), |(prefix, name)| (Some(prefix), name));
    if let Some(fault) = prefix.and_then(|prefix| Form::Subdomain.fault(prefix)) {
        return Some(format!("has a prefix that {fault}"));
    }
    let fault = if name.is_empty() {
        Some("is empty".into())
    } else {
        Form::LabelValue.fault(name)
    }?;
    Some(if prefix.is_some() {
        format!("has a name after its `/` that {fault}")
    } else {
        fault
    })
}

fn is_label(text: &str) -> bool {
    is_word(
        text,
        |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(),
        b"-",
    )
}

/// Non-empty, of `plain` bytes, with `inner` ones allowed away from the ends.
fn is_word(text: &str, plain: fn(u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    [bytes.first(), bytes.last()]
        .into_iter()
        .all(|end| end.is_some_and(|&byte| plain(byte)))
        && bytes
            .iter()
            .all(|&byte| plain(byte) || inner.contains(&byte))
}

/// Go's `unicode.IsPrint`, less its table of unassigned characters.
pub(crate) fn is_printable(text: &str) -> bool {
    let is_format = |character| matches!(character, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}');
    text.chars().all(|character| {
        character == ' '
            || !(character.is_control() || character.is_whitespace() || is_format(character))
    })
}

#[cfg(test)]
mod tests {
    use super::Form::*;

    #[test]
    fn each_form_has_its_own_alphabet_and_length() {
        let long = "a".repeat(64);
        for (form, good, bad) in [
            (
                Subdomain,
                &["a", "1.b-c", &long][..],
                &["", "A", "a..b", "a.-b", "a+b"][..],
            ),
            (LetterLabel, &["v1", "a-b"], &["", "1a", "a.b", "a-", &long]),
            (LabelValue, &["", "A_b.c"], &["-a", "a b", "é", &long]),
            (
                QualifiedName,
                &["A", "a.io/B_c"],
                &["", "/a", "a/", "A.io/b", "a/b/c"],
            ),
        ] {
            good.iter()
                .for_each(|text| assert!(form.accepts(text), "{form:?} {text}"));
            bad.iter()
                .for_each(|text| assert!(!form.accepts(text), "{form:?} {text}"));
        }
    }
}
