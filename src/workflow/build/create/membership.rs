//! Works out the package and the channels of a new bundle.

use std::env;

use super::directories::CreateDirectories;
use super::request::CreateRequest;
use crate::base::error::{Error, Result};
use crate::base::hint::BuildHint;
use crate::base::limits::Limits;
use crate::base::wording::quote;
use crate::disk;
use crate::olm::bundle::{Bundle, Metadata, PackageManifest, Summary, annotations};
use crate::workflow::build::draft::Membership;

/// Each value comes from the request, else the package manifest, else the existing annotations,
/// else operator-sdk's default.
pub(super) fn decide(
    request: &CreateRequest,
    existing: &Metadata,
    directories: &CreateDirectories<'_>,
    limits: Limits,
) -> Result<Membership> {
    let given = &request.membership;
    let inferred = infer(given, directories, limits)?;
    let kept = in_annotations(existing);

    let package = match given.package.clone().or(inferred.package).or(kept.package) {
        Some(package) => package,
        None => working_directory_name()?,
    };

    let channels = given
        .channels
        .as_deref()
        .or(inferred.channels.as_deref())
        .or(kept.channels.as_deref())
        .unwrap_or("stable");
    let names: Vec<&str> = channels.split(',').map(str::trim).collect();
    if let Some(default) = &given.default_channel
        && !names.contains(&default.as_str())
    {
        let message = format!(
            "the default channel {} is not among the channels {}",
            quote(default),
            quote(channels)
        );
        return Err(Error::invalid(message).with_hint(BuildHint::AddDefaultChannel));
    }

    // The old default stays, unless the channels have changed and it is not among the new ones.
    let has_same_channels = kept.channels.as_deref() == Some(channels);
    let kept_default = kept
        .default_channel
        .as_deref()
        .filter(|old| has_same_channels || names.contains(old));
    let default_channel = given
        .default_channel
        .as_deref()
        .or(request.default_of_package.as_deref())
        .or(inferred.default_channel.as_deref())
        .or(kept_default)
        .unwrap_or(names[0]);

    Ok(Membership {
        package: Some(package),
        channels: Some(names.join(",")),
        default_channel: Some(default_channel.to_owned()),
    })
}

/// operator-sdk's default for the package.
pub(super) fn working_directory_name() -> Result<String> {
    if let Ok(directory) = env::current_dir()
        && let Some(name) = directory.file_name()
    {
        return Ok(name.to_string_lossy().into_owned());
    }
    Err(Error::invalid("the package has no name").with_hint(BuildHint::GivePackage))
}

fn in_annotations(metadata: &Metadata) -> Membership {
    let Some(found) = metadata.annotations() else {
        return Membership::default();
    };
    Membership {
        package: found.value(annotations::PACKAGE).map(str::to_owned),
        channels: found.value(annotations::CHANNELS).map(str::to_owned),
        default_channel: found.value(annotations::DEFAULT_CHANNEL).map(str::to_owned),
    }
}

/// Takes what is not `given` from the package manifest beside the version's directory.
fn infer(
    given: &Membership,
    directories: &CreateDirectories<'_>,
    limits: Limits,
) -> Result<Membership> {
    if given.package.is_some() && given.channels.is_some() {
        return Ok(Membership::default());
    }
    let manifests = disk::package_manifests(&directories.parent, limits)?;
    let Some(manifest) = manifests.first() else {
        return Ok(Membership::default());
    };

    let path = directories.parent.join(manifest.document().path());
    if let Some((location, cause)) = manifest.document().syntax_error() {
        let message = format!("{}:{}: {cause}", path.display(), location.line());
        return Err(Error::invalid(message).with_hint(BuildHint::FixPackageManifest));
    }

    let mut inferred = Membership {
        package: text_of(manifest, "packageName"),
        ..Membership::default()
    };
    if given.channels.is_none()
        && let Some(own) = Summary::of(&directories.version, "")
    {
        let mut versions = vec![own.clone()];
        versions.extend(all_versions(directories, limits)?);

        let channels = channels_leading_to(&own.name, manifest, &versions);
        if channels.is_empty() {
            let message = format!(
                "no channel of {} leads to {} through `replaces` or `skips`",
                path.display(),
                quote(&own.name)
            );
            return Err(Error::invalid(message).with_hint(BuildHint::GiveChannels));
        }
        inferred.channels = Some(channels.join(","));
        inferred.default_channel = text_of(manifest, "defaultChannel");
    }
    Ok(inferred)
}

/// The versions beside the package manifest whose CSV can be read.
fn all_versions(directories: &CreateDirectories<'_>, limits: Limits) -> Result<Vec<Summary>> {
    let mut versions = Vec::new();
    for directory in disk::version_directories(&directories.parent)? {
        let version = Bundle::parse_flat(disk::read_flat(&directory, limits)?, None)?;
        if let Some(summary) = Summary::of(&version, "") {
            versions.push(summary);
        }
    }
    Ok(versions)
}

/// A version is in the channels whose heads lead to it. They come in the order of their names.
fn channels_leading_to<'a>(
    csv_name: &str,
    manifest: &'a PackageManifest,
    versions: &[Summary],
) -> Vec<&'a str> {
    let mut names: Vec<&str> = manifest
        .channels_with(csv_name, versions)
        .into_iter()
        .filter_map(|channel| channel.field("name").as_written())
        .collect();
    names.sort_unstable();
    names
}

/// A field as it is written, unless it is absent or empty.
fn text_of(manifest: &PackageManifest, field: &str) -> Option<String> {
    let text = manifest.field(field).set()?.as_written()?;
    (!text.is_empty()).then(|| text.to_owned())
}
