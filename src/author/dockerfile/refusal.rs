//! Why a line of a Dockerfile cannot be honoured.

use std::fmt;

use crate::base::error::Error;
use crate::base::wording::quote;

const SUPPORTED: &str = "a bundle's Dockerfile may have `FROM scratch`, LABEL, COPY, ARG and \
                         USER; do anything else before the build";

/// A few lines, each with an ARG that holds the last one twice, would fill any memory.
pub(super) const MOST_EXPANDED_BYTES: usize = 16 << 20;

#[derive(Debug)]
pub(super) enum LineRefusal {
    Syntax(parse_dockerfile::Error),
    EscapeDirective,
    /// The keyword of an instruction that a bundle has no use for.
    Instruction(String),
    SecondFrom,
    /// The base image, which is not `scratch`.
    BaseImage(String),
    /// A word of a LABEL that has no key.
    LabelWithoutKey(String),
    /// The name of a flag of COPY.
    CopyFlag(String),
    HereDocument,
    Wildcard(String),
    SourceOutsideContext(String),
    DestinationOutsideImage(String),
    QuoteNotClosed(char),
    BraceNotClosed,
    /// What stands inside a `${…}`.
    Expansion(String),
    TooMuchExpanded,
    /// Advice about a character that was pasted.
    Pasted(&'static str),
}

impl LineRefusal {
    /// The error for this refusal at a line of a file.
    pub(super) fn at(self, path: &str, line: usize) -> Error {
        Error::invalid(format!("{path}:{line}: {self}"))
            .with_help(SUPPORTED)
            .with_source(self)
    }
}

impl fmt::Display for LineRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(cause) => write!(f, "{cause}"),
            Self::EscapeDirective => f.write_str("the `escape` directive is not supported"),
            Self::Instruction(keyword) => write!(f, "{keyword} is not supported"),
            Self::SecondFrom => f.write_str(
                "a second FROM makes a multi-stage build, which needs a container engine",
            ),
            Self::BaseImage(image) => {
                write!(f, "the base image is {}, not `scratch`", quote(image))
            }
            Self::LabelWithoutKey(word) => {
                let word = quote(word);
                write!(f, "{word} is not KEY=VALUE; quote a value that has spaces")
            }
            Self::CopyFlag(name) => write!(f, "COPY --{name} is not supported"),
            Self::HereDocument => f.write_str("COPY from a here-document is not supported"),
            Self::Wildcard(path) => write!(f, "the wildcard in {} is not supported", quote(path)),
            Self::SourceOutsideContext(path) => {
                write!(f, "{} is outside the build context", quote(path))
            }
            Self::DestinationOutsideImage(path) => {
                write!(f, "{} is outside the image", quote(path))
            }
            Self::QuoteNotClosed(opening) => write!(f, "a {opening} is never closed"),
            Self::BraceNotClosed => f.write_str("a `${` is never closed"),
            Self::Expansion(inside) => write!(f, "`${{{inside}}}` is not supported"),
            Self::TooMuchExpanded => write!(
                f,
                "the variables expand to more than {MOST_EXPANDED_BYTES} bytes (a fixed limit)"
            ),
            Self::Pasted(advice) => f.write_str(advice),
        }
    }
}

impl std::error::Error for LineRefusal {}
