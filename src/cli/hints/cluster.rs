//! The flags and commands for next steps in reading clusters and comparing versions.

use crate::base::hint::ClusterHint;

pub(super) fn words(hint: &ClusterHint) -> String {
    let words = match hint {
        #[cfg(feature = "cluster")]
        ClusterHint::NameKubeconfig => "set KUBECONFIG, or pass `--kubeconfig FILE`",
        ClusterHint::FixUnreadableFile => {
            "`bundle validate` says why; fix or remove the file, in a copy if it is published"
        }
        ClusterHint::ChooseOlmV1 => "pass `--olm v1`, or leave out `--watch-namespace`",
    };
    words.to_owned()
}
