//! The values of a bundle's properties, as opm decodes them.

use std::fmt;

use serde_json::Value;

use super::csv_traits;
use super::spanned::Spanned;
use crate::base::go::range::Range;
use crate::base::go::version::{self, Version};
use crate::base::wording::quote;
use crate::kube::decode::decode_base64;
use crate::olm::bundle::{Api, Rank};
use crate::olm::catalog::names::property;
use crate::olm::catalog::object::CsvTraits;
use crate::olm::catalog::requirement::{MOST_CONDITIONS, Requirement};
use crate::yaml::NodeKind;

/// What one property says of its bundle.
pub(super) enum PropertyValue {
    Rank(Rank),
    Provides(Api),
    /// All of these.
    Requires(Vec<Requirement>),
    Csv(CsvTraits),
    /// Nothing that is kept.
    Other,
}

/// Why a property's value is refused. Its text follows the property's name in a sentence.
pub(super) enum PropertyFault {
    NoValue,
    Missing {
        key: &'static str,
    },
    OtherPackage {
        named: String,
        own: String,
    },
    MalformedVersion(Value),
    MalformedRelease {
        version: Version,
        release: String,
    },
    MalformedRange {
        cause: String,
    },
    NotBase64,
    NotMapping,
    WrongType {
        key: &'static str,
        expected: MetadataType,
    },
}

impl PropertyFault {
    /// Whether some releases of opm serve the bundle all the same. They pass on what APIs and
    /// dependencies say, and know neither a release nor a CSV's metadata.
    pub(super) fn is_overlooked(&self) -> bool {
        match self {
            Self::Missing { .. }
            | Self::MalformedRange { .. }
            | Self::MalformedRelease { .. }
            | Self::NotMapping
            | Self::WrongType { .. } => true,
            Self::NoValue
            | Self::OtherPackage { .. }
            | Self::MalformedVersion(_)
            | Self::NotBase64 => false,
        }
    }
}

impl fmt::Display for PropertyFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoValue => f.write_str("has no `value`"),
            Self::Missing { key } => write!(f, "has no `{key}`"),
            Self::OtherPackage { named, own } => {
                write!(f, "names the package {}, not {}", quote(named), quote(own))
            }
            Self::MalformedVersion(version) => {
                write!(
                    f,
                    "has the version {version}, which is not of the form 1.2.0"
                )
            }
            Self::MalformedRelease { release, .. } => {
                write!(f, "has the malformed release {}", quote(release))
            }
            Self::MalformedRange { cause } => write!(f, "has a malformed range: {cause}"),
            Self::NotBase64 => f.write_str("is not in base64"),
            Self::NotMapping => f.write_str("is not a mapping"),
            Self::WrongType { key, expected } => {
                write!(f, "needs {} as its `{key}`", expected.described())
            }
        }
    }
}

/// Decodes the value of a property of a bundle of `package`.
pub(super) fn decode(
    type_name: &str,
    value: Spanned<'_>,
    package: Option<&str>,
) -> Result<PropertyValue, PropertyFault> {
    if value.is_null() {
        return Err(PropertyFault::NoValue);
    }

    Ok(match type_name {
        property::PACKAGE => PropertyValue::Rank(rank(value, package)?),
        property::GVK => PropertyValue::Provides(api(value)?),
        property::GVK_REQUIRED => PropertyValue::Requires(vec![Requirement::Api(api(value)?)]),
        property::PACKAGE_REQUIRED => PropertyValue::Requires(vec![required_package(value)?]),
        property::CONSTRAINT => PropertyValue::Requires(constraint(value)),
        property::OBJECT if !value.field("data").is_null() => {
            let manifest = value.field("data").as_str().and_then(decode_base64);
            let manifest = manifest.ok_or(PropertyFault::NotBase64)?;
            csv_traits::of_manifest(&manifest).map_or(PropertyValue::Other, PropertyValue::Csv)
        }
        property::CSV_METADATA => {
            check_metadata(value)?;
            PropertyValue::Csv(csv_traits::of_metadata(value))
        }
        _ => PropertyValue::Other,
    })
}

/// An absent value decodes too, to no bytes.
pub(super) fn is_base64(value: Spanned<'_>) -> bool {
    value.is_null() || value.as_str().and_then(decode_base64).is_some()
}

fn rank(value: Spanned<'_>, package: Option<&str>) -> Result<Rank, PropertyFault> {
    let named = value.field("packageName").as_str();
    if let Some(own) = package
        && named != Some(own)
    {
        return Err(PropertyFault::OtherPackage {
            named: named.unwrap_or_default().to_owned(),
            own: own.to_owned(),
        });
    }

    let written = value.field("version");
    let Some(version) = written.as_str().and_then(version::strict) else {
        return Err(PropertyFault::MalformedVersion(written.to_value()));
    };

    let Some(written) = value.field("release").as_given_str() else {
        return Ok((version, None));
    };
    match semver::Prerelease::new(written) {
        Ok(release) => Ok((version, Some(release))),
        Err(_) => Err(PropertyFault::MalformedRelease {
            version,
            release: written.to_owned(),
        }),
    }
}

