//! `bundle inspect`.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use clap::Args;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::wording::printable;
use crate::cli::flags::OutputFlag;
use crate::cli::output::text::BOLD;
use crate::cli::{App, ExitStatus};
use crate::kube::rbac::PolicyRule;
use crate::oci::store::Address;
use crate::olm::bundle::{Api, Bundle, Csv, annotations, size};
use crate::yaml::Node;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle directory or any image location
    target: String,
    #[command(flatten)]
    output: OutputFlag,
}

#[derive(Serialize)]
struct Description<'a> {
    package: Option<&'a str>,
    name: Option<&'a str>,
    version: Option<&'a str>,
    replaces: Option<&'a str>,
    channels: Vec<&'a str>,
    default_channel: Option<&'a str>,
    install_modes: Vec<String>,
    provided_apis: Vec<ApiEntry>,
    required_apis: Vec<ApiEntry>,
    images: Vec<ImageEntry>,
    permissions: Vec<Permission>,
    size: Size,
    /// Null for a directory.
    image: Option<ImageDetails>,
}

#[derive(Serialize)]
struct ApiEntry {
    group: String,
    version: String,
    kind: String,
}

#[derive(Serialize)]
struct ImageEntry {
    image: String,
    roles: BTreeSet<&'static str>,
}

#[derive(Serialize)]
struct Permission {
    service_account: String,
    scope: &'static str,
    verbs: Vec<String>,
    api_groups: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
    non_resource_urls: Vec<String>,
}

#[derive(Serialize)]
struct Size {
    stored_bytes: u64,
    limit_bytes: u64,
}

