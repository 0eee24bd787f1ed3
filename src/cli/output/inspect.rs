//! What `inspect` prints of a bundle. The structs are its JSON: fields may be added, but never
//! changed.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use serde::Serialize;

use super::text::BOLD;
use crate::base::error::Result;
use crate::base::wording::printable;
use crate::kube::rbac::PolicyRule;
use crate::oci::image::Descriptor;
use crate::olm::bundle::{Api, Csv, annotations, size};
use crate::workflow::inspect::{InspectedBundle, InspectedImage};

/// All that is said of a bundle, as text or as JSON.
#[derive(Serialize)]
pub(in crate::cli) struct BundleDescription<'a> {
    package: Option<&'a str>,
    name: Option<&'a str>,
    version: Option<&'a str>,
    replaces: Option<&'a str>,
    channels: Vec<&'a str>,
    default_channel: Option<&'a str>,
    install_modes: Vec<String>,
    provided_apis: Vec<DescribedApi>,
    required_apis: Vec<DescribedApi>,
    images: Vec<ImageWithRoles>,
    permissions: Vec<DescribedPermission>,
    size: DescribedSize,
    /// Null for a directory.
    image: Option<DescribedImage<'a>>,
}

#[derive(Serialize)]
struct DescribedApi {
    group: String,
    version: String,
    kind: String,
}

/// An image that the bundle names, and each way in which it does.
#[derive(Serialize)]
struct ImageWithRoles {
    image: String,
    roles: BTreeSet<&'static str>,
}

/// One rule of one service account.
#[derive(Serialize)]
struct DescribedPermission {
    service_account: String,
    scope: &'static str,
    verbs: Vec<String>,
    api_groups: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
    non_resource_urls: Vec<String>,
}

#[derive(Serialize)]
struct DescribedSize {
    stored_bytes: u64,
    limit_bytes: u64,
}

/// The bundle's own image.
#[derive(Serialize)]
struct DescribedImage<'a> {
    digest: String,
    media_type: &'a str,
    platforms: Option<&'a [String]>,
    layers: Vec<DescribedLayer<'a>>,
    labels: &'a BTreeMap<String, String>,
}

#[derive(Serialize)]
struct DescribedLayer<'a> {
    digest: String,
    media_type: &'a str,
    size: u64,
}

impl<'a> BundleDescription<'a> {
    /// Fails if the bundle has no CSV that can be read.
    pub(in crate::cli) fn of(inspected: &'a InspectedBundle) -> Result<Self> {
        let bundle = &inspected.bundle;
        let csv = bundle
            .readable_csv()
            .map_err(|error| error.about(&inspected.address))?;

        Ok(Self {
            package: bundle.package(),
            name: bundle.name(),
            version: bundle.version(),
            replaces: csv
                .spec("replaces")
                .as_str()
                .filter(|name| !name.is_empty()),
            channels: bundle.channels(),
            default_channel: bundle
                .annotations()
                .and_then(|found| found.value(annotations::DEFAULT_CHANNEL)),
            install_modes: csv.install_modes().map(String::from).collect(),
            provided_apis: describe_apis(csv.provided_apis().map(|(api, _)| api).collect()),
            required_apis: describe_apis(csv.required_apis().collect()),
            images: images_with_roles(csv),
            permissions: describe_permissions(csv),
            size: DescribedSize {
                stored_bytes: bundle.stored_size(),
                limit_bytes: size::LIMIT,
            },
            image: inspected.image.as_ref().map(describe_image),
        })
    }

    pub(in crate::cli) fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        write_value("Package", self.package, out)?;
        write_value("Name", self.name, out)?;
        write_value("Version", self.version, out)?;
        write_value("Replaces", self.replaces, out)?;
        write_value("Channels", Some(&self.channels.join(", ")), out)?;
        write_value("Default channel", self.default_channel, out)?;
        write_value("Install modes", Some(&self.install_modes.join(", ")), out)?;
        write_lines("Provides", self.provided_apis.iter().map(api_line), out)?;
        write_lines("Requires", self.required_apis.iter().map(api_line), out)?;
        write_lines("Images", self.images.iter().map(image_line), out)?;
        write_lines("Permissions", permission_lines(&self.permissions), out)?;
        write_lines("Size", [size_line(&self.size)], out)?;

        match &self.image {
            Some(image) => write_image(image, out),
            None => Ok(()),
        }
    }
}

fn describe_apis(apis: BTreeSet<Api>) -> Vec<DescribedApi> {
    apis.into_iter()
        .map(|api| DescribedApi {
            group: api.group,
            version: api.version,
            kind: api.kind,
        })
        .collect()
}

