//! Validates a catalog directory, and prints the head of each channel of one package as JSON.
//!
//!     cargo run --no-default-features --features catalog --example catalog -- DIRECTORY [PACKAGE]

use std::error::Error;
use std::io;

use olm_bundle::{Catalog, CatalogFilter, Severity, Validator};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let directory = arguments.next().ok_or("name a catalog's directory")?;
    let catalog = Catalog::from_dir(directory)?;

    let report = Validator::new().validate_catalog(&catalog);
    for finding in report.findings() {
        if finding.severity() == Severity::Error {
            return Err(format!("{}: {}", finding.rule(), finding.message()).into());
        }
    }

    let named = arguments.next();
    let first = catalog.packages().next();
    let package = named.as_deref().or(first).ok_or("the catalog is empty")?;

    // The bundles that these depend on come along, whatever their package.
    let heads = catalog.filter(&CatalogFilter::new().package(package).heads_only())?;
    heads.write_json(io::stdout().lock())?;
    Ok(())
}
