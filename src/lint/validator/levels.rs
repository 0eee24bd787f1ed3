//! The user's say over findings: levels for rules, and exceptions for files and objects.

use wildmatch::WildMatch;

use crate::base::error::{Error, Result};
use crate::base::wording::quote;
use crate::lint::report::Finding;
use crate::lint::rule::Rule;
use crate::lint::rules::rules;
use crate::olm::bundle::{Bundle, CSV_KIND, Summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Allow,
    Warn,
    Deny,
}

/// Some rules that exist. The wider sorts first, so that the narrower overrides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pattern {
    Group(&'static str),
    Rule(&'static str),
}

/// A rule by its id or an alias.
pub(crate) fn find_rule(id: &str) -> Result<&'static Rule> {
    let id = Rule::ALIASES
        .iter()
        .find(|(alias, _)| *alias == id)
        .map_or(id, |(_, own)| own);
    rules().find(|rule| rule.id == id).ok_or_else(|| {
        let help = if rules().any(|rule| rule.group() == id) {
            format!("for the whole group, write `{id}/*`")
        } else {
            let by_name = rules().find(|rule| rule.id.split('/').nth(1) == id.rsplit('/').next());
            let nearest = rules()
                .map(|rule| (strsim::osa_distance(id, rule.id), rule.id))
                .min()
                .filter(|(distance, _)| *distance <= 4);
            nearest
                .map(|(_, id)| id)
                .or(by_name.map(Rule::id))
                .map_or("`bundle rules` lists them".into(), |meant| {
                    format!("did you mean `{meant}`?")
                })
        };
        Error::invalid(format!("there is no rule {}", quote(id))).with_help(help)
    })
}

impl Pattern {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let Some(group) = text.strip_suffix("/*") else {
            return find_rule(text).map(|rule| Self::Rule(rule.id));
        };
        let known = rules().map(Rule::group).find(|known| *known == group);
        known.map(Self::Group).ok_or_else(|| {
            Error::invalid(format!("there is no group of rules {}", quote(group)))
                .with_help("`bundle rules` lists them")
        })
    }

    pub(crate) fn matches(self, id: &str) -> bool {
        match self {
            Self::Group(group) => id
                .strip_prefix(group)
                .is_some_and(|rest| rest.starts_with('/')),
            Self::Rule(own) => own == id,
        }
    }
}

/// Removes the findings of some rules in some files or objects. `*` and `?` are wildcards.
#[derive(Clone, Debug)]
pub(crate) struct Exception {
    pub(crate) rules: Pattern,
    /// A path from the bundle's root.
    pub(crate) file: Option<WildMatch>,
    /// `Kind/name`.
    pub(crate) object: Option<WildMatch>,
    pub(crate) package: Option<WildMatch>,
    /// Where the exception is written, as `file:line`.
    pub(crate) origin: String,
}

/// What findings are about, as far as exceptions can name it.
#[derive(Clone, Copy)]
pub(super) enum About<'a> {
    Bundle(&'a Bundle),
    Summary(&'a Summary),
    Other,
}

impl Exception {
    pub(super) fn covers(&self, finding: &Finding, about: About<'_>) -> bool {
        let file = finding.location().map(|location| location.file());
        let (package, object) = match about {
            About::Bundle(bundle) => {
                let manifest = bundle
                    .manifests()
                    .find(|manifest| Some(manifest.path()) == file);
                (
                    bundle.package(),
                    manifest.map(|manifest| {
                        format!("{}/{}", manifest.kind(), manifest.metadata().name())
                    }),
                )
            }
            About::Summary(version) => (
                version.package.as_deref(),
                Some(format!("{CSV_KIND}/{}", version.name)),
            ),
            About::Other => (None, None),
        };
        let holds = |pattern: &Option<WildMatch>, text: Option<&str>| {
            pattern
                .as_ref()
                .is_none_or(|pattern| text.is_some_and(|text| pattern.matches(text)))
        };
        self.rules.matches(finding.rule())
            && holds(&self.file, file)
            && holds(&self.package, package)
            && holds(&self.object, object.as_deref())
    }
}
