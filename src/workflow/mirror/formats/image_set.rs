//! The operator and additional-image sections of oc-mirror's `ImageSetConfiguration`.

use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::base::go::version::{self, Version};
use crate::base::hint::MirrorHint;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::reference::{Reference, is_tag, without_transport};
use crate::base::wording::{closest, list, quote, stray_space_in};
use crate::olm::catalog::{CatalogFilter, ChannelFilter, PackageFilter, Versions};
use crate::yaml::{Document, Node};

const KIND: &str = "ImageSetConfiguration";
const API_VERSION: &str = "mirror.openshift.io/v2alpha1";

// The keys that are read, at each level.
const ROOT_KEYS: &[&str] = &["apiVersion", "kind", "metadata", "mirror"];
const MIRROR_KEYS: &[&str] = &["operators", "additionalImages"];
const IMAGE_KEYS: &[&str] = &["name"];
const OPERATOR_KEYS: &[&str] = &[
    "catalog",
    "packages",
    "full",
    "targetCatalog",
    "targetTag",
    "skipDependencies",
];
const PACKAGE_KEYS: &[&str] = &[
    "name",
    "defaultChannel",
    "minVersion",
    "maxVersion",
    "channels",
];
const CHANNEL_KEYS: &[&str] = &["name", "minVersion", "maxVersion"];

/// What one configuration asks for.
pub(crate) struct ImageSet {
    pub(crate) catalogs: Vec<ImageSetCatalog>,
    pub(crate) images: Vec<Reference>,
}

/// One item of `mirror.operators`.
pub(crate) struct ImageSetCatalog {
    /// As it could stand on the command line.
    pub(crate) location: String,
    pub(crate) request: CatalogRequest,
}

/// Which part of a catalog is wanted, and under which name.
#[derive(Clone, Debug, Default)]
pub(crate) struct CatalogRequest {
    pub(crate) filter: CatalogFilter,
    /// In place of the catalog's own path.
    pub(crate) path: Option<String>,
    /// In place of the catalog's own tag.
    pub(crate) tag: Option<String>,
}

impl From<CatalogFilter> for CatalogRequest {
    fn from(filter: CatalogFilter) -> Self {
        Self {
            filter,
            path: None,
            tag: None,
        }
    }
}

impl ImageSet {
    /// `path` is the file's, for messages.
    pub(crate) fn parse(path: &str, text: String, limits: &Limits) -> Result<Self> {
        let document = only_document(path, text, limits)?;
        let root = document.root();
        check_header(root)?;
        check_keys(root, ROOT_KEYS)?;

        let mirror = root.get("mirror");
        check_keys(mirror, MIRROR_KEYS)?;

        let mut images = Vec::new();
        for item in items(mirror.get("additionalImages"), IMAGE_KEYS)? {
            images.push(image(item)?);
        }
        let mut catalogs = Vec::new();
        for item in items(mirror.get("operators"), OPERATOR_KEYS)? {
            catalogs.push(catalog(item)?);
        }

        if catalogs.is_empty() && images.is_empty() {
            return Err(refusal(mirror, "nothing is to be mirrored")
                .with_help("add `mirror.operators` or `mirror.additionalImages`"));
        }
        Ok(Self { catalogs, images })
    }
}

/// The file's one document, unless it could be read in more than one way.
fn only_document(path: &str, text: String, limits: &Limits) -> Result<Document> {
    let mut document = Document::parse(Arc::new(Source::new(path, text.into())), limits)?;
    if let Some(following) = document.parse_following(limits)?
        && document.root().is_null()
    {
        document = following;
    }

    let help = format!("give one {KIND} in YAML");
    if let Some((at, message)) = document.syntax_error() {
        return Err(Error::invalid(format!("{at}: {message}")).with_help(help));
    }
    if let Some(at) = document.following_content() {
        return Err(Error::invalid(format!("{at}: this is a second document")).with_help(help));
    }
    if let Some(word) = document.stray_spaces().next() {
        return Err(refusal(word, &stray_space_in(word.str())).with_help("type the line again"));
    }
    if let Some((_, later)) = document.repeated_keys().next() {
        let message = format!("the key {} stands twice", quote(later.str()));
        return Err(refusal(later, &message).with_help("join the two"));
    }
    Ok(document)
}

fn check_header(root: Node<'_>) -> Result<()> {
    for (key, wanted) in [("kind", KIND), ("apiVersion", API_VERSION)] {
        let found = root.get(key);
        if found.str() != wanted {
            let message = format!("the `{key}` is {}", quote(found.str()));
            return Err(refusal(found, &message).with_help(format!("write `{key}: {wanted}`")));
        }
    }
    Ok(())
}

fn image(item: Node<'_>) -> Result<Reference> {
    let name = without_transport(required(item, "name")?);
    match name.parse::<Reference>() {
        Ok(reference) => Ok(reference.or_latest()),
        Err(error) => Err(error.about(item.get("name").location())),
    }
}

fn catalog(operator: Node<'_>) -> Result<ImageSetCatalog> {
    let location = required(operator, "catalog")?.replacen("oci://", "oci:", 1);
    let filter = catalog_filter(operator)?;

    let path = optional(operator, "targetCatalog")?;
    let tag = optional(operator, "targetTag")?;
    if path.is_some_and(|path| !is_repository_path(path)) {
        let node = operator.get("targetCatalog");
        return Err(refusal(node, "this is not a repository's path")
            .with_help("write it as team/catalog, with no host or tag"));
    }
    if tag.is_some_and(|tag| !is_tag(tag)) {
        return Err(refusal(operator.get("targetTag"), "this is not a tag")
            .with_help("use letters, digits, `_`, `.` and `-`"));
    }

    let request = CatalogRequest {
        filter,
        path: path.map(str::to_owned),
        tag: tag.map(str::to_owned),
    };
    Ok(ImageSetCatalog { location, request })
}

