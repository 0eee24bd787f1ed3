//! What a bundle needs of other bundles.

use std::fmt;

use serde_json::Value;

use super::Object;
use crate::base::go::range::Range;
use crate::base::wording::list;
use crate::olm::bundle::Api;

pub(crate) enum Requirement {
    Package {
        name: String,
        written: String,
        range: Range,
    },
    Api(Api),
    /// One of these is enough.
    Any(Vec<Requirement>),
    /// The bundle that meets the first must not meet the second.
    Except(Box<Requirement>, Box<Requirement>),
    /// A constraint that only OLM's resolver can work out, by its kind.
    Opaque(&'static str),
}

pub(super) fn api(value: &Value) -> Result<Api, String> {
    let text = |field: &str| value[field].as_str().unwrap_or_default();
    match ["kind", "version"]
        .into_iter()
        .find(|field| text(field).is_empty())
    {
        Some(field) => Err(format!("has no `{field}`")),
        None => Ok(Api::new(text("group"), text("version"), text("kind"))),
    }
}

impl Requirement {
    /// The error follows the property's type in a sentence.
    pub(super) fn of_property(kind: &str, value: &Value) -> Result<Vec<Self>, String> {
        Ok(match kind {
            "olm.package.required" => vec![Self::package(value)?],
            "olm.gvk.required" => vec![Self::Api(api(value)?)],
            "olm.constraint" => Self::of_constraint(value),
            _ => Vec::new(),
        })
    }

    fn package(value: &Value) -> Result<Self, String> {
        let name = value["packageName"]
            .as_str()
            .or(value["name"].as_str())
            .ok_or("has no `packageName`")?;
        let written = value["versionRange"]
            .as_str()
            .ok_or("has no `versionRange`")?;
        let range =
            Range::parse(written).map_err(|cause| format!("has a malformed range: {cause}"))?;
        Ok(Self::Package {
            name: name.to_owned(),
            written: written.to_owned(),
            range,
        })
    }

    fn of_constraint(value: &Value) -> Vec<Self> {
        let members = |key: &str| {
            value[key]["constraints"]
                .as_array()
                .map(|members| members.iter().map(Self::of_constraint))
        };
        if let Some(all) = members("all") {
            let siblings = value["all"]["constraints"].as_array().into_iter().flatten();
            let denied = siblings
                .flat_map(|sibling| sibling["not"]["constraints"].as_array())
                .flatten();
            let narrowed = |wanted| {
                denied
                    .clone()
                    .flat_map(Self::of_constraint)
                    .fold(wanted, |wanted, denied| {
                        Self::Except(Box::new(wanted), Box::new(denied))
                    })
            };
            return all.flatten().map(narrowed).collect();
        }
        let single = |mut all: Vec<Self>| {
            if all.len() == 1 {
                all.remove(0)
            } else {
                Self::Opaque("nested")
            }
        };
        let any = || members("any").map(|options| Self::Any(options.map(single).collect()));
        let known = Self::package(&value["package"])
            .or_else(|_| api(&value["gvk"]).map(Self::Api))
            .ok()
            .or_else(any);
        // A `not` by itself asks for no bundle.
        known
            .or_else(|| value["not"].is_null().then_some(Self::Opaque("CEL")))
            .into_iter()
            .collect()
    }

    pub(crate) fn is_met_by(&self, object: &Object) -> bool {
        let Some(bundle) = object.facts() else {
            return false;
        };
        match self {
            Self::Package { name, range, .. } => {
                *name == object.package
                    && bundle
                        .rank
                        .as_ref()
                        .is_some_and(|(version, _)| range.contains(version))
            }
            Self::Api(api) => bundle.provides.contains(api),
            Self::Any(options) => options.iter().any(|option| option.is_met_by(object)),
            Self::Except(wanted, denied) => wanted.is_met_by(object) && !denied.is_met_by(object),
            Self::Opaque(_) => false,
        }
    }

    /// Whether it may be met though no bundle is known to meet it.
    pub(crate) fn is_opaque(&self) -> bool {
        match self {
            Self::Any(options) => options.iter().any(Self::is_opaque),
            Self::Except(wanted, _) => wanted.is_opaque(),
            other => matches!(other, Self::Opaque(_)),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Package { name, written, .. } => write!(f, "the package {name} {written}"),
            Self::Api(api) => write!(f, "the API {api}"),
            Self::Any(options) => f.write_str(&list(options, "or")),
            Self::Except(wanted, denied) => write!(f, "{wanted}, but not {denied}"),
            Self::Opaque(kind) => write!(f, "a {kind} constraint"),
        }
    }
}
