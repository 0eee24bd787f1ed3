//! The library's public API, one line for each item, held to `tests/promises/api.txt`.
//!
//! A line says nothing of the file that an item is in, or of how its source is laid out.

use std::collections::BTreeMap;

use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, FnArg, ImplItem, Item, Pat, Token, Type, Visibility};

use crate::source::{Index, Module, ROOT, imports_of, is_test_only, is_within, library};
use crate::support::promise::keep;
use crate::support::repository;

#[test]
fn no_public_item_goes_away() {
    let modules = library();
    let index = Index::of(&modules);
    let exports = exports_of(ROOT, &modules, &index);

    let mut lines = features();
    for module in &modules {
        let scope = Scope {
            module: &module.path,
            index: &index,
            exports: &exports,
        };
        for item in &module.items {
            lines.extend(scope.describe(item));
        }
    }

    keep("api", lines);
}

#[test]
fn a_signature_reads_the_same_however_it_is_laid_out() {
    let function: syn::ItemFn = syn::parse_quote! {
        fn add<T: Into<Vec<u8>>,>(
            mut self,
            mut pairs: &mut [(T, &'static str,)],
        ) -> (std::fs::File, Option<&[u8]>) where T: Send, {}
    };

    assert_eq!(
        signature(&function.sig),
        "pub fn add<T: Into<Vec<u8>>>(self, pairs: &mut [(T, &'static str)]) \
         -> (std::fs::File, Option<&[u8]>) where T: Send"
    );
}

fn features() -> Vec<String> {
    #[derive(serde::Deserialize)]
    struct Manifest {
        features: BTreeMap<String, Vec<String>>,
    }

    let text = std::fs::read_to_string(repository("Cargo.toml")).unwrap();
    let manifest: Manifest = toml::from_str(&text).unwrap();
    manifest
        .features
        .keys()
        .map(|name| format!("feature {name}"))
        .collect()
}

/// The public name of each item that a module exports, by the path where the item is defined.
fn exports_of(path: &str, modules: &[Module], index: &Index) -> BTreeMap<String, String> {
    let Some(module) = modules.iter().find(|module| module.path == path) else {
        panic!("{path} is exported with `*`, but is no module of this crate");
    };

    let mut exports = BTreeMap::new();
    for item in &module.items {
        if let Item::Use(export) = item
            && is_promised(&export.vis, &export.attrs)
        {
            for import in imports_of(export) {
                let target = index.resolve_import(path, &import.path);
                if let Some(name) = import.name {
                    exports.insert(target, name);
                } else {
                    exports.extend(exports_of(&target, modules, index));
                }
            }
        } else {
            assert!(
                !is_public_definition(item),
                "{} must export with `pub use` alone, or an item would go unrecorded",
                module.file
            );
        }
    }
    exports
}

fn is_public_definition(item: &Item) -> bool {
    match item {
        Item::Const(item) => is_promised(&item.vis, &item.attrs),
        Item::Enum(item) => is_promised(&item.vis, &item.attrs),
        Item::Fn(item) => is_promised(&item.vis, &item.attrs),
        Item::Mod(item) => is_promised(&item.vis, &item.attrs),
        Item::Struct(item) => is_promised(&item.vis, &item.attrs),
        Item::Trait(item) => is_promised(&item.vis, &item.attrs),
        Item::Type(item) => is_promised(&item.vis, &item.attrs),
        _ => false,
    }
}

/// The module in which the names of an item are looked up.
struct Scope<'a> {
    module: &'a str,
    index: &'a Index,
    exports: &'a BTreeMap<String, String>,
}

impl Scope<'_> {
    /// The promises that an item makes. A private one makes none.
    fn describe(&self, item: &Item) -> Vec<String> {
        match item {
            Item::Struct(item) if self.is_exported(&item.ident) => describe_struct(item),
            Item::Enum(item) if self.is_exported(&item.ident) => describe_enum(item),
            Item::Fn(item) if self.is_exported(&item.sig.ident) => vec![signature(&item.sig)],
            Item::Const(item) if self.is_exported(&item.ident) => {
                vec![format!("pub const {}: {}", item.ident, one_line(&item.ty))]
            }
            Item::Type(item) if self.is_exported(&item.ident) => {
                let generics = one_line(&item.generics);
                vec![format!(
                    "pub type {}{generics} = {}",
                    item.ident,
                    one_line(&item.ty)
                )]
            }
            Item::Trait(item) if self.is_exported(&item.ident) => describe_trait(item),
            Item::Impl(block) => self.describe_impl(block),
            _ => Vec::new(),
        }
    }

    fn is_exported(&self, name: &syn::Ident) -> bool {
        let path = format!("{}::{name}", self.module);
        self.exports
            .get(&path)
            .is_some_and(|public_name| name == public_name)
    }

    fn describe_impl(&self, block: &syn::ItemImpl) -> Vec<String> {
        let Type::Path(owner) = &*block.self_ty else {
            return Vec::new();
        };
        let Some(owner) = self
            .exports
            .get(&self.index.resolve(self.module, &owner.path))
        else {
            return Vec::new();
        };

        match &block.trait_ {
            Some((path, _)) if self.mentions_private_item(path) => Vec::new(),
            Some((path, _)) => vec![implementation(owner, path)],
            None => block
                .items
                .iter()
                .filter_map(|item| describe_member(owner, item))
                .collect(),
        }
    }

    fn mentions_private_item(&self, path: &syn::Path) -> bool {
        let mut nested = NestedPaths::default();
        nested.visit_path(path);

        nested.paths.iter().any(|path| {
            let target = self.index.resolve(self.module, path);
            is_within(&target, ROOT) && !self.exports.contains_key(&target)
        })
    }
}

