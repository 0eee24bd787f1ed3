//! Finds the library's modules by following `mod` declarations from `src/lib.rs`.

use syn::punctuated::Punctuated;
use syn::{Attribute, Item, ItemMod, Meta, Token};

use crate::support::repository;

/// The path of the module in `src/lib.rs`.
pub(crate) const ROOT: &str = "crate";

/// One module of the product, without the items that only tests compile.
pub(crate) struct Module {
    /// Such as `crate::olm::bundle`.
    pub(crate) path: String,
    /// Such as `src/olm/bundle/mod.rs`.
    pub(crate) file: String,
    pub(crate) items: Vec<Item>,
}

/// Gives the text of a file of the repository, if the file exists.
type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

/// The modules of this repository's library.
pub(crate) fn library() -> Vec<Module> {
    load(&|file| std::fs::read_to_string(repository(file)).ok())
}

/// Every module, each before its children, and siblings in the order of their declarations.
pub(super) fn load(read: ReadFile<'_>) -> Vec<Module> {
    let root = read_module(ROOT, "src/lib.rs", read).expect("src/lib.rs exists");
    let mut modules = Vec::new();
    add_with_children(root, read, &mut modules);
    modules
}

fn add_with_children(mut module: Module, read: ReadFile<'_>, modules: &mut Vec<Module>) {
    module
        .items
        .retain(|item| !is_test_only(attributes_of(item)));

    let mut children = Vec::new();
    for item in &module.items {
        if let Item::Mod(declaration) = item {
            children.push(child_of(&module, declaration, read));
        }
    }

    modules.push(module);
    for child in children {
        add_with_children(child, read, modules);
    }
}

fn child_of(parent: &Module, declaration: &ItemMod, read: ReadFile<'_>) -> Module {
    let path = format!("{}::{}", parent.path, declaration.ident);
    if let Some((_, items)) = &declaration.content {
        return Module {
            path,
            file: parent.file.clone(),
            items: items.clone(),
        };
    }

    let stem = path.replacen(ROOT, "src", 1).replace("::", "/");
    read_module(&path, &format!("{stem}.rs"), read)
        .or_else(|| read_module(&path, &format!("{stem}/mod.rs"), read))
        .unwrap_or_else(|| panic!("{path} is in neither {stem}.rs nor {stem}/mod.rs"))
}

fn read_module(path: &str, file: &str, read: ReadFile<'_>) -> Option<Module> {
    let text = read(file)?;
    let mut syntax = syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
    if is_test_only(&syntax.attrs) {
        syntax.items.clear();
    }

    Some(Module {
        path: path.to_owned(),
        file: file.to_owned(),
        items: syntax.items,
    })
}

/// Whether a `cfg` among these attributes holds in no build but that of the tests.
pub(crate) fn is_test_only(attributes: &[Attribute]) -> bool {
    attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
        .any(|attribute| needs_test(&attribute.parse_args().unwrap()))
}

fn needs_test(condition: &Meta) -> bool {
    let Meta::List(list) = condition else {
        return condition.path().is_ident("test");
    };

    let parts = list
        .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
        .unwrap();
    if list.path.is_ident("all") {
        parts.iter().any(needs_test)
    } else {
        list.path.is_ident("any") && parts.iter().all(needs_test)
    }
}

pub(super) fn attributes_of(item: &Item) -> &[Attribute] {
    match item {
        Item::Const(item) => &item.attrs,
        Item::Enum(item) => &item.attrs,
        Item::Fn(item) => &item.attrs,
        Item::Impl(item) => &item.attrs,
        Item::Macro(item) => &item.attrs,
        Item::Mod(item) => &item.attrs,
        Item::Static(item) => &item.attrs,
        Item::Struct(item) => &item.attrs,
        Item::Trait(item) => &item.attrs,
        Item::Type(item) => &item.attrs,
        Item::Use(item) => &item.attrs,
        _ => &[],
    }
}
