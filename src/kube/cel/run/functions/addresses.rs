//! Kubernetes' functions on IP addresses and their ranges.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::value::CelValue;

pub(super) fn call(name: &str, operands: &[CelValue], _: &mut RunBudget) -> RunResult<CelValue> {
    use CelValue::{Bool, Cidr, Int, Ip, String};

    Ok(match (name, operands) {
        ("ip", [String(text)]) => Ip(parse_address(text)?),
        ("isIP", [String(text)]) => Bool(parse_address(text).is_ok()),
        ("ip.isCanonical", [String(text)]) => Bool(parse_address(text)?.to_string() == **text),
        ("family", [Ip(address)]) => Int(if address.is_ipv4() { 4 } else { 6 }),
        ("isUnspecified", [Ip(address)]) => Bool(address.is_unspecified()),
        ("isLoopback", [Ip(address)]) => Bool(address.is_loopback()),
        ("isLinkLocalUnicast", [Ip(address)]) => Bool(is_link_local_unicast(*address)),
        ("isLinkLocalMulticast", [Ip(address)]) => Bool(is_link_local_multicast(*address)),
        ("isGlobalUnicast", [Ip(address)]) => Bool(is_global_unicast(*address)),

        ("cidr", [String(text)]) => parse_range(text)?,
        ("isCIDR", [String(text)]) => Bool(parse_range(text).is_ok()),
        ("ip", [Cidr(address, _)]) => Ip(*address),
        ("prefixLength", [Cidr(_, bits)]) => Int((*bits).into()),
        ("masked", [Cidr(address, bits)]) => Cidr(masked(*address, *bits), *bits),
        ("containsIP", [Cidr(address, bits), other]) => {
            let other = match other {
                Ip(other) => *other,
                String(text) => parse_address(text)?,
                _ => return Err(RunFailure::NoOverload),
            };
            Bool(masked(*address, *bits) == masked(other, *bits))
        }
        ("containsCIDR", [Cidr(address, bits), other]) => {
            let other = match other {
                String(text) => parse_range(text)?,
                _ => other.clone(),
            };
            let Cidr(other, other_bits) = other else {
                return Err(RunFailure::NoOverload);
            };
            Bool(*bits <= other_bits && masked(*address, *bits) == masked(other, *bits))
        }
        _ => return Err(RunFailure::NoOverload),
    })
}

/// It has no zone and no leading zeros, and is no IPv4 address in the form of IPv6.
fn parse_address(text: &str) -> RunResult<IpAddr> {
    match text.parse::<IpAddr>() {
        Ok(address) if address.to_canonical() == address => Ok(address),
        _ => Err(RunFailure::Error("a text is no IP address")),
    }
}

fn parse_range(text: &str) -> RunResult<CelValue> {
    if let Some((address, written)) = text.split_once('/')
        && let Ok(address) = parse_address(address)
        && let Ok(bits) = written.parse::<u32>()
        && bits.to_string() == written
        && bits <= if address.is_ipv4() { 32 } else { 128 }
    {
        return Ok(CelValue::Cidr(address, bits));
    }
    Err(RunFailure::Error("a text is no CIDR range"))
}

fn masked(address: IpAddr, bits: u32) -> IpAddr {
    match address {
        IpAddr::V4(address) => {
            let rest = u32::MAX.unbounded_shr(bits);
            Ipv4Addr::from_bits(address.to_bits() & !rest).into()
        }
        IpAddr::V6(address) => {
            let rest = u128::MAX.unbounded_shr(bits);
            Ipv6Addr::from_bits(address.to_bits() & !rest).into()
        }
    }
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn is_link_local_multicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
        IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    }
}

/// As in Go, a private address counts as global.
fn is_global_unicast(address: IpAddr) -> bool {
    !(address.is_unspecified()
        || address.is_loopback()
        || address.is_multicast()
        || address == Ipv4Addr::BROADCAST
        || is_link_local_unicast(address))
}
