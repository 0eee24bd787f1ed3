//! A pattern for a bundle's image, such as `quay.io/acme/{{.Package}}:v{{.Version}}`.

use std::fmt;
use std::str::FromStr;

use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::base::wording::quote;
use crate::olm::bundle::Bundle;

/// As much of a Go template as opm's `--alpha-image-ref-template` is used with.
#[derive(Clone, Debug)]
pub(crate) struct ImageTemplate {
    parts: Vec<TemplatePart>,
}

#[derive(Clone, Debug)]
enum TemplatePart {
    Text(String),
    Package,
    Name,
    Version,
}

#[derive(Debug)]
pub(crate) enum TemplateFault {
    Unclosed,
    UnknownField(String),
}

impl fmt::Display for TemplateFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unclosed => f.write_str("a `{{` is not closed"),
            Self::UnknownField(field) => {
                write!(f, "{} is not .Package, .Name or .Version", quote(field))
            }
        }
    }
}

impl std::error::Error for TemplateFault {}

impl FromStr for ImageTemplate {
    type Err = TemplateFault;

    fn from_str(template: &str) -> Result<Self, TemplateFault> {
        let mut parts = Vec::new();
        let mut rest = template;
        while let Some((text, opened)) = rest.split_once("{{") {
            let (field, after) = opened.split_once("}}").ok_or(TemplateFault::Unclosed)?;
            parts.push(TemplatePart::Text(text.to_owned()));
            parts.push(match field.trim() {
                ".Package" => TemplatePart::Package,
                ".Name" => TemplatePart::Name,
                ".Version" => TemplatePart::Version,
                _ => return Err(TemplateFault::UnknownField(field.to_owned())),
            });
            rest = after;
        }

        parts.push(TemplatePart::Text(rest.to_owned()));
        Ok(Self { parts })
    }
}

impl ImageTemplate {
    /// The image of this bundle. Fails if that is no reference.
    pub(super) fn fill(&self, bundle: &Bundle) -> Result<String> {
        let mut image = String::new();
        for part in &self.parts {
            let value = match part {
                TemplatePart::Text(text) => Some(text.as_str()),
                TemplatePart::Package => bundle.package(),
                TemplatePart::Name => bundle.name(),
                TemplatePart::Version => bundle.version(),
            };
            image.push_str(value.unwrap_or_default());
        }

        // A bundle that lacks a value is told that when it is rendered, since that is the cause.
        let values = [bundle.package(), bundle.name(), bundle.version()];
        if values.iter().all(Option::is_some) {
            image.parse::<Reference>()?;
        }
        Ok(image)
    }
}
