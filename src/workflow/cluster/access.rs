//! Which cluster to read, and the rounds of questions and answers in which it is read.

use std::path::PathBuf;

#[cfg(feature = "cluster")]
use super::client::ClusterClient;
use crate::base::error::Result;
use crate::olm::bundle::Bundle;
use crate::olm::install::{Answers, shell};
use crate::workflow::session::Session;

/// The choice of a cluster. What is `None` is found as kubectl finds it.
pub(crate) struct ClusterAccess {
    pub(crate) kubeconfig: Option<PathBuf>,
    pub(crate) context: Option<String>,
}

impl ClusterAccess {
    /// The start of a command that reaches the same cluster.
    pub(super) fn kubectl(&self) -> String {
        let mut command = "kubectl".to_owned();
        if let Some(path) = &self.kubeconfig {
            command += &format!(" --kubeconfig={}", shell::word(&path.to_string_lossy()));
        }
        if let Some(context) = &self.context {
            command += &format!(" --context={}", shell::word(context));
        }
        command
    }

    /// Fetches what `ask` asks for, until it asks nothing new.
    #[cfg(feature = "cluster")]
    pub(super) fn read(
        &self,
        session: &Session,
        bundle: &Bundle,
        ask: impl Fn(&Answers),
    ) -> Result<Answers> {
        use crate::base::error::ErrorKind;

        let mut cluster = self.connect(session)?;
        let mut answers = Answers::default();
        answers.settle(ask, |queries| {
            for query in queries {
                tracing::debug!("GET {}", query.path());
            }
            match session.block_on(cluster.answer(queries, bundle)) {
                // The login did work, so it has expired. A file or a plugin may have a new one.
                Err(error) if error.kind() == ErrorKind::Denied => {
                    cluster = self.connect(session)?;
                    session.block_on(cluster.answer(queries, bundle))
                }
                outcome => outcome,
            }
        })?;
        Ok(answers)
    }

    #[cfg(feature = "cluster")]
    fn connect(&self, session: &Session) -> Result<ClusterClient> {
        session.block_on(ClusterClient::connect(
            self.kubeconfig.as_deref(),
            self.context.as_deref(),
            session.client.settings(),
        ))
    }

    #[cfg(not(feature = "cluster"))]
    pub(super) fn read(&self, _: &Session, _: &Bundle, _: impl Fn(&Answers)) -> Result<Answers> {
        let error = crate::base::error::Error::invalid("this binary cannot read clusters");
        Err(error.with_help("build it with the feature `cluster`, which is a default one"))
    }
}
