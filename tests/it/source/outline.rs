//! What one module defines, imports and mentions. Paths stay as they are written.

use std::collections::BTreeSet;

use syn::buffer::{Cursor, TokenBuffer};
use syn::visit::{self, Visit};
use syn::{Expr, ExprLit, ImplItem, Item, ItemUse, Lit, Member, UseTree};

use super::modules::{Module, attributes_of, is_test_only};

/// One leaf of a `use` declaration.
pub(crate) struct Import {
    /// The name that it brings into scope, or none for a glob.
    pub(crate) name: Option<String>,
    pub(crate) path: String,
}

/// The names in one module, leaving out the code that only tests compile.
#[derive(Default)]
pub(crate) struct Outline {
    pub(crate) path: String,
    pub(crate) file: String,
    /// The paths of its child modules, in the order of their declarations.
    pub(crate) children: Vec<String>,
    /// The names of its structs, enums and traits, with those inside functions.
    pub(crate) types: Vec<String>,
    /// The `id` of each `Rule { .. }`.
    pub(crate) rule_ids: Vec<String>,
    /// The names of its own items, other than modules.
    pub(super) definitions: BTreeSet<String>,
    /// A `use` inside a function counts for the whole module.
    pub(super) imports: Vec<Import>,
    /// The paths in its expressions, patterns, types, attributes and macro arguments. The name of
    /// a macro ends with `!`.
    pub(super) mentions: BTreeSet<String>,
}

impl Outline {
    pub(super) fn of(module: &Module) -> Self {
        let mut outline = Self {
            path: module.path.clone(),
            file: module.file.clone(),
            ..Self::default()
        };

        for item in &module.items {
            outline.definitions.extend(name_of(item));
            outline.visit_item(item);
        }
        outline
    }

    /// Finds paths among tokens whose grammar is a macro's own.
    fn scan_tokens(&mut self, mut cursor: Cursor<'_>) {
        while let Some((_, next)) = cursor.token_tree() {
            if let Some((inside, ..)) = cursor.any_group() {
                self.scan_tokens(inside);
                cursor = next;
            } else if cursor.ident().is_some() {
                cursor = self.scan_path(cursor);
            } else {
                cursor = next;
            }
        }
    }

    /// Records the path that starts at the cursor, and returns what follows it.
    fn scan_path<'a>(&mut self, mut cursor: Cursor<'a>) -> Cursor<'a> {
        let mut segments = Vec::new();
        while let Some((segment, rest)) = cursor.ident() {
            segments.push(segment.to_string());
            cursor = rest;

            match after(cursor, ':').and_then(|rest| after(rest, ':')) {
                Some(rest) => cursor = rest,
                None => break,
            }
        }

        let mut path = segments.join("::");
        if after(cursor, '!').is_some_and(|rest| rest.any_group().is_some()) {
            path.push('!');
        }
        self.mentions.insert(path);
        cursor
    }
}

impl Visit<'_> for Outline {
    fn visit_item(&mut self, item: &Item) {
        if is_test_only(attributes_of(item)) {
            return;
        }

        if matches!(item, Item::Struct(_) | Item::Enum(_) | Item::Trait(_)) {
            self.types.extend(name_of(item));
        }
        match item {
            Item::Mod(child) => self
                .children
                .push(format!("{}::{}", self.path, child.ident)),
            Item::Use(declaration) => self.imports.extend(imports_of(declaration)),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        let attributes: &[_] = match item {
            ImplItem::Const(item) => &item.attrs,
            ImplItem::Fn(item) => &item.attrs,
            _ => &[],
        };
        if !is_test_only(attributes) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_field(&mut self, field: &syn::Field) {
        if !is_test_only(&field.attrs) {
            visit::visit_field(self, field);
        }
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        if !is_test_only(&field.attrs) {
            visit::visit_field_value(self, field);
        }
    }

    /// `pub(in path)` names a module, and uses nothing of it.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.insert(text_of(path));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.mentions.insert(format!("{}!", text_of(&call.path)));
        self.scan_tokens(TokenBuffer::new2(call.tokens.clone()).begin());
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        if let syn::Meta::List(list) = &attribute.meta {
            self.scan_tokens(TokenBuffer::new2(list.tokens.clone()).begin());
        }
    }

    fn visit_expr_struct(&mut self, value: &syn::ExprStruct) {
        self.rule_ids.extend(rule_id_of(value));
        visit::visit_expr_struct(self, value);
    }
}

/// The leaves of a `use` declaration, with its groups expanded.
pub(crate) fn imports_of(declaration: &ItemUse) -> Vec<Import> {
    let prefix = if declaration.leading_colon.is_some() {
        "::"
    } else {
        ""
    };
    let mut imports = Vec::new();
    expand(&declaration.tree, prefix, &mut imports);
    imports
}

fn expand(tree: &UseTree, prefix: &str, imports: &mut Vec<Import>) {
    match tree {
        UseTree::Path(step) => expand(&step.tree, &format!("{prefix}{}::", step.ident), imports),
        UseTree::Group(group) => {
            for tree in &group.items {
                expand(tree, prefix, imports);
            }
        }
        UseTree::Name(leaf) => {
            let path = leaf_path(prefix, &leaf.ident);
            let name = path.rsplit("::").next().map(str::to_owned);
            imports.push(Import { name, path });
        }
        UseTree::Rename(leaf) => imports.push(Import {
            name: Some(leaf.rename.to_string()),
            path: leaf_path(prefix, &leaf.ident),
        }),
        UseTree::Glob(_) => {
            imports.push(Import {
                name: None,
                path: prefix.trim_end_matches("::").to_owned(),
            });
        }
    }
}

fn leaf_path(prefix: &str, leaf: &syn::Ident) -> String {
    if leaf == "self" {
        prefix.trim_end_matches("::").to_owned()
    } else {
        format!("{prefix}{leaf}")
    }
}

/// A path without its generic arguments.
pub(super) fn text_of(path: &syn::Path) -> String {
    let prefix = if path.leading_colon.is_some() {
        "::"
    } else {
        ""
    };
    let segments: Vec<_> = path
        .segments
        .iter()
        .map(|segment| segment.ident.to_string())
        .collect();
    format!("{prefix}{}", segments.join("::"))
}

fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

fn rule_id_of(value: &syn::ExprStruct) -> Option<String> {
    if value.path.segments.last()?.ident != "Rule" {
        return None;
    }

    let mut fields = value.fields.iter();
    let id = fields.find(|field| matches!(&field.member, Member::Named(name) if name == "id"))?;
    match &id.expr {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        _ => None,
    }
}

/// What follows a punctuation mark, if the cursor is at that mark.
fn after(cursor: Cursor<'_>, mark: char) -> Option<Cursor<'_>> {
    let (found, rest) = cursor.punct()?;
    (found.as_char() == mark).then_some(rest)
}
