//! Docker's `config.json` and podman's `auth.json`. Only the entry that matches is decoded.

use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::{Map, Value, json};

use super::key::{DOCKER_HUB_KEY, host_of, normalised};
use crate::base::error::{Error, Result};
use crate::base::hint::RegistryHint;
use crate::base::reference::DOCKER_HUB;
use crate::base::wording::pasting_advice;
use crate::disk::{self, Access};
use crate::oci::registry::paths::{self, PathState};
use crate::oci::registry::secret::{Credential, Secret};

/// A credentials file. It is held as plain JSON, so that whatever else is in it is kept.
pub(super) struct AuthFile {
    path: PathBuf,
    json: Map<String, Value>,
}

/// A credential, and its key as the file spells it.
#[derive(Debug)]
pub(super) struct AuthEntry {
    pub(super) key: String,
    pub(super) credential: Credential,
}

impl AuthFile {
    /// A file that is absent has no entries.
    pub(super) fn open(path: &Path) -> Result<Self> {
        match paths::state_of(path) {
            PathState::Present => Self::parse(&disk::read_text(path)?, path),
            PathState::Absent => Self::parse("", path),
            PathState::Unknown(why) => Err(why),
        }
    }

    /// `path` names the text in messages. A blank text has no entries.
    pub(super) fn parse(text: &str, path: &Path) -> Result<Self> {
        let text = if text.trim().is_empty() { "{}" } else { text };

        match serde_json::from_str(text) {
            Ok(Value::Object(json)) => Ok(Self {
                path: path.to_owned(),
                json,
            }),
            Ok(_) => Err(malformed(text, path, 1)),
            // The parser's error is dropped, since it can quote the file.
            Err(cause) => Err(malformed(text, path, cause.line())),
        }
    }

    pub(super) fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The names of the helpers to ask about a host: its own, then the one for all hosts.
    pub(super) fn helpers(&self, host: &str) -> Vec<&str> {
        [self.own_helper(host), self.json.get("credsStore")]
            .into_iter()
            .filter_map(|name| name?.as_str())
            .filter(|name| !name.is_empty())
            .collect()
    }

    pub(super) fn has_match(&self, name: &str) -> bool {
        self.best_match(name).is_some()
    }

    /// The best entry for a host and repository.
    pub(super) fn find(&self, name: &str) -> Result<Option<AuthEntry>> {
        let Some((key, entry)) = self.best_match(name) else {
            return Ok(None);
        };
        let Some(credential) = decode(entry) else {
            let path = self.path.display();
            let message = format!("{path}: the `auth` of `{key}` is not base64 of `user:password`");
            let host = host_of(name).to_owned();
            return Err(Error::invalid(message).with_hint(RegistryHint::ReplaceLogin { host }));
        };

        Ok(Some(AuthEntry {
            key: key.clone(),
            credential,
        }))
    }

    pub(super) fn insert(&mut self, name: &str, user: &str, password: &Secret) {
        self.remove(name);

        let key = if name == DOCKER_HUB {
            DOCKER_HUB_KEY
        } else {
            name
        };
        let entry = json!({"auth": STANDARD.encode(format!("{user}:{}", password.reveal()))});

        if let Some(Value::Object(entries)) = self.json.get_mut("auths") {
            entries.insert(key.to_owned(), entry);
        } else if self.has_oldest_format() {
            self.json.insert(key.to_owned(), entry);
        } else {
            self.json.insert("auths".to_owned(), json!({key: entry}));
        }
    }

    /// Removes every spelling of a key, and returns whether there was one.
    pub(super) fn remove(&mut self, name: &str) -> bool {
        match self.json.get_mut("auths") {
            Some(Value::Object(entries)) => remove_from(entries, name),
            _ => remove_from(&mut self.json, name),
        }
    }

    pub(super) fn write(&self) -> Result<()> {
        // A link to the file, as dotfile managers make, is kept.
        let path = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        disk::create_private_directories(path.parent().unwrap_or(Path::new("")))?;

        let text = format!("{:#}\n", Value::Object(self.json.clone()));
        disk::write_file(&path, text.as_bytes(), Access::OwnerOnly)
    }

    fn own_helper(&self, host: &str) -> Option<&Value> {
        let by_host = self.json.get("credHelpers")?.as_object()?;
        let (_, helper) = by_host.iter().find(|(key, _)| normalised(key) == host)?;
        Some(helper)
    }

    /// The oldest format has no `auths` around its entries.
    fn has_oldest_format(&self) -> bool {
        !self.json.contains_key("auths")
            && self.json.values().any(|entry| entry.get("auth").is_some())
    }

    fn entries(&self) -> &Map<String, Value> {
        match self.json.get("auths") {
            Some(Value::Object(entries)) => entries,
            _ => &self.json,
        }
    }

