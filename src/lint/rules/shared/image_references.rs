//! Reads the name of an image as the Go tools do.

use crate::base::reference::Reference;
use crate::base::wording::quote;

/// A message that says why the Go tools refuse this name, if they do. An empty name passes.
pub(crate) fn reference_fault(image: &str) -> Option<String> {
    if image.is_empty() {
        return None;
    }

    let cause = if has_ipv6_host(image) {
        "the Go tools take no IPv6 address for a host".to_owned()
    } else {
        Reference::parse(image).err()?.to_string()
    };
    Some(format!(
        "{} is not an image reference: {cause}",
        quote(image)
    ))
}

pub(crate) fn has_ipv6_host(image: &str) -> bool {
    image.starts_with('[')
}