fn api(value: Spanned<'_>) -> Result<Api, PropertyFault> {
    let Some(kind) = value.get("kind").as_given_str() else {
        return Err(PropertyFault::Missing { key: "kind" });
    };
    let Some(version) = value.get("version").as_given_str() else {
        return Err(PropertyFault::Missing { key: "version" });
    };
    // The name of Kubernetes' core group is empty.
    let group = value.get("group").as_str().unwrap_or_default();
    Ok(Api::new(group, version, kind))
}

fn required_package(value: Spanned<'_>) -> Result<Requirement, PropertyFault> {
    let name = value.get("packageName").as_str();
    let Some(name) = name.or(value.get("name").as_str()) else {
        return Err(PropertyFault::Missing { key: "packageName" });
    };
    let Some(written) = value.get("versionRange").as_str() else {
        return Err(PropertyFault::Missing {
            key: "versionRange",
        });
    };

    let range = Range::parse(written).map_err(|cause| PropertyFault::MalformedRange {
        cause: cause.to_string(),
    })?;
    Ok(Requirement::Package {
        name: name.to_owned(),
        written: written.to_owned(),
        range,
    })
}

/// All the requirements that an `olm.constraint` stands for.
fn constraint(value: Spanned<'_>) -> Vec<Requirement> {
    let all = value.get("all").get("constraints");
    if all.is_list() {
        return all_of(&all.items());
    }

    if let Ok(package) = required_package(value.get("package")) {
        return vec![package];
    }
    if let Ok(api) = api(value.get("gvk")) {
        return vec![Requirement::Api(api)];
    }

    let any = value.get("any").get("constraints");
    if any.is_list() {
        let options = any.items().into_iter().map(single_requirement).collect();
        return vec![Requirement::Any(options)];
    }

    // A `not` by itself asks for no bundle.
    if value.get("not").is_null() {
        vec![Requirement::Cel]
    } else {
        Vec::new()
    }
}

/// The members of an `all`. A `not` among them narrows each of the others.
fn all_of(members: &[Spanned<'_>]) -> Vec<Requirement> {
    let negated = members
        .iter()
        .flat_map(|member| member.get("not").get("constraints").items());
    let denied: Vec<Requirement> = negated.flat_map(constraint).collect();
    let wanted: Vec<Requirement> = members.iter().copied().flat_map(constraint).collect();

    let size_of = |all: &[Requirement]| all.iter().map(Requirement::size).sum::<usize>();
    let size = size_of(&denied)
        .saturating_mul(wanted.len())
        .saturating_add(size_of(&wanted));
    if !denied.is_empty() && !wanted.is_empty() && size > MOST_CONDITIONS {
        return vec![Requirement::TooLarge];
    }

    let mut requirements = Vec::new();
    for mut requirement in wanted {
        for exception in &denied {
            requirement = Requirement::Except {
                wanted: Box::new(requirement),
                denied: Box::new(exception.clone()),
            };
        }
        requirements.push(requirement);
    }
    requirements
}

fn single_requirement(option: Spanned<'_>) -> Requirement {
    match <[Requirement; 1]>::try_from(constraint(option)) {
        Ok([only]) => only,
        Err(_) => Requirement::Nested,
    }
}

/// The type of a field of `olm.csv.metadata`, one level deep.
#[derive(Clone, Copy)]
pub(super) enum MetadataType {
    String,
    List,
    ListOfStrings,
    Map,
    MapOfStrings,
}

const METADATA_FIELDS: [(&str, MetadataType); 14] = [
    ("annotations", MetadataType::MapOfStrings),
    ("apiServiceDefinitions", MetadataType::Map),
    ("crdDescriptions", MetadataType::Map),
    ("description", MetadataType::String),
    ("displayName", MetadataType::String),
    ("installModes", MetadataType::List),
    ("keywords", MetadataType::ListOfStrings),
    ("labels", MetadataType::MapOfStrings),
    ("links", MetadataType::List),
    ("maintainers", MetadataType::List),
    ("maturity", MetadataType::String),
    ("minKubeVersion", MetadataType::String),
    ("nativeAPIs", MetadataType::List),
    ("provider", MetadataType::Map),
];

impl MetadataType {
    fn fits(self, value: Spanned<'_>) -> bool {
        match self {
            Self::String => is_string_or_null(value),
            Self::List => value.is_list(),
            Self::Map => value.is_map(),
            Self::ListOfStrings => {
                value.is_list() && value.items().into_iter().all(is_string_or_null)
            }
            Self::MapOfStrings => {
                let entries = value.entries();
                value.is_map() && entries.iter().all(|entry| is_string_or_null(entry.value))
            }
        }
    }

    fn described(self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::List => "a list",
            Self::ListOfStrings => "a list of strings",
            Self::Map => "a mapping",
            Self::MapOfStrings => "a mapping of strings",
        }
    }
}

fn is_string_or_null(value: Spanned<'_>) -> bool {
    matches!(value.kind(), NodeKind::String | NodeKind::Null)
}

fn check_metadata(metadata: Spanned<'_>) -> Result<(), PropertyFault> {
    if !metadata.is_map() {
        return Err(PropertyFault::NotMapping);
    }

    for (key, expected) in METADATA_FIELDS {
        let value = metadata.get(key);
        if !value.is_null() && !expected.fits(value) {
            return Err(PropertyFault::WrongType { key, expected });
        }
    }
    Ok(())
}
