//! The images that a CSV names.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::Csv;
use crate::base::reference::Reference;
use crate::yaml::Node;

/// By convention, an operator learns of the images that it runs from variables with this prefix.
pub(crate) const RELATED_IMAGE_PREFIX: &str = "RELATED_IMAGE_";

/// Where in the CSV an image is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    Container,
    InitContainer,
    /// A variable `RELATED_IMAGE_*`.
    Environment,
    /// An entry of `relatedImages`.
    Related,
    /// `containerImage`, which only describes.
    Annotation,
}

impl Role {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Container => "container",
            Self::InitContainer => "init container",
            Self::Environment => "environment",
            Self::Related => "related",
            Self::Annotation => "annotation containerImage",
        }
    }
}

/// An image that the CSV names.
pub(crate) struct ImageUse<'a> {
    pub(crate) reference: Cow<'a, str>,
    pub(crate) role: Role,
    pub(crate) node: Node<'a>,
    /// The container, variable or entry of `relatedImages`.
    pub(crate) holder: Node<'a>,
}

impl<'a> ImageUse<'a> {
    fn in_field(holder: Node<'a>, field: &str, role: Role) -> Self {
        let node = holder.field(field);
        Self {
            reference: node.text(),
            role,
            node,
            holder,
        }
    }

    /// Equal for the spellings of one image.
    pub(crate) fn identity(&self) -> String {
        identity_of(&self.reference)
    }

    /// In words, as in "container manager".
    pub(crate) fn place(&self) -> String {
        let what = match self.role {
            Role::Environment => "variable",
            Role::Related => "related image",
            role => role.name(),
        };
        let name = self.holder.field("name").text();
        format!("{what} {name}").trim_end().to_owned()
    }
}

impl<'a> Csv<'a> {
    /// Every image that the operator runs or lists, with repeats.
    pub(crate) fn images(self) -> Vec<ImageUse<'a>> {
        let mut found = self.places_for_images();
        found.retain(|image| !image.reference.is_empty());
        found
    }

    /// The places that should name an image, and are empty.
    pub(crate) fn blank_images(self) -> Vec<ImageUse<'a>> {
        let mut found = self.places_for_images();
        found.retain(|image| image.reference.is_empty());
        found
    }

    fn places_for_images(self) -> Vec<ImageUse<'a>> {
        let mut found = Vec::new();
        for container in self.pods().flat_map(|pod| pod.field("containers").items()) {
            add_container(container, Role::Container, &mut found);
        }
        for container in self
            .pods()
            .flat_map(|pod| pod.field("initContainers").items())
        {
            add_container(container, Role::InitContainer, &mut found);
        }
        for entry in self.spec("relatedImages").items() {
            found.push(ImageUse::in_field(entry, "image", Role::Related));
        }
        found
    }

    /// Each spelling of an image once, where it is first named.
    pub(crate) fn distinct_images(self) -> Vec<ImageUse<'a>> {
        let mut seen = BTreeSet::new();
        let mut images = self.images();
        images.retain(|used| seen.insert(used.reference.clone()));
        images
    }

    /// The variables without the prefix whose value is one of the [`images`](Self::images).
    pub(crate) fn twin_variables(self) -> Vec<ImageUse<'a>> {
        let images = self.images().into_iter();
        let images: BTreeSet<_> = images.map(|used| used.reference).collect();

        // A bare word such as `redis` may as well be the name of a host.
        self.containers()
            .flat_map(|container| container.field("env").items())
            .filter(|variable| !is_for_image(*variable))
            .map(|variable| ImageUse::in_field(variable, "value", Role::Environment))
            .filter(|used| used.reference.contains('/') && images.contains(&used.reference))
            .collect()
    }

    /// The annotation `containerImage`.
    pub(crate) fn shown_image(self) -> Option<ImageUse<'a>> {
        let node = self.annotations().get("containerImage");
        if node.str().is_empty() {
            return None;
        }
        Some(ImageUse {
            reference: node.text(),
            role: Role::Annotation,
            node,
            holder: node,
        })
    }

    /// Each image that the operator runs and `relatedImages` lacks, where it is first named.
    pub(crate) fn unlisted_images(self) -> Vec<ImageUse<'a>> {
        let mut images = self.images();
        let mut seen: BTreeSet<String> = images
            .iter()
            .filter(|used| used.role == Role::Related)
            .map(ImageUse::identity)
            .collect();

        images.retain(|used| used.role != Role::Related && seen.insert(used.identity()));
        images
    }
}

/// A text that is equal for the spellings of one image.
pub(crate) fn identity_of(image: &str) -> String {
    match Reference::parse(image) {
        Ok(image) => image.essence().to_string(),
        Err(_) => image.to_owned(),
    }
}

/// Adds a container's own image, and those in its variables.
fn add_container<'a>(container: Node<'a>, role: Role, found: &mut Vec<ImageUse<'a>>) {
    found.push(ImageUse::in_field(container, "image", role));
    for variable in container.field("env").items() {
        if is_for_image(variable) {
            found.push(ImageUse::in_field(variable, "value", Role::Environment));
        }
    }
}

/// Variables with the prefix also hold pull policies and bare versions.
fn is_for_image(variable: Node<'_>) -> bool {
    let name = variable.field("name").str();
    let value = variable.field("value");
    name.starts_with(RELATED_IMAGE_PREFIX)
        && (value.text().is_empty() || value.str().contains(['/', ':']))
}
