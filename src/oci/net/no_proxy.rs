//! Reads `NO_PROXY`, the list of the servers that are reached directly.

use std::net::IpAddr;

use ipnet::IpNet;

/// Whether an entry of the comma-separated `list` covers a server.
///
/// `host` is as in a URL: in lower case, and with brackets around an IPv6 address.
pub(super) fn exempts(list: &str, host: &str, port: u16) -> bool {
    list.to_lowercase()
        .split(',')
        .any(|entry| covers(entry.trim(), host, port))
}

/// An entry that is empty or malformed covers nothing.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    if entry == "*" {
        return true;
    }

    let address = address_in(host.trim_matches(['[', ']']));
    if let Ok(network) = entry.parse::<IpNet>() {
        return address.is_some_and(|address| network.contains(&address));
    }

    let (name, only_port) = split_entry(entry);
    if !only_port.is_empty() && only_port != port.to_string() {
        return false;
    }
    match address {
        Some(address) => address_in(name) == Some(address),
        None => covers_name(name, host),
    }
}

/// An entry's name or address, and its port, which may be empty.
fn split_entry(entry: &str) -> (&str, &str) {
    // The colons of a bare IPv6 address set off no port.
    if address_in(entry).is_some() {
        return (entry, "");
    }
    match entry.strip_prefix('[') {
        Some(rest) => rest.split_once("]:").unwrap_or((entry, "")),
        None => entry.split_once(':').unwrap_or((entry, "")),
    }
}

/// A domain covers its subdomains. It covers itself too, unless it begins with `.` or `*.`.
fn covers_name(name: &str, host: &str) -> bool {
    if let Some(domain) = name.strip_prefix("*.").or(name.strip_prefix('.')) {
        return host.ends_with(&format!(".{domain}"));
    }
    !name.is_empty() && (host == name || host.ends_with(&format!(".{name}")))
}

fn address_in(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    Some(address.to_canonical())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_lists(host: &str, exempting: &[&str], others: &[&str]) {
        for list in exempting {
            assert!(exempts(list, host, 443), "{list:?} must cover {host}");
        }
        for list in others {
            assert!(!exempts(list, host, 443), "{list:?} must not cover {host}");
        }
    }

    #[test]
    fn a_domain_covers_its_subdomains() {
        assert_lists(
            "eu.quay.example",
            &[
                "*",
                "eu.quay.example",
                "quay.example",
                ".quay.example",
                "*.quay.example",
                "QUAY.Example",
                "quay.example:443",
                "*.example:443",
                ",a.example ,\tquay.example ,",
                "a.example,*",
            ],
            &[
                "",
                ",",
                ":443",
                "uay.example",
                ".eu.quay.example",
                "*.eu.quay.example",
                "*quay.example",
                "eu.*",
                "quay.example:5000",
                "a.example quay.example",
                "https://eu.quay.example",
                "0.0.0.0/0",
            ],
        );
    }

    #[test]
    fn an_address_is_covered_by_itself_and_its_networks() {
        assert_lists(
            "192.0.2.7",
            &[
                "*",
                "192.0.2.7",
                "192.0.2.7:443",
                "192.0.2.0/24",
                "192.0.2.99/24",
                "::ffff:192.0.2.7",
            ],
            &[
                "192.0.2.70",
                "192.0.2.7:80",
                "192.0.2.8/29",
                "192.0.2.*",
                ".2.7",
                "::/0",
            ],
        );
        assert_lists(
            "[2001:db8::7]",
            &[
                "2001:db8::7",
                "2001:DB8:0::7",
                "[2001:db8::7]:443",
                "2001:db8::/32",
            ],
            &[
                "2001:db8::7:443",
                "[2001:db8::7]:80",
                "2001:db9::/32",
                "0.0.0.0/0",
            ],
        );
    }
}
