//! The objects that come with a bundle whose package or channel is new.

use serde::Serialize;

use crate::olm::catalog::NewEntry;

/// Its fields are in opm's order.
#[derive(Serialize)]
#[serde(tag = "schema", rename_all_fields = "camelCase")]
pub(crate) enum NewObject<'a> {
    #[serde(rename = "olm.package")]
    Package {
        name: &'a str,
        default_channel: &'a str,
    },
    #[serde(rename = "olm.channel")]
    Channel {
        name: &'a str,
        package: &'a str,
        entries: [&'a NewEntry; 1],
    },
    /// Only in a basic template.
    #[serde(rename = "olm.bundle")]
    BareBundle { image: &'a str },
}
