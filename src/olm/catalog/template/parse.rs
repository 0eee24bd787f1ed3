//! Reads a template, and hands it to the module of its kind.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::faults::TemplateFaults;
use super::pulled::{PulledBundles, RenderedTemplate};
use super::{basic, semver, substitutes};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::wording::{list, quote};
use crate::olm::catalog::object::{CatalogFault, FaultKind};
use crate::olm::catalog::outline::CatalogOutline;
use crate::olm::catalog::read::read_node;
use crate::yaml::{Document, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TemplateKind {
    Basic,
    Semver,
    Substitutes,
}

const SCHEMAS: [(&str, TemplateKind); 3] = [
    ("olm.template.basic", TemplateKind::Basic),
    ("olm.semver", TemplateKind::Semver),
    ("olm.template.substitutes", TemplateKind::Substitutes),
];

/// A template's file. One with faults is kept too, so that they can be reported.
pub(crate) struct Template {
    document: Document,
    /// `None` if it is no template at all.
    kind: Option<TemplateKind>,
    /// In the order of the file, with repeats.
    images: Vec<String>,
    /// What keeps it from being rendered, whatever its images hold.
    faults: Vec<CatalogFault>,
}

impl Template {
    /// Fails only at a limit.
    pub(crate) fn parse(source: Source, limits: &Limits) -> Result<Self> {
        let document = Document::parse(Arc::new(source), limits)?;
        let root = document.root();

        let mut faults = TemplateFaults::default();
        let kind = kind_of(&document, &mut faults);
        let images = match kind {
            Some(TemplateKind::Basic) => basic::check(root, &mut faults),
            Some(TemplateKind::Semver) => semver::check(root, &mut faults),
            Some(TemplateKind::Substitutes) => substitutes::check(root, &mut faults),
            None => Vec::new(),
        };

        Ok(Self {
            kind,
            images: images.iter().map(|image| image.str().to_owned()).collect(),
            faults: faults.found,
            document,
        })
    }

    pub(crate) fn document(&self) -> &Document {
        &self.document
    }

    pub(crate) fn kind(&self) -> Option<TemplateKind> {
        self.kind
    }

    /// The images that must be pulled to render it.
    pub(crate) fn images(&self) -> &[String] {
        &self.images
    }

    pub(crate) fn faults(&self) -> &[CatalogFault] {
        &self.faults
    }

    /// The objects that it spells out, and its faults, for the rules about catalogs.
    pub(crate) fn outline(&self) -> CatalogOutline {
        let mut outline = CatalogOutline {
            has_unpulled_bundles: self.kind != Some(TemplateKind::Substitutes),
            ..CatalogOutline::default()
        };
        for entry in self.spelt_out_entries() {
            outline.add(read_node(entry));
        }

        // Reading has found some of the same, in other words.
        let told: BTreeSet<_> = outline.faults.iter().map(|fault| &fault.at).collect();
        let mut own = self.faults.clone();
        own.retain(|fault| !told.contains(&fault.at));
        outline.faults.extend(own);
        outline
    }

    fn spelt_out_entries(&self) -> Vec<Node<'_>> {
        let entries = self.document.root().field("entries").items();
        match self.kind {
            Some(TemplateKind::Basic) => entries.filter(|one| !basic::is_bundle(*one)).collect(),
            Some(TemplateKind::Substitutes) => entries.collect(),
            Some(TemplateKind::Semver) | None => Vec::new(),
        }
    }

    /// `bundles` must have each of the [`images`](Self::images).
    pub(crate) fn render(
        &self,
        bundles: &PulledBundles,
    ) -> Result<RenderedTemplate, Vec<CatalogFault>> {
        let root = self.document.root();
        match self.kind.filter(|_| self.faults.is_empty()) {
            Some(TemplateKind::Basic) => Ok(basic::render(root, bundles)),
            Some(TemplateKind::Semver) => semver::render(root, bundles),
            Some(TemplateKind::Substitutes) => substitutes::render(root, bundles),
            None => Err(self.faults.clone()),
        }
    }
}

fn kind_of(document: &Document, faults: &mut TemplateFaults) -> Option<TemplateKind> {
    if let Some((at, message)) = document.syntax_error() {
        let fault = CatalogFault::new(FaultKind::Syntax, at, message.to_owned());
        faults.found.push(fault);
        return None;
    }

    let schema = document.root().field("schema");
    let known = SCHEMAS.into_iter().find(|(name, _)| *name == schema.str());
    let Some((_, kind)) = known else {
        let names = list(SCHEMAS.map(|(name, _)| quote(name)), "or");
        faults.add(
            schema,
            format!("this is no template, since its `schema` is not {names}"),
        );
        return None;
    };

    if let Some(at) = document.following_content() {
        let message = "a template is one document, so this would be lost".to_owned();
        let fault = CatalogFault::new(FaultKind::Template, at, message);
        faults.found.push(fault);
    }
    Some(kind)
}
