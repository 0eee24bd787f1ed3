//! How `preflight` and `footprint` reach a cluster.

use std::path::PathBuf;

use clap::Args;

use super::Context;
use crate::bundle::Bundle;
use crate::cluster::{Facts, shell};
use crate::error::Result;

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
    /// The start of a command that reaches the same cluster.
    pub(super) fn kubectl(&self) -> String {
        let file = self
            .kubeconfig
            .iter()
            .map(|path| format!(" --kubeconfig={}", shell::word(&path.to_string_lossy())));
        let flags = file.chain(
            self.context
                .iter()
                .map(|name| format!(" --context={}", shell::word(name))),
        );
        format!("kubectl{}", flags.collect::<String>())
    }

    /// Fetches what `look` asks for, until it asks nothing new.
    #[cfg(feature = "cluster")]
    pub(super) fn read<T>(
        &self,
        bundle: &Bundle,
        cx: &Context,
        look: impl Fn(&Facts) -> T,
    ) -> Result<T> {
        let patience = cx.client.settings().stall_timeout;
        let cluster = cx.block_on(crate::cluster_client::Cluster::connect(
            self.kubeconfig.as_deref(),
            self.context.as_deref(),
            patience,
        ))?;
        Facts::default().settle(look, |queries| {
            queries.iter().for_each(|query| {
                cx.terminal
                    .observe(&crate::registry::Event::Detail(format_args!(
                        "GET {}",
                        query.path()
                    )))
            });
            cx.block_on(cluster.answer(queries, bundle))
        })
    }

    #[cfg(not(feature = "cluster"))]
    pub(super) fn read<T>(&self, _: &Bundle, _: &Context, _: impl Fn(&Facts) -> T) -> Result<T> {
        Err(
            crate::error::Error::invalid("this binary cannot read clusters")
                .with_help("build it with the feature `cluster`, which is a default one"),
        )
    }
}
