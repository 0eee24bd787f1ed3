//! The Services that an install leaves in its namespace.

use super::prelude::*;
use super::serving::ServedPort;

/// Whether the bundle ships a Service of this name, or OLM makes one.
pub(crate) fn has_service(bundle: &Bundle, csv: Csv<'_>, name: &str) -> bool {
    bundle.object("Service", name).is_some() || is_made_by_olm(csv, name)
}

/// Whether OLM makes this Service, and a Secret with its certificate, for the CSV.
pub(crate) fn is_made_by_olm(csv: Csv<'_>, service: &str) -> bool {
    let ports = ServedPort::all_of(csv);
    ports.iter().any(|port| port.service_name() == service)
}
