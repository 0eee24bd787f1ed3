//! Reads `registries.conf`, in which podman's users name mirrors, insecure or blocked registries,
//! and credential helpers.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::paths::{self, PathState};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::location::Source;
use crate::base::reference::{self, Reference};
use crate::base::wording::pasting_advice;
use crate::disk::{self, path_in};

/// What all the files say together.
#[derive(Debug, Default)]
pub(super) struct RegistriesConf {
    /// One for each prefix.
    tables: Vec<RegistryTable>,
    /// From the last file that names any.
    pub(super) credential_helpers: Vec<String>,
    /// One for each place that may hold a file, but cannot be looked at.
    pub(super) warnings: Vec<String>,
}

/// A place to ask for an image.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Endpoint {
    pub(super) reference: Reference,
    pub(super) security: Security,
}

/// Whether a registry must speak HTTPS with a trusted certificate. The files write `insecure`.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(from = "bool")]
pub(super) enum Security {
    #[default]
    Required,
    Waived,
}

impl From<bool> for Security {
    fn from(is_insecure: bool) -> Self {
        if is_insecure {
            Self::Waived
        } else {
            Self::Required
        }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct ConfFile {
    credential_helpers: Vec<String>,
    registry: Vec<RegistryTable>,
    /// The tables of the first format.
    registries: OldTables,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct OldTables {
    insecure: OldTable,
    block: OldTable,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct OldTable {
    registries: Vec<String>,
}

/// One `[[registry]]`. As for podman, an empty `prefix` or `location` stands for the other.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct RegistryTable {
    /// The start of the names that this applies to.
    prefix: String,
    /// What that start is replaced with for a pull.
    location: String,
    #[serde(rename = "insecure")]
    security: Security,
    blocked: bool,
    mirror_by_digest_only: bool,
    mirror: Vec<MirrorTable>,
    /// The file that it stands in.
    #[serde(skip)]
    path: PathBuf,
}

/// One `[[registry.mirror]]`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct MirrorTable {
    location: String,
    #[serde(default, rename = "insecure")]
    security: Security,
    #[serde(default)]
    pull_from_mirror: MirrorUse,
}

/// The pulls that a mirror serves.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum MirrorUse {
    #[default]
    #[serde(alias = "")]
    All,
    DigestOnly,
    TagOnly,
}

/// The table that applies to a name, and that name cut in two after the table's prefix.
struct PrefixMatch<'a> {
    table: &'a RegistryTable,
    start: &'a str,
    rest: &'a str,
}

impl RegistriesConf {
    pub(super) fn load() -> Result<Self> {
        let mut conf = Self::default();
        for path in conf.files_in_order()? {
            conf.add(&disk::read_text(&path)?, &path)?;
        }
        Ok(conf)
    }

    pub(super) fn security_of(&self, name: &str) -> Security {
        match self.longest_match(name) {
            Some(found) => found.table.security,
            None => Security::Required,
        }
    }

    /// The mirrors in order, and the registry itself last.
    pub(super) fn for_pull(&self, reference: &Reference) -> Result<Vec<Endpoint>> {
        let name = reference.to_string();
        let Some(found) = self.longest_match(&name) else {
            return Ok(vec![self.as_named(reference)?]);
        };

        let mut endpoints = Vec::new();
        for mirror in &found.table.mirror {
            if found.table.uses_mirror_for(mirror, reference) {
                endpoints.push(found.moved_to(&mirror.location, mirror.security)?);
            }
        }
        if !found.table.blocked {
            endpoints.push(found.at_location()?);
        }

        if endpoints.is_empty() {
            return Err(found.table.blocked_error());
        }
        Ok(endpoints)
    }

    /// The registry itself, where its `location` says that it is, and none of its mirrors.
    pub(super) fn at_location(&self, reference: &Reference) -> Result<Endpoint> {
        match self.longest_match(&reference.to_string()) {
            Some(found) if found.table.blocked => Err(found.table.blocked_error()),
            Some(found) => found.at_location(),
            None => self.as_named(reference),
        }
    }

    /// The very place that is named, as for a push, which is never remapped.
    pub(super) fn as_named(&self, reference: &Reference) -> Result<Endpoint> {
        let security = match self.longest_match(&reference.to_string()) {
            Some(found) if found.table.blocked => return Err(found.table.blocked_error()),
            Some(found) => found.table.security,
            None => Security::Required,
        };
        Ok(Endpoint {
            reference: reference.clone(),
            security,
        })
    }

