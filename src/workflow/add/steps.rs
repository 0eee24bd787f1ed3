//! The steps of `add`: read the bundles, edit in memory, validate, and write.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::arrival::{self, Arrival};
use super::catalog::{CatalogChanges, changes_for};
use super::request::{AddFailure, AddRequest, Added};
use super::template::TemplateDraft;
use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::disk::catalog::{Catalog, would_be_ignored};
use crate::disk::{self, WantedFile};
use crate::lint::report::Report;
use crate::lint::validator::Subject;
use crate::oci::catalog::CatalogImage;
use crate::oci::store::Address;
use crate::olm::catalog::{CatalogOutline, ReadDepth};
use crate::workflow::build::store_image;
use crate::workflow::check::Outcome;
use crate::workflow::input::{self, DirectoryKind};
use crate::workflow::session::Session;

/// Adds all the bundles, or none.
pub(crate) fn add(session: &Session, request: &AddRequest) -> Result<Added, AddFailure> {
    let address = Address::parse(&request.catalog)?;
    let is_on_disk = matches!(address, Address::Directory(_));
    if is_on_disk != request.destinations.is_empty() {
        return Err(wrong_destination(&address, is_on_disk).into());
    }

    let job = AddJob {
        session,
        request,
        arrivals: arrival::read_all(session, request)?,
    };
    match &address {
        Address::Directory(path) if disk::is_file(path)? => job.add_to_template(path),
        Address::Directory(path) => job.add_to_directory(path),
        image => job.add_to_image(image),
    }
}

fn wrong_destination(catalog: &Address, is_on_disk: bool) -> Error {
    if is_on_disk {
        Error::invalid(format!("{catalog} is changed in place, and gives no image"))
            .with_hint(CatalogHint::BuildAfterAdding)
    } else {
        Error::invalid(format!(
            "{catalog} is an image, so the new one needs a name"
        ))
        .with_hint(CatalogHint::NameNewImage)
    }
}

struct AddJob<'a> {
    session: &'a Session,
    request: &'a AddRequest,
    arrivals: Vec<Arrival>,
}

