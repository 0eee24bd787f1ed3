//! One schema's keywords, read in a single pass, since schemas are most of a bundle's bytes.

use crate::yaml::Node;

macro_rules! keywords {
    ($($field:ident: $key:literal,)*) => {
        /// Each is `None` unless it is set.
        #[derive(Clone, Copy)]
        pub(crate) struct Schema<'a> {
            pub(crate) node: Node<'a>,
            $(pub(crate) $field: Option<Node<'a>>,)*
        }

        impl<'a> Schema<'a> {
            pub(crate) fn of(node: Node<'a>) -> Self {
                let mut schema = Self { node, $($field: None,)* };
                for (key, value) in node.entries() {
                    match key {
                        $($key => schema.$field = value.set(),)*
                        _ => {}
                    }
                }
                schema
            }
        }
    };
}

keywords! {
    kind: "type",
    properties: "properties",
    items: "items",
    additional: "additionalProperties",
    required: "required",
    default: "default",
    pattern: "pattern",
    nullable: "nullable",
    int_or_string: "x-kubernetes-int-or-string",
    preserves: "x-kubernetes-preserve-unknown-fields",
    embedded: "x-kubernetes-embedded-resource",
    list_type: "x-kubernetes-list-type",
    map_keys: "x-kubernetes-list-map-keys",
    map_type: "x-kubernetes-map-type",
    validations: "x-kubernetes-validations",
    all_of: "allOf",
    any_of: "anyOf",
    one_of: "oneOf",
    not: "not",
}

pub(crate) fn is_on(flag: Option<Node<'_>>) -> bool {
    flag.is_some_and(Node::is_true)
}

impl<'a> Schema<'a> {
    /// `""` if there is none.
    pub(crate) fn type_name(&self) -> &'a str {
        self.kind.map_or("", Node::str)
    }

    pub(crate) fn properties(&self) -> impl Iterator<Item = (&'a str, Node<'a>)> + use<'a> {
        self.properties.into_iter().flat_map(Node::entries)
    }

    pub(crate) fn property(&self, name: &str) -> Option<Node<'a>> {
        self.properties
            .map(|properties| properties.get(name))
            .filter(|property| property.is_present())
    }

    pub(crate) fn item_schema(&self) -> Option<Node<'a>> {
        self.items.filter(|items| items.is_map())
    }

    pub(crate) fn value_schema(&self) -> Option<Node<'a>> {
        self.additional.filter(|additional| additional.is_map())
    }

    pub(crate) fn requires(&self, name: &str) -> bool {
        self.required.is_some_and(|required| required.lists(name))
    }

    /// The schemas under `allOf`, `anyOf`, `oneOf` and `not`.
    pub(crate) fn junctors(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        [self.all_of, self.any_of, self.one_of]
            .into_iter()
            .flatten()
            .flat_map(Node::items)
            .chain(self.not)
    }
}
