//! URLs as Go reads them: laxer than the WHATWG standard in some places, and stricter in others.

use std::net::Ipv6Addr;

/// The parts of `scheme://user@host/path?query#fragment`. As in Go, one that is absent is empty.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Url<'a> {
    pub(crate) scheme: &'a str,
    /// With its password.
    pub(crate) user: Option<&'a str>,
    /// With its port.
    pub(crate) host: &'a str,
    pub(crate) path: &'a str,
    pub(crate) query: &'a str,
    pub(crate) fragment: &'a str,
}

impl<'a> Url<'a> {
    /// Any URL or relative reference.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let (text, fragment) = split_at_first(text, '#');
        if !has_valid_escapes(fragment) {
            return None;
        }
        let url = Self::parse_without_fragment(text)?;

        // Such a colon would make the first part of the path read as a scheme.
        let (first_part, _) = split_at_first(url.path, '/');
        if url.scheme.is_empty() && first_part.contains(':') {
            return None;
        }
        Some(Self { fragment, ..url })
    }

    /// What may stand in an HTTP request line: `*`, an absolute path, or a URL with a scheme.
    pub(crate) fn parse_request_target(text: &'a str) -> Option<Self> {
        // Without a scheme, even `//a` is a path.
        if text == "*" || text.starts_with('/') {
            return Self::parse_path_and_query(text);
        }

        let url = Self::parse_without_fragment(text)?;
        if url.scheme.is_empty() {
            return None;
        }
        Some(url)
    }

    fn parse_path_and_query(text: &'a str) -> Option<Self> {
        let (path, query) = split_at_first(text, '?');
        if has_controls(text) || !has_valid_escapes(path) {
            return None;
        }

        Some(Self {
            path,
            query,
            ..Self::default()
        })
    }

    fn parse_without_fragment(text: &'a str) -> Option<Self> {
        if has_controls(text) || text.starts_with(':') {
            return None;
        }

        let (scheme, rest) = match text.split_once(':') {
            Some((scheme, rest)) if is_scheme(scheme) => (scheme, rest),
            _ => ("", text),
        };
        let (rest, query) = split_at_first(rest, '?');
        let mut url = Self {
            scheme,
            query,
            ..Self::default()
        };

        // Go does not look into the rest of a URL such as `mailto:a@b`.
        if !scheme.is_empty() && !rest.starts_with('/') {
            return Some(url);
        }

        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", rest),
        };
        url.path = path;
        url.host = authority;
        if let Some((user, host)) = authority.rsplit_once('@') {
            url.user = Some(user);
            url.host = host;
        }

        let is_valid = is_host(url.host) && url.user.is_none_or(is_user) && has_valid_escapes(path);
        is_valid.then_some(url)
    }
}

/// What stands before and after a separator. With none, all stands before it.
fn split_at_first(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

fn has_controls(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_control())
}

/// The text after each `%`.
fn escapes(text: &str) -> impl Iterator<Item = &str> {
    text.split('%').skip(1)
}

fn has_valid_escapes(text: &str) -> bool {
    escapes(text).all(|escape| match escape.as_bytes() {
        [high, low, ..] => high.is_ascii_hexdigit() && low.is_ascii_hexdigit(),
        _ => false,
    })
}

fn is_alphanumeric_or(punctuation: &[u8], byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || punctuation.contains(&byte)
}

fn is_scheme(scheme: &str) -> bool {
    scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.bytes().all(|byte| is_alphanumeric_or(b"+.-", byte))
}

fn is_user(user: &str) -> bool {
    const PUNCTUATION: &[u8] = b"-._:~!$&'()*+,;=%@";

    has_valid_escapes(user)
        && user
            .bytes()
            .all(|byte| is_alphanumeric_or(PUNCTUATION, byte))
}

fn is_host(host: &str) -> bool {
    if let Some(after_bracket) = host.strip_prefix('[') {
        return is_ipv6_host(after_bracket);
    }
    if let Some((_, port)) = host.rsplit_once(':')
        && !is_port(port)
    {
        return false;
    }

    host.bytes().all(is_host_byte) && has_valid_escapes(host) && escapes(host).all(is_host_escape)
}

/// `ADDRESS]`, where a zone may follow the address after `%25`, and a port the bracket.
fn is_ipv6_host(after_bracket: &str) -> bool {
    let Some((inside, after)) = after_bracket.rsplit_once(']') else {
        return false;
    };
    let address = match inside.split_once("%25") {
        Some((address, _zone)) => address,
        None => inside,
    };

    let has_valid_end = after.is_empty() || after.strip_prefix(':').is_some_and(is_port);
    has_valid_end && address.parse::<Ipv6Addr>().is_ok()
}

/// A port may be empty.
fn is_port(port: &str) -> bool {
    port.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_host_byte(byte: u8) -> bool {
    !byte.is_ascii() || is_alphanumeric_or(b"-._~!$&'()*+,;=:]<>\"%", byte)
}

/// In a host, only bytes outside ASCII and `%` itself may be escaped.
fn is_host_escape(escape: &str) -> bool {
    let is_of_ascii = matches!(escape.as_bytes(), [b'0'..=b'7', ..]);
    !is_of_ascii || escape.starts_with("25")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn request_targets() {
        for text in [
            "*",
            "/a",
            "mailto:x",
            "https://",
            "example.com:80/x",
            "https://a/b c#d",
            "http://[::1]:1/?%zz",
        ] {
            assert!(Url::parse_request_target(text).is_some(), "{text}");
        }
        for text in [
            "",
            "example.com/x",
            " https://a",
            "https://a b",
            "https://a#b",
            "https://a:x",
            "https://a/%zz",
            "http://a/\n",
        ] {
            assert_eq!(Url::parse_request_target(text), None, "{text}");
        }
    }

    #[test]
    fn splits_a_url() {
        let expected = Url {
            scheme: "https",
            user: Some("u:p"),
            host: "h:1",
            path: "/p",
            query: "q",
            fragment: "f",
        };
        assert_eq!(Url::parse("https://u:p@h:1/p?q#f"), Some(expected));
        assert_eq!(Url::parse("h/p").unwrap().host, "");
        assert_eq!(Url::parse("1.2.3.4:80"), None);
    }
}
