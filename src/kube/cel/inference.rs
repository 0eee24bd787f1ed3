//! Which types may stand for which, and what that shows about those that are still open.

use super::types::Type;

/// Types can double in size with each part of an expression, so the work on them has a limit.
const MOST_STEPS: usize = 1_000_000;

/// What is known of the open types of one expression.
#[derive(Default)]
pub(super) struct Inference {
    /// By the number of a [`Type::Open`].
    known: Vec<Option<Type>>,
    /// The changes of the current attempt, each with what it replaced.
    changes: Vec<(usize, Option<Type>)>,
    steps: usize,
}

impl Inference {
    /// If so, its answers mean nothing.
    pub(super) fn is_exhausted(&self) -> bool {
        self.steps > MOST_STEPS
    }

    fn may_step(&mut self) -> bool {
        self.steps += 1;
        !self.is_exhausted()
    }

    pub(super) fn open_type(&mut self) -> Type {
        self.known.push(None);
        Type::Open(self.known.len() - 1)
    }

    /// Whether each type may stand for its partner. Open types are narrowed only if all may.
    pub(super) fn fit_all(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        self.changes.clear();
        if self.fit_pairs(given, wanted) {
            return true;
        }

        while let Some((open, earlier)) = self.changes.pop() {
            self.known[open] = earlier;
        }
        false
    }

    pub(super) fn fit(&mut self, given: &Type, wanted: &Type) -> bool {
        self.fit_all(std::slice::from_ref(given), std::slice::from_ref(wanted))
    }

    fn fit_pairs(&mut self, given: &[Type], wanted: &[Type]) -> bool {
        for (given, wanted) in given.iter().zip(wanted) {
            if !self.fit_one(given, wanted) {
                return false;
            }
        }
        given.len() == wanted.len()
    }

    fn fit_one(&mut self, given: &Type, wanted: &Type) -> bool {
        if !self.may_step() {
            return false;
        }

        match (given, wanted) {
            (Type::Open(first), Type::Open(second)) if first == second => true,
            (Type::Open(first), Type::Open(second)) if self.known[*second].is_none() => {
                self.narrow(*second, given) || self.narrow(*first, wanted)
            }
            (other, Type::Open(open)) | (Type::Open(open), other) => self.narrow(*open, other),
            (Type::Dyn, _) | (_, Type::Dyn) => true,
            (Type::Null, other) | (other, Type::Null) => other.is_nullable(),
            // Any two types can be compared, as in `type(a) == int`.
            (Type::Named("type", _), Type::Named("type", _)) => true,
            (Type::Named(name, ours), Type::Named(other_name, theirs)) => {
                name == other_name && self.fit_pairs(ours, theirs)
            }
            _ => given == wanted,
        }
    }

    /// Learns that an open type has met another. One that is known may still widen to `dyn`.
    fn narrow(&mut self, open: usize, met: &Type) -> bool {
        let earlier = self.known[open].clone();
        let learnt = match &earlier {
            Some(known) if !self.fit_one(met, known) => return false,
            Some(known) => met.or_wider(known),
            None => met,
        };

        if self.contains(learnt, open) {
            return earlier.is_some();
        }
        self.known[open] = Some(learnt.clone());
        self.changes.push((open, earlier));
        true
    }

    fn contains(&mut self, outer: &Type, open: usize) -> bool {
        if !self.may_step() {
            return true;
        }

        match outer {
            Type::Open(other) if *other == open => true,
            Type::Open(other) => {
                let known = self.known[*other].clone();
                known.is_some_and(|known| self.contains(&known, open))
            }
            Type::Named(_, arguments) => arguments.iter().any(|inner| self.contains(inner, open)),
            _ => false,
        }
    }

    /// The type with all that is known so far put in.
    pub(super) fn current(&mut self, of: &Type) -> Type {
        if !self.may_step() {
            return Type::Dyn;
        }

        match of {
            Type::Open(open) => match self.known[*open].clone() {
                Some(known) => self.current(&known),
                None => of.clone(),
            },
            Type::Named(name, arguments) if !arguments.is_empty() => {
                let mut current = Vec::new();
                for argument in arguments.iter() {
                    current.push(self.current(argument));
                }
                Type::Named(name, current.into())
            }
            _ => of.clone(),
        }
    }

    /// Once the whole expression has been seen, what is still open is `dyn`.
    pub(super) fn close(&mut self) {
        for known in &mut self.known {
            known.get_or_insert(Type::Dyn);
        }
    }
}
