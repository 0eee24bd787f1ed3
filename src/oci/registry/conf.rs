//! `registries.conf`: mirrors, insecure registries and blocked ones.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::paths;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::location::Source;
use crate::base::reference::{self, Reference};
use crate::base::wording::pasting_advice;
use crate::disk::path_in;

#[derive(Debug, Default)]
pub(super) struct Conf(Vec<(Registry, PathBuf)>);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct File {
    registry: Vec<Registry>,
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

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Registry {
    prefix: String,
    location: String,
    insecure: bool,
    blocked: bool,
    mirror_by_digest_only: bool,
    mirror: Vec<Mirror>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Mirror {
    location: String,
    #[serde(default)]
    insecure: bool,
    #[serde(default)]
    pull_from_mirror: Pulls,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Pulls {
    #[default]
    #[serde(alias = "")]
    All,
    DigestOnly,
    TagOnly,
}

/// A place to ask for an image.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Endpoint {
    pub(super) reference: Reference,
    pub(super) insecure: bool,
}

impl Conf {
    /// The user's file replaces the system's and its drop-ins; the user's drop-ins come last either way.
    pub(super) fn load() -> Result<Self> {
        let user_file = paths::in_containers_config("registries.conf").filter(|path| path.exists());
        let system_drop_ins = user_file
            .is_none()
            .then(|| PathBuf::from("/etc/containers/registries.conf.d"));
        let main = path_in("CONTAINERS_REGISTRIES_CONF")
            .or(user_file)
            .unwrap_or("/etc/containers/registries.conf".into());
        let directories = system_drop_ins
            .into_iter()
            .chain(paths::in_containers_config("registries.conf.d"));
        let mut conf = Self::default();
        for path in [main]
            .into_iter()
            .chain(directories.flat_map(|directory| paths::files_ending_in(&directory, "conf")))
        {
            if let Some(text) = paths::read_if_present(&path)? {
                conf.add(&text, &path)?;
            }
        }
        Ok(conf)
    }

    fn add(&mut self, text: &str, path: &Path) -> Result<()> {
        let file: File = toml::from_str(text).map_err(|cause| {
            let place =
                Source::new("", text.to_owned().into()).locate(cause.span().unwrap_or_default());
            Error::invalid(format!(
                "{}:{}: {}",
                path.display(),
                place.line(),
                cause.message()
            ))
            .with_help(
                pasting_advice(&place.text())
                    .unwrap_or("mend the file; see containers-registries.conf(5)"),
            )
        })?;
        let old = |table: OldTable, blocked: bool| {
            table.registries.into_iter().map(move |location| Registry {
                location,
                blocked,
                insecure: !blocked,
                ..Registry::default()
            })
        };
        for mut registry in old(file.registries.insecure, false)
            .chain(old(file.registries.block, true))
            .chain(file.registry)
        {
            registry.prefix = if registry.prefix.is_empty() {
                &registry.location
            } else {
                &registry.prefix
            }
            .trim_end_matches('/')
            .to_owned();
            self.0
                .retain(|(earlier, _)| earlier.prefix != registry.prefix);
            self.0.push((registry, path.to_owned()));
        }
        Ok(())
    }

    /// The one entry that applies to a name, with its file and the rest of the name after its prefix.
    fn entry<'a>(&self, name: &'a str) -> Option<(&Registry, &Path, &'a str)> {
        let matches = self.0.iter().filter_map(|(registry, path)| {
            Some((
                registry,
                path.as_path(),
                after_prefix(name, &registry.prefix)?,
            ))
        });
        matches.max_by_key(|(registry, ..)| registry.prefix.len())
    }

    pub(super) fn is_insecure(&self, name: &str) -> bool {
        self.entry(name)
            .is_some_and(|(registry, ..)| registry.insecure)
    }

    /// A push is never remapped.
    pub(super) fn for_push(&self, reference: &Reference) -> Result<Endpoint> {
        match self.entry(&reference.to_string()) {
            Some((registry, path, _)) if registry.blocked => Err(blocked(registry, path)),
            entry => Ok(Endpoint {
                reference: reference.clone(),
                insecure: entry.is_some_and(|(registry, ..)| registry.insecure),
            }),
        }
    }

    /// The mirrors in order, and the registry itself last.
    pub(super) fn for_pull(&self, reference: &Reference) -> Result<Vec<Endpoint>> {
        let name = reference.to_string();
        let Some((registry, path, rest)) = self.entry(&name) else {
            return Ok(vec![Endpoint {
                reference: reference.clone(),
                insecure: false,
            }]);
        };
        let serves = |mirror: &&Mirror| match if registry.mirror_by_digest_only {
            Pulls::DigestOnly
        } else {
            mirror.pull_from_mirror
        } {
            Pulls::All => true,
            Pulls::DigestOnly => reference.digest().is_some(),
            Pulls::TagOnly => reference.digest().is_none(),
        };
        let mirrors = registry
            .mirror
            .iter()
            .filter(serves)
            .map(|mirror| (mirror.location.as_str(), mirror.insecure));
        let own = if registry.location.is_empty() {
            &name[..name.len() - rest.len()]
        } else {
            &registry.location
        };
        let endpoints = mirrors
            .chain((!registry.blocked).then_some((own, registry.insecure)))
            .map(|(location, insecure)| {
                let rewritten = format!("{}{rest}", location.trim_end_matches('/'));
                Ok(Endpoint {
                    reference: rewritten
                        .parse()
                        .map_err(|error: Error| error.about(path.display()))?,
                    insecure,
                })
            });
        Some(endpoints.collect::<Result<Vec<_>>>()?)
            .filter(|endpoints| !endpoints.is_empty())
            .ok_or_else(|| blocked(registry, path))
    }
}

fn blocked(registry: &Registry, path: &Path) -> Error {
    Error::new(
        ErrorKind::Denied,
        format!("`{}` is blocked by {}", registry.prefix, path.display()),
    )
    .with_help("use another registry, or remove `blocked` there")
}

/// `*.` matches subdomains.
fn after_prefix<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    if let Some(domain) = prefix.strip_prefix('*') {
        let (host, rest) = name.split_at(name.find([':', '/']).unwrap_or(name.len()));
        return host.ends_with(domain).then_some(rest);
    }
    reference::after_prefix(name, prefix)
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
        mirror = [{location = "d.example", pull-from-mirror = "digest-only"}, {location = "t.example", pull-from-mirror = "tag-only"}]
        [[registry]]
        prefix = "*.b.example"
        blocked = true
        mirror-by-digest-only = true
        mirror = [{location = "m.example/b"}]
    "#;

