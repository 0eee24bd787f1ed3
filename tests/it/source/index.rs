//! Follows a path, as one module writes it, to the place where its item is defined.

use std::collections::BTreeSet;

use super::modules::{Module, ROOT, load};
use super::outline::{Outline, text_of};

/// The outline of every module.
pub(crate) struct Index {
    pub(crate) modules: Vec<Outline>,
}

/// Whether a path is `ancestor`, or leads into it.
pub(crate) fn is_within(path: &str, ancestor: &str) -> bool {
    path.strip_prefix(ancestor)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

impl Index {
    pub(crate) fn of(modules: &[Module]) -> Self {
        Self {
            modules: modules.iter().map(Outline::of).collect(),
        }
    }

    /// The index of a crate whose modules are all inline.
    pub(crate) fn of_text(root: &str) -> Self {
        Self::of(&load(&|file| {
            (file == "src/lib.rs").then(|| root.to_owned())
        }))
    }

    pub(crate) fn module(&self, path: &str) -> Option<&Outline> {
        self.modules.iter().find(|module| module.path == path)
    }

    /// The full path of the item that a `use` in this module names.
    pub(crate) fn resolve_import(&self, module: &str, path: &str) -> String {
        Search::new(self).resolve(self.module(module).unwrap(), path, Wanted::Item)
    }

    /// The full path of the type or trait that this module names.
    pub(crate) fn resolve(&self, module: &str, path: &syn::Path) -> String {
        self.resolve_import(module, &text_of(path))
    }

    /// The full path of all that a module uses. A re-exported item is there under each path that
    /// the search passed, and under the one where it is defined.
    pub(crate) fn uses(&self, module: &Outline) -> BTreeSet<String> {
        let mut search = Search::new(self);
        let mut uses = BTreeSet::new();
        for import in &module.imports {
            uses.insert(search.resolve(module, &import.path, Wanted::Item));
        }

        for mention in &module.mentions {
            let target = search.resolve(module, mention, Wanted::Item);

            // A lone word may be a variable that has the name of a crate or a module.
            let is_lone_word = !mention.contains("::") && !mention.ends_with('!');
            let is_variable =
                is_lone_word && (target == *mention || self.module(&target).is_some());
            if !is_variable {
                uses.insert(target);
            }
        }

        uses.extend(search.re_exports);
        uses
    }
}

/// What a name means where a module and a function share it.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Module,
    Item,
}

/// The state of resolving paths.
struct Search<'a> {
    index: &'a Index,
    /// The names that are being looked up, since imports can lead in a circle.
    open: Vec<String>,
    /// The full path of each imported name that was followed.
    re_exports: BTreeSet<String>,
}

impl<'a> Search<'a> {
    fn new(index: &'a Index) -> Self {
        Self {
            index,
            open: Vec::new(),
            re_exports: BTreeSet::new(),
        }
    }

    /// A path into another crate comes back starting with that crate's name.
    fn resolve(&mut self, module: &Outline, path: &str, wanted: Wanted) -> String {
        if let Some(external) = path.strip_prefix("::") {
            return external.to_owned();
        }

        let Some((owner, name)) = path.rsplit_once("::") else {
            return match path {
                ROOT => ROOT.to_owned(),
                "self" => module.path.clone(),
                _ => self
                    .look_up(module, path, wanted)
                    .unwrap_or_else(|| path.to_owned()),
            };
        };

        let owner = self.resolve(module, owner, Wanted::Module);
        let found = self
            .index
            .module(&owner)
            .and_then(|owner| self.look_up(owner, name, wanted));
        found.unwrap_or_else(|| format!("{owner}::{name}"))
    }

    fn look_up(&mut self, module: &Outline, name: &str, wanted: Wanted) -> Option<String> {
        if name == "super" {
            return module
                .path
                .rsplit_once("::")
                .map(|(parent, _)| parent.to_owned());
        }

        let path = format!("{}::{name}", module.path);
        let is_child = module.children.contains(&path);
        let is_item = module.definitions.contains(name);
        let is_own = match wanted {
            // A function holds nothing, so in `name::more` only a type can be meant.
            Wanted::Module => is_child || (is_item && name.starts_with(char::is_uppercase)),
            Wanted::Item => is_item,
        };
        if is_own {
            return Some(path);
        }
        if self.open.contains(&path) {
            return None;
        }

        self.open.push(path.clone());
        let mut found = self.follow_import(module, name, wanted);
        if found.is_none() && !is_child {
            found = self.follow_globs(module, name, wanted);
        }
        self.open.pop();

        if found.is_some() {
            self.re_exports.insert(path);
            return found;
        }
        is_child.then_some(path)
    }

    fn follow_import(&mut self, module: &Outline, name: &str, wanted: Wanted) -> Option<String> {
        let import = module
            .imports
            .iter()
            .find(|import| import.name.as_deref() == Some(name))?;
        Some(self.resolve(module, &import.path, wanted))
    }

    fn follow_globs(&mut self, module: &Outline, name: &str, wanted: Wanted) -> Option<String> {
        for glob in module.imports.iter().filter(|import| import.name.is_none()) {
            let source = self.resolve(module, &glob.path, Wanted::Module);
            let Some(source) = self.index.module(&source) else {
                continue;
            };
            if let Some(found) = self.look_up(source, name, wanted) {
                return Some(found);
            }
        }
        None
    }
}