#[derive(Serialize)]
struct ImageDetails {
    digest: String,
    media_type: String,
    platforms: Option<Vec<String>>,
    layers: Vec<Layer>,
    labels: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Layer {
    digest: String,
    media_type: String,
    size: u64,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let address = app.source(&arguments.target)?;
    let (bundle, image) = match &address {
        Address::Directory(_) => (app.bundle(&arguments.target, None)?, None),
        _ => load_image(&address, app).map(|(bundle, details)| (bundle, Some(details)))?,
    };
    let csv = bundle
        .readable_csv()
        .map_err(|error| error.about(&address))?;
    let description = describe(&bundle, csv, image);
    if arguments.output.is_json() {
        app.terminal.print_json(&description)?
    } else {
        app.terminal
            .print_styled(|out| write_text(&description, out))?
    }
    Ok(ExitStatus::Done)
}

fn load_image(address: &Address, app: &App) -> Result<(Bundle, ImageDetails)> {
    let resolved = app.transfer("Pulling", app.client.resolve(address))?;
    let unpacked = app
        .transfer("Pulling", app.client.unpack(&resolved, true))
        .map_err(|error| error.about(address))?;
    let layers = unpacked.parts.layers.iter();
    let details = ImageDetails {
        digest: resolved.root.digest().to_string(),
        media_type: resolved.root.descriptor.media_type,
        platforms: unpacked.info.index_platforms.clone(),
        layers: layers
            .map(|layer| Layer {
                digest: layer.digest.to_string(),
                media_type: layer.media_type.clone(),
                size: layer.size,
            })
            .collect(),
        labels: unpacked.info.labels.clone(),
    };
    Ok((unpacked.into_bundle()?, details))
}

fn describe<'a>(bundle: &'a Bundle, csv: Csv<'a>, image: Option<ImageDetails>) -> Description<'a> {
    let entries = |apis: BTreeSet<Api>| {
        apis.into_iter()
            .map(
                |Api {
                     group,
                     version,
                     kind,
                 }| ApiEntry {
                    group,
                    version,
                    kind,
                },
            )
            .collect()
    };
    let mut images: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for used in csv.images() {
        images
            .entry(used.reference.into_owned())
            .or_default()
            .insert(used.role.name());
    }
    let permissions = csv.permissions().flat_map(|(grant, cluster_wide)| {
        grant
            .field("rules")
            .items()
            .map(move |rule| permission(grant, rule, cluster_wide))
    });
    Description {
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
        provided_apis: entries(csv.provided_apis().map(|(api, _)| api).collect()),
        required_apis: entries(csv.required_apis().collect()),
        images: images
            .into_iter()
            .map(|(image, roles)| ImageEntry { image, roles })
            .collect(),
        permissions: permissions.collect(),
        size: Size {
            stored_bytes: bundle.stored_size(),
            limit_bytes: size::LIMIT,
        },
        image,
    }
}

fn permission(grant: Node<'_>, rule: Node<'_>, cluster_wide: bool) -> Permission {
    let PolicyRule {
        verbs,
        api_groups,
        resources,
        resource_names,
        non_resource_urls,
    } = PolicyRule::of(rule);
    Permission {
        service_account: grant.field("serviceAccountName").text().into_owned(),
        scope: if cluster_wide { "cluster" } else { "namespace" },
        verbs,
        api_groups,
        resources,
        resource_names,
        non_resource_urls,
    }
}

fn write_text(description: &Description<'_>, out: &mut dyn Write) -> io::Result<()> {
    let mut row = |heading: &str, lines: Vec<String>| {
        let headings = [heading].into_iter().chain(std::iter::repeat(""));
        headings.zip(lines).try_for_each(|(heading, line)| {
            writeln!(out, "{BOLD}{heading:<16}{BOLD:#}{}", printable(&line))
        })
    };
    let one = |text: Option<&str>| {
        Vec::from_iter(text.filter(|text| !text.is_empty()).map(str::to_owned))
    };
    let apis = |entries: &[ApiEntry]| {
        entries
            .iter()
            .map(|entry| Api::new(&entry.group, &entry.version, &entry.kind).to_string())
            .collect()
    };
    row("Package", one(description.package))?;
    row("Name", one(description.name))?;
    row("Version", one(description.version))?;
    row("Replaces", one(description.replaces))?;
    row("Channels", one(Some(&description.channels.join(", "))))?;
    row("Default channel", one(description.default_channel))?;
    row(
        "Install modes",
        one(Some(&description.install_modes.join(", "))),
    )?;
    row("Provides", apis(&description.provided_apis))?;
    row("Requires", apis(&description.required_apis))?;
    row(
        "Images",
        description
            .images
            .iter()
            .map(|entry| {
                format!(
                    "{} ({})",
                    entry.image,
                    Vec::from_iter(entry.roles.clone()).join(", ")
                )
            })
            .collect(),
    )?;
    row("Permissions", permission_lines(&description.permissions))?;
    let Size {
        stored_bytes,
        limit_bytes,
    } = description.size;
    row(
        "Size",
        vec![format!(
            "{stored_bytes} bytes as OLM stores it, {:.1}% of its limit",
            stored_bytes as f64 * 100.0 / limit_bytes as f64
        )],
    )?;
    let Some(image) = &description.image else {
        return Ok(());
    };
    row("Digest", one(Some(&image.digest)))?;
    row("Media type", one(Some(&image.media_type)))?;
    row(
        "Platforms",
        one(image
            .platforms
            .as_ref()
            .map(|platforms| platforms.join(", "))
            .as_deref()),
    )?;
    row(
        "Layers",
        image
            .layers
            .iter()
            .map(|layer| format!("{} ({} bytes)", layer.digest, layer.size))
            .collect(),
    )?;
    row(
        "Labels",
        image
            .labels
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .collect(),
    )
}

fn permission_lines(permissions: &[Permission]) -> Vec<String> {
    let mut lines = Vec::new();
    for group in
        permissions.chunk_by(|a, b| (&a.service_account, a.scope) == (&b.service_account, b.scope))
    {
        lines.push(format!(
            "{}, in the {}:",
            group[0].service_account, group[0].scope
        ));
        for rule in group {
            let in_group = |group: &String, resource: &String| {
                if group.is_empty() {
                    resource.clone()
                } else {
                    format!("{group}/{resource}")
                }
            };
            let resources = rule.api_groups.iter().flat_map(|group| {
                rule.resources
                    .iter()
                    .map(move |resource| in_group(group, resource))
            });
            let subjects: Vec<String> = resources
                .chain(rule.non_resource_urls.iter().cloned())
                .collect();
            let names = if rule.resource_names.is_empty() {
                String::new()
            } else {
                format!(" named {}", rule.resource_names.join(", "))
            };
            lines.push(format!(
                "  {} on {}{names}",
                rule.verbs.join(", "),
                subjects.join(", ")
            ));
        }
    }
    lines
}
