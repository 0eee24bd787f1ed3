//! URLs as Go reads them. It is laxer than the WHATWG standard in some places and stricter in others.

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Url<'a> {
    pub(crate) scheme: &'a str,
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
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        let url = Self::split(text)?;
        let reads_as_scheme = url.scheme.is_empty() && url.path.split('/').next()?.contains(':');
        (!reads_as_scheme && has_valid_escapes(fragment)).then_some(Self { fragment, ..url })
    }

    /// What may stand in an HTTP request line: `*`, an absolute path, or a URL with a scheme.
    pub(crate) fn parse_request_target(text: &'a str) -> Option<Self> {
        match text.as_bytes() {
            b"*" => Some(Self {
                path: text,
                ..Self::default()
            }),
            // Without a scheme, even `//a` is a path.
            [b'/', ..] => {
                let (path, query) = text.split_once('?').unwrap_or((text, ""));
                (!has_controls(text) && has_valid_escapes(path)).then_some(Self {
                    path,
                    query,
                    ..Self::default()
                })
            }
            _ => Self::split(text).filter(|url| !url.scheme.is_empty()),
        }
    }

    fn split(text: &'a str) -> Option<Self> {
        if has_controls(text) || text.starts_with(':') {
            return None;
        }
        let is_scheme = |scheme: &str| {
            scheme.starts_with(|first: char| first.is_ascii_alphabetic())
                && scheme
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"+.-".contains(&byte))
        };
        let (scheme, rest) = text
            .split_once(':')
            .filter(|(scheme, _)| is_scheme(scheme))
            .unwrap_or(("", text));
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let url = Self {
            scheme,
            query,
            ..Self::default()
        };
        if !scheme.is_empty() && !rest.starts_with('/') {
            return Some(url);
        }
        let (authority, path) = match rest.strip_prefix("//") {
            Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", rest),
        };
        let (user, host) = authority
            .rsplit_once('@')
            .map_or((None, authority), |(user, host)| (Some(user), host));
        (is_host(host) && user.is_none_or(is_user) && has_valid_escapes(path)).then_some(Self {
            user,
            host,
            path,
            ..url
        })
    }
}

fn has_controls(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_control())
}

fn has_valid_escapes(text: &str) -> bool {
    text.split('%')
        .skip(1)
        .all(|rest| rest.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2)
}

fn is_user(user: &str) -> bool {
    user.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(&byte))
        && has_valid_escapes(user)
}

fn is_host(host: &str) -> bool {
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    if let Some(literal) = host.strip_prefix('[') {
        return literal.rsplit_once(']').is_some_and(|(address, rest)| {
            address
                .split("%25")
                .next()
                .is_some_and(|address| address.parse::<std::net::Ipv6Addr>().is_ok())
                && (rest.is_empty() || rest.strip_prefix(':').is_some_and(is_port))
        });
    }
    let is_allowed = |byte: u8| {
        !byte.is_ascii()
            || byte.is_ascii_alphanumeric()
            || b"-._~!$&'()*+,;=:]<>\"%".contains(&byte)
    };
    // In a host, only bytes outside ASCII and `%` itself may be escaped.
    let escapes_ascii = |rest: &str| {
        rest.starts_with(|digit| ('0'..'8').contains(&digit)) && !rest.starts_with("25")
    };
    host.bytes().all(is_allowed)
        && host.rsplit_once(':').is_none_or(|(_, port)| is_port(port))
        && has_valid_escapes(host)
        && !host.split('%').skip(1).any(escapes_ascii)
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
