//! The platforms that a CSV declares, and those that its images are built for.
//!
//! A platform is written `os/architecture`. A manager is a container that runs the operator itself.

use std::collections::BTreeSet;

use crate::lint::facts::{ImageFact, ImageFacts};
use crate::olm::bundle::Csv;
use crate::olm::bundle::images::Role;
use crate::yaml::Node;

/// One half of a platform.
#[derive(Clone, Copy)]
pub(super) enum Axis {
    Os,
    Arch,
}

impl Axis {
    /// As in the keys of labels.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Os => "os",
            Self::Arch => "arch",
        }
    }

    /// What a CSV with no label for this axis supports.
    pub(super) fn implied(self) -> BTreeSet<&'static str> {
        match self {
            Self::Os => BTreeSet::from(["linux"]),
            Self::Arch => BTreeSet::from(["amd64"]),
        }
    }

    /// This half of a platform.
    pub(super) fn of(self, platform: &str) -> &str {
        let mut parts = platform.split('/');
        let part = match self {
            Self::Os => parts.next(),
            Self::Arch => parts.nth(1),
        };
        part.unwrap_or_default()
    }

    /// The values that the CSV's labels call supported.
    pub(super) fn labelled(self, csv: Csv<'_>) -> BTreeSet<&str> {
        let prefix = format!("operatorframework.io/{}.", self.name());
        let labels = csv.root().fields("metadata.labels").entries();
        labels
            .filter(|(_, value)| value.str() == "supported")
            .filter_map(|(key, _)| key.strip_prefix(&prefix))
            .collect()
    }

    /// The labelled values, or else the implied one.
    pub(super) fn declared(self, csv: Csv<'_>) -> BTreeSet<&str> {
        let labelled = self.labelled(csv);
        if labelled.is_empty() {
            self.implied()
        } else {
            labelled
        }
    }

    /// The values that some manager's image is built for.
    pub(super) fn of_managers<'a>(self, images: &[ImageWithPlatforms<'a>]) -> BTreeSet<&'a str> {
        let managers = images.iter().filter(|image| image.is_manager);
        let platforms = managers.filter_map(|image| image.platforms).flatten();
        platforms.map(|platform| self.of(platform)).collect()
    }
}

/// An image of the CSV, with what its registry says of it.
pub(super) struct ImageWithPlatforms<'a> {
    pub(super) node: Node<'a>,
    /// `None` for one that is only related.
    pub(super) pod: Option<Node<'a>>,
    pub(super) is_manager: bool,
    /// `None` if they are unknown.
    pub(super) platforms: Option<&'a BTreeSet<String>>,
}

impl<'a> ImageWithPlatforms<'a> {
    fn new(node: Node<'a>, pod: Option<Node<'a>>, facts: &'a ImageFacts) -> Self {
        let platforms = match facts.get(&*node.text()) {
            Some(ImageFact::Found(platforms)) if !platforms.is_empty() => Some(platforms),
            _ => None,
        };
        Self {
            node,
            pod,
            is_manager: false,
            platforms,
        }
    }
}

/// Every image of the CSV, with repeats.
pub(super) fn all_images<'a>(csv: Csv<'a>, facts: &'a ImageFacts) -> Vec<ImageWithPlatforms<'a>> {
    let mut found = Vec::new();
    for pod in csv.pods() {
        for container in pod.field("containers").items() {
            found.push(ImageWithPlatforms {
                is_manager: is_manager(container, pod),
                ..ImageWithPlatforms::new(container.field("image"), Some(pod), facts)
            });
        }
        for container in pod.field("initContainers").items() {
            found.push(ImageWithPlatforms::new(
                container.field("image"),
                Some(pod),
                facts,
            ));
        }
    }

    for used in csv.images() {
        if matches!(used.role, Role::Related | Role::Environment) {
            found.push(ImageWithPlatforms::new(used.node, None, facts));
        }
    }
    found
}

/// Each image once, and as a manager's if it is that anywhere.
pub(super) fn distinct_images<'a>(
    csv: Csv<'a>,
    facts: &'a ImageFacts,
) -> Vec<ImageWithPlatforms<'a>> {
    let mut images = all_images(csv, facts);
    images.sort_by_key(|image| !image.is_manager);

    let mut seen = BTreeSet::new();
    images.retain(|image| seen.insert(image.node.text()));
    images
}

/// The container named `manager` is one. In a pod with none, so is each but the usual proxy.
fn is_manager(container: Node<'_>, pod: Node<'_>) -> bool {
    match container.field("name").str() {
        "manager" => true,
        "kube-rbac-proxy" => false,
        _ => pod
            .field("containers")
            .item_with("name", "manager")
            .is_none(),
    }
}
