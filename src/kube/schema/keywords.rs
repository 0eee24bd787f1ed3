//! One schema's keywords, read in a single pass, since schemas are most of a bundle's bytes.

use crate::yaml::Node;

/// The keywords that are asked for most. Each is `None` unless it is set. Any other is looked up
/// in `node`.
#[derive(Clone, Copy)]
pub(super) struct Schema<'a> {
    pub(super) node: Node<'a>,
    pub(super) declared_type: Option<Node<'a>>,
    pub(super) properties: Option<Node<'a>>,
    pub(super) items: Option<Node<'a>>,
    pub(super) additional_properties: Option<Node<'a>>,
    pub(super) required: Option<Node<'a>>,
    pub(super) default: Option<Node<'a>>,
    pub(super) pattern: Option<Node<'a>>,
    pub(super) nullable: Option<Node<'a>>,
    pub(super) all_of: Option<Node<'a>>,
    pub(super) any_of: Option<Node<'a>>,
    pub(super) one_of: Option<Node<'a>>,
    pub(super) not: Option<Node<'a>>,

    // Kubernetes' extensions, which start with `x-kubernetes-`.
    pub(super) int_or_string: Option<Node<'a>>,
    pub(super) preserve_unknown_fields: Option<Node<'a>>,
    pub(super) embedded_resource: Option<Node<'a>>,
    pub(super) list_type: Option<Node<'a>>,
    pub(super) list_map_keys: Option<Node<'a>>,
    pub(super) map_type: Option<Node<'a>>,
    pub(super) validations: Option<Node<'a>>,
}

impl<'a> Schema<'a> {
    pub(super) fn of(node: Node<'a>) -> Self {
        let mut schema = Self {
            node,
            declared_type: None,
            properties: None,
            items: None,
            additional_properties: None,
            required: None,
            default: None,
            pattern: None,
            nullable: None,
            all_of: None,
            any_of: None,
            one_of: None,
            not: None,
            int_or_string: None,
            preserve_unknown_fields: None,
            embedded_resource: None,
            list_type: None,
            list_map_keys: None,
            map_type: None,
            validations: None,
        };

        for (keyword, value) in node.entries() {
            let field = match keyword {
                "type" => &mut schema.declared_type,
                "properties" => &mut schema.properties,
                "items" => &mut schema.items,
                "additionalProperties" => &mut schema.additional_properties,
                "required" => &mut schema.required,
                "default" => &mut schema.default,
                "pattern" => &mut schema.pattern,
                "nullable" => &mut schema.nullable,
                "allOf" => &mut schema.all_of,
                "anyOf" => &mut schema.any_of,
                "oneOf" => &mut schema.one_of,
                "not" => &mut schema.not,
                "x-kubernetes-int-or-string" => &mut schema.int_or_string,
                "x-kubernetes-preserve-unknown-fields" => &mut schema.preserve_unknown_fields,
                "x-kubernetes-embedded-resource" => &mut schema.embedded_resource,
                "x-kubernetes-list-type" => &mut schema.list_type,
                "x-kubernetes-list-map-keys" => &mut schema.list_map_keys,
                "x-kubernetes-map-type" => &mut schema.map_type,
                "x-kubernetes-validations" => &mut schema.validations,
                _ => continue,
            };
            *field = value.set();
        }
        schema
    }

    pub(super) fn type_name(&self) -> Option<&'a str> {
        self.declared_type
            .map(Node::str)
            .filter(|name| !name.is_empty())
    }

    pub(super) fn has_type(&self, name: &str) -> bool {
        self.type_name() == Some(name)
    }

    pub(super) fn format(&self) -> Option<&'a str> {
        self.node.get("format").as_str()
    }

    /// A keyword such as `maxItems`. A negative one allows nothing.
    pub(super) fn upper_bound(&self, keyword: &str) -> Option<u64> {
        let bound = self.node.get(keyword).as_i64()?;
        Some(u64::try_from(bound).unwrap_or(0))
    }

    pub(super) fn is_nullable(&self) -> bool {
        self.nullable.is_some_and(Node::is_true)
    }

    pub(super) fn is_int_or_string(&self) -> bool {
        self.int_or_string.is_some_and(Node::is_true)
    }

    pub(super) fn preserves_unknown_fields(&self) -> bool {
        self.preserve_unknown_fields.is_some_and(Node::is_true)
    }

    /// Whether its values are whole resources, with `apiVersion`, `kind` and `metadata`.
    pub(super) fn is_embedded_resource(&self) -> bool {
        self.embedded_resource.is_some_and(Node::is_true)
    }

    pub(super) fn list_type_name(&self) -> Option<&'a str> {
        self.list_type.map(Node::str)
    }

    pub(super) fn properties(&self) -> impl Iterator<Item = (&'a str, Node<'a>)> + use<'a> {
        self.properties.into_iter().flat_map(Node::entries)
    }

    pub(super) fn has_properties(&self) -> bool {
        self.properties().next().is_some()
    }

    pub(super) fn property(&self, name: &str) -> Option<Node<'a>> {
        let property = self.properties?.get(name);
        property.is_present().then_some(property)
    }

    /// The schema of a list's items.
    pub(super) fn item_schema(&self) -> Option<Node<'a>> {
        self.items.filter(|items| items.is_map())
    }

    /// The schema of a map's values.
    pub(super) fn value_schema(&self) -> Option<Node<'a>> {
        self.additional_properties.filter(|values| values.is_map())
    }

    /// The schema for the value under a key, whether this is an object or a map.
    pub(super) fn field_schema(&self, name: &str) -> Option<Node<'a>> {
        self.property(name).or(self.value_schema())
    }

    pub(super) fn requires(&self, name: &str) -> bool {
        self.required.is_some_and(|required| required.lists(name))
    }

    /// The schemas under `allOf`, `anyOf`, `oneOf` and `not`.
    pub(super) fn junctors(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let lists = [self.all_of, self.any_of, self.one_of];
        lists.into_iter().flat_map(items_of).chain(self.not)
    }
}

/// The items of a keyword that holds a list; none if it is not set.
pub(super) fn items_of(keyword: Option<Node<'_>>) -> impl Iterator<Item = Node<'_>> {
    keyword.into_iter().flat_map(Node::items)
}

/// The first `default` in a schema, at any depth.
pub(crate) fn first_default(schema: Node<'_>) -> Option<Node<'_>> {
    let own = schema.field("default").set();
    own.or_else(|| subschemas(schema).find_map(first_default))
}

/// Every schema directly inside this one, under any keyword.
fn subschemas(schema: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    const WITH_NAMED_SCHEMAS: [&str; 4] = [
        "properties",
        "patternProperties",
        "definitions",
        "dependencies",
    ];
    const WITH_A_SCHEMA_OR_A_LIST: [&str; 7] = [
        "items",
        "additionalProperties",
        "additionalItems",
        "not",
        "allOf",
        "anyOf",
        "oneOf",
    ];

    let named = WITH_NAMED_SCHEMAS
        .into_iter()
        .flat_map(move |keyword| schema.field(keyword).entries())
        .map(|(_, inner)| inner);
    let unnamed = WITH_A_SCHEMA_OR_A_LIST
        .into_iter()
        .map(move |keyword| schema.field(keyword))
        .flat_map(|value| value.items().chain([value]));
    named.chain(unnamed).filter(|inner| inner.is_map())
}
