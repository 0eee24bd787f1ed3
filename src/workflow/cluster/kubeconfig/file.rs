//! Reads one kubeconfig. It holds secrets, so no error quotes it.
//!
//! kube's reader is stricter than kubectl's about repeated keys, nulls and unused entries, and
//! takes an empty field for a value. So the file is read as Kubernetes reads YAML, and only the
//! entries that are needed become kube's types.

use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::hint::ClusterHint;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::wording::{pasting_advice, quote};
use crate::yaml::Document;

const CHECK_IT: &str = "check it with `kubectl config view`";

/// The fields of a cluster or a user that name a file.
const PATH_FIELDS: [&str; 4] = [
    "/certificate-authority",
    "/client-certificate",
    "/client-key",
    "/tokenFile",
];

/// One YAML document of a kubeconfig.
pub(super) struct KubeconfigFile {
    path: PathBuf,
    json: Value,
}

impl KubeconfigFile {
    pub(super) fn read(path: &Path) -> Result<Vec<Self>> {
        let bytes = fs::read(path).map_err(|cause| unreadable(path, &cause))?;
        // This follows a byte order mark, since PowerShell's `>` writes UTF-16.
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        // `touch` makes a kubeconfig that kubectl takes, though an empty manifest is an error.
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let source = Source::new(&path.to_string_lossy(), text.into_owned().into());

        let limits = &Limits::default();
        let mut files = Vec::new();
        let mut next = Some(Document::parse(Arc::new(source), limits)?);
        while let Some(document) = next {
            files.push(Self::of(&document, path)?);
            next = document.parse_following(limits)?;
        }
        Ok(files)
    }

    pub(super) fn current_context(&self) -> Option<&str> {
        self.json["current-context"].as_str()
    }

    /// `kind` is `context`, `cluster` or `user`.
    pub(super) fn entries(&self, kind: &str) -> &[Value] {
        let list = self.json[format!("{kind}s")].as_array();
        list.map_or(&[], Vec::as_slice)
    }

    /// An entry's content, with its paths made to start at this file's directory.
    pub(super) fn entry<T: DeserializeOwned>(&self, kind: &str, name: &str) -> Result<Option<T>> {
        let mut entries = self.entries(kind).iter();
        let Some(entry) = entries.find(|entry| entry["name"] == name) else {
            return Ok(None);
        };

        let mut content = match entry.get(kind) {
            Some(content) => content.clone(),
            None => serde_json::json!({}),
        };
        self.resolve_paths(&mut content);
        serde_json::from_value(content).map_err(|cause| self.misshapen(kind, name, &cause))
    }

    fn of(document: &Document, path: &Path) -> Result<Self> {
        let subject = format!("the kubeconfig {}", path.display());
        if let Some((place, _)) = document.syntax_error() {
            let message = format!("{subject} is not well-formed YAML at line {}", place.line());
            let help = pasting_advice(&place.text()).unwrap_or(CHECK_IT);
            return Err(Error::invalid(message).with_help(help));
        }

        // This cannot fail: the parser has refused every key and number that JSON cannot hold.
        let mut json = serde_json::to_value(document.root()).unwrap_or_default();
        remove_empty_fields(&mut json);

        let has_lists = ["contexts", "clusters", "users"]
            .iter()
            .all(|key| json.get(key).is_none_or(Value::is_array));
        if !(json.is_null() || json.is_object() && has_lists) {
            let message =
                format!("{subject} is not a map with lists of contexts, clusters and users");
            return Err(Error::invalid(message).with_help(CHECK_IT));
        }

        let path = path.to_owned();
        Ok(Self { path, json })
    }

    fn resolve_paths(&self, content: &mut Value) {
        let mut fields = PATH_FIELDS.to_vec();
        // A bare name is looked for on PATH.
        let command = content["exec"]["command"].as_str().unwrap_or_default();
        if command.contains(is_separator) {
            fields.push("/exec/command");
        }

        let directory = self.path.parent().unwrap_or(Path::new(""));
        for field in fields {
            if let Some(Value::String(path)) = content.pointer_mut(field) {
                *path = directory.join(&path).to_string_lossy().into_owned();
            }
        }
    }

    fn misshapen(&self, kind: &str, name: &str, cause: &serde_json::Error) -> Error {
        // What the parser says before this word can be a value from the file.
        let words = cause.to_string();
        let fault = match words.rsplit_once(", expected ") {
            Some((_, expected)) => format!("has a value that is not {expected}"),
            None => "lacks a field that it needs".to_owned(),
        };

        let path = self.path.display();
        Error::invalid(format!("the {kind} {} in {path} {fault}", quote(name))).with_help(CHECK_IT)
    }
}

pub(super) fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let error = Error::io(
        format_args!("read the kubeconfig {}", path.display()),
        cause,
    );
    match error.next_step() {
        Some(_) => error,
        None => error.with_hint(ClusterHint::NameKubeconfig),
    }
}

/// To kubectl, a null or an empty string is the same as no field.
fn remove_empty_fields(value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                remove_empty_fields(item);
            }
        }
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null() && field != "");
            for field in fields.values_mut() {
                remove_empty_fields(field);
            }
        }
        _ => {}
    }
}