fn images_with_roles(csv: Csv<'_>) -> Vec<ImageWithRoles> {
    let mut roles_by_image: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for used in csv.images() {
        let roles = roles_by_image
            .entry(used.reference.into_owned())
            .or_default();
        roles.insert(used.role.name());
    }

    roles_by_image
        .into_iter()
        .map(|(image, roles)| ImageWithRoles { image, roles })
        .collect()
}

fn describe_permissions(csv: Csv<'_>) -> Vec<DescribedPermission> {
    let mut permissions = Vec::new();
    for entry in csv.permission_entries() {
        let service_account = entry.node.field("serviceAccountName").text();
        let scope = if entry.is_cluster_wide {
            "cluster"
        } else {
            "namespace"
        };

        for rule in entry.rules().items().map(PolicyRule::of) {
            permissions.push(DescribedPermission {
                service_account: service_account.to_string(),
                scope,
                verbs: rule.verbs,
                api_groups: rule.api_groups,
                resources: rule.resources,
                resource_names: rule.resource_names,
                non_resource_urls: rule.non_resource_urls,
            });
        }
    }
    permissions
}

fn describe_image(image: &InspectedImage) -> DescribedImage<'_> {
    DescribedImage {
        digest: image.manifest.digest.to_string(),
        media_type: &image.manifest.media_type,
        platforms: image.platforms.as_deref(),
        layers: image.layers.iter().map(describe_layer).collect(),
        labels: &image.labels,
    }
}

fn describe_layer(layer: &Descriptor) -> DescribedLayer<'_> {
    DescribedLayer {
        digest: layer.digest.to_string(),
        media_type: &layer.media_type,
        size: layer.size,
    }
}

fn write_image(image: &DescribedImage<'_>, out: &mut dyn Write) -> io::Result<()> {
    let platforms = image.platforms.map(|platforms| platforms.join(", "));
    let layers = image
        .layers
        .iter()
        .map(|layer| format!("{} ({} bytes)", layer.digest, layer.size));
    let labels = image
        .labels
        .iter()
        .map(|(key, value)| format!("{key}={value}"));

    write_value("Digest", Some(&image.digest), out)?;
    write_value("Media type", Some(image.media_type), out)?;
    write_value("Platforms", platforms.as_deref(), out)?;
    write_lines("Layers", layers, out)?;
    write_lines("Labels", labels, out)
}

/// A value that is absent or empty gets no row.
fn write_value(heading: &str, value: Option<&str>, out: &mut dyn Write) -> io::Result<()> {
    match value {
        None | Some("") => Ok(()),
        Some(value) => write_row(heading, value, out),
    }
}

/// The heading stands beside the first line alone.
fn write_lines(
    heading: &str,
    lines: impl IntoIterator<Item = String>,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (position, line) in lines.into_iter().enumerate() {
        let heading = if position == 0 { heading } else { "" };
        write_row(heading, &line, out)?;
    }
    Ok(())
}

fn write_row(heading: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{BOLD}{heading:<16}{BOLD:#}{}", printable(text))
}

fn api_line(api: &DescribedApi) -> String {
    Api::new(&api.group, &api.version, &api.kind).to_string()
}

fn image_line(entry: &ImageWithRoles) -> String {
    let roles: Vec<&str> = entry.roles.iter().copied().collect();
    format!("{} ({})", entry.image, roles.join(", "))
}

fn size_line(size: &DescribedSize) -> String {
    let bytes = size.stored_bytes;
    let percent = bytes as f64 * 100.0 / size.limit_bytes as f64;
    format!("{bytes} bytes as OLM stores it, {percent:.1}% of its limit")
}

/// A line for each service account and scope, with its rules indented below it.
fn permission_lines(permissions: &[DescribedPermission]) -> Vec<String> {
    let groups = permissions.chunk_by(|one, next| {
        one.service_account == next.service_account && one.scope == next.scope
    });

    let mut lines = Vec::new();
    for group in groups {
        let first = &group[0];
        lines.push(format!(
            "{}, in the {}:",
            first.service_account, first.scope
        ));
        lines.extend(group.iter().map(rule_line));
    }
    lines
}

fn rule_line(rule: &DescribedPermission) -> String {
    let mut subjects = Vec::new();
    for group in &rule.api_groups {
        for resource in &rule.resources {
            if group.is_empty() {
                subjects.push(resource.clone());
            } else {
                subjects.push(format!("{group}/{resource}"));
            }
        }
    }
    subjects.extend(rule.non_resource_urls.iter().cloned());

    let line = format!("  {} on {}", rule.verbs.join(", "), subjects.join(", "));
    if rule.resource_names.is_empty() {
        line
    } else {
        format!("{line} named {}", rule.resource_names.join(", "))
    }
}
