//! One email address, by the grammar of RFC 5322.

use std::net::IpAddr;

/// Takes `a@b`, `Name <a@b>` and a group of one, with comments and surrounding space.
pub(crate) fn is_address(text: &str) -> bool {
    let rest = mailbox(text).or_else(|| group(text));
    rest == Some("")
}

// Each function below reads one part of the grammar from the start of a text. It returns the text
// after that part, or `None` if the part is not there.

/// `a@b` or `Name <a@b>`.
fn mailbox(text: &str) -> Option<&str> {
    let text = spaces(text);
    let rest = bare_address(text).or_else(|| named_address(text))?;
    comments(rest)
}

/// `Name <a@b>` or `<a@b>`.
fn named_address(text: &str) -> Option<&str> {
    let rest = if text.starts_with('<') {
        text
    } else {
        display_name(text)?
    };

    let rest = rest.strip_prefix('<')?;
    let rest = bare_address(rest)?;
    rest.strip_prefix('>')
}

/// `Name: a@b;`.
fn group(text: &str) -> Option<&str> {
    let rest = display_name(spaces(text))?;
    let rest = rest.strip_prefix(':')?;
    let rest = mailbox(rest)?;
    let rest = rest.strip_prefix(';')?;
    comments(rest)
}

/// `a@b`.
fn bare_address(text: &str) -> Option<&str> {
    let rest = local_part(spaces(text))?;
    let rest = rest.strip_prefix('@')?;
    domain(spaces(rest))
}

fn local_part(text: &str) -> Option<&str> {
    if text.starts_with("\"\"") {
        return None;
    }
    quoted(text).or_else(|| dotted(text))
}

/// A name, or an IP address in brackets.
fn domain(text: &str) -> Option<&str> {
    let Some(after_bracket) = text.strip_prefix('[') else {
        return dotted(text);
    };

    let (address, rest) = after_bracket.split_once(']')?;
    let address = address.strip_prefix("IPv6:").unwrap_or(address);
    address.parse::<IpAddr>().is_ok().then_some(rest)
}

/// One or more words.
fn display_name(text: &str) -> Option<&str> {
    let mut rest = comments(word(text)?)?;
    while let Some(after_word) = word(rest) {
        rest = comments(after_word)?;
    }
    Some(rest)
}

fn word(text: &str) -> Option<&str> {
    if text.starts_with(is_word_character) {
        Some(text.trim_start_matches(is_word_character))
    } else {
        quoted(text)
    }
}

/// Words with single dots between them.
fn dotted(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(is_word_character);
    let words = &text[..text.len() - rest.len()];

    if words.split('.').any(str::is_empty) {
        return None;
    }
    Some(rest)
}

fn quoted(text: &str) -> Option<&str> {
    let mut characters = text.strip_prefix('"')?.chars();
    loop {
        let character = match characters.next()? {
            '"' => return Some(characters.as_str()),
            '\\' => characters.next()?,
            other => other,
        };
        if character.is_ascii_control() && character != '\t' {
            return None;
        }
    }
}

/// Any spaces and comments.
fn comments(text: &str) -> Option<&str> {
    let mut rest = spaces(text);
    while rest.starts_with('(') {
        rest = spaces(comment(rest)?);
    }
    Some(rest)
}

/// Text in parentheses, which nest.
fn comment(text: &str) -> Option<&str> {
    let mut characters = text.strip_prefix('(')?.chars();

    let mut depth = 1_usize;
    while depth > 0 {
        match characters.next()? {
            '(' => depth += 1,
            ')' => depth -= 1,
            '\\' => {
                characters.next()?;
            }
            _ => {}
        }
    }
    Some(characters.as_str())
}

fn spaces(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

fn is_word_character(character: char) -> bool {
    const SPECIAL: &str = "()<>[]:;@\\,\"";

    !character.is_ascii() || (character.is_ascii_graphic() && !SPECIAL.contains(character))
}

#[cfg(test)]
mod tests {
    use super::is_address;

    #[test]
    fn takes_the_forms_of_rfc_5322() {
        for text in [
            "a@b",
            " a.b+c@d.e ",
            "A. Team <a@b>",
            "\"T, A\" <a@b>",
            "<a@b>",
            "a@b (the (best) team)",
            "T (x) <a@b>",
            "\"a b\"@c",
            "é@é.fr",
            "a@[192.0.2.1]",
            "team: a@b;",
        ] {
            assert!(is_address(text), "{text}");
        }
        for text in [
            "",
            "a",
            "a@",
            "a@b, c@d",
            "a..b@c",
            "a@b.",
            ".a@b",
            "a b@c",
            "mailto:a@b",
            "T <a@b",
            "a@b (x",
            "g:;",
            "g: a@b, c@d;",
            "a@[x]",
            "\"\"@b",
        ] {
            assert!(!is_address(text), "{text}");
        }
    }
}
