//! The string formats of CRD schemas that the API server enforces. Any other accepts everything.

use std::net::IpAddr;
use std::ops::RangeInclusive;

use crate::base::go::url::Url;
use crate::base::go::{email, pattern, time};
use crate::kube::decode::decode_base64;

const HEX_DIGIT: &str = "[0-9a-f]";

/// Go's form of a duration, or any text with a number and a unit somewhere in it.
const DURATION: &str = concat!(
    r"^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)$",
    r"|(?i)\d\s*((ns|us|µs|ms|s|m|h|hr|d|w|wk)\b|nano|micro|milli|sec|min|hour|day|week)",
    r"|\d[dw]\d",
);

pub(crate) fn accepts(format: &str, text: &str) -> bool {
    test_of(format).is_none_or(|test| test(text))
}

/// Under a format that it knows, the server lets a string or a list pass for any type but a number.
pub(crate) fn hides_type(format: &str, type_name: &str) -> bool {
    let is_for_strings = test_of(format).is_some();
    let is_for_numbers = matches!(format, "int32" | "int64" | "float" | "double");
    match type_name {
        "string" => is_for_strings,
        "array" | "object" | "boolean" => is_for_strings || is_for_numbers,
        _ => false,
    }
}

/// `None` if the format is not enforced. Dashes in its name do not count.
fn test_of(format: &str) -> Option<fn(&str) -> bool> {
    Some(match &*format.replace('-', "") {
        "bsonobjectid" => |text| is_hex(text, 24),
        "uri" => |text| Url::parse_request_target(text).is_some(),
        "email" => email::is_address,
        "hostname" => is_hostname,
        "ipv4" => |text| address(text).is_some() && text.contains('.'),
        "ipv6" => |text| address(text).is_some() && text.contains(':'),
        "cidr" => is_cidr,
        "mac" => is_mac,
        "uuid" => |text| is_uuid(text, HEX_DIGIT, HEX_DIGIT),
        "uuid3" => |text| is_uuid(text, "3", HEX_DIGIT),
        "uuid4" => |text| is_uuid(text, "4", "[89ab]"),
        "uuid5" => |text| is_uuid(text, "5", "[89ab]"),
        "isbn" => |text| is_isbn10(text) || is_isbn13(text),
        "isbn10" => is_isbn10,
        "isbn13" => is_isbn13,
        "creditcard" => is_card_number,
        "ssn" => |text| matches(r"^\d{3}[- ]\d{2}[- ]\d{4}$", text),
        "hexcolor" => |text| matches("^#?([0-9a-fA-F]{3}){1,2}$", text),
        "rgbcolor" => is_rgb_color,
        "byte" => |text| !text.is_empty() && decode_base64(text).is_some(),
        "date" => |text| time::parse_date(text).is_some(),
        "datetime" => |text| time::parse_timestamp(&text.to_ascii_uppercase()).is_some(),
        "duration" => |text| matches(DURATION, text),
        _ => return None,
    })
}

fn matches(written: &str, text: &str) -> bool {
    pattern::is_match(written, text) != Some(false)
}

fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// `version` and `variant` are patterns for the first digits of the third and fourth groups.
fn is_uuid(text: &str, version: &str, variant: &str) -> bool {
    let x = HEX_DIGIT;
    let written =
        format!("(?i)^{x}{{8}}-?{x}{{4}}-?{version}{x}{{3}}-?{variant}{x}{{3}}-?{x}{{12}}$");
    matches(&written, text)
}

/// Go's older parser, which takes leading zeros.
fn address(text: &str) -> Option<IpAddr> {
    if let Ok(address) = text.parse() {
        return Some(address);
    }
    if text.contains('+') {
        return None;
    }

    let octets: Option<Vec<u8>> = text.split('.').map(|part| part.parse().ok()).collect();
    let octets: [u8; 4] = octets?.try_into().ok()?;
    Some(octets.into())
}

fn is_cidr(text: &str) -> bool {
    let Some((ip, bits)) = text.split_once('/') else {
        return false;
    };
    let most_bits = match address(ip) {
        Some(IpAddr::V4(_)) => 32,
        Some(IpAddr::V6(_)) => 128,
        None => return false,
    };
    bits.parse().is_ok_and(|bits: u8| bits <= most_bits)
}

/// An address of 6, 8 or 20 bytes, in groups of two or four digits.
fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)]
        .into_iter()
        .any(|(separator, width)| {
            let digits = text.split(separator).count() * width;
            matches!(digits, 12 | 16 | 40)
                && text.split(separator).all(|group| is_hex(group, width))
        })
}

fn is_hostname(text: &str) -> bool {
    if text.len() > 255 || !text.split('.').all(is_host_label) {
        return false;
    }
    match text.rsplit_once('.') {
        Some((_, top)) => top.chars().count() >= 2 && top.chars().all(char::is_alphabetic),
        None => true,
    }
}

fn is_host_label(label: &str) -> bool {
    let has_allowed_characters = label.chars().all(|character| {
        !character.is_ascii()
            || character.is_ascii_alphanumeric()
            || "-$+<=>^`|~".contains(character)
    });
    (1..=63).contains(&label.len()) && !label.starts_with('-') && has_allowed_characters
}

fn is_rgb_color(text: &str) -> bool {
    let Some(channels) = text
        .strip_prefix("rgb(")
        .and_then(|rest| rest.strip_suffix(')'))
    else {
        return false;
    };
    let mut channels = channels.split(',');
    channels.clone().count() == 3 && channels.all(|channel| channel.trim().parse::<u8>().is_ok())
}

fn is_isbn10(text: &str) -> bool {
    let sum = checksum(text, 10..=10, |position, digit| (position + 1) * digit);
    sum.is_some_and(|sum| sum.is_multiple_of(11))
}

fn is_isbn13(text: &str) -> bool {
    let sum = checksum(text, 13..=13, |position, digit| match position % 2 {
        0 => digit,
        _ => digit * 3,
    });
    sum.is_some_and(|sum| sum.is_multiple_of(10))
}

/// Luhn's check: every second digit is doubled, and the digits of that are added.
fn is_card_number(text: &str) -> bool {
    let sum = checksum(text, 13..=16, |position, digit| match position % 2 {
        0 => digit,
        _ => digit * 2 % 10 + digit / 5,
    });
    sum.is_some_and(|sum| sum.is_multiple_of(10))
}

/// The sum of `weighted`, which gets each digit with its position from the right. An `X` is ten.
/// `None` unless the text is so many digits, perhaps with dashes and spaces.
fn checksum(
    text: &str,
    lengths: RangeInclusive<usize>,
    weighted: fn(u32, u32) -> u32,
) -> Option<u32> {
    let digits = text
        .chars()
        .rev()
        .filter(|character| !matches!(character, '-' | ' '));
    if !lengths.contains(&digits.clone().count()) {
        return None;
    }

    let mut sum = 0;
    for (position, character) in (0..).zip(digits) {
        let digit = match character {
            'X' => 10,
            _ => character.to_digit(10)?,
        };
        sum += weighted(position, digit);
    }
    Some(sum)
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
            assert!(super::accepts(format, good), "{format}");
            assert!(!super::accepts(format, bad), "{format}");
        }
        assert!(super::accepts("password", ""));
    }
}
