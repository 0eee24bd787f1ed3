//! Which proxy, if any, leads to a server.

use std::{env, fmt};

use reqwest::Url;

use super::no_proxy;
use crate::base::error::{Error, Result};
use crate::base::reference::is_loopback;

const SOCKS_PORT: u16 = 1080;

/// A proxy. It is displayed without its user and password.
pub(crate) struct Proxy {
    url: Url,
    /// The variable or the field that names it.
    setting: &'static str,
}

/// An environment variable that is set, and not empty.
struct ProxyVariable {
    name: &'static str,
    value: String,
}

impl Proxy {
    /// The proxy that the environment names for a server. This machine is always reached directly.
    pub(crate) fn from_environment(server: &Url) -> Result<Option<Self>> {
        let names = match server.scheme() {
            "https" => ["HTTPS_PROXY", "https_proxy"],
            _ => ["HTTP_PROXY", "http_proxy"],
        };
        match first_set(names) {
            Some(variable) if !is_reached_directly(server) => {
                Self::parse(&variable.value, variable.name).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Reads a proxy's URL, whose scheme may be left out. `setting` says where it is written.
    pub(crate) fn parse(text: &str, setting: &'static str) -> Result<Self> {
        let text = text.trim();
        let parsed = if text.contains("://") {
            Url::parse(text)
        } else {
            Url::parse(&format!("http://{text}"))
        };
        let mut url = parsed.map_err(|cause| malformed(setting, &cause.to_string()))?;

        // A `/`, `?` or `#` in a password ends the host early, and what is left would be shown.
        let after_host = [Some(url.path()), url.query(), url.fragment()];
        if after_host.iter().flatten().any(|part| part.contains('@')) {
            return Err(malformed(setting, "`@` after the host"));
        }
        if !url.has_host() {
            return Err(malformed(setting, "empty host"));
        }

        match url.scheme() {
            "http" | "https" => {}
            "socks5" | "socks5h" => {
                // As in Go, the proxy looks the name up, since it may be known only on the far
                // side. Neither change can fail on a URL with such a scheme and a host.
                let _ = url.set_scheme("socks5h");
                let _ = url.set_port(url.port().or(Some(SOCKS_PORT)));
            }
            _ => return Err(malformed(setting, "unknown scheme")),
        }
        Ok(Self { url, setting })
    }

    /// The whole URL, which must not be shown.
    pub(crate) fn url_with_password(&self) -> &str {
        self.url.as_str()
    }

    /// Whether the proxy has a certificate of its own.
    pub(crate) fn speaks_tls(&self) -> bool {
        self.url.scheme() == "https"
    }

    /// For a URL that passed `parse`, and that an HTTP library refuses all the same.
    pub(crate) fn unusable(&self) -> Error {
        malformed(self.setting, "characters that are not allowed")
    }

    /// The next step if a server cannot be reached through this proxy.
    pub(crate) fn advice(&self) -> String {
        let setting = self.setting;
        let advice = format!("check the proxy's address and login in {setting}");

        if setting.to_uppercase().ends_with("_PROXY") {
            format!("{advice}, or add the server to NO_PROXY")
        } else {
            advice
        }
    }
}

impl fmt::Display for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = self.url.host_str().unwrap_or_default();
        let port = self.url.port_or_known_default().unwrap_or_default();
        write!(f, "the proxy {host}:{port}")
    }
}

fn is_reached_directly(server: &Url) -> bool {
    let host = server.host_str().unwrap_or_default();
    let port = server.port_or_known_default().unwrap_or_default();

    is_loopback(host)
        || first_set(["NO_PROXY", "no_proxy"])
            .is_some_and(|variable| no_proxy::exempts(&variable.value, host, port))
}

fn first_set(names: [&'static str; 2]) -> Option<ProxyVariable> {
    for name in names {
        let value = env::var_os(name).unwrap_or_default();
        if !value.is_empty() {
            let value = value.to_string_lossy().into_owned();
            return Some(ProxyVariable { name, value });
        }
    }
    None
}

/// The text itself is not repeated, since it may hold a password.
fn malformed(setting: &str, why: &str) -> Error {
    Error::invalid(format!("{setting} is not the URL of a proxy ({why})")).with_help(
        "write `http://`, `https://` or `socks5://`, then [USER:PASSWORD@]HOST:PORT; \
         percent-encode any `/`, `?` or `#` in the password",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_completed_as_in_go() {
        for (text, url) in [
            ("p.example:3128", "http://p.example:3128/"),
            ("u:pw@p.example", "http://u:pw@p.example/"),
            ("http://u:p@w@p.example", "http://u:p%40w@p.example/"),
            ("HTTPS://p.example:8443/\r", "https://p.example:8443/"),
            ("socks5://p.example", "socks5h://p.example:1080"),
            ("socks5h://[2001:db8::1]:9", "socks5h://[2001:db8::1]:9"),
        ] {
            let proxy = Proxy::parse(text, "HTTPS_PROXY").unwrap();
            assert_eq!(proxy.url_with_password(), url);
        }
    }

    #[test]
    fn no_part_of_a_password_is_shown() {
        let proxy = Proxy::parse("http://alice:4711@p.example", "HTTPS_PROXY").unwrap();
        assert_eq!(proxy.to_string(), "the proxy p.example:80");

        for text in [
            "http://alice:4711/x@p.example",
            "http://alice:4711#x@p.example",
            "http://alice:x4711?x@p.example",
            "http:/alice:4711@p.example",
            "http://alice:4711@p.example:port",
            "ftp://alice:4711@p.example",
            "socks5://",
        ] {
            let error = Proxy::parse(text, "HTTPS_PROXY").err().unwrap();
            assert!(error.message().starts_with("HTTPS_PROXY is not"), "{error}");
            assert!(!format!("{error:?}").contains("4711"), "{error:?}");
        }
    }
}
