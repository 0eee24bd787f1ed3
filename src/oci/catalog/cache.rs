//! Finds the cache in a catalog server's command, and takes it out.
//!
//! Given a cache, `opm serve` exits unless that fits the catalog, which a rebuilt one does not.

use serde_json::Value;

use crate::base::files;

/// Where the images that opm describes keep their cache.
pub(super) const USUAL_CACHE: &str = "tmp/cache";

const DIRECTORY_FLAG: &str = "--cache-dir";
const INTEGRITY_FLAG: &str = "--cache-enforce-integrity";
const SHELL_SYNTAX: [char; 6] = [';', '&', '|', '$', '"', '\''];

/// The directory in which a command needs a cache to be, if that is certain.
pub(super) fn needed_cache(command: &[&str]) -> Option<String> {
    let words: Vec<&str> = command
        .iter()
        .flat_map(|argument| argument.split_whitespace())
        .collect();

    // A script, or a shell's earlier command, may make the cache first.
    let runs_opm = words.iter().any(|word| files::file_name(word) == "opm");
    let needs_shell = words.iter().any(|word| word.contains(SHELL_SYNTAX));
    if !runs_opm || needs_shell {
        return None;
    }

    let mut directory = None;
    let mut enforces_integrity = true;
    for (position, word) in words.iter().enumerate() {
        match word.split_once('=') {
            Some((DIRECTORY_FLAG, value)) => directory = Some(value),
            Some((INTEGRITY_FLAG, value)) => {
                enforces_integrity = value.starts_with(['t', 'T', '1'])
            }
            None if *word == DIRECTORY_FLAG => directory = words.get(position + 1).copied(),
            _ => {}
        }
    }

    let directory = directory?;
    (enforces_integrity && directory.starts_with('/')).then(|| directory.to_owned())
}

/// Removes the flags about the cache from a list of arguments. Returns the cache's directory.
pub(super) fn drop_cache_flags(command: &mut Value) -> Option<String> {
    let arguments = command.as_array_mut()?;

    let mut scanner = CacheFlagScanner::default();
    for argument in std::mem::take(arguments) {
        let Value::String(text) = &argument else {
            arguments.push(argument);
            continue;
        };

        // A shell's whole command line is one argument.
        let mut kept = Vec::new();
        for word in text.split(' ') {
            if !scanner.takes(word) {
                kept.push(word);
            }
        }
        if !kept.is_empty() {
            arguments.push(kept.join(" ").into());
        }
    }
    scanner.directory
}

#[derive(Default)]
struct CacheFlagScanner {
    /// Whether the last word was the flag whose value is the directory.
    expects_directory: bool,
    directory: Option<String>,
}

impl CacheFlagScanner {
    /// Whether the next word of the command is about the cache.
    fn takes(&mut self, word: &str) -> bool {
        let attached = word
            .strip_prefix(DIRECTORY_FLAG)
            .and_then(|rest| rest.strip_prefix('='));
        let value = if self.expects_directory {
            Some(word)
        } else {
            attached
        };
        self.expects_directory = word == DIRECTORY_FLAG;

        // The directory will be hidden, and the server cannot do without the root or /tmp.
        if let Some(directory) = value.and_then(files::clean)
            && !matches!(directory.as_str(), "" | "tmp")
        {
            self.directory = Some(directory);
        }
        value.is_some() || self.expects_directory || word.starts_with(INTEGRITY_FLAG)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn assert_leaves(mut command: Value, kept: Value) {
        assert_eq!(drop_cache_flags(&mut command).as_deref(), Some("var/c"));
        assert_eq!(command, kept);
    }

    #[test]
    fn a_cache_is_needed_only_where_opm_is_sure_to_check_it() {
        for command in [
            &["/bin/opm", "serve", "/c", "--cache-dir=/var/c"][..],
            &["sh", "-c", "opm serve --cache-dir /var/c /c"],
        ] {
            assert_eq!(needed_cache(command).as_deref(), Some("/var/c"));
        }

        for command in [
            "opm serve /c",
            "opm serve /c --cache-dir=/var/c --cache-enforce-integrity=false",
            "opm serve /c --cache-dir=c",
            "sh -c fill && opm serve /c --cache-dir=/var/c",
            "/start.sh --cache-dir=/var/c",
        ] {
            assert_eq!(needed_cache(&[command]), None, "{command}");
        }
    }

    #[test]
    fn the_cache_leaves_the_command_however_it_is_written() {
        assert_leaves(
            json!(["serve", "/c", "--cache-dir=/var/c/"]),
            json!(["serve", "/c"]),
        );
        assert_leaves(
            json!([
                "serve",
                "--cache-dir",
                "/var/c",
                "--cache-enforce-integrity=true",
                "/c"
            ]),
            json!(["serve", "/c"]),
        );
        assert_leaves(
            json!(["sh", "-c", "opm serve /c --cache-dir /var/c", ""]),
            json!(["sh", "-c", "opm serve /c", ""]),
        );
    }
}
