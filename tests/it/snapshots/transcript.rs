//! Runs commands as a user, and writes down what that user sees.

use crate::support::registry::Registry;
use crate::support::{Run, User};

/// Stands for the address of the test's registry, in commands and in what they print.
const REGISTRY: &str = "[registry]";

/// A user's commands, each with its output and its exit status.
pub(super) struct Transcript {
    pub(super) user: User,
    registry_host: Option<String>,
    masks: Vec<Mask>,
    text: String,
}

/// Text that differs between machines or runs, and what is written in its place.
struct Mask {
    varying: String,
    stable: String,
}

impl Transcript {
    pub(super) fn new() -> Self {
        Self::of(User::new())
    }

    pub(super) fn of(user: User) -> Self {
        // The usual place depends on the operating system.
        let store = user.path("store");
        let user = user.with("OLM_BUNDLE_STORE", store);
        let home: std::path::PathBuf = user.path("").components().collect();

        let mut transcript = Self {
            user,
            registry_host: None,
            masks: Vec::new(),
            text: String::new(),
        };
        transcript.mask(home.canonicalize().unwrap().to_str().unwrap(), "[home]");
        transcript.mask(home.to_str().unwrap(), "[home]");
        transcript.mask("\x1b", "[escape]");
        transcript
    }

    /// Reads of `registry.example` go to this registry. So no file has to name the registry's
    /// port, and digests and sizes are the same in each run.
    pub(super) fn with_registry(registry: &Registry) -> Self {
        let host = &registry.host;
        let mut transcript = Self::new();
        transcript.registry_host = Some(host.clone());
        transcript.mask(host, REGISTRY);
        transcript.user.write(
            ".config/containers/registries.conf",
            format!("[[registry]]\nprefix = 'registry.example'\nlocation = '{host}'\n"),
        );
        transcript
    }

    pub(super) fn mask(&mut self, varying: &str, stable: &str) {
        self.masks.push(Mask {
            varying: varying.to_owned(),
            stable: stable.to_owned(),
        });
    }

    /// Tells the reader what was changed between two commands.
    pub(super) fn note(&mut self, note: &str) {
        self.text += &format!("# {note}\n\n");
    }

    /// Replaces the first `old` in a file, and says so.
    #[track_caller]
    pub(super) fn edit(&mut self, path: &str, old: &str, new: &str) {
        self.user.edit(path, old, new);
        self.note(&format!("In {path}, {old:?} becomes {new:?}."));
    }

    /// Writes a file, and shows it.
    pub(super) fn write(&mut self, path: &str, content: &str) {
        self.user.write(path, content);
        self.show(path);
    }

    pub(super) fn show(&mut self, path: &str) {
        self.text += &format!("$ cat {path}\n{}\n", end_line(&self.user.read(path)));
    }

    /// Runs the binary with arguments that have no spaces in them.
    pub(super) fn run(&mut self, arguments: &str) {
        let run = self.user.run(&self.with_host(arguments));
        self.record(arguments, &run);
    }

    pub(super) fn run_with_input(&mut self, arguments: &str, input: &str) {
        let run = self.user.run_with_input(&self.with_host(arguments), input);
        self.record(&format!("{arguments} <<< {input:?}"), &run);
    }

    /// For a command with long output: only the first lines of stdout are kept.
    pub(super) fn run_head(&mut self, arguments: &str, count: usize) {
        let mut run = self.user.run(arguments);
        run.stdout = run.stdout.split_inclusive('\n').take(count).collect();
        self.record(&format!("{arguments} | head -{count}"), &run);
    }

    /// Runs a command that only prepares for the next ones, and leaves out what it prints.
    #[track_caller]
    pub(super) fn prepare(&mut self, arguments: &str) {
        self.user.run(&self.with_host(arguments)).ok();
        self.text += &format!("$ bundle {arguments} &> /dev/null\n\n");
    }

    /// Compares the transcript with `transcripts/NAME.snap`.
    pub(super) fn check(self, name: &str) {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("transcripts");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);

        let text = self.masked(&self.text);
        settings.bind(|| insta::assert_snapshot!(name, text));
    }

    fn record(&mut self, arguments: &str, run: &Run) {
        self.text += format!("$ bundle {arguments}").trim_end();
        self.text += "\n";
        if !run.stdout.is_empty() {
            self.text += &format!("--- stdout\n{}", end_line(&sort_progress(&run.stdout)));
        }
        if !run.stderr.is_empty() {
            self.text += &format!("--- stderr\n{}", end_line(&run.stderr));
        }

        let status = run.status.expect("no signal ends the command");
        self.text += &format!("--- exit {status}\n\n");
    }

    fn with_host(&self, arguments: &str) -> String {
        match &self.registry_host {
            Some(host) => arguments.replace(REGISTRY, host),
            None => arguments.to_owned(),
        }
    }

    fn masked(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for mask in &self.masks {
            text = text.replace(&mask.varying, &mask.stable);
        }
        text
    }
}

/// Sorts the lines in which `mirror` tells of each image, as images are copied concurrently.
fn sort_progress(stdout: &str) -> String {
    let mut lines: Vec<_> = stdout.split_inclusive('\n').collect();
    for block in lines.split_mut(|line| !is_progress(line)) {
        block.sort_unstable();
    }
    lines.concat()
}

fn is_progress(line: &str) -> bool {
    ["copied ", "planned ", "unchanged "]
        .iter()
        .any(|status| line.starts_with(status))
}

/// Ends the last line, and shows that it had no end.
fn end_line(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') {
        text.to_owned()
    } else {
        format!("{text}[no line end]\n")
    }
}
