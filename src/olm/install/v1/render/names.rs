//! The names that OLM v1 makes up.

use sha2::{Digest, Sha224};

const LONGEST_NAME: usize = 63;

/// `base-suffix`, with the base cut to fit. OLM v1 does not count the dash when it decides whether
/// to cut, so a name can come out one character too long.
pub(super) fn joined(base: &str, suffix: &str) -> String {
    if base.len() + suffix.len() <= LONGEST_NAME {
        return format!("{base}-{suffix}");
    }
    let room = LONGEST_NAME - 1 - suffix.len();
    format!("{}-{suffix}", &base[..base.floor_char_boundary(room)])
}

/// The Service for a deployment's webhooks.
pub(super) fn service(deployment: &str) -> String {
    joined(&deployment.replace('.', "-"), "service")
}

/// The certificate of that Service, and the Secret that holds it.
pub(super) fn certificate(deployment: &str) -> String {
    joined(&service(deployment), "cert")
}

/// The SHA-224 of a text, as a number in base 36.
pub(super) fn hash(text: &str) -> String {
    const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

    let mut number = Sha224::digest(text);
    let mut digits = Vec::new();
    while number.iter().any(|&byte| byte != 0) {
        // Long division, with each byte as one digit.
        let mut remainder = 0;
        for byte in number.iter_mut() {
            let part = remainder * 256 + usize::from(*byte);
            *byte = (part / DIGITS.len()) as u8;
            remainder = part % DIGITS.len();
        }
        digits.push(char::from(DIGITS[remainder]));
    }
    digits.iter().rev().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_of_exactly_the_limit_comes_out_too_long() {
        let lengths = [55, 56, 57].map(|length| service(&"a".repeat(length)).len());
        assert_eq!(lengths, [63, 64, 63]);
        assert_eq!(certificate("a.b"), "a-b-service-cert");
    }

    #[test]
    fn a_hash_is_in_base_36() {
        assert_eq!(hash("abc"), "fxld8n8kbk2za99jrnt6rmndnlbh1ek5c3sfg631lev");
    }
}
