//! The lists in `tests/promises`, which may only grow.

use std::collections::BTreeSet;
use std::path::Path;

#[track_caller]
pub(crate) fn keep(list: &str, present: impl IntoIterator<Item = String>) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/promises/{list}.txt"));
    let promised: BTreeSet<String> = std::fs::read_to_string(&path)
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect();
    let present = BTreeSet::from_iter(present);
    let gone = Vec::from_iter(promised.difference(&present));
    assert!(
        gone.is_empty(),
        "a release promised these {list}, so they must stay: {gone:#?}"
    );
    if std::env::var_os("RECORD_PROMISES").is_some() {
        std::fs::write(
            path,
            present
                .iter()
                .map(|line| format!("{line}\n"))
                .collect::<String>(),
        )
        .unwrap();
    } else {
        let new = Vec::from_iter(present.difference(&promised));
        assert!(
            new.is_empty(),
            "these {list} are new; if they are to stay for good, run `make promises`: {new:#?}"
        );
    }
}
