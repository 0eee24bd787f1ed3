//! OpenShift's releases, and the range of them that a bundle is offered on.

use std::fmt;

use crate::lint::rules::shared::metadata::annotation;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations::{OPENSHIFT_VERSIONS, as_typed};

/// A release of OpenShift, such as 4.14.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct OpenShiftRelease {
    pub(super) major: u64,
    pub(super) minor: u64,
}

impl OpenShiftRelease {
    /// How far the minor version of Kubernetes is ahead, from OpenShift 4.3 on.
    const KUBERNETES_LEAD: u64 = 13;

    fn parse(text: &str) -> Option<Self> {
        let (major, minor) = text.trim().trim_start_matches('v').split_once('.')?;
        Some(Self {
            major: major.parse().ok()?,
            minor: minor.parse().ok()?,
        })
    }

    /// The release that has this minor version of Kubernetes, which must be 16 or later.
    pub(super) fn with_kubernetes(minor: u64) -> Self {
        Self {
            major: 4,
            minor: minor - Self::KUBERNETES_LEAD,
        }
    }

    /// The minor version of Kubernetes in a release of OpenShift 4, which skipped 1.15.
    pub(super) fn kubernetes_minor(self) -> Option<u64> {
        if self.major != 4 {
            None
        } else if self.minor < 3 {
            Some(self.minor + Self::KUBERNETES_LEAD - 1)
        } else {
            self.minor.checked_add(Self::KUBERNETES_LEAD)
        }
    }
}

impl fmt::Display for OpenShiftRelease {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}.{}", self.major, self.minor)
    }
}

/// The releases whose catalogs should offer the bundle, by `com.redhat.openshift.versions`.
pub(super) struct OfferedReleases<'a> {
    pub(super) annotation: Node<'a>,
    pub(super) first: OpenShiftRelease,
    /// `None` if the range is open.
    pub(super) last: Option<OpenShiftRelease>,
}

impl<'a> OfferedReleases<'a> {
    /// `None` if the annotation is absent or malformed.
    pub(super) fn of(bundle: &'a Bundle) -> Option<Self> {
        Self::parse(annotation(bundle, OPENSHIFT_VERSIONS)?)
    }

    pub(super) fn parse(annotation: Node<'a>) -> Option<Self> {
        let text = as_typed(annotation);
        if let Some(only) = text.trim().strip_prefix('=') {
            return Self::between(annotation, only, only);
        }
        if let Some((first, last)) = text.split_once('-') {
            return Self::between(annotation, first, last);
        }

        // A list is an older way to write its lowest release and all later ones.
        let listed: Option<Vec<_>> = text.split(',').map(OpenShiftRelease::parse).collect();
        let first = listed?.into_iter().min()?;
        Some(Self {
            annotation,
            first,
            last: None,
        })
    }

    fn between(annotation: Node<'a>, first: &str, last: &str) -> Option<Self> {
        let first = OpenShiftRelease::parse(first)?;
        let last = OpenShiftRelease::parse(last)?;
        if first > last {
            return None;
        }
        Some(Self {
            annotation,
            first,
            last: Some(last),
        })
    }
}
