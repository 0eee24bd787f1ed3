//! The property `olm.csv.metadata`: the parts of a CSV that describe it, as OLM's types hold them.
//!
//! The fields stand in the order of those types, and are left out when empty where Go leaves them
//! out. Whatever else a CSV has is lost, as it is in opm.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::olm::bundle::Csv;
use crate::yaml::Node;
use crate::yaml::write::json::Sorted;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CsvMetadata<'a> {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    annotations: BTreeMap<&'a str, Cow<'a, str>>,
    api_service_definitions: DescribedApis<ServiceDescription<'a>>,
    crd_descriptions: DescribedApis<CrdDescription<'a>>,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    display_name: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    install_modes: Vec<InstallModeSupport<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    keywords: Vec<Cow<'a, str>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    labels: BTreeMap<&'a str, Cow<'a, str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    links: Vec<AppLink<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    maintainers: Vec<Maintainer<'a>>,
    #[serde(skip_serializing_if = "str::is_empty")]
    maturity: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    min_kube_version: Cow<'a, str>,
    #[serde(rename = "nativeAPIs", skip_serializing_if = "Vec::is_empty")]
    native_apis: Vec<NativeApi<'a>>,
    provider: AppLink<'a>,
}

impl<'a> CsvMetadata<'a> {
    pub(super) fn of(csv: Csv<'a>) -> Self {
        let metadata = csv.root().field("metadata");
        let services = csv.spec("apiservicedefinitions");
        let crds = csv.spec("customresourcedefinitions");

        Self {
            annotations: string_map(metadata.field("annotations")),
            api_service_definitions: DescribedApis::of(services, ServiceDescription::of),
            crd_descriptions: DescribedApis::of(crds, CrdDescription::of),
            description: csv.spec("description").text(),
            display_name: csv.spec("displayName").text(),
            install_modes: each(csv.spec("installModes"), InstallModeSupport::of),
            keywords: each(csv.spec("keywords"), Node::text),
            labels: string_map(metadata.field("labels")),
            links: each(csv.spec("links"), AppLink::of),
            maintainers: each(csv.spec("maintainers"), Maintainer::of),
            maturity: csv.spec("maturity").text(),
            min_kube_version: csv.spec("minKubeVersion").text(),
            native_apis: each(csv.spec("nativeAPIs"), NativeApi::of),
            provider: AppLink::of(csv.spec("provider")),
        }
    }
}

fn each<'a, T>(list: Node<'a>, read: fn(Node<'a>) -> T) -> Vec<T> {
    list.items().map(read).collect()
}

fn string_map(map: Node<'_>) -> BTreeMap<&str, Cow<'_, str>> {
    map.entries()
        .map(|(key, value)| (key, value.text()))
        .collect()
}

#[derive(Serialize)]
struct DescribedApis<T> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    owned: Vec<T>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    required: Vec<T>,
}

impl<T> DescribedApis<T> {
    fn of<'a>(node: Node<'a>, read: fn(Node<'a>) -> T) -> Self {
        Self {
            owned: each(node.field("owned"), read),
            required: each(node.field("required"), read),
        }
    }
}

#[derive(Serialize)]
struct CrdDescription<'a> {
    name: Cow<'a, str>,
    version: Cow<'a, str>,
    kind: Cow<'a, str>,
    #[serde(flatten)]
    presentation: ApiPresentation<'a>,
}

impl<'a> CrdDescription<'a> {
    fn of(node: Node<'a>) -> Self {
        Self {
            name: node.field("name").text(),
            version: node.field("version").text(),
            kind: node.field("kind").text(),
            presentation: ApiPresentation::of(node),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ServiceDescription<'a> {
    name: Cow<'a, str>,
    group: Cow<'a, str>,
    version: Cow<'a, str>,
    kind: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    deployment_name: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    container_port: Option<i64>,
    #[serde(flatten)]
    presentation: ApiPresentation<'a>,
}

impl<'a> ServiceDescription<'a> {
    fn of(node: Node<'a>) -> Self {
        let port = node.field("containerPort").as_i64();
        Self {
            name: node.field("name").text(),
            group: node.field("group").text(),
            version: node.field("version").text(),
            kind: node.field("kind").text(),
            deployment_name: node.field("deploymentName").text(),
            container_port: port.filter(|port| *port != 0),
            presentation: ApiPresentation::of(node),
        }
    }
}

/// How a console shows an API, be that a CRD or an API service.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ApiPresentation<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    display_name: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resources: Vec<ResourceReference<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    status_descriptors: Vec<FieldDescriptor<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    spec_descriptors: Vec<FieldDescriptor<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    action_descriptors: Vec<FieldDescriptor<'a>>,
}

impl<'a> ApiPresentation<'a> {
    fn of(node: Node<'a>) -> Self {
        Self {
            display_name: node.field("displayName").text(),
            description: node.field("description").text(),
            resources: each(node.field("resources"), ResourceReference::of),
            status_descriptors: each(node.field("statusDescriptors"), FieldDescriptor::of),
            spec_descriptors: each(node.field("specDescriptors"), FieldDescriptor::of),
            action_descriptors: each(node.field("actionDescriptors"), FieldDescriptor::of),
        }
    }
}

#[derive(Serialize)]
struct ResourceReference<'a> {
    name: Cow<'a, str>,
    kind: Cow<'a, str>,
    version: Cow<'a, str>,
}

impl<'a> ResourceReference<'a> {
    fn of(node: Node<'a>) -> Self {
        Self {
            name: node.field("name").text(),
            kind: node.field("kind").text(),
            version: node.field("version").text(),
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FieldDescriptor<'a> {
    path: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    display_name: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    description: Cow<'a, str>,
    #[serde(rename = "x-descriptors", skip_serializing_if = "Vec::is_empty")]
    x_descriptors: Vec<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Sorted<'a>>,
}

impl<'a> FieldDescriptor<'a> {
    fn of(node: Node<'a>) -> Self {
        let value = node.field("value");
        Self {
            path: node.field("path").text(),
            display_name: node.field("displayName").text(),
            description: node.field("description").text(),
            x_descriptors: each(node.field("x-descriptors"), Node::text),
            value: value.is_present().then_some(Sorted(value)),
        }
    }
}

#[derive(Serialize)]
struct InstallModeSupport<'a> {
    r#type: Cow<'a, str>,
    supported: bool,
}

impl<'a> InstallModeSupport<'a> {
    fn of(node: Node<'a>) -> Self {
        Self {
            r#type: node.field("type").text(),
            supported: node.field("supported").is_true(),
        }
    }
}

#[derive(Serialize)]
struct AppLink<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    name: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    url: Cow<'a, str>,
}

impl<'a> AppLink<'a> {
    fn of(node: Node<'a>) -> Self {
        Self {
            name: node.field("name").text(),
            url: node.field("url").text(),
        }
    }
}

#[derive(Serialize)]
struct Maintainer<'a> {
    #[serde(skip_serializing_if = "str::is_empty")]
    name: Cow<'a, str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    email: Cow<'a, str>,
}

impl<'a> Maintainer<'a> {
    fn of(node: Node<'a>) -> Self {
        Self {
            name: node.field("name").text(),
            email: node.field("email").text(),
        }
    }
}

#[derive(Serialize)]
struct NativeApi<'a> {
    group: Cow<'a, str>,
    version: Cow<'a, str>,
    kind: Cow<'a, str>,
}

impl<'a> NativeApi<'a> {
    fn of(node: Node<'a>) -> Self {
        Self {
            group: node.field("group").text(),
            version: node.field("version").text(),
            kind: node.field("kind").text(),
        }
    }
}
