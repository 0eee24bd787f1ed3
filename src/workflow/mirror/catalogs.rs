//! A catalog as a source: filtered, validated and, if it changed, built anew.

use rayon::prelude::*;

use super::selection::{CatalogOutcome, Named, Needs, PreparedCatalog};
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::base::wording::count;
use crate::disk::catalog::Stored;
use crate::lint::report::Severity;
use crate::lint::validator::Validator;
use crate::oci::catalog::{CatalogImage, Rebuilt};
use crate::oci::client::Client;
use crate::olm::catalog::split::Piece;
use crate::olm::catalog::write::Changes;
use crate::olm::catalog::{Catalog, Choice, Content, FaultKind, Object};
use crate::workflow::mirror::formats::{CatalogRequest, Kind, Notes};

/// `original` is `None` for a directory. `reference` and `notes` are those that the catalog has as it is.
pub(super) async fn prepare(
    stored: &Stored,
    original: Option<CatalogImage>,
    (reference, notes): (Reference, Notes),
    request: &CatalogRequest,
    client: &Client,
) -> Result<PreparedCatalog> {
    let packages = stored.catalog.packages();
    let choice = request.filter.choose(&packages)?;
    let part = Some(&choice).filter(|choice| !choice.is_all_of(&packages));
    let rebuilt = part.is_some() || original.is_none();
    refuse_errors(stored, part, client)?;
    if rebuilt {
        refuse_skimmed_faults(stored, &choice, client)?;
    }
    let CatalogImage {
        image,
        directory,
        serves,
    } = match original {
        Some(original) if !rebuilt => original,
        original => Rebuilt::build(stored, part, original.as_ref(), client).await?,
    };
    let source = reference.to_string();
    let repository = request
        .path
        .as_ref()
        .map_or(Ok(reference.clone()), |path| {
            format!("{}/{path}", reference.host()).parse()
        })?;
    let tag = request.tag.as_deref().or(reference.tag());
    let is_pinned =
        tag.is_none() || (reference.digest().is_some() && request.tag.is_none() && !rebuilt);
    let renamed = repository.at(tag, is_pinned.then(|| image.root.digest()));
    let is_nameless = notes.is_nameless || rebuilt || renamed != reference;
    let notes = Notes {
        kind: Kind::Catalog,
        is_nameless,
        bare_directory: (!serves).then(|| format!("/{directory}")),
        ..notes
    };
    let kept = stored
        .catalog
        .objects
        .iter()
        .filter(|object| choice.keeps(object));
    let bundles: Vec<_> = kept.filter_map(bundle_of).collect();
    let outcome = CatalogOutcome {
        source,
        rebuilt,
        packages: choice.packages.into_keys().collect(),
        bundles: bundles.iter().map(|(name, ..)| name.clone()).collect(),
        dependencies: choice.dependencies,
        warnings: choice.warnings.into_iter().collect(),
    };
    Ok(PreparedCatalog {
        named: Named {
            reference: renamed,
            notes,
            image,
            attachments: None,
        },
        bundles,
        outcome,
    })
}

fn bundle_of(object: &Object) -> Option<(String, String, Needs)> {
    let facts = object.bundle()?;
    let related = facts
        .related_images
        .iter()
        .filter(|(_, image)| *image != facts.image);
    let images = related.map(|(name, image)| {
        (
            image.clone(),
            format!("related image {name}").trim_end().to_owned(),
        )
    });
    Some((
        object.name.text.clone(),
        facts.image.clone(),
        Needs {
            images: images.collect(),
            ..Needs::default()
        },
    ))
}

/// Validates the objects that will be served, as they will be written.
fn refuse_errors(stored: &Stored, part: Option<&Choice>, client: &Client) -> Result<()> {
    let filtered = part
        .map(|choice| filtered(stored, choice, client))
        .transpose()?;
    // A name that is no image fails by itself, as in a bundle. A missing dependency is named, and stops no server.
    let validator = Validator::new()
        .allow("catalog/image-invalid")?
        .allow("catalog/dependency-unmet")?;
    let report = validator.validate_catalog(filtered.as_ref().unwrap_or(&stored.catalog));
    let Some(first) = report
        .findings()
        .iter()
        .find(|finding| finding.severity() == Severity::Error)
    else {
        return Ok(());
    };
    let (errors, place) = (
        count(report.count(Severity::Error), "error"),
        first
            .location()
            .map(ToString::to_string)
            .unwrap_or_default(),
    );
    Err(Error::invalid(format!(
        "the catalog would not serve, having {errors}: {} ({}, {place})",
        first.message(),
        first.rule()
    ))
    .with_help(
        "nothing was copied; `bundle validate` shows the catalog's faults, and `--package` can leave a broken one out",
    ))
}

/// What is written anew is parsed whole. An image that keeps its digest is as its publisher served it.
fn refuse_skimmed_faults(stored: &Stored, choice: &Choice, client: &Client) -> Result<()> {
    let skimmed = stored
        .catalog
        .objects
        .par_iter()
        .filter(|object| !object.extent.is_json && choice.keeps(object));
    skimmed.try_for_each(|object| {
        let piece = Piece {
            bytes: stored.text_of(object)?,
            offset: 0,
            lines_before: object.extent.lines_before,
            is_json: false,
        };
        let (_, faults) = Object::read(object.name.at.file(), 0, piece, &client.settings().limits)?;
        match faults
            .iter()
            .find(|fault| matches!(fault.kind, FaultKind::Syntax | FaultKind::Field))
        {
            Some(fault) => Err(Error::invalid(format!("{}: {}", fault.at, fault.message))
                .with_help("nothing was copied; mend the catalog")),
            None => Ok(()),
        }
    })
}

fn filtered(stored: &Stored, choice: &Choice, client: &Client) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    // A piece that does not parse could have been of any package.
    let is_relevant =
        |package: &String| package.is_empty() || choice.packages.contains_key(package);
    for object in stored
        .catalog
        .objects
        .iter()
        .filter(|object| choice.keeps(object))
    {
        if matches!(object.content, Content::Bundle(_) | Content::Other { .. }) {
            catalog.objects.push(object.clone());
        } else if let Some(text) = stored.json_of(
            object,
            Changes {
                choice: Some(choice),
                migrates: false,
            },
        )? {
            let piece = Piece {
                bytes: text.into(),
                offset: 0,
                lines_before: object.name.at.line() - 1,
                is_json: true,
            };
            catalog.objects.extend(
                Object::read(object.name.at.file(), 0, piece, &client.settings().limits)?.0,
            );
        }
    }
    let is_dropped_bundle = |package: &String, name: &String| {
        choice
            .packages
            .get(package)
            .is_some_and(|kept| !name.is_empty() && !kept.has_bundle(name))
    };
    let faults = stored.catalog.faults.iter().filter(|fault| {
        is_relevant(&fault.package) && !is_dropped_bundle(&fault.package, &fault.bundle)
    });
    catalog.faults.extend(faults.cloned());
    Ok(catalog)
}
