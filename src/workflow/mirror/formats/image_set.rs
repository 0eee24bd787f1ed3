//! The operator and additional-image sections of oc-mirror's `ImageSetConfiguration`.

use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::go::version;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::reference::{Reference, is_tag};
use crate::base::wording::{closest, list, quote, stray_space_in};
use crate::olm::catalog::{ChannelFilter, Filter, PackageFilter, Versions};
use crate::yaml::{Document, Node};

pub(crate) const KIND: &str = "ImageSetConfiguration";
const API_VERSION: &str = "mirror.openshift.io/v2alpha1";

#[derive(Default)]
pub(crate) struct ImageSet {
    /// Each with its location.
    pub(crate) catalogs: Vec<(String, CatalogRequest)>,
    pub(crate) images: Vec<Reference>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CatalogRequest {
    pub(crate) filter: Filter,
    /// In place of the catalog's own path and tag.
    pub(crate) path: Option<String>,
    pub(crate) tag: Option<String>,
}

fn refused<T>(node: Node<'_>, message: String, help: &str) -> Result<T> {
    Err(Error::invalid(format!("{}: {message}", node.location())).with_help(help))
}

/// A key that is not read would be an order that is not carried out.
fn only_keys(map: Node<'_>, known: &[&str]) -> Result<()> {
    if map.is_set() && !map.is_map() {
        return refused(
            map,
            "this is not a mapping".into(),
            &format!("give it the keys {}", list(known, "or")),
        );
    }
    let holds_something =
        |value: Node<'_>| value.is_set() && (value.as_written().is_some() || !value.is_empty());
    let Some((key, value)) = map
        .entries()
        .find(|(key, value)| !known.contains(key) && holds_something(*value))
    else {
        return Ok(());
    };
    let help = match (key, closest(key, known.iter().copied())) {
        ("blockedImages", _) => "remove it, and pass `--exclude` for each image".to_owned(),
        (_, Some(near)) => format!("did you mean `{near}`?"),
        _ => format!(
            "remove it, or leave that part to oc-mirror; the keys that are read here are {}",
            list(known, "and")
        ),
    };
    refused(
        value.key(),
        format!("{} is not supported", quote(&value.path())),
        &help,
    )
}

fn items<'a>(list: Node<'a>, known: &[&str]) -> Result<Vec<Node<'a>>> {
    if list.is_set() && !list.is_list() {
        return refused(
            list,
            format!("`{}` is not a list", list.path()),
            "start each item with `- `",
        );
    }
    list.items()
        .map(|item| only_keys(item, known).map(|()| item))
        .collect()
}

/// As written, so that the channel 4.10 stays 4.10.
fn optional<'a>(owner: Node<'a>, key: &str) -> Result<Option<&'a str>> {
    let Some(value) = owner.get(key).set() else {
        return Ok(None);
    };
    let text = value.as_written().map_or_else(
        || refused(value, format!("`{key}` is not a string"), "give one value"),
        Ok,
    )?;
    Ok(Some(text).filter(|text| !text.is_empty()))
}

fn required<'a>(owner: Node<'a>, key: &str) -> Result<&'a str> {
    optional(owner, key)?.map_or_else(
        || refused(owner, format!("`{key}` is missing"), "add it"),
        Ok,
    )
}

fn flag(owner: Node<'_>, key: &str) -> Result<bool> {
    let Some(value) = owner.get(key).set() else {
        return Ok(false);
    };
    value.as_bool().map_or_else(
        || {
            refused(
                value,
                format!("`{key}` is not a boolean"),
                "write true or false, with no quotes",
            )
        },
        Ok,
    )
}

fn versions(owner: Node<'_>) -> Result<Versions> {
    let bound = |key| match optional(owner, key)?.map(|text| (text, version::lenient(text))) {
        Some((text, None)) => refused(
            owner.get(key),
            format!("{} is not a version", quote(text)),
            "write it as 1.2.0",
        ),
        parsed => Ok(parsed.and_then(|(_, version)| version)),
    };
    Ok(Versions {
        least: bound("minVersion")?,
        most: bound("maxVersion")?,
    })
}