    /// The key and the entry for `name`, or else for the longest start of it that has one.
    fn best_match(&self, mut name: &str) -> Option<(&String, &Value)> {
        loop {
            if let Some(found) = self.entry_named(name) {
                return Some(found);
            }
            let (parent, _) = name.rsplit_once('/')?;
            name = parent;
        }
    }

    /// The exact spelling comes before others. An entry with no secret counts for nothing.
    fn entry_named(&self, name: &str) -> Option<(&String, &Value)> {
        let entries = self.entries();
        if let Some((key, entry)) = entries.get_key_value(name)
            && has_secret(entry)
        {
            return Some((key, entry));
        }
        entries
            .iter()
            .find(|(key, entry)| normalised(key) == name && has_secret(entry))
    }
}

fn remove_from(entries: &mut Map<String, Value>, name: &str) -> bool {
    let before = entries.len();
    entries.retain(|key, _| normalised(key) != name);
    entries.len() < before
}

fn malformed(text: &str, path: &Path, line: usize) -> Error {
    let error = Error::invalid(format!(
        "{}:{line}: the credentials file is not one well-formed JSON object",
        path.display()
    ));

    let faulty_line = text.lines().nth(line.saturating_sub(1));
    match faulty_line.and_then(pasting_advice) {
        Some(advice) => error.with_help(advice),
        None => error.with_hint(RegistryHint::FixAuthFile),
    }
}

fn text_in<'a>(entry: &'a Value, field: &str) -> Option<&'a str> {
    entry[field].as_str().filter(|text| !text.is_empty())
}

fn has_secret(entry: &Value) -> bool {
    ["auth", "password", "identitytoken", "registrytoken"]
        .iter()
        .any(|field| text_in(entry, field).is_some())
}

fn decode(entry: &Value) -> Option<Credential> {
    if let Some(token) = text_in(entry, "registrytoken") {
        return Some(Credential::RegistryToken(Secret::new(token)));
    }
    if let Some(token) = text_in(entry, "identitytoken") {
        return Some(Credential::IdentityToken(Secret::new(token)));
    }
    if let Some(encoded) = text_in(entry, "auth") {
        return decode_auth(encoded);
    }

    Some(Credential::Password {
        user: text_in(entry, "username")?.to_owned(),
        password: Secret::new(text_in(entry, "password")?),
    })
}

/// Reads base64 of `user:password`, however it is padded or wrapped.
fn decode_auth(encoded: &str) -> Option<Credential> {
    let bare = encoded.replace(['=', '\n', '\r', ' '], "");
    let decoded = STANDARD_NO_PAD.decode(bare).ok()?;
    let (user, password) = str::from_utf8(&decoded).ok()?.split_once(':')?;

    Some(Credential::Password {
        user: user.to_owned(),
        password: Secret::new(password.trim_matches('\0')),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(json: &Value, name: &str) -> Result<Option<AuthEntry>> {
        AuthFile::parse(&json.to_string(), Path::new("auth.json"))?.find(name)
    }

    fn login(text: &str) -> Value {
        json!({"auth": STANDARD.encode(text)})
    }

    fn password(user: &str, password: &str) -> Credential {
        Credential::Password {
            user: user.to_owned(),
            password: Secret::new(password),
        }
    }

    #[test]
    fn the_longest_key_wins_on_whole_parts() {
        let json = json!({"auths": {
            "h.io": login("a:1"),
            "h.io/team": login("b:1"),
            "h.io/team/empty": {},
            "https://h.io/v1/": login("c:1"),
            "https://u.io:8/v2/": login("d:1"),
            DOCKER_HUB_KEY: login("e:1"),
            "other.io": {"auth": "!!!"},
        }});

        for (name, key) in [
            ("h.io/team/x", Some("h.io/team")),
            ("h.io/team/empty", Some("h.io/team")),
            ("h.io/teams/x", Some("h.io")),
            ("u.io:8/x", Some("https://u.io:8/v2/")),
            ("u.io/x", None),
            ("docker.io/library/x", Some(DOCKER_HUB_KEY)),
        ] {
            let found = find(&json, name).unwrap().map(|entry| entry.key);
            assert_eq!(found.as_deref(), key, "{name}");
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
            let found = find(&json!({"h.io": entry}), "h.io/x").unwrap().unwrap();
            assert_eq!(found.credential, expected);
        }
    }

    #[test]
    fn a_malformed_match_is_named_but_not_shown() {
        let json = json!({"auths": {"h.io": {"auth": "hunter2!"}}});
        let error = find(&json, "h.io/x").unwrap_err().to_string();

        assert!(error.contains("`h.io`"), "{error}");
        assert!(!error.contains("hunter2"), "{error}");
    }
}
