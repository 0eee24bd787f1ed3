//! One object that OLM v1 applies.

use serde_json::Value;

use crate::yaml::Node;

/// An object's identity, and the way to make the rest of it.
///
/// The body is made only when it is asked for, since a CRD's is large and no rule needs it.
pub(crate) struct Rendered<'a> {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) name: String,
    /// Where it ends up. `None` for an object of the whole cluster.
    pub(crate) namespace: Option<String>,
    /// The value in the bundle that its name comes from.
    pub(crate) origin: Node<'a>,
    /// Whether it is one of the bundle's manifests, and not made from the CSV.
    pub(crate) is_shipped: bool,
    pub(super) body: Box<dyn Fn() -> Value + 'a>,
}

impl<'a> Rendered<'a> {
    /// An object that is made from the CSV. `body` gives all but its identity.
    pub(super) fn generated(
        api_version: &str,
        kind: &str,
        name: &str,
        origin: Node<'a>,
        body: impl Fn() -> Value + 'a,
    ) -> Self {
        Self {
            api_version: api_version.to_owned(),
            kind: kind.to_owned(),
            name: name.to_owned(),
            namespace: None,
            origin,
            is_shipped: false,
            body: Box::new(body),
        }
    }

    pub(super) fn inside(self, namespace: Option<&str>) -> Self {
        Self {
            namespace: namespace.map(str::to_owned),
            ..self
        }
    }

    /// The whole object.
    pub(crate) fn to_json(&self) -> Value {
        let mut object = (self.body)();
        if self.is_shipped {
            return object;
        }

        object["apiVersion"] = self.api_version.as_str().into();
        object["kind"] = self.kind.as_str().into();
        object["metadata"]["name"] = self.name.as_str().into();
        if let Some(namespace) = &self.namespace {
            object["metadata"]["namespace"] = namespace.as_str().into();
        }
        object
    }
}

/// Takes out the nulls that Go writes for what is not set, where no cluster reads them.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Some(entries) = object.as_object_mut() {
        entries.retain(|_, value| !value.is_null());
    }
    object
}
