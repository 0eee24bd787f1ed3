//! Next steps in reading, building and moving bundles.

#[derive(Clone, Debug)]
pub(crate) enum BuildHint {
    /// A catalog was named where one of its bundles is needed.
    NameBundleOfCatalog,
}
