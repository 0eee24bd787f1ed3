//! One RFC 5322 address.

use std::net::IpAddr;

/// Takes `a@b`, `Name <a@b>` and a group of one, with comments and surrounding space.
pub(crate) fn is_address(text: &str) -> bool {
    mailbox(text)
        .or_else(|| group(text))
        .is_some_and(str::is_empty)
}

// Each function below reads one production and returns the text after it.

fn mailbox(text: &str) -> Option<&str> {
    let text = spaces(text);
    let in_brackets = || {
        let after_name = if text.starts_with('<') {
            text
        } else {
            phrase(text)?
        };
        bare_address(after_name.strip_prefix('<')?)?.strip_prefix('>')
    };
    comments(bare_address(text).or_else(in_brackets)?)
}

fn group(text: &str) -> Option<&str> {
    comments(mailbox(phrase(spaces(text))?.strip_prefix(':')?)?.strip_prefix(';')?)
}

fn bare_address(text: &str) -> Option<&str> {
    let text = spaces(text);
    let after_local = if text.starts_with("\"\"") {
        None
    } else {
        quoted(text).or_else(|| dotted(text))
    };
    let domain = spaces(after_local?.strip_prefix('@')?);
    match domain.strip_prefix('[') {
        Some(literal) => {
            let (address, rest) = literal.split_once(']')?;
            address
                .strip_prefix("IPv6:")
                .unwrap_or(address)
                .parse::<IpAddr>()
                .ok()
                .map(|_| rest)
        }
        None => dotted(domain),
    }
}

/// A display name: one or more words.
fn phrase(text: &str) -> Option<&str> {
    fn word(text: &str) -> Option<&str> {
        quoted(text).or_else(|| {
            Some(text.trim_start_matches(is_word_character)).filter(|rest| rest.len() < text.len())
        })
    }
    let mut rest = comments(word(text)?)?;
    while let Some(after) = word(rest) {
        rest = comments(after)?;
    }
    Some(rest)
}

fn dotted(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(is_word_character);
    text[..text.len() - rest.len()]
        .split('.')
        .all(|part| !part.is_empty())
        .then_some(rest)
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

/// Space and parenthesised comments, which nest.
fn comments(text: &str) -> Option<&str> {
    let mut characters = spaces(text).chars();
    while characters.as_str().starts_with('(') {
        let mut depth = 0_usize;
        loop {
            match characters.next()? {
                '(' => depth += 1,
                ')' if depth == 1 => break,
                ')' => depth -= 1,
                '\\' => _ = characters.next()?,
                _ => {}
            }
        }
        characters = spaces(characters.as_str()).chars();
    }
    Some(characters.as_str())
}

fn spaces(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

fn is_word_character(character: char) -> bool {
    !character.is_ascii() || (character.is_ascii_graphic() && !"()<>[]:;@\\,\"".contains(character))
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
