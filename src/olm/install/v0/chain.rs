//! The CSVs that an unfinished upgrade leaves side by side, and the order in which they can go.
//!
//! A CSV in the phase Replacing waits for the one that replaces it. If that is deleted first, the
//! older one waits for good. In a group that fails forward, OLM then crashes on it at every start,
//! for the whole cluster. So a CSV may be deleted only once the one that it replaces is gone.

use serde_json::Value;

use crate::olm::install::{Install, Known, name_of, phase_of, text};

/// Whether one CSV on the cluster replaces another.
fn replaces(newer: &Value, older: &Value) -> bool {
    let older = name_of(older);
    name_of(newer) != older && text(&newer["spec"]["replaces"]) == older
}

/// The CSV that replaces this one.
pub(crate) fn successor<'a>(csv: &Value, csvs: &'a [Value]) -> Option<&'a Value> {
    csvs.iter().find(|other| replaces(other, csv))
}

/// Whether a CSV waits for a successor that is gone.
pub(crate) fn is_stranded(csv: &Value, csvs: &[Value]) -> bool {
    phase_of(csv) == "Replacing" && successor(csv, csvs).is_none()
}

/// A CSV and all that `replaces` joins to it, each after the one that it replaces. `None` if they
/// replace each other in a circle.
pub(crate) fn oldest_first<'a>(csv: &'a Value, csvs: &'a [Value]) -> Option<Vec<&'a str>> {
    let mut left = joined_to(csv, csvs);

    let mut names = Vec::new();
    while !left.is_empty() {
        let oldest = left
            .iter()
            .position(|csv| !left.iter().any(|older| replaces(csv, older)))?;
        names.push(name_of(left.remove(oldest)));
    }
    Some(names)
}

fn joined_to<'a>(csv: &'a Value, csvs: &'a [Value]) -> Vec<&'a Value> {
    let mut joined = vec![csv];
    let mut visited = 0;
    while let Some(&member) = joined.get(visited) {
        for other in csvs {
            let is_new = joined.iter().all(|known| name_of(known) != name_of(other));
            if is_new && (replaces(member, other) || replaces(other, member)) {
                joined.push(other);
            }
        }
        visited += 1;
    }
    joined
}

impl<'a> Install<'a> {
    /// The names of the bundle's CSV and of the versions beside it, in the order in which they can
    /// be deleted. Empty if the CSV is not there.
    pub(crate) fn versions(&self) -> Known<Vec<&'a str>> {
        let Some(own) = self.live_csv()? else {
            return Ok(Vec::new());
        };
        oldest_first(own, self.csvs()?).ok_or("its CSVs replace each other in a circle".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn csv(name: &str, replaces: &str) -> Value {
        json!({"metadata": {"name": name}, "spec": {"replaces": replaces}})
    }

    #[test]
    fn the_order_goes_by_replaces_from_any_member() {
        let csvs = [
            csv("v10", "v9"),
            csv("v11", "v10"),
            csv("v9", "gone"),
            csv("other", "gone"),
        ];
        for member in &csvs[..3] {
            assert_eq!(oldest_first(member, &csvs).unwrap(), ["v9", "v10", "v11"]);
        }
    }

    #[test]
    fn a_circle_has_no_order_unless_it_is_of_one() {
        let csvs = [csv("a", "b"), csv("b", "a"), csv("c", "c")];
        assert_eq!(oldest_first(&csvs[0], &csvs), None);
        assert_eq!(oldest_first(&csvs[2], &csvs).unwrap(), ["c"]);
    }
}
