//! How `preflight` and `footprint` reach a cluster.

use std::path::PathBuf;

use clap::Args;

use super::App;
use crate::base::error::Result;
use crate::olm::bundle::Bundle;
use crate::olm::install::{Answers, shell};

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
        app: &App,
        look: impl Fn(&Answers) -> T,
    ) -> Result<T> {
        let patience = app.client.settings().stall_timeout;
        let cluster = app.block_on(crate::workflow::cluster::client::Cluster::connect(
            self.kubeconfig.as_deref(),
            self.context.as_deref(),
            patience,
        ))?;
        Answers::default().settle(look, |queries| {
            for query in queries {
                tracing::debug!("GET {}", query.path());
            }
            app.block_on(cluster.answer(queries, bundle))
        })
    }

    #[cfg(not(feature = "cluster"))]
    pub(super) fn read<T>(&self, _: &Bundle, _: &App, _: impl Fn(&Answers) -> T) -> Result<T> {
        Err(
            crate::base::error::Error::invalid("this binary cannot read clusters")
                .with_help("build it with the feature `cluster`, which is a default one"),
        )
    }
}
