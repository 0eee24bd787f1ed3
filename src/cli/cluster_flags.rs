//! How `preflight` and `footprint` reach a cluster.

use std::path::PathBuf;

use clap::Args;

use crate::workflow::cluster::ClusterAccess;

#[derive(Args)]
pub(super) struct ClusterFlags {
    /// The kubeconfig [default: $KUBECONFIG, else ~/.kube/config, else the pod's service account]
    #[arg(long, value_name = "FILE", requires = "namespace")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME", requires = "namespace")]
    context: Option<String>,
}

impl ClusterFlags {
    pub(super) fn access(&self) -> ClusterAccess {
        ClusterAccess {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
        }
    }
}