    fn conf(files: &[&str]) -> Conf {
        let mut conf = Conf::default();
        files
            .iter()
            .for_each(|text| conf.add(text, Path::new("registries.conf")).unwrap());
        conf
    }

    fn names(conf: &Conf, reference: &str) -> Result<Vec<String>> {
        Ok(conf
            .for_pull(&reference.parse()?)?
            .iter()
            .map(|endpoint| endpoint.reference.name())
            .collect())
    }

    #[test]
    fn the_longest_prefix_gives_mirrors_then_the_location() {
        let conf = conf(&[CONF]);
        let digest = format!("@sha256:{}", "0".repeat(64));
        assert_eq!(
            names(&conf, "a.example/x:1").unwrap(),
            ["m.example/a/x", "a.example/x"]
        );
        assert_eq!(
            names(&conf, "a.example/teams/x:1").unwrap(),
            ["m.example/a/teams/x", "a.example/teams/x"]
        );
        assert_eq!(
            names(&conf, "a.example/team/x:1").unwrap(),
            ["t.example/x", "moved.example/team/x"]
        );
        assert_eq!(
            names(&conf, &format!("a.example/team/x{digest}")).unwrap(),
            ["d.example/x", "moved.example/team/x"]
        );
        assert_eq!(
            names(&conf, "a.example:5000/x:1").unwrap(),
            ["a.example:5000/x"]
        );
        assert_eq!(
            names(&conf, &format!("eu.b.example/x{digest}")).unwrap(),
            ["m.example/b/x"]
        );
        assert_eq!(
            names(&conf, "eu.b.example/x:1").unwrap_err().kind(),
            ErrorKind::Denied
        );
        assert_eq!(names(&conf, "b.example/x:1").unwrap(), ["b.example/x"]);
    }

    #[test]
    fn a_push_is_blocked_but_never_remapped() {
        let conf = conf(&[CONF]);
        assert_eq!(
            conf.for_push(&"a.example/team/x:1".parse().unwrap())
                .unwrap()
                .reference
                .name(),
            "a.example/team/x"
        );
        assert!(conf.for_push(&"eu.b.example/x:1".parse().unwrap()).is_err());
    }

    #[test]
    fn a_later_file_replaces_an_equal_prefix() {
        let conf = conf(&[CONF, "[registries.insecure]\nregistries = ['a.example']"]);
        assert_eq!(names(&conf, "a.example/x:1").unwrap(), ["a.example/x"]);
        assert!(conf.is_insecure("a.example"));
    }

    #[test]
    fn a_mistake_gets_its_line() {
        let error = Conf::default()
            .add("[[registry]]\ninsecure = 'yes'", Path::new("r.conf"))
            .unwrap_err();
        assert!(error.message().starts_with("r.conf:2: "), "{error}");
    }
}
