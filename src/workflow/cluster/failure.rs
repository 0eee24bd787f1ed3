//! Words the errors of the Kubernetes client.
//!
//! Such an error can quote a kubeconfig or a login program's output, which hold secrets. So only
//! these words are kept, and never the error itself.

use std::error::Error;

const MOST_CHARACTERS: usize = 400;

/// The first line of each cause, from the outermost in. Later lines may quote a kubeconfig.
pub(super) fn described(error: &dyn Error) -> String {
    let mut parts: Vec<String> = Vec::new();
    let mut next = Some(error);
    while let Some(cause) = next {
        let text = cause.to_string();
        let line = text.lines().next().unwrap_or_default();
        let words = line
            .split_once(" (os error")
            .map_or(line, |(words, _)| words);

        if !parts.iter().any(|earlier| earlier.contains(words)) {
            parts.push(words.to_owned());
        }
        next = cause.source();
    }
    parts.join(": ").chars().take(MOST_CHARACTERS).collect()
}
