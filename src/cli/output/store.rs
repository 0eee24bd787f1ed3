//! What `bundle store` prints.

use std::io::{self, Write};

use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::base::wording::{count, printable};
use crate::oci::store::local::{ListedContent, ListedImage, Pruned, StoreListing};

/// A line for each image, with its name, digest and size.
pub(in crate::cli) fn write_listing(out: &mut dyn Write, listing: &StoreListing) -> io::Result<()> {
    let names = listing.images.iter().map(name_of);
    let width = names.map(str::len).max().unwrap_or(0);

    for image in &listing.images {
        let name = printable(name_of(image));
        let size = match image.content {
            ListedContent::Image { size } => HumanBytes(size).to_string(),
            ListedContent::Index => "index".to_owned(),
            ListedContent::Damaged => "damaged".to_owned(),
        };
        writeln!(out, "{name:width$}  {}  {size}", image.digest)?;
    }
    Ok(())
}

pub(in crate::cli) fn listing_summary(listing: &StoreListing) -> String {
    let images = count(listing.images.len(), "image");
    format!("{images} in {}", listing.directory.display())
}

pub(in crate::cli) fn listing_json(listing: &StoreListing) -> Value {
    let images: Vec<Value> = listing.images.iter().map(image_json).collect();
    json!({"directory": listing.directory.to_string_lossy(), "images": images})
}

pub(in crate::cli) fn removal_json(removed: &[String], errors: &[String]) -> Value {
    json!({"removed": removed, "errors": errors})
}

pub(in crate::cli) fn write_pruned(out: &mut dyn Write, pruned: &Pruned) -> io::Result<()> {
    let files = count(pruned.files, "file");
    writeln!(out, "Deleted {files}, {}", HumanBytes(pruned.bytes))
}

pub(in crate::cli) fn pruned_json(pruned: &Pruned) -> Value {
    json!({"deleted_files": pruned.files, "freed_bytes": pruned.bytes})
}

fn image_json(image: &ListedImage) -> Value {
    let size = match image.content {
        ListedContent::Image { size } => Some(size),
        ListedContent::Index | ListedContent::Damaged => None,
    };
    json!({"name": name_of(image), "digest": image.digest.to_string(), "size": size})
}

/// An entry that another tool added may have no name, and is shown with an empty one.
fn name_of(image: &ListedImage) -> &str {
    image.name.as_deref().unwrap_or_default()
}
