//! Finds a cluster and a user in the kubeconfigs, where kubectl does.
//!
//! kube parses the files. Its own choice of a cluster is not used, since that also picks a proxy,
//! by other rules than kubectl's.

use std::path::{Path, PathBuf, is_separator};
use std::{env, io};

use ::kube::Config;
use ::kube::config::{AuthInfo, Cluster, InClusterError, Kubeconfig, KubeconfigError};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::failure::described;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::ClusterHint;
use crate::base::wording::quote;
use crate::disk;

/// What a context refers to.
pub(super) struct ChosenContext {
    pub(super) cluster: Cluster,
    pub(super) user: AuthInfo,
}

/// The bytes that a kubeconfig holds in base64, or names as a file.
pub(super) struct GivenBytes {
    pub(super) bytes: Vec<u8>,
    /// The field or the file, for messages.
    pub(super) origin: String,
}

/// From `file`, else from the usual files. If they choose no context, from the pod's account.
pub(super) fn load(file: Option<&Path>, context: Option<&str>) -> Result<ChosenContext> {
    let mut merged = Kubeconfig::default();
    match file {
        Some(file) => merged = merge(merged, file)?,
        None => {
            for path in usual_files()? {
                merged = merge(merged, &path)?;
            }
        }
    }

    let given = context.filter(|name| !name.is_empty());
    if let Some(name) = given.or(filled(&merged.current_context)) {
        return choose(&merged, name);
    }
    if let Some(own) = of_pod()? {
        return Ok(own);
    }

    if merged.contexts.is_empty() {
        let message = "there is no kubeconfig with a context, and no service account of a pod";
        return Err(Error::new(ErrorKind::NotFound, message).with_hint(ClusterHint::NameKubeconfig));
    }
    Err(Error::invalid("the kubeconfig has no current context")
        .with_help("choose one with `kubectl config use-context`"))
}

/// To kubectl, an empty field is the same as none.
pub(super) fn filled(field: &Option<String>) -> Option<&str> {
    field.as_deref().filter(|text| !text.is_empty())
}

/// As `filled`, for a path. kube has put the kubeconfig's directory before it, even if it is empty.
pub(super) fn filled_path(field: &Option<String>) -> Option<&Path> {
    let path = filled(field).filter(|path| !path.ends_with(is_separator))?;
    Some(Path::new(path))
}

/// The content of the field `NAME-data`, or else of the file that the field `NAME` names.
pub(super) fn data_or_file(
    name: &str,
    data: Option<&str>,
    file: &Option<String>,
) -> Result<Option<GivenBytes>> {
    if let Some(data) = data.filter(|data| !data.is_empty()) {
        let origin = format!("the kubeconfig's `{name}-data`");
        // The decoder's error is dropped, since it quotes a byte of what may be a key.
        let Ok(bytes) = BASE64_STANDARD.decode(data.replace(['\n', '\r', ' '], "")) else {
            return Err(Error::invalid(format!("{origin} is not base64"))
                .with_help("give the base64 of the whole PEM file there"));
        };
        return Ok(Some(GivenBytes { bytes, origin }));
    }

    let Some(path) = filled_path(file) else {
        return Ok(None);
    };
    let bytes = disk::read_bytes(path)
        .map_err(|error| error.about(format_args!("the kubeconfig's `{name}`")))?;
    let origin = path.display().to_string();
    Ok(Some(GivenBytes { bytes, origin }))
}

/// The files of `KUBECONFIG`, else `~/.kube/config`. As in kubectl, these need not exist.
fn usual_files() -> Result<Vec<PathBuf>> {
    let mut candidates = Vec::new();
    if let Some(list) = env::var_os("KUBECONFIG")
        && !list.is_empty()
    {
        candidates.extend(env::split_paths(&list));
    } else if let Some(home) = env::home_dir() {
        candidates.push(home.join(".kube/config"));
    }

    let mut files = Vec::new();
    for path in candidates {
        // Without a file that is there after all, another cluster might be taken for the one meant.
        if path.try_exists().map_err(|why| unreadable(&path, &why))? {
            files.push(path);
        }
    }
    Ok(files)
}

/// Of each name, and of the current context, the first one counts.
fn merge(mut earlier: Kubeconfig, path: &Path) -> Result<Kubeconfig> {
    earlier.current_context.take_if(|name| name.is_empty());

    let outcome = Kubeconfig::read_from(path).and_then(|next| earlier.merge(next));
    outcome.map_err(|cause| match cause {
        KubeconfigError::ReadConfig(why, _) => unreadable(path, &why),
        cause => {
            let why = described(&cause);
            Error::invalid(format!(
                "the kubeconfig {} cannot be used: {why}",
                path.display()
            ))
            .with_help("check it with `kubectl config get-contexts`")
        }
    })
}

fn choose(config: &Kubeconfig, name: &str) -> Result<ChosenContext> {
    let context = config.contexts.iter().find(|entry| entry.name == name);
    let context = context
        .and_then(|entry| entry.context.as_ref())
        .ok_or_else(|| missing("context", name))?;

    let cluster = config
        .clusters
        .iter()
        .find(|entry| entry.name == context.cluster);
    let cluster = cluster
        .and_then(|entry| entry.cluster.clone())
        .ok_or_else(|| missing("cluster", &context.cluster))?;

    // As in kubectl, a user that is not there has no credentials.
    let user_name = context.user.as_deref().unwrap_or_default();
    let user = config
        .auth_infos
        .iter()
        .find(|entry| entry.name == user_name);
    let user = user
        .and_then(|entry| entry.auth_info.clone())
        .unwrap_or_default();
    Ok(ChosenContext { cluster, user })
}

/// `None` outside a pod.
fn of_pod() -> Result<Option<ChosenContext>> {
    let config = match Config::incluster() {
        Ok(config) => config,
        Err(InClusterError::ReadEnvironmentVariable(_)) => return Ok(None),
        Err(cause) => {
            let message = format!(
                "no kubeconfig chooses a context, and the pod's service account cannot be used: {}",
                described(&cause)
            );
            return Err(Error::invalid(message).with_hint(ClusterHint::NameKubeconfig));
        }
    };

    let cluster = Cluster {
        server: Some(config.cluster_url.to_string()),
        certificate_authority: config.root_cert_file.map(|path| path.display().to_string()),
        ..Cluster::default()
    };
    let user = config.auth_info;
    Ok(Some(ChosenContext { cluster, user }))
}

fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let error = Error::io(
        format_args!("read the kubeconfig {}", path.display()),
        cause,
    );
    match error.next_step() {
        Some(_) => error,
        None => error.with_hint(ClusterHint::NameKubeconfig),
    }
}

fn missing(kind: &str, name: &str) -> Error {
    Error::invalid(format!("the kubeconfig has no {kind} {}", quote(name)))
        .with_help(format!("see what it has with `kubectl config get-{kind}s`"))
}