    /// The user's file replaces the system's and its drop-ins. The user's drop-ins always come last.
    fn files_in_order(&mut self) -> Result<Vec<PathBuf>> {
        let user_file = self.if_present(paths::in_containers_config("registries.conf"));
        let has_user_file = user_file.is_some();
        let main_file = path_in("CONTAINERS_REGISTRIES_CONF")
            .or(user_file)
            .or_else(|| self.if_present(Some("/etc/containers/registries.conf".into())));

        let mut directories = Vec::new();
        if !has_user_file {
            directories.extend(self.if_present(Some("/etc/containers/registries.conf.d".into())));
        }
        directories.extend(self.if_present(paths::in_containers_config("registries.conf.d")));

        let mut files = Vec::from_iter(main_file);
        for directory in directories {
            files.extend(paths::files_ending_in(&directory, "conf")?);
        }
        Ok(files)
    }

    /// A closed directory is no error, since a container often has another user's home.
    fn if_present(&mut self, path: Option<PathBuf>) -> Option<PathBuf> {
        match paths::state_of(path.as_ref()?) {
            PathState::Present => return path,
            PathState::Absent => {}
            PathState::Unknown(why) => self.warnings.push(format!(
                "{}; any mirrors or blocked registries there do not apply",
                why.message()
            )),
        }
        None
    }

    /// Adds a file's tables, each in place of an earlier one with the same prefix.
    fn add(&mut self, text: &str, path: &Path) -> Result<()> {
        let file: ConfFile = toml::from_str(text).map_err(|cause| malformed(cause, text, path))?;
        if !file.credential_helpers.is_empty() {
            self.credential_helpers = file.credential_helpers.clone();
        }

        for mut table in file.into_tables() {
            if table.prefix.is_empty() {
                table.prefix = table.location.clone();
            }
            table.prefix = table.prefix.trim_end_matches('/').to_owned();
            table.path = path.to_owned();

            self.tables.retain(|earlier| earlier.prefix != table.prefix);
            self.tables.push(table);
        }
        Ok(())
    }

    fn longest_match<'a>(&'a self, name: &'a str) -> Option<PrefixMatch<'a>> {
        self.tables
            .iter()
            .filter_map(|table| table.match_of(name))
            .max_by_key(|found| found.table.prefix.len())
    }
}

impl ConfFile {
    /// Both formats' tables in the form of the second.
    fn into_tables(self) -> Vec<RegistryTable> {
        let mut tables = Vec::new();
        for location in self.registries.insecure.registries {
            tables.push(RegistryTable {
                location,
                security: Security::Waived,
                ..RegistryTable::default()
            });
        }
        for location in self.registries.block.registries {
            tables.push(RegistryTable {
                location,
                blocked: true,
                ..RegistryTable::default()
            });
        }
        tables.extend(self.registry);
        tables
    }
}

impl RegistryTable {
    fn match_of<'a>(&'a self, name: &'a str) -> Option<PrefixMatch<'a>> {
        let rest = match self.prefix.strip_prefix('*') {
            Some(domain) => after_subdomain(name, domain)?,
            None => reference::after_prefix(name, &self.prefix)?,
        };
        let start = &name[..name.len() - rest.len()];
        Some(PrefixMatch {
            table: self,
            start,
            rest,
        })
    }

    fn uses_mirror_for(&self, mirror: &MirrorTable, reference: &Reference) -> bool {
        let is_by_digest = reference.digest().is_some();
        if self.mirror_by_digest_only {
            return is_by_digest;
        }

        match mirror.pull_from_mirror {
            MirrorUse::All => true,
            MirrorUse::DigestOnly => is_by_digest,
            MirrorUse::TagOnly => !is_by_digest,
        }
    }

    fn blocked_error(&self) -> Error {
        let message = format!("`{}` is blocked by {}", self.prefix, self.path.display());
        Error::new(ErrorKind::Denied, message)
            .with_help("use another registry, or remove `blocked` there")
    }
}

impl PrefixMatch<'_> {
    fn at_location(&self) -> Result<Endpoint> {
        let location = if self.table.location.is_empty() {
            self.start
        } else {
            &self.table.location
        };
        self.moved_to(location, self.table.security)
    }

    /// The name, with `location` in place of the prefix.
    fn moved_to(&self, location: &str, security: Security) -> Result<Endpoint> {
        let name = format!("{}{}", location.trim_end_matches('/'), self.rest);
        match name.parse::<Reference>() {
            Ok(reference) => Ok(Endpoint {
                reference,
                security,
            }),
            Err(error) => Err(error.about(self.table.path.display())),
        }
    }
}

