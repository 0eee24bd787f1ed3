//! Finds a cluster's address and login, where kubectl does.

use std::env;
use std::path::{Path, PathBuf};

use ::kube::Config;
use ::kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::failure::described;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::ClusterHint;

/// From `file`, else from the usual files, else from the pod's service account.
pub(super) async fn load(file: Option<&Path>, context: Option<&str>) -> Result<Config> {
    let paths = match file {
        Some(file) => vec![file.to_owned()],
        None => usual_files(),
    };
    if paths.is_empty() {
        return Config::incluster().map_err(|_| {
            let message = "there is no kubeconfig, and no service account of a pod";
            Error::new(ErrorKind::NotFound, message).with_hint(ClusterHint::NameKubeconfig)
        });
    }

    let mut merged = Kubeconfig::default();
    for path in paths {
        merged = Kubeconfig::read_from(&path)
            .and_then(|next| merged.merge(next))
            .map_err(|cause| unusable(&format!("the kubeconfig {}", path.display()), &cause))?;
    }

    let options = KubeConfigOptions {
        context: context.map(str::to_owned),
        ..KubeConfigOptions::default()
    };
    Config::from_custom_kubeconfig(merged, &options)
        .await
        .map_err(|cause| unusable("the kubeconfig", &cause))
}

/// The files of `KUBECONFIG`, else `~/.kube/config`. As in kubectl, these need not exist.
fn usual_files() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Some(list) = env::var_os("KUBECONFIG")
        && !list.is_empty()
    {
        paths.extend(env::split_paths(&list));
    } else if let Some(home) = env::home_dir() {
        paths.push(home.join(".kube/config"));
    }

    paths.retain(|path| path.is_file());
    paths
}

fn unusable(subject: &str, cause: &KubeconfigError) -> Error {
    Error::invalid(format!("{subject} cannot be used: {}", described(cause)))
        .with_help("check it with `kubectl config get-contexts`")
}
