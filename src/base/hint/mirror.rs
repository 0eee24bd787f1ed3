//! Next steps in mirroring.

#[derive(Clone, Debug)]
pub(crate) enum MirrorHint {
    /// Name the registry or directory that the images go to.
    GiveDestination,
    /// Leave the scheme out of the destination, and ask for plain HTTP in another way.
    DropScheme,
    /// Leave the images' paths more room below the prefix.
    AllowMoreComponents,
    /// Keep apart the repositories of different hosts.
    KeepHost,
    /// Keep apart the images that claim one tag.
    SeparateClaimants,
    /// Choose names and cluster files when the directory is imported.
    NameOnImport,
    /// Say which catalog each given name is for.
    NameEachCatalog,
    /// Give a catalog the name that it had before.
    KeepCatalogName,
    /// Do without the ImageContentSourcePolicy.
    DropOlderPolicy,

    /// Give an ImageSetConfiguration as such, and not as a list.
    GiveAsImageSet,
    /// Use a mirror directory in place of one of oc's own stores.
    CarryInDirectory,
    /// Go on past the parts of an ImageSetConfiguration that are not supported.
    SkipUnsupported,
    /// Ask for an image that is no catalog as a plain image.
    AddAsPlainImage,
    AddImageAsSource,
    AddBundleAsSource,
    NarrowExclusions,

    /// Fix the bundle that names something that is no image, or exclude that name.
    FixBundleOrExclude,
    /// Fix the failure of an image that is needed, or exclude that image.
    FixNeedOrExclude,
    /// Find a catalog's faults, or leave out the package that has them.
    FixOrFilterCatalog,
    /// Let the earlier catalog be read, or do without the upgrade paths from it.
    RetryOrStartAfresh,
    /// Export a catalog again, with what the far side has offered.
    ExportSinceRecord,

    /// Fill a mirror directory before it is imported, or import all of its shards.
    CompleteImport,
    /// Fill a mirror directory before it is verified, or say which shard's it is.
    CompleteDirectory,
    /// Bring what an export of only the difference went without.
    ExportAgain,
    /// Bring what the far side has lost.
    ExportAndRecheck,
    /// Do not let one selection's cluster files replace another's.
    SeparateFileDirectories,
    /// Name a mirror's record, or a mirror directory.
    NameRecord,
    RewriteRecord,
    /// Run again, and ask the target for every blob.
    Recheck,
}

impl MirrorHint {
    pub(super) fn for_programs(&self) -> Option<String> {
        let words = match self {
            Self::DropScheme => "leave it out; for plain HTTP, call `Client::use_http`",
            Self::AllowMoreComponents => {
                "allow more path components, shorten the prefix, or call \
                 `Mirror::single_repository`"
            }
            Self::KeepHost => "`Mirror::keep_host` keeps them apart",
            Self::SeparateClaimants => {
                "nothing was written; keep them apart with `Mirror::keep_host` or a deeper path, \
                 or exclude one"
            }
            Self::NameOnImport => "choose the names when you mirror it to a registry",
            Self::AddAsPlainImage => "add other images with `Mirror::source`",
            Self::AddImageAsSource => "if it is needed, add it as a source",
            Self::AddBundleAsSource => "add the bundle as a source",
            Self::NarrowExclusions => {
                "narrow the exclusions; a bundle that they cover is not read, so its images are \
                 left out too"
            }
            Self::FixBundleOrExclude => "fix the bundle, or exclude that image",
            Self::FixNeedOrExclude => "fix that and mirror again, or exclude what failed",
            Self::FixOrFilterCatalog => {
                "nothing was copied; validating the catalog shows its faults, and a filter can \
                 leave a broken package out"
            }
            Self::RetryOrStartAfresh => {
                "mirror again once it can be read, or remove it from the destination to start afresh"
            }
            Self::CompleteImport => {
                "finish the run that made the directory; add the directories of all shards \
                 together, or import each as its shard"
            }
            Self::ExportAgain => "import the earlier export first, or export the image whole",
            Self::GiveDestination
            | Self::GiveAsImageSet
            | Self::CarryInDirectory
            | Self::SkipUnsupported
            | Self::NameEachCatalog
            | Self::KeepCatalogName
            | Self::DropOlderPolicy
            | Self::CompleteDirectory
            | Self::SeparateFileDirectories
            | Self::ExportSinceRecord
            | Self::NameRecord
            | Self::RewriteRecord
            | Self::ExportAndRecheck
            | Self::Recheck => return None,
        };
        Some(words.to_owned())
    }
}
