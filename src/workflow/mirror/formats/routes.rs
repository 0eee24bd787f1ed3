//! Which mirror repositories stand in for each source repository, and for which pulls.

use std::collections::BTreeMap;

use crate::base::reference::Reference;
use crate::workflow::mirror::naming::Placement;

/// An image that has a public name, and its place at the target.
pub(crate) struct MirroredImage<'a> {
    pub(crate) source: &'a Reference,
    pub(crate) placement: &'a Placement,
    /// Whether the target needs plain HTTP or an unchecked certificate.
    pub(crate) is_insecure: bool,
}

impl MirroredImage<'_> {
    /// Whether a mirror set can lead to the copy. Sets change the repository and keep the tag.
    pub(crate) fn is_reachable(&self) -> bool {
        self.source.digest().is_some() || self.keeps_tag()
    }

    fn keeps_tag(&self) -> bool {
        let tags = &self.placement.tags;
        self.source
            .tag()
            .is_some_and(|own| tags.iter().any(|tag| tag == own))
    }
}

/// The pulls that one mirror repository serves for one source repository.
#[derive(Clone, Copy, Default)]
pub(super) struct Route {
    pub(super) serves_digests: bool,
    pub(super) serves_tags: bool,
    pub(super) is_insecure: bool,
}

/// By source repository, then by mirror repository.
pub(super) type Routes = BTreeMap<String, BTreeMap<String, Route>>;

pub(super) fn routes_to(images: &[MirroredImage<'_>]) -> Routes {
    let mut routes = Routes::new();
    for image in images.iter().filter(|image| image.is_reachable()) {
        let mirrors = routes.entry(image.source.name()).or_default();
        let mirror = image.placement.repository.name();
        let route = mirrors.entry(mirror).or_default();

        route.serves_digests |= image.source.digest().is_some();
        route.serves_tags |= image.keeps_tag();
        route.is_insecure = image.is_insecure;
    }
    routes
}
