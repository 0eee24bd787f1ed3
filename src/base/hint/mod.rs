//! Next steps that the command line has a flag or a command for.
//!
//! A program that uses the library has no flags, so an error carries such a step as data.
//! `cli/hints` words it for the command line, and `for_programs` for everyone else.

mod build;
mod catalog;
mod cluster;
mod mirror;
mod registry;

pub(crate) use build::BuildHint;
pub(crate) use catalog::CatalogHint;
pub(crate) use cluster::ClusterHint;
pub(crate) use mirror::MirrorHint;
pub(crate) use registry::RegistryHint;

#[derive(Clone, Debug)]
pub(crate) enum Hint {
    RaiseLimit {
        name: &'static str,
    },
    ListRules,
    /// Validating the bundle would say why it cannot be used.
    Validate,
    /// Push the images that are missing, or say where they are staged.
    PushOrOverride,
    /// Store the image where signatures can be kept.
    PushToSign,
    /// Say under which name the image will be pulled.
    GiveIdentity,
    Build(BuildHint),
    Catalog(CatalogHint),
    Cluster(ClusterHint),
    Mirror(MirrorHint),
    Registry(RegistryHint),
}

impl Hint {
    /// The step in the library's terms, unless only the command line can take it.
    pub(crate) fn for_programs(&self) -> Option<String> {
        match self {
            Self::ListRules => Some("`rules()` lists them".to_owned()),
            Self::Validate => Some("validating it says why".to_owned()),
            Self::Catalog(hint) => hint.for_programs(),
            Self::Mirror(hint) => hint.for_programs(),
            Self::Registry(hint) => hint.for_programs(),
            Self::RaiseLimit { .. }
            | Self::PushOrOverride
            | Self::PushToSign
            | Self::GiveIdentity
            | Self::Build(_)
            | Self::Cluster(_) => None,
        }
    }
}

impl From<BuildHint> for Hint {
    fn from(hint: BuildHint) -> Self {
        Self::Build(hint)
    }
}

impl From<CatalogHint> for Hint {
    fn from(hint: CatalogHint) -> Self {
        Self::Catalog(hint)
    }
}

impl From<ClusterHint> for Hint {
    fn from(hint: ClusterHint) -> Self {
        Self::Cluster(hint)
    }
}

impl From<MirrorHint> for Hint {
    fn from(hint: MirrorHint) -> Self {
        Self::Mirror(hint)
    }
}

impl From<RegistryHint> for Hint {
    fn from(hint: RegistryHint) -> Self {
        Self::Registry(hint)
    }
}
