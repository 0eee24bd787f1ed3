//! The data of a ConfigMap or a Secret, as the API server stores it.

use std::collections::BTreeMap;

use super::decode::decode_base64;
use crate::yaml::Node;

/// Where a value is stored.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DataKey<'a> {
    /// A ConfigMap keeps its `binaryData` apart from its `data`.
    is_binary: bool,
    name: &'a str,
}

impl<'a> DataKey<'a> {
    /// A key of `data`.
    pub(crate) fn named(name: &'a str) -> Self {
        Self {
            is_binary: false,
            name,
        }
    }
}

/// Each key with its bytes. A Secret's `stringData` is merged into its `data`, and wins.
pub(crate) fn stored_data<'a>(kind: &str, object: Node<'a>) -> BTreeMap<DataKey<'a>, Vec<u8>> {
    let is_config_map = kind == "ConfigMap";
    let (encoded_field, plain_field) = if is_config_map {
        ("binaryData", "data")
    } else {
        ("data", "stringData")
    };

    let mut data = BTreeMap::new();
    for (name, value) in object.field(encoded_field).entries() {
        let key = DataKey {
            is_binary: is_config_map,
            name,
        };
        // What is not base64 has been reported as a value of the wrong type.
        data.insert(key, decode_base64(&value.text()).unwrap_or_default());
    }
    for (name, value) in object.field(plain_field).entries() {
        data.insert(DataKey::named(name), value.text().as_bytes().to_vec());
    }
    data
}
