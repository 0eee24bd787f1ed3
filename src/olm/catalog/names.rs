//! The names that the catalog format gives to labels, objects and properties.

/// The label of an image that says in which directory its catalog is.
pub(crate) const CONFIGS_LABEL: &str = "operators.operatorframework.io.index.configs.v1";
/// The label of an SQLite index, the format before file-based catalogs.
pub(crate) const DATABASE_LABEL: &str = "operators.operatorframework.io.index.database.v1";

/// The values of an object's `schema` that OLM reads.
pub(crate) mod schema {
    pub(crate) const PACKAGE: &str = "olm.package";
    pub(crate) const CHANNEL: &str = "olm.channel";
    pub(crate) const BUNDLE: &str = "olm.bundle";
    pub(crate) const DEPRECATIONS: &str = "olm.deprecations";
}

/// The values of `type` in a bundle's properties.
pub(crate) mod property {
    /// The bundle's own package and version.
    pub(crate) const PACKAGE: &str = "olm.package";
    pub(crate) const PACKAGE_REQUIRED: &str = "olm.package.required";
    /// An API that the bundle provides: a group, a version and a kind.
    pub(crate) const GVK: &str = "olm.gvk";
    pub(crate) const GVK_REQUIRED: &str = "olm.gvk.required";
    pub(crate) const CONSTRAINT: &str = "olm.constraint";
    /// One whole manifest, in base64.
    pub(crate) const OBJECT: &str = "olm.bundle.object";
    /// The parts of the CSV that describe it. Newer catalogs have this in place of the manifests.
    pub(crate) const CSV_METADATA: &str = "olm.csv.metadata";
}