/// Collects a path, and those in its generic arguments.
#[derive(Default)]
struct NestedPaths<'a> {
    paths: Vec<&'a syn::Path>,
}

impl<'a> Visit<'a> for NestedPaths<'a> {
    fn visit_path(&mut self, path: &'a syn::Path) {
        self.paths.push(path);
        visit::visit_path(self, path);
    }
}

fn describe_struct(item: &syn::ItemStruct) -> Vec<String> {
    let mut lines = derived_traits(&item.ident, &item.attrs);
    for (field, member) in item.fields.iter().zip(item.fields.members()) {
        if is_promised(&field.vis, &field.attrs) {
            lines.push(format!(
                "{}.{}: {}",
                item.ident,
                one_line(&member),
                one_line(&field.ty)
            ));
        }
    }
    lines
}

fn describe_enum(item: &syn::ItemEnum) -> Vec<String> {
    let mut lines = derived_traits(&item.ident, &item.attrs);
    for variant in &item.variants {
        let mut payload = variant.fields.clone();
        for field in &mut payload {
            field.attrs.clear();
        }

        let name = &variant.ident;
        lines.push(format!(
            "{}::{}",
            item.ident,
            one_line(&quote!(#name #payload))
        ));
    }
    lines
}

fn describe_trait(item: &syn::ItemTrait) -> Vec<String> {
    let mut lines = vec![format!("pub trait {}", item.ident)];
    for member in &item.items {
        if let syn::TraitItem::Fn(method) = member {
            lines.push(format!("{} {}", item.ident, signature(&method.sig)));
        }
    }
    lines
}

fn describe_member(owner: &str, item: &ImplItem) -> Option<String> {
    match item {
        ImplItem::Fn(method) if is_promised(&method.vis, &method.attrs) => {
            Some(format!("{owner} {}", signature(&method.sig)))
        }
        ImplItem::Const(constant) if is_promised(&constant.vis, &constant.attrs) => Some(format!(
            "{owner} pub const {}: {}",
            constant.ident,
            one_line(&constant.ty)
        )),
        _ => None,
    }
}

fn derived_traits(owner: &syn::Ident, attributes: &[Attribute]) -> Vec<String> {
    let mut lines = Vec::new();
    for attribute in attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("derive"))
    {
        let parser = Punctuated::<syn::Path, Token![,]>::parse_terminated;
        for path in attribute.parse_args_with(parser).unwrap() {
            lines.push(implementation(&owner.to_string(), &path));
        }
    }
    lines
}

/// The line is the same whether the trait is derived or written out, imported or qualified.
fn implementation(owner: &str, trait_path: &syn::Path) -> String {
    format!("{owner}: {}", one_line(trait_path.segments.last().unwrap()))
}

fn is_promised(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    let is_hidden = attributes
        .iter()
        .any(|attribute| one_line(&attribute.meta) == "doc(hidden)");
    matches!(visibility, Visibility::Public(_)) && !is_hidden && !is_test_only(attributes)
}

/// A signature without the `mut` of its bindings, which is no concern of a caller.
fn signature(signature: &syn::Signature) -> String {
    let mut signature = signature.clone();
    for input in &mut signature.inputs {
        match input {
            FnArg::Receiver(receiver) => receiver.mutability = None,
            FnArg::Typed(parameter) => {
                if let Pat::Ident(binding) = &mut *parameter.pat {
                    binding.mutability = None;
                }
            }
        }
    }

    format!("pub {}", one_line(&signature))
}

/// Syntax as rustfmt would write it on one line, with no trailing commas.
fn one_line(syntax: &impl ToTokens) -> String {
    let mut line = String::new();
    for word in syntax.to_token_stream().to_string().split_whitespace() {
        if needs_space(&line, word) {
            line.push(' ');
        }
        line.push_str(word);
    }

    line.trim_end_matches(',')
        .replace(",)", ")")
        .replace(",>", ">")
        .replace(", }", " }")
}

fn needs_space(line: &str, word: &str) -> bool {
    if line.is_empty() || line.ends_with(['&', '<', '?']) || line.ends_with("::") {
        return false;
    }
    if word.starts_with('(') {
        return [":", ",", "=", "->", "&mut"]
            .iter()
            .any(|end| line.ends_with(end));
    }
    !word.starts_with([',', ':', ';', '<', '>'])
}
