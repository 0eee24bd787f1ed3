//! The lists in `tests/promises`, which may only grow.

use std::collections::BTreeSet;
use std::path::Path;

/// Fails if a promised line is not present, or a present one has not been recorded.
#[track_caller]
pub(crate) fn keep(list: &str, present: impl IntoIterator<Item = String>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/promises/{list}.txt"));
    let recorded = std::fs::read_to_string(&path).unwrap();
    let promised: BTreeSet<String> = recorded.lines().map(str::to_owned).collect();
    let present: BTreeSet<String> = present.into_iter().collect();

    let gone: Vec<&String> = promised.difference(&present).collect();
    assert!(
        gone.is_empty(),
        "a release promised these {list}, so they must stay: {gone:#?}"
    );

    if std::env::var_os("RECORD_PROMISES").is_some() {
        let lines: String = present.iter().map(|line| format!("{line}\n")).collect();
        std::fs::write(path, lines).unwrap();
        return;
    }

    let new: Vec<&String> = present.difference(&promised).collect();
    assert!(
        new.is_empty(),
        "these {list} are new; if they are to stay for good, run `make promises`: {new:#?}"
    );
}
