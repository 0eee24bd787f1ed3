//! Finds import cycles among the children of each module.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Usage, position_among};
use crate::source::Index;

/// For each sibling, by position: the siblings that it imports, each with a usage that shows it.
type Imports<'a> = Vec<BTreeMap<usize, &'a Usage>>;

/// Describes the shortest cycle through each module that is in one.
pub(super) fn find(index: &Index, usages: &[Usage]) -> Vec<String> {
    let mut descriptions = Vec::new();
    for parent in &index.modules {
        let siblings = &parent.children;
        let imports = imports_among(siblings, usages);

        let mut described = BTreeSet::new();
        for cycle in (0..siblings.len()).filter_map(|start| shortest_cycle(&imports, start)) {
            let members: BTreeSet<usize> = cycle.iter().copied().collect();
            if described.insert(members) {
                descriptions.push(describe(&cycle, siblings, &imports));
            }
        }
    }
    descriptions
}

fn imports_among<'a>(siblings: &[String], usages: &'a [Usage]) -> Imports<'a> {
    let mut imports = vec![BTreeMap::new(); siblings.len()];
    for usage in usages {
        if let Some(from) = position_among(siblings, &usage.module)
            && let Some(to) = position_among(siblings, &usage.target)
            && from != to
        {
            imports[from].insert(to, usage);
        }
    }
    imports
}

/// The shortest route that begins and ends at `start`.
fn shortest_cycle(imports: &Imports<'_>, start: usize) -> Option<Vec<usize>> {
    let mut reached = BTreeSet::new();
    let mut routes = VecDeque::from([vec![start]]);
    while let Some(route) = routes.pop_front() {
        for &next in imports[*route.last()?].keys() {
            let mut longer = route.clone();
            longer.push(next);

            if next == start {
                return Some(longer);
            }
            if reached.insert(next) {
                routes.push_back(longer);
            }
        }
    }
    None
}

fn describe(cycle: &[usize], siblings: &[String], imports: &Imports<'_>) -> String {
    let names: Vec<_> = cycle
        .iter()
        .map(|&position| siblings[position].as_str())
        .collect();

    let mut lines = vec![names.join(" -> ")];
    for step in cycle.windows(2) {
        lines.push(imports[step[0]][&step[1]].describe());
    }
    lines.join("\n    ")
}

#[test]
fn a_cycle_through_the_parents_re_export_is_found() {
    let index = Index::of_text(
        "mod a { struct A(super::B); }
         mod b { struct B; mod deep { use crate::a::A; } }
         mod c { use crate::{a::A, B}; }
         use b::B;",
    );

    let expected = [
        "crate::a -> crate::b -> crate::a",
        "src/lib.rs uses crate::b::B",
        "src/lib.rs uses crate::a::A",
    ];
    assert_eq!(
        find(&index, &super::usages(&index)),
        [expected.join("\n    ")]
    );
}