impl AddJob<'_> {
    fn add_to_directory(&self, root: &Path) -> Result<Added, AddFailure> {
        let before = self.read_directory(root)?;
        let (after, changes) = self.add_to_catalog(&before)?;

        let report = self.new_findings(before.outline(), after.outline())?;
        let new_findings = unless_invalid(Outcome::of_directory(root, report))?;

        let mut files = Vec::new();
        for (path, bytes) in changes.files {
            let is_read = before.files().iter().any(|file| file.path == path);
            if !is_read && disk::exists(root)? && would_be_ignored(root, &path)? {
                let place = root.join(path);
                let message = format!("{} would be no part of the catalog", place.display());
                let help = "take it out of .indexignore, as with the line `!catalog.yaml`";
                return Err(Error::invalid(message).with_help(help).into());
            }
            let path = root.join(path);
            files.push(WantedFile { path, bytes });
        }
        written(&files, changes.sentences, new_findings)
    }

    /// A directory that is absent is an empty catalog.
    fn read_directory(&self, root: &Path) -> Result<Catalog> {
        let limits = self.session.limits;
        if !disk::exists(root)? {
            return Catalog::from_files(BTreeMap::new(), ReadDepth::Thorough, limits);
        }

        match input::classify_directory(root, limits)? {
            DirectoryKind::Catalog | DirectoryKind::Other => {
                input::read_catalog_directory(root, limits)
            }
            DirectoryKind::Templates(paths) => Err(input::templates_are_no_catalog(root, &paths)),
            _ => Err(
                Error::invalid(format!("{} holds bundles, not a catalog", root.display()))
                    .with_help("name the catalog first, and then the bundles to add"),
            ),
        }
    }

    fn add_to_image(&self, address: &Address) -> Result<Added, AddFailure> {
        let (session, request) = (self.session, self.request);
        let client = &session.client;
        let (original, before) = session
            .transfer("Pulling", async {
                let image = client.resolve_without_subject(address).await?;
                CatalogImage::read(client, image, ReadDepth::Thorough).await
            })
            .map_err(|error| error.about(address))?;

        let (after, changes) = self.add_to_catalog(&before)?;
        let report = self.new_findings(before.outline(), after.outline())?;
        let new_findings = unless_invalid(Outcome::of_files(&request.catalog, report))?;

        let image = if changes.files.is_empty() {
            original.image
        } else {
            if original.has_usual_cache {
                let message = "the new image has no cache, since the old one would not fit; \
                               OLM before 0.33 needs one for `extractContent`";
                session.observer.warn(message);
            }
            session
                .block_on(original.with_catalog(&after, client))?
                .image
        };

        let digest = image.root.digest().to_string();
        store_image(session, image, &request.destinations, &request.names)?;
        Ok(Added {
            changes: changes.sentences,
            new_findings,
            changed_files: Vec::new(),
            digest: Some(digest),
        })
    }

    /// The catalog with every bundle, and all that has changed in it.
    fn add_to_catalog(&self, before: &Catalog) -> Result<(Catalog, CatalogChanges), AddFailure> {
        let whole = before.outline().refuse_lost_objects();
        whole.map_err(|error| AddFailure::Refused(error.about(&self.request.catalog)))?;

        let mut catalog = before.clone();
        let mut all = CatalogChanges {
            files: BTreeMap::new(),
            sentences: Vec::new(),
        };
        for arrival in &self.arrivals {
            let changes = changes_for(&catalog, arrival, self.request, self.session.limits)?;
            if !changes.files.is_empty() {
                catalog = catalog.with_files(&changes.files)?;
            }
            all.files.extend(changes.files);
            all.sentences.extend(changes.sentences);
        }
        Ok((catalog, all))
    }

    fn add_to_template(&self, path: &Path) -> Result<Added, AddFailure> {
        let template = input::read_template(path, &self.session.limits)?;
        if let Some(fault) = template
            .faults()
            .first()
            .filter(|_| template.kind().is_none())
        {
            let error = Error::invalid(&fault.message).about(&fault.at);
            return Err(AddFailure::Refused(
                error.with_help("name a template, or a catalog's directory"),
            ));
        }
        let before = template.outline();

        let mut draft = TemplateDraft::new(self.session, self.request, template);
        for arrival in &self.arrivals {
            draft.add(arrival)?;
        }

        let report = self.new_findings(&before, &draft.template.outline())?;
        let new_findings = unless_invalid(Outcome::of_files(&self.request.catalog, report))?;
        let file = WantedFile {
            path: path.to_owned(),
            bytes: draft.template.document().source().bytes().to_vec(),
        };
        written(&[file], draft.sentences, new_findings)
    }

    /// A fault that the catalog had before does not stand in the way.
    fn new_findings(&self, before: &CatalogOutline, after: &CatalogOutline) -> Result<Report> {
        let validator = self.request.rules.validator(&self.session.observer)?;
        let old = validator.run(&Subject::catalog(before)).findings;
        let old: BTreeSet<_> = old.iter().map(|one| (one.rule(), one.message())).collect();

        let mut report = Report::default();
        report.findings = validator.run(&Subject::catalog(after)).findings;
        report
            .findings
            .retain(|one| !old.contains(&(one.rule(), one.message())));
        Ok(report)
    }
}

fn unless_invalid(outcome: Outcome) -> Result<Outcome, AddFailure> {
    if outcome.passed() {
        Ok(outcome)
    } else {
        Err(AddFailure::Invalid(Box::new(outcome)))
    }
}

fn written(
    files: &[WantedFile],
    changes: Vec<String>,
    new_findings: Outcome,
) -> Result<Added, AddFailure> {
    let changed = disk::write_together(files)?;
    Ok(Added {
        changes,
        new_findings,
        changed_files: changed.into_iter().map(Path::to_owned).collect(),
        digest: None,
    })
}
