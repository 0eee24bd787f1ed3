//! Docker's `config.json` and podman's `auth.json`. Only the entry that matches is decoded.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::{Map, Value, json};

use super::{Credential, DOCKER_HUB_KEY, Secret};
use crate::base::error::{Error, Result};
use crate::base::reference::{DOCKER_HUB, canonical_host};
use crate::base::wording::pasting_advice;
use crate::disk::{self, Access};
use crate::oci::registry::paths;

pub(super) struct AuthFile {
    path: PathBuf,
    json: Map<String, Value>,
}

impl AuthFile {
    /// A file that is absent or blank has no entries.
    pub(super) fn open(path: &Path) -> Result<Self> {
        Self::parse(&paths::read_if_present(path)?.unwrap_or_default(), path)
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        // The parser's message is left out, since it can quote the file.
        let malformed =
            |line: usize| {
                let advice = text
                    .lines()
                    .nth(line.saturating_sub(1))
                    .and_then(pasting_advice);
                Error::invalid(format!(
                    "{}:{line}: the credentials file is not one well-formed JSON object",
                    path.display()
                ))
                .with_help(advice.unwrap_or(
                    "check the commas and quotes there, or name another with `--authfile`",
                ))
            };
        match serde_json::from_str(if text.trim().is_empty() { "{}" } else { text }) {
            Ok(Value::Object(json)) => Ok(Self {
                path: path.to_owned(),
                json,
            }),
            Ok(_) => Err(malformed(1)),
            Err(cause) => Err(malformed(cause.line())),
        }
    }

    /// The helpers to ask about a host, in order.
    pub(super) fn helpers(&self, host: &str) -> Vec<&str> {
        let by_host = self
            .json
            .get("credHelpers")
            .and_then(Value::as_object)
            .into_iter()
            .flatten();
        let own = by_host
            .filter(|(key, _)| normalised(key) == host)
            .map(|(_, helper)| helper)
            .take(1);
        own.chain(self.json.get("credsStore"))
            .filter_map(Value::as_str)
            .filter(|name| !name.is_empty())
            .collect()
    }

    /// The oldest format has no `auths` around its entries.
    fn entries(&self) -> &Map<String, Value> {
        self.json
            .get("auths")
            .and_then(Value::as_object)
            .unwrap_or(&self.json)
    }

    /// The entries that match, best first: longest path, and the exact spelling before others.
    fn matches(&self, name: &str) -> impl Iterator<Item = (&String, &Value)> {
        let names = std::iter::successors(Some(name), |name| Some(name.rsplit_once('/')?.0));
        let found = names.flat_map(|name| {
            let respelt = self
                .entries()
                .iter()
                .filter(move |(key, _)| normalised(key) == name);
            self.entries()
                .get_key_value(name)
                .into_iter()
                .chain(respelt)
        });
        found.filter(|(_, entry)| {
            ["auth", "password", "identitytoken", "registrytoken"]
                .iter()
                .any(|field| text(entry, field).is_some())
        })
    }

    pub(super) fn has_match(&self, name: &str) -> bool {
        self.matches(name).next().is_some()
    }

    /// The best entry for a host and repository, with its key.
    pub(super) fn find(&self, name: &str) -> Result<Option<(String, Credential)>> {
        let Some((key, entry)) = self.matches(name).next() else {
            return Ok(None);
        };
        let credential = decode(entry).ok_or_else(|| {
            Error::invalid(format!(
                "{}: the `auth` of `{key}` is not base64 of `user:password`",
                self.path.display()
            ))
            .with_help(format!(
                "run `bundle login {}` to replace it",
                super::host_of(name)
            ))
        })?;
        Ok(Some((key.clone(), credential)))
    }

    pub(super) fn insert(&mut self, name: &str, user: &str, password: &Secret) {
        self.remove(name);
        let key = if name == DOCKER_HUB {
            DOCKER_HUB_KEY
        } else {
            name
        };
        let is_old_format = !self.json.contains_key("auths")
            && self.json.values().any(|entry| entry.get("auth").is_some());
        let entry = json!({"auth": STANDARD.encode(format!("{user}:{}", password.reveal()))});
        match self.json.get_mut("auths").and_then(Value::as_object_mut) {
            Some(entries) => entries.insert(key.into(), entry),
            None if is_old_format => self.json.insert(key.into(), entry),
            None => self.json.insert("auths".into(), json!({key: entry})),
        };
    }

    /// Removes every spelling of a key, and returns whether there was one.
    pub(super) fn remove(&mut self, name: &str) -> bool {
        let before = self.entries().len();
        let keep = |key: &String, _: &mut Value| normalised(key) != name;
        match self.json.get_mut("auths").and_then(Value::as_object_mut) {
            Some(entries) => entries.retain(keep),
            None => self.json.retain(keep),
        }
        self.entries().len() < before
    }

