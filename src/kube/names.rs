//! The forms that Kubernetes requires of names.

/// A form of name: its alphabet and its greatest length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Labels joined by dots (RFC 1123). Most objects have such a name.
    Subdomain,
    /// A subdomain that may also end in `-`, since more is to follow.
    NamePrefix,
    /// A name that only has to fit into a URL, such as a role's.
    PathSegment,
    /// One part of a domain name (RFC 1123), such as a namespace's or a container's name.
    Label,
    PortName,
    /// A key of a ConfigMap or a Secret.
    DataKey,
    /// A label that starts with a letter (RFC 1035).
    LetterLabel,
    /// The value of one of an object's `labels`.
    LabelValue,
    /// A name, perhaps after a subdomain and a `/`: the key of a label or an annotation.
    QualifiedName,
}

impl Form {
    pub(crate) fn accepts(self, text: &str) -> bool {
        self.fault(text).is_none()
    }

    /// What is wrong, to follow the name in a sentence.
    pub(crate) fn fault(self, text: &str) -> Option<String> {
        let spelling = match self {
            Self::Subdomain => &SUBDOMAIN,
            Self::NamePrefix => &NAME_PREFIX,
            Self::PathSegment => &PATH_SEGMENT,
            Self::Label => &LABEL,
            Self::PortName => &PORT_NAME,
            Self::DataKey => &DATA_KEY,
            Self::LetterLabel => &LETTER_LABEL,
            Self::LabelValue => &LABEL_VALUE,
            Self::QualifiedName => return qualified_name_fault(text),
        };
        spelling.fault(text)
    }
}

/// The demands of a form that has no parts.
struct NameSpelling {
    is_well_formed: fn(&str) -> bool,
    longest: usize,
    /// Follows "must hold only".
    described: &'static str,
}

impl NameSpelling {
    fn fault(&self, text: &str) -> Option<String> {
        if !(self.is_well_formed)(text) {
            if text.is_empty() {
                return Some("is empty".into());
            }
            return Some(format!("must hold only {}", self.described));
        }

        let length = text.len();
        let longest = self.longest;
        if length > longest {
            return Some(format!(
                "is {length} characters long, but the maximum is {longest}"
            ));
        }
        None
    }
}

const SUBDOMAIN: NameSpelling = NameSpelling {
    is_well_formed: |text| text.split('.').all(is_label),
    longest: 253,
    described: "lower-case letters, digits, `-` and `.`, with a letter or digit at each end and \
                around each dot",
};

const NAME_PREFIX: NameSpelling = NameSpelling {
    is_well_formed: is_name_prefix,
    ..SUBDOMAIN
};

const PATH_SEGMENT: NameSpelling = NameSpelling {
    is_well_formed: |text| !matches!(text, "" | "." | "..") && !text.contains(['/', '%']),
    longest: usize::MAX,
    described: "characters other than `/` and `%`, and not just dots",
};

const LABEL: NameSpelling = NameSpelling {
    is_well_formed: is_label,
    longest: 63,
    described: "lower-case letters, digits and `-`, with a letter or digit at each end",
};

const PORT_NAME: NameSpelling = NameSpelling {
    is_well_formed: is_port_name,
    longest: 15,
    described: "lower-case letters, digits and single `-`, and at least one letter",
};

const DATA_KEY: NameSpelling = NameSpelling {
    is_well_formed: is_data_key,
    longest: 253,
    described: "letters, digits, `-`, `_` and `.`",
};

const LETTER_LABEL: NameSpelling = NameSpelling {
    is_well_formed: is_letter_label,
    longest: 63,
    described: "lower-case letters, digits and `-`, start with a letter and end with a letter or \
                digit",
};

const LABEL_VALUE: NameSpelling = NameSpelling {
    is_well_formed: is_label_value,
    longest: 63,
    described: "letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
};

fn qualified_name_fault(text: &str) -> Option<String> {
    let Some((prefix, name)) = text.split_once('/') else {
        return unprefixed_name_fault(text);
    };
    if let Some(fault) = SUBDOMAIN.fault(prefix) {
        return Some(format!("has a prefix that {fault}"));
    }

    let fault = unprefixed_name_fault(name)?;
    Some(format!("has a name after its `/` that {fault}"))
}

fn unprefixed_name_fault(name: &str) -> Option<String> {
    if name.is_empty() {
        return Some("is empty".into());
    }
    LABEL_VALUE.fault(name)
}

fn is_label(text: &str) -> bool {
    is_word(
        text,
        |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(),
        b"-",
    )
}

/// The API server puts a letter in place of a final `-` and the character before it.
fn is_name_prefix(text: &str) -> bool {
    let mut completed = text.to_owned();
    if text.len() > 1 && text.ends_with('-') {
        completed.pop();
        completed.pop();
        completed.push('a');
    }
    completed.split('.').all(is_label)
}

fn is_letter_label(text: &str) -> bool {
    is_label(text) && text.starts_with(|first: char| first.is_ascii_lowercase())
}

fn is_port_name(text: &str) -> bool {
    let has_letter = text.bytes().any(|byte| byte.is_ascii_lowercase());
    is_label(text) && has_letter && !text.contains("--")
}

fn is_label_value(text: &str) -> bool {
    text.is_empty() || is_word(text, |byte| byte.is_ascii_alphanumeric(), b"-_.")
}

/// A key becomes the name of a file, so it cannot name a directory.
fn is_data_key(text: &str) -> bool {
    if matches!(text, "" | ".") || text.starts_with("..") {
        return false;
    }
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

/// Non-empty, of plain bytes, with `inner` ones allowed away from the ends.
fn is_word(text: &str, is_plain: fn(u8) -> bool, inner: &[u8]) -> bool {
    text.bytes().next().is_some_and(is_plain)
        && text.bytes().next_back().is_some_and(is_plain)
        && text
            .bytes()
            .all(|byte| is_plain(byte) || inner.contains(&byte))
}

/// Go's `unicode.IsPrint`, less its table of unassigned characters.
pub(crate) fn is_printable(text: &str) -> bool {
    text.chars().all(|character| match character {
        ' ' => true,
        // Invisible characters that only steer formatting.
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => false,
        _ => !character.is_control() && !character.is_whitespace(),
    })
}

#[cfg(test)]
mod tests {
    use super::Form;

    #[track_caller]
    fn assert_tells_apart(form: Form, good: &[&str], bad: &[&str]) {
        for text in good {
            assert!(form.accepts(text), "{form:?} {text}");
        }
        for text in bad {
            assert!(!form.accepts(text), "{form:?} {text}");
        }
    }

    #[test]
    fn each_form_has_its_own_alphabet_and_length() {
        let long = "a".repeat(64);
        assert_tells_apart(
            Form::Subdomain,
            &["a", "1.b-c", &long],
            &["", "A", "a..b", "a.-b", "a+b"],
        );
        assert_tells_apart(
            Form::LetterLabel,
            &["v1", "a-b"],
            &["", "1a", "a.b", "a-", &long],
        );
        assert_tells_apart(Form::LabelValue, &["", "A_b.c"], &["-a", "a b", "é", &long]);
        assert_tells_apart(
            Form::QualifiedName,
            &["A", "a.io/B_c"],
            &["", "/a", "a/", "A.io/b", "a/b/c"],
        );
    }
}
