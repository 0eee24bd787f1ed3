//! The flags and commands for next steps in reading, building and moving bundles.

use crate::base::hint::BuildHint;

pub(super) fn words(hint: &BuildHint) -> String {
    let words = match hint {
        BuildHint::NameBundleOfCatalog => {
            "name one of its bundles' images, which `bundle render` lists"
        }
        BuildHint::NameBundleDirectory => {
            "name a bundle's directory; `bundle validate` checks a catalog, and `bundle mirror` \
             copies one"
        }
        BuildHint::CreateFromVersion => {
            "make a bundle of one of its versions with `bundle create -d DIR`"
        }
        BuildHint::SkipValidation => "pass `--no-validate` to build it as it is",
        BuildHint::OtherDestination => "give `--to` another place",
        BuildHint::GiveContext => "give the context as DIR, or fix the path",
        BuildHint::BuildInstead => "build it with `bundle build`",
        BuildHint::OtherOutputDirectory => "choose another `--output-dir`",
        BuildHint::OverwriteManifests => {
            "pass `--overwrite` to replace them, or choose another `--output-dir`"
        }
        BuildHint::OverwriteAnnotation => {
            "pass `--overwrite` to replace it; other annotations are kept"
        }
        BuildHint::AddDefaultChannel => {
            "add it to `--channels`, or give it as `--default` if this bundle is not in it"
        }
        BuildHint::FixPackageManifest => "fix it, or give `--package` and `--channels`",
        BuildHint::GiveChannels => "give `--channels`",
        BuildHint::GivePackage => "give `--package`",
        BuildHint::NameContainer => {
            "write `--image NAME=IMAGE`, or `--image DEPLOYMENT/NAME=IMAGE`"
        }
        BuildHint::UnpackToFix => {
            "fix the directory that it was built from, or `bundle unpack` it first"
        }
        BuildHint::BuildWithoutDockerfile { directory } => {
            return format!("`bundle build {directory}` needs no Dockerfile");
        }
    };
    words.to_owned()
}