    pub(super) fn write(&self) -> Result<()> {
        // A link to the file, as dotfile managers make, is kept.
        let path = std::fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        disk::create_private_directories(path.parent().unwrap_or(Path::new("")))?;
        disk::write_file(
            &path,
            format!("{:#}\n", Value::Object(self.json.clone())).as_bytes(),
            Access::OwnerOnly,
        )
    }
}

fn text<'a>(entry: &'a Value, field: &str) -> Option<&'a str> {
    entry[field].as_str().filter(|text| !text.is_empty())
}

fn decode(entry: &Value) -> Option<Credential> {
    if let Some(token) = text(entry, "registrytoken") {
        return Some(Credential::RegistryToken(Secret::new(token)));
    }
    if let Some(token) = text(entry, "identitytoken") {
        return Some(Credential::IdentityToken(Secret::new(token)));
    }
    let Some(encoded) = text(entry, "auth") else {
        return Some(Credential::Password {
            user: text(entry, "username")?.into(),
            password: Secret::new(text(entry, "password")?),
        });
    };
    let decoded = STANDARD_NO_PAD
        .decode(encoded.replace(['=', '\n', '\r', ' '], ""))
        .ok()?;
    let (user, password) = str::from_utf8(&decoded).ok()?.split_once(':')?;
    Some(Credential::Password {
        user: user.into(),
        password: Secret::new(password.trim_matches('\0')),
    })
}

/// A key that is a URL stands for its host alone, and all of Docker Hub's names for one.
fn normalised(key: &str) -> String {
    let key = key
        .split_once("://")
        .map_or(key.trim_end_matches('/'), |(_, rest)| super::host_of(rest));
    let host = super::host_of(key);
    format!("{}{}", canonical_host(host), &key[host.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(json: &Value, name: &str) -> Result<Option<(String, Credential)>> {
        AuthFile::parse(&json.to_string(), Path::new("auth.json"))?.find(name)
    }

    fn login(text: &str) -> Value {
        json!({"auth": STANDARD.encode(text)})
    }

    #[test]
    fn the_longest_key_wins_on_whole_parts() {
        let json = json!({"auths": {
            "h.io": login("a:1"), "h.io/team": login("b:1"), "h.io/team/empty": {}, "https://h.io/v1/": login("c:1"),
            "https://u.io:8/v2/": login("d:1"), DOCKER_HUB_KEY: login("e:1"), "other.io": {"auth": "!!!"},
        }});
        for (name, key) in [
            ("h.io/team/x", Some("h.io/team")),
            ("h.io/team/empty", Some("h.io/team")),
            ("h.io/teams/x", Some("h.io")),
            ("u.io:8/x", Some("https://u.io:8/v2/")),
            ("u.io/x", None),
            ("docker.io/library/x", Some(DOCKER_HUB_KEY)),
        ] {
            assert_eq!(
                find(&json, name).unwrap().map(|(key, _)| key).as_deref(),
                key,
                "{name}"
            );
        }
    }

    #[test]
    fn a_pasted_file_is_told_its_fault() {
        for (text, cause) in [
            ("{\n\u{a0}\"auths\": {}}", "no-break"),
            ("{“auths”: {}}", "curly"),
            ("```\n{}", "fence"),
        ] {
            let error = AuthFile::parse(text, Path::new("auth.json")).err().unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }

    #[test]
    fn decodes_each_form_of_entry() {
        let password = |user: &str, password| Credential::Password {
            user: user.into(),
            password: Secret::new(password),
        };
        for (entry, expected) in [
            (login("robot$a+b:p:w\nx\0"), password("robot$a+b", "p:w\nx")),
            (
                json!({"username": "u", "password": "p"}),
                password("u", "p"),
            ),
            (
                json!({"auth": STANDARD.encode("0000:"), "identitytoken": "t"}),
                Credential::IdentityToken(Secret::new("t")),
            ),
            (
                json!({"registrytoken": "t"}),
                Credential::RegistryToken(Secret::new("t")),
            ),
        ] {
            assert_eq!(
                find(&json!({"h.io": entry}), "h.io/x").unwrap().unwrap().1,
                expected
            );
        }
    }

    #[test]
    fn a_malformed_match_is_named_but_not_shown() {
        let error = find(&json!({"auths": {"h.io": {"auth": "hunter2!"}}}), "h.io/x")
            .unwrap_err()
            .to_string();
        assert!(
            error.contains("`h.io`") && !error.contains("hunter2"),
            "{error}"
        );
    }
}