impl ImageSet {
    pub(crate) fn parse(path: &str, text: String, limits: &Limits) -> Result<Self> {
        let mut document = Document::parse(Arc::new(Source::new(path, text.into())), limits)?;
        if let Some(hidden) = document
            .parse_following(limits)?
            .filter(|_| document.root().is_null())
        {
            document = hidden;
        }
        if let Some((at, message)) = document.syntax_error().or(document
            .following_content()
            .map(|at| (at, "this is a second document")))
        {
            return Err(Error::invalid(format!("{at}: {message}"))
                .with_help(format!("give one {KIND} in YAML")));
        }
        let root = document.root();
        if let Some(word) = document.stray_spaces().next() {
            return refused(word, stray_space_in(word.str()), "type the line again");
        }
        if let Some((_, later)) = document.repeated_keys().next() {
            return refused(
                later,
                format!("the key {} stands twice", quote(later.str())),
                "join the two",
            );
        }
        for (key, wanted) in [("kind", KIND), ("apiVersion", API_VERSION)] {
            if root.get(key).str() != wanted {
                return refused(
                    root.get(key),
                    format!("the `{key}` is {}", quote(root.get(key).str())),
                    &format!("write `{key}: {wanted}`"),
                );
            }
        }
        only_keys(root, &["apiVersion", "kind", "metadata", "mirror"])?;
        let (mirror, mut set) = (root.get("mirror"), Self::default());
        only_keys(mirror, &["operators", "additionalImages"])?;
        for image in items(mirror.get("additionalImages"), &["name"])? {
            let reference = required(image, "name")?
                .trim_start_matches("docker://")
                .parse()
                .map(Reference::or_latest);
            set.images
                .push(reference.map_err(|error| error.about(image.get("name").location()))?);
        }
        for operator in items(
            mirror.get("operators"),
            &[
                "catalog",
                "packages",
                "full",
                "targetCatalog",
                "targetTag",
                "skipDependencies",
            ],
        )? {
            set.catalogs.push((
                required(operator, "catalog")?.replacen("oci://", "oci:", 1),
                catalog(operator)?,
            ));
        }
        if set.catalogs.is_empty() && set.images.is_empty() {
            return refused(
                mirror,
                "nothing is to be mirrored".into(),
                "add `mirror.operators` or `mirror.additionalImages`",
            );
        }
        Ok(set)
    }
}

fn catalog(operator: Node<'_>) -> Result<CatalogRequest> {
    let mut filter = Filter {
        heads_only: !flag(operator, "full")?,
        skips_dependencies: flag(operator, "skipDependencies")?,
        ..Filter::default()
    };
    for package in items(
        operator.get("packages"),
        &[
            "name",
            "defaultChannel",
            "minVersion",
            "maxVersion",
            "channels",
        ],
    )? {
        let channel = |channel: Node<'_>| {
            Ok(ChannelFilter {
                name: required(channel, "name")?.to_owned(),
                versions: versions(channel)?,
            })
        };
        let own = PackageFilter {
            name: required(package, "name")?.to_owned(),
            default_channel: optional(package, "defaultChannel")?.map(str::to_owned),
            versions: versions(package)?,
            channels: items(
                package.get("channels"),
                &["name", "minVersion", "maxVersion"],
            )?
            .into_iter()
            .map(channel)
            .collect::<Result<_>>()?,
        };
        let (in_package, in_channel) = (
            own.versions.is_given(),
            own.channels
                .iter()
                .any(|channel| channel.versions.is_given()),
        );
        let fault = match () {
            () if filter.packages.iter().any(|other| other.name == own.name) => {
                Some(("stands twice", "join the two entries"))
            }
            () if in_package && in_channel => Some((
                "has a range of versions, and so has one of its channels",
                "keep one",
            )),
            () if (in_package || in_channel) && !filter.heads_only => Some((
                "has a range of versions, but `full` is set",
                "remove one of the two",
            )),
            () => None,
        };
        if let Some((fault, help)) = fault {
            return refused(
                package.get("name"),
                format!("the package {} {fault}", quote(&own.name)),
                help,
            );
        }
        filter.packages.push(own);
    }
    let (path, tag) = (
        optional(operator, "targetCatalog")?,
        optional(operator, "targetTag")?,
    );
    if path.is_some_and(|path| {
        path.contains([':', '@']) || Reference::parse(&format!("localhost/{path}")).is_err()
    }) {
        return refused(
            operator.get("targetCatalog"),
            "this is not a repository's path".into(),
            "write it as team/catalog, with no host or tag",
        );
    }
    if tag.is_some_and(|tag| !is_tag(tag)) {
        return refused(
            operator.get("targetTag"),
            "this is not a tag".into(),
            "use letters, digits, `_`, `.` and `-`",
        );
    }
    Ok(CatalogRequest {
        filter,
        path: path.map(str::to_owned),
        tag: tag.map(str::to_owned),
    })
}