/// What follows the host of `name`, if that host ends in `domain`.
fn after_subdomain<'a>(name: &'a str, domain: &str) -> Option<&'a str> {
    let end_of_host = name.find([':', '/']).unwrap_or(name.len());
    let (host, rest) = name.split_at(end_of_host);
    host.ends_with(domain).then_some(rest)
}

fn malformed(cause: toml::de::Error, text: &str, path: &Path) -> Error {
    let source = Source::new("", text.to_owned().into());
    let place = source.locate(cause.span().unwrap_or_default());
    let help =
        pasting_advice(&place.text()).unwrap_or("fix the file; see containers-registries.conf(5)");

    let message = format!("{}:{}: {}", path.display(), place.line(), cause.message());
    Error::invalid(message).with_help(help).with_source(cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    const CONF: &str = r#"
        unqualified-search-registries = ["a.example"]

        [[registry]]
        location = "a.example"
        mirror = [{location = "m.example/a", insecure = true}]

        [[registry]]
        prefix = "a.example/team"
        location = "moved.example/team"
        mirror = [
            {location = "d.example", pull-from-mirror = "digest-only"},
            {location = "t.example", pull-from-mirror = "tag-only"},
        ]

        [[registry]]
        prefix = "*.b.example"
        blocked = true
        mirror-by-digest-only = true
        mirror = [{location = "m.example/b"}]
    "#;

    fn conf(files: &[&str]) -> RegistriesConf {
        let mut conf = RegistriesConf::default();
        for text in files {
            conf.add(text, Path::new("registries.conf")).unwrap();
        }
        conf
    }

    fn reference(text: &str) -> Reference {
        text.parse().unwrap()
    }

    fn pulled_from(conf: &RegistriesConf, name: &str) -> Vec<String> {
        let endpoints = conf.for_pull(&reference(name)).unwrap();
        endpoints
            .iter()
            .map(|endpoint| endpoint.reference.name())
            .collect()
    }

    #[test]
    fn the_longest_prefix_gives_mirrors_then_the_location() {
        let conf = conf(&[CONF]);
        let digest = format!("@sha256:{}", "0".repeat(64));

        for (name, places) in [
            ("a.example/x:1", "m.example/a/x a.example/x"),
            (
                "a.example/teams/x:1",
                "m.example/a/teams/x a.example/teams/x",
            ),
            ("a.example/team/x:1", "t.example/x moved.example/team/x"),
            (
                &format!("a.example/team/x{digest}"),
                "d.example/x moved.example/team/x",
            ),
            ("a.example:5000/x:1", "a.example:5000/x"),
            (&format!("eu.b.example/x{digest}"), "m.example/b/x"),
            ("b.example/x:1", "b.example/x"),
        ] {
            assert_eq!(pulled_from(&conf, name).join(" "), places);
        }

        let blocked = conf.for_pull(&reference("eu.b.example/x:1")).unwrap_err();
        assert_eq!(blocked.kind(), ErrorKind::Denied);
    }

    #[test]
    fn a_push_is_blocked_but_never_remapped() {
        let conf = conf(&[CONF]);

        let endpoint = conf.as_named(&reference("a.example/team/x:1")).unwrap();
        assert_eq!(endpoint.reference.name(), "a.example/team/x");
        assert!(conf.as_named(&reference("eu.b.example/x:1")).is_err());
    }

    #[test]
    fn tags_are_listed_at_the_location_and_never_at_a_mirror() {
        let conf = conf(&[CONF]);

        let endpoint = conf.at_location(&reference("a.example/team/x")).unwrap();
        assert_eq!(endpoint.reference.name(), "moved.example/team/x");
        assert!(conf.at_location(&reference("eu.b.example/x")).is_err());
    }

    #[test]
    fn a_later_file_replaces_an_equal_prefix() {
        let conf = conf(&[CONF, "[registries.insecure]\nregistries = ['a.example']"]);

        assert_eq!(pulled_from(&conf, "a.example/x:1"), ["a.example/x"]);
        assert_eq!(conf.security_of("a.example"), Security::Waived);
    }

    #[test]
    fn a_mistake_gets_its_line() {
        let error = RegistriesConf::default()
            .add("[[registry]]\ninsecure = 'yes'", Path::new("r.conf"))
            .unwrap_err();
        assert!(error.message().starts_with("r.conf:2: "), "{error}");
    }
}
