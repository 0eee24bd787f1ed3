//! IP addresses and ranges, as the fields of built-in objects take them.
//!
//! Those fields are older than Go's strict parser, so they allow zeros before a number: `010.0.0.1`.

use std::net::{IpAddr, Ipv4Addr};

pub(crate) fn parse_address(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse().ok();
    }

    let mut octets = Vec::new();
    for part in text.split('.') {
        octets.push(parse_digits(part)?);
    }
    let octets: [u8; 4] = octets.try_into().ok()?;
    Some(Ipv4Addr::from(octets).into())
}

/// Rust's parser would take a sign too.
fn parse_digits(text: &str) -> Option<u8> {
    if !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    text.parse().ok()
}

/// Whether an address can stand for a machine on a network, as against this machine or its link.
pub(crate) fn is_routable(address: IpAddr) -> bool {
    let address = address.to_canonical();
    let is_on_link = match address {
        IpAddr::V4(address) => address.is_link_local() || address.octets()[..3] == [224, 0, 0],
        IpAddr::V6(address) => {
            address.is_unicast_link_local() || address.segments()[0] & 0xff0f == 0xff02
        }
    };
    !is_on_link && !address.is_unspecified() && !address.is_loopback()
}

/// The addresses that share a prefix, written as in `10.0.0.0/8`.
#[derive(Clone, Copy)]
pub(crate) struct AddressRange {
    address: IpAddr,
    prefix_length: u32,
}

impl AddressRange {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (address, length) = text.split_once('/')?;
        let range = Self {
            address: parse_address(address)?,
            prefix_length: parse_digits(length)?.into(),
        };
        (range.prefix_length <= range.address_length()).then_some(range)
    }

    /// Whether the other range is a part of this one, and not all of it.
    pub(crate) fn surrounds(self, other: Self) -> bool {
        self.address_length() == other.address_length()
            && self.prefix_length < other.prefix_length
            && self.first_bits(self.prefix_length) == other.first_bits(self.prefix_length)
    }

    fn address_length(self) -> u32 {
        if self.address.is_ipv4() { 32 } else { 128 }
    }

    fn first_bits(self, count: u32) -> u128 {
        let bits = match self.address {
            IpAddr::V4(address) => address.to_bits().into(),
            IpAddr::V6(address) => address.to_bits(),
        };
        bits.checked_shr(self.address_length() - count).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(text: &str) -> AddressRange {
        AddressRange::parse(text).unwrap()
    }

    #[test]
    fn an_address_may_have_leading_zeros_but_nothing_else() {
        assert_eq!(parse_address("010.0.0.01"), "10.0.0.1".parse().ok());

        for text in ["", "10.0.0", "10.0.0.256", "+1.0.0.1", "fe80::1%eth0"] {
            assert_eq!(parse_address(text), None, "{text}");
        }
    }

    #[test]
    fn a_range_surrounds_only_smaller_ones_of_its_family() {
        assert!(range("10.0.0.0/8").surrounds(range("10.1.0.0/16")));
        assert!(range("::/0").surrounds(range("fd00::/8")));

        assert!(!range("10.0.0.0/8").surrounds(range("10.0.0.0/8")));
        assert!(!range("10.0.0.0/8").surrounds(range("11.0.0.0/16")));
        assert!(!range("0.0.0.0/0").surrounds(range("fd00::/8")));
    }
}
