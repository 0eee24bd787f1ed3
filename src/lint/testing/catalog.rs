//! The catalog of a rule's example: the package `widget`, with three versions in one channel.

use crate::base::limits::Limits;
use crate::olm::catalog::split::Piece;
use crate::olm::catalog::{CatalogOutline, ReadDepth};

const PACKAGE: &str = "{schema: olm.package, name: widget, defaultChannel: stable}";
const CHANNEL: &str = "{schema: olm.channel, package: widget, name: stable, entries: [\
    {name: widget.v1}, \
    {name: widget.v2, replaces: widget.v1}, \
    {name: widget.v3, replaces: widget.v2}]}";

/// With a further document after the others.
pub(super) fn with_document(document: &str) -> CatalogOutline {
    catalog(document, "")
}

/// With a further property in each bundle.
pub(super) fn with_property(property: &str) -> CatalogOutline {
    catalog("", property)
}

fn catalog(document: &str, property: &str) -> CatalogOutline {
    let mut documents: Vec<String> = (1..=3).map(|major| bundle(major, property)).collect();
    documents.push(PACKAGE.to_owned());
    documents.push(CHANNEL.to_owned());
    documents.push(format!("{document}\n"));

    let mut catalog = CatalogOutline::default();
    for text in documents {
        let piece = Piece {
            bytes: text.into(),
            offset: 0,
            lines_before: 0,
            is_json: false,
        };
        catalog
            .add_piece(
                "catalog.yaml",
                piece,
                ReadDepth::Thorough,
                &Limits::default(),
            )
            .unwrap();
    }
    catalog
}

fn bundle(major: u32, property: &str) -> String {
    let version =
        format!("{{type: olm.package, value: {{packageName: widget, version: {major}.0.0}}}}");
    format!(
        "{{schema: olm.bundle, package: widget, name: widget.v{major}, \
         image: registry.example/widget, properties: [{version}, {property}]}}"
    )
}
