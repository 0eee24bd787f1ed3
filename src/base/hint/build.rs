//! Next steps in reading, building and moving bundles.

#[derive(Clone, Debug)]
pub(crate) enum BuildHint {
    /// A catalog was named where one of its bundles is needed.
    NameBundleOfCatalog,
    /// A catalog was named as what to build.
    NameBundleDirectory,
    /// A whole package was named as what to build.
    CreateFromVersion,
    /// What is being built is no bundle, so it cannot pass as one.
    SkipValidation,
    /// The image would be written into its own source.
    OtherDestination,
    /// A Dockerfile copies what is not in its context.
    GiveContext,
    /// The directory to make a bundle from is a bundle already.
    BuildInstead,
    /// The new bundle would be written into its own source.
    OtherOutputDirectory,
    /// The output directory holds another version's manifests.
    OverwriteManifests,
    /// The output directory's annotations have another value.
    OverwriteAnnotation,
    /// The default channel is not among the bundle's channels.
    AddDefaultChannel,
    FixPackageManifest,
    GiveChannels,
    GivePackage,
    /// Fixes were asked for in an image.
    UnpackToFix,
    /// An image was given for a container that is not known.
    NameContainer,
    /// No Dockerfile can copy from this directory.
    BuildWithoutDockerfile {
        directory: String,
    },
}