fn is_repository_path(path: &str) -> bool {
    !path.contains([':', '@']) && Reference::parse(&format!("localhost/{path}")).is_ok()
}

fn catalog_filter(operator: Node<'_>) -> Result<CatalogFilter> {
    let mut filter = CatalogFilter {
        heads_only: !boolean(operator, "full")?,
        skips_dependencies: boolean(operator, "skipDependencies")?,
        ..CatalogFilter::default()
    };

    for item in items(operator.get("packages"), PACKAGE_KEYS)? {
        let package = package_filter(item)?;
        check_package(&package, &filter, item.get("name"))?;
        filter.add_package(package);
    }
    Ok(filter)
}

fn package_filter(item: Node<'_>) -> Result<PackageFilter> {
    let mut package = PackageFilter {
        name: required(item, "name")?.to_owned(),
        default_channel: optional(item, "defaultChannel")?.map(str::to_owned),
        versions: versions(item)?,
        channels: Vec::new(),
    };

    for channel in items(item.get("channels"), CHANNEL_KEYS)? {
        package.channels.push(ChannelFilter {
            name: required(channel, "name")?.to_owned(),
            versions: versions(channel)?,
        });
    }
    Ok(package)
}

/// Refuses a package that contradicts itself, or the filter that it is about to join.
fn check_package(package: &PackageFilter, filter: &CatalogFilter, name: Node<'_>) -> Result<()> {
    let is_repeated = filter.has_package(&package.name);
    let has_own_range = package.versions.is_given();
    let has_channel_range = package.channels.iter().any(|it| it.versions.is_given());

    let subject = format!("the package {}", quote(&package.name));
    if is_repeated {
        let message = format!("{subject} stands twice");
        return Err(refusal(name, &message).with_help("join the two entries"));
    }
    if has_own_range && has_channel_range {
        let message = format!("{subject} has a range of versions, and so has one of its channels");
        return Err(refusal(name, &message).with_help("keep one"));
    }
    if (has_own_range || has_channel_range) && !filter.heads_only {
        let message = format!("{subject} has a range of versions, but `full` is set");
        return Err(refusal(name, &message).with_help("remove one of the two"));
    }
    Ok(())
}

fn versions(owner: Node<'_>) -> Result<Versions> {
    Ok(Versions {
        least: bound(owner, "minVersion")?,
        most: bound(owner, "maxVersion")?,
    })
}

fn bound(owner: Node<'_>, key: &str) -> Result<Option<Version>> {
    let Some(text) = optional(owner, key)? else {
        return Ok(None);
    };
    let Some(version) = version::lenient(text) else {
        let message = format!("{} is not a version", quote(text));
        return Err(refusal(owner.get(key), &message).with_help("write it as 1.2.0"));
    };
    Ok(Some(version))
}

/// A key that is not read would be an order that is not carried out.
fn check_keys(map: Node<'_>, known: &[&str]) -> Result<()> {
    if map.is_set() && !map.is_map() {
        return Err(refusal(map, "this is not a mapping")
            .with_help(format!("give it the keys {}", list(known, "or"))));
    }

    for (key, value) in map.entries() {
        if !known.contains(&key) && holds_something(value) {
            return Err(unsupported(key, value, known));
        }
    }
    Ok(())
}

fn holds_something(value: Node<'_>) -> bool {
    value.is_set() && (value.as_written().is_some() || !value.is_empty())
}

fn unsupported(key: &str, value: Node<'_>, known: &[&str]) -> Error {
    let message = format!("{} is not supported", quote(&value.path()));
    let error = refusal(value.key(), &message);

    if key == "blockedImages" {
        return error.with_hint(MirrorHint::ExcludeBlockedImages);
    }
    match closest(key, known.iter().copied()) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None => error.with_help(format!(
            "remove it, or leave that part to oc-mirror; the keys that are read here are {}",
            list(known, "and")
        )),
    }
}

/// The items of a list, each a mapping with only these keys.
fn items<'a>(list: Node<'a>, known: &[&str]) -> Result<Vec<Node<'a>>> {
    if list.is_set() && !list.is_list() {
        let message = format!("`{}` is not a list", list.path());
        return Err(refusal(list, &message).with_help("start each item with `- `"));
    }

    for item in list.items() {
        check_keys(item, known)?;
    }
    Ok(list.items().collect())
}

/// A value as it is written, so that the channel 4.10 stays 4.10. An empty one is none.
fn optional<'a>(owner: Node<'a>, key: &str) -> Result<Option<&'a str>> {
    let Some(value) = owner.get(key).set() else {
        return Ok(None);
    };
    match value.as_written() {
        Some("") => Ok(None),
        Some(text) => Ok(Some(text)),
        None => {
            let message = format!("`{key}` is not a string");
            Err(refusal(value, &message).with_help("give one value"))
        }
    }
}

fn required<'a>(owner: Node<'a>, key: &str) -> Result<&'a str> {
    optional(owner, key)?
        .ok_or_else(|| refusal(owner, &format!("`{key}` is missing")).with_help("add it"))
}

/// False if it is not given.
fn boolean(owner: Node<'_>, key: &str) -> Result<bool> {
    let Some(value) = owner.get(key).set() else {
        return Ok(false);
    };
    value.as_bool().ok_or_else(|| {
        refusal(value, &format!("`{key}` is not a boolean"))
            .with_help("write true or false, with no quotes")
    })
}

fn refusal(node: Node<'_>, message: &str) -> Error {
    Error::invalid(format!("{}: {message}", node.location()))
}
