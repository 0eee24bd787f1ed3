//! The annotation in which OLM hands the properties of a bundle's entry on to its CSV.

use serde::Serialize;

use super::properties::{self, EntryProperty};
use crate::olm::bundle::{Bundle, Csv};
use crate::olm::catalog::names::property;
use crate::yaml::write::json;

#[derive(Serialize)]
struct InstalledProperties<'a> {
    properties: Vec<&'a EntryProperty>,
}

impl Bundle {
    /// The value that OLM gives the CSV's annotation `operatorframework.io/properties`.
    pub(crate) fn installed_properties(&self, csv: Csv<'_>) -> String {
        let package = self.package().unwrap_or_default();
        let declared = properties::declared(self, package, csv, &mut Vec::new());

        // A catalog serves each requirement as a property and as a dependency, and OLM keeps both.
        let repeated = declared.iter().filter(|declared| {
            [property::GVK_REQUIRED, property::PACKAGE_REQUIRED].contains(&&*declared.type_name)
        });
        let properties = declared.iter().chain(repeated).collect();
        json::with_html_escapes(&json::compact(&InstalledProperties { properties }))
    }
}
