//! The string formats that the API server enforces. Any other accepts everything.

use std::net::IpAddr;

use crate::base::go::url::Url;
use crate::base::go::{email, pattern, time};
use crate::kube::decode::decode_base64;

/// Under a format that it knows, the server lets a string or a list pass for any type but a number.
pub(super) fn hides_type(format: &str, type_name: &str) -> bool {
    // No enforced format takes a lone `!`.
    let is_for_strings = || !accepts(format, "!");
    match type_name {
        "string" => is_for_strings(),
        "array" | "object" | "boolean" => {
            ["int32", "int64", "float", "double"].contains(&format) || is_for_strings()
        }
        _ => false,
    }
}

pub(super) fn accepts(format: &str, text: &str) -> bool {
    let matches = |pattern: &str| pattern::is_match(pattern, text) != Some(false);
    let uuid = |version: &str, variant: &str| {
        matches(&format!(
            "(?i)^[0-9a-f]{{8}}-?[0-9a-f]{{4}}-?{version}[0-9a-f]{{3}}-?{variant}[0-9a-f]{{3}}-?[0-9a-f]{{12}}$"
        ))
    };
    match &*format.replace('-', "") {
        "bsonobjectid" => text.len() == 24 && text.bytes().all(|byte| byte.is_ascii_hexdigit()),
        "uri" => Url::parse_request_target(text).is_some(),
        "email" => email::is_address(text),
        "hostname" => is_hostname(text),
        "ipv4" => address(text).is_some() && text.contains('.'),
        "ipv6" => address(text).is_some() && text.contains(':'),
        "cidr" => text
            .split_once('/')
            .and_then(|(ip, bits)| Some((address(ip)?, bits.parse::<u8>().ok()?)))
            .is_some_and(|(ip, bits)| bits <= if ip.is_ipv4() { 32 } else { 128 }),
        "mac" => [(':', 2), ('-', 2), ('.', 4)]
            .into_iter()
            .any(|(separator, width)| {
                let is_group = |group: &str| {
                    group.len() == width && group.bytes().all(|byte| byte.is_ascii_hexdigit())
                };
                text.split(separator).all(is_group)
                    && [12, 16, 40].contains(&(text.split(separator).count() * width))
            }),
        "uuid" => uuid("[0-9a-f]", "[0-9a-f]"),
        "uuid3" => uuid("3", "[0-9a-f]"),
        "uuid4" => uuid("4", "[89ab]"),
        "uuid5" => uuid("5", "[89ab]"),
        "isbn" => accepts("isbn10", text) || accepts("isbn13", text),
        "isbn10" => has_checksum(text, 10..=10, 11, |position, digit| (position + 1) * digit),
        "isbn13" => has_checksum(text, 13..=13, 10, |position, digit| {
            (1 + position % 2 * 2) * digit
        }),
        "creditcard" => has_checksum(text, 13..=16, 10, |position, digit| {
            if position % 2 == 0 {
                digit
            } else {
                digit * 2 % 10 + digit / 5
            }
        }),
        "ssn" => matches(r"^\d{3}[- ]\d{2}[- ]\d{4}$"),
        "hexcolor" => matches("^#?([0-9a-fA-F]{3}){1,2}$"),
        "rgbcolor" => text
            .strip_prefix("rgb(")
            .and_then(|rest| rest.strip_suffix(')'))
            .is_some_and(|parts| {
                parts
                    .split(',')
                    .map(|part| part.trim().parse::<u8>().is_ok())
                    .eq([true; 3])
            }),
        "byte" => !text.is_empty() && decode_base64(text).is_some(),
        "date" => time::parse_date(text).is_some(),
        "datetime" => time::parse_timestamp(&text.to_ascii_uppercase()).is_some(),
        "duration" => matches(
            r"^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)$|(?i)\d\s*((ns|us|µs|ms|s|m|h|hr|d|w|wk)\b|nano|micro|milli|sec|min|hour|day|week)|\d[dw]\d",
        ),
        _ => true,
    }
}

/// Go's older parser, which takes leading zeros.
fn address(text: &str) -> Option<IpAddr> {
    let octets: Option<Vec<u8>> = text
        .split('.')
        .map(|part| part.parse().ok().filter(|_| !part.starts_with('+')))
        .collect();
    text.parse()
        .ok()
        .or_else(|| <[u8; 4]>::try_from(octets?).ok().map(IpAddr::from))
}

fn is_hostname(text: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && !label.starts_with('-')
            && label.chars().all(|character| {
                !character.is_ascii()
                    || character.is_ascii_alphanumeric()
                    || "-$+<=>^`|~".contains(character)
            })
    };
    let is_top_level =
        |label: &str| label.chars().count() >= 2 && label.chars().all(char::is_alphabetic);
    text.len() <= 255
        && text.split('.').all(is_label)
        && text
            .rsplit_once('.')
            .is_none_or(|(_, last)| is_top_level(last))
}

/// `weighted` gets each digit with its position from the right. An `X` is ten.
fn has_checksum(
    text: &str,
    lengths: std::ops::RangeInclusive<usize>,
    modulus: u32,
    weighted: fn(u32, u32) -> u32,
) -> bool {
    let digits: Option<Vec<u32>> = text
        .chars()
        .rev()
        .filter(|character| !matches!(character, '-' | ' '))
        .map(|digit| {
            if digit == 'X' {
                Some(10)
            } else {
                digit.to_digit(10)
            }
        })
        .collect();
    digits.is_some_and(|digits| {
        lengths.contains(&digits.len())
            && (0..)
                .zip(digits)
                .map(|(position, digit)| weighted(position, digit))
                .sum::<u32>()
                .is_multiple_of(modulus)
    })
}

#[cfg(test)]
pub(crate) mod tests {
    /// A format, a value that it takes, and one that it refuses.
    pub(crate) const CASES: [(&str, &str, &str); 20] = [
        ("bsonobjectid", "507f1f77bcf86cd799439011", "507f"),
        ("uri", "https://acme.example", "acme.example"),
        ("email", "a@b", "a"),
        ("hostname", "a-b.example", "a_b"),
        ("ipv4", "192.0.2.01", "192.0.2"),
        ("ipv6", "2001:db8::1", "192.0.2.1"),
        ("cidr", "192.0.2.0/24", "192.0.2.0/33"),
        ("mac", "00:00:5e:00:53:01", "00:00:5e"),
        ("uuid", "123e4567-e89b-12d3-a456-426614174000", "123e4567"),
        (
            "uuid4",
            "123e4567-e89b-42d3-a456-426614174000",
            "123e4567-e89b-12d3-a456-426614174000",
        ),
        ("isbn10", "0-306-40615-2", "0-306-40615-3"),
        ("isbn13", "978-0-306-40615-7", "978-0-306-40615-8"),
        ("creditcard", "4111 1111 1111 1111", "4111 1111 1111 1112"),
        ("ssn", "000-12-3456", "1"),
        ("hexcolor", "#fa0", "#fa"),
        ("rgbcolor", "rgb(1, 2, 3)", "rgb(256, 0, 0)"),
        ("byte", "aGk=", "hi!"),
        ("date", "2024-02-29", "2023-02-29"),
        ("date-time", "2024-02-29T12:00:00Z", "2024-02-29"),
        ("duration", "3 days", "soon"),
    ];

    #[test]
    fn each_format_tells_its_values_apart() {
        for (format, good, bad) in CASES {
            assert!(
                super::accepts(format, good) && !super::accepts(format, bad),
                "{format}"
            );
        }
        assert!(super::accepts("password", ""));
    }
}
