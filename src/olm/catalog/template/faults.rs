//! What keeps a template from being rendered.

use crate::base::reference::Reference;
use crate::base::wording::quote;
use crate::olm::catalog::object::{CatalogFault, FaultKind};
use crate::yaml::Node;

#[derive(Default)]
pub(super) struct TemplateFaults {
    pub(super) found: Vec<CatalogFault>,
}

impl TemplateFaults {
    pub(super) fn add(&mut self, node: Node<'_>, message: impl Into<String>) {
        let fault = CatalogFault::new(FaultKind::Template, node.location(), message.into());
        self.found.push(fault);
    }

    /// The items of a field that is a list or absent.
    pub(super) fn items<'a>(&mut self, owner: Node<'a>, field: &str) -> Vec<Node<'a>> {
        let list = owner.field(field);
        if list.is_set() && !list.is_list() {
            self.add(list, format!("`{field}` must be a list"));
        }
        list.items().collect()
    }

    /// A field that must be a string with something in it.
    pub(super) fn required<'a>(&mut self, owner: Node<'a>, field: &str) -> Option<Node<'a>> {
        let node = owner.field(field);
        if node.str().is_empty() {
            self.add(node, format!("this needs `{field}`, as a string"));
            return None;
        }
        Some(node)
    }

    /// A field that must name an image.
    pub(super) fn image<'a>(&mut self, owner: Node<'a>, field: &str) -> Option<Node<'a>> {
        let node = self.required(owner, field)?;
        if let Err(cause) = Reference::parse(node.str()) {
            self.add(
                node,
                format!("{} is not an image: {cause}", quote(node.str())),
            );
            return None;
        }
        Some(node)
    }

    /// `value`, if nothing has been found.
    pub(super) fn or<T>(self, value: T) -> Result<T, Vec<CatalogFault>> {
        if self.found.is_empty() {
            Ok(value)
        } else {
            Err(self.found)
        }
    }
}
