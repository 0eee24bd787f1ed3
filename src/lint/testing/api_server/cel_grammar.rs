//! Makes random texts from `cel_grammar.txt`.
//!
//! A line there is `NAME = FORM | FORM | …`, and several lines may have one name. In a form:
//!
//! - `$name` is a hole for a text of that name. A name in lower case is a type of CEL, and its hole
//!   may be filled with another type on purpose.
//! - `#name` is a new variable of that type, which the rest of the form may use.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use fastrand::Rng;

static FORMS: LazyLock<BTreeMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let mut forms: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for line in include_str!("cel_grammar.txt").lines() {
        if let Some((name, choices)) = line.split_once(" = ") {
            forms.entry(name).or_default().extend(choices.split(" | "));
        }
    }
    forms
});

/// The fields that expressions read, as they spell them.
pub(super) fn fields() -> impl Iterator<Item = &'static str> {
    FORMS.keys().filter_map(|name| name.strip_prefix("Schema_"))
}

pub(super) struct CelGenerator {
    pub(super) random: Rng,
    /// The chance that a hole is filled with any type at all.
    pub(super) mistyping: f32,
    /// The type of each variable in scope. The first is named `v0`.
    variables: Vec<&'static str>,
}

impl CelGenerator {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            mistyping: 0.0,
            variables: Vec::new(),
        }
    }

    /// A text in which types are nested at most `depth` levels deep.
    pub(super) fn text(&mut self, name: &str, depth: usize) -> String {
        let mut forms = FORMS[name].clone();
        if is_type(name) {
            if let Some(variable) = self.variable(name) {
                return variable;
            }

            let fitting: Vec<&str> = match depth {
                0 => forms.iter().copied().filter(|form| is_leaf(form)).collect(),
                _ if self.random.bool() => self.forms_on_variables(&forms),
                _ => Vec::new(),
            };
            if !fitting.is_empty() {
                forms = fitting;
            }
        }

        let form = self.random.choice(forms).unwrap();
        let outer_scope = self.variables.len();
        let text = self.fill(form, depth);
        self.variables.truncate(outer_scope);
        text
    }

    /// More often than not, a variable of this type.
    fn variable(&mut self, wanted: &str) -> Option<String> {
        let positions = 0..self.variables.len();
        let fitting: Vec<usize> = positions
            .filter(|at| self.variables[*at] == wanted)
            .collect();
        let position = self.random.choice(fitting)?;
        (self.random.f32() < 0.65).then(|| format!("v{position}"))
    }

    /// The forms that have a hole for the innermost variable.
    fn forms_on_variables(&self, forms: &[&'static str]) -> Vec<&'static str> {
        let Some(innermost) = self.variables.last() else {
            return Vec::new();
        };
        let has_hole = |form: &&str| holes(form).any(|name| name == *innermost);
        forms.iter().copied().filter(has_hole).collect()
    }

    fn fill(&mut self, mut form: &'static str, depth: usize) -> String {
        let mut text = String::new();
        while let Some(start) = form.find(['$', '#']) {
            let (before, marked) = form.split_at(start);
            let (mark, after) = marked.split_at(1);
            let name = leading_name(after);
            form = &after[name.len()..];
            text.push_str(before);

            if name.is_empty() {
                text.push_str(mark);
            } else if mark == "#" {
                text.push_str(&format!("v{}", self.variables.len()));
                self.variables.push(name);
            } else if is_type(name) && self.random.f32() < self.mistyping {
                text.push_str(&self.text("any", depth.max(1)));
            } else {
                text.push_str(&self.text(name, depth.saturating_sub(1)));
            }
        }
        text + form
    }
}

fn leading_name(text: &str) -> &str {
    let rest = text.trim_start_matches(|next: char| next.is_ascii_alphabetic());
    &text[..text.len() - rest.len()]
}

fn holes(form: &str) -> impl Iterator<Item = &str> {
    form.split('$').skip(1).map(leading_name)
}

fn is_type(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_lowercase())
}

fn is_leaf(form: &str) -> bool {
    !holes(form).any(is_type)
}
