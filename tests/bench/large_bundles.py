"""Bundles in which one thing is plentiful. Each shape adds that thing once for each of the names that it is given."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
GROUP = "acme.example"
RBAC = "rbac.authorization.k8s.io"
STRING = {"type": "string", "maxLength": 9}


def write_json(path: Path, content: object, indent: int | None = 1) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=indent))


def image(name: str) -> str:
    """Nothing listens there, and no benchmark asks."""
    return f"127.0.0.1:1/{name}@sha256:{hashlib.sha256(name.encode()).hexdigest()}"


class Bundle:
    """A small valid bundle, with its parts at hand."""

    def __init__(self, version: str = "1.0.0") -> None:
        self.indent: int | None = 1
        self.examples: list[Json] = []
        self.objects: list[Json] = []
        self.dependencies: list[Json] = []
        self.annotations: Json = {}
        self.channels = ["stable"]
        self.install: Json = {"deployments": [], "permissions": [], "clusterPermissions": []}
        self.spec: Json = {
            "displayName": "Gear",
            "version": version,
            "minKubeVersion": "1.30.0",
            "installModes": [{"type": mode, "supported": True} for mode in ("AllNamespaces", "OwnNamespace")],
            "customresourcedefinitions": {"owned": [], "required": []},
            "apiservicedefinitions": {"owned": [], "required": []},
            "webhookdefinitions": [],
            "install": {"strategy": "deployment", "spec": self.install},
        }
        self.pod = self.add_deployment("gear")
        self.container: Json = self.pod["containers"][0]

    def add_deployment(self, name: str) -> Json:
        labels = {"part-of": "gear", "app": name}
        pod = {"containers": [{"name": "manager", "image": image(name)}]}
        template = {"metadata": {"labels": labels}, "spec": pod}
        spec = {"selector": {"matchLabels": labels}, "template": template}
        self.install["deployments"].append({"name": name, "spec": spec})
        return pod

    def add_object(self, api_version: str, kind: str, name: str, **fields: object) -> None:
        self.objects.append({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **fields})

    def add_crd(self, name: str, schema: Json, versions: list[str] | None = None) -> None:
        root = {"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object", **schema}}}}
        listed = [
            {"name": version, "served": True, "storage": version == "v1", "schema": root}
            for version in [*(versions or []), "v1"]
        ]
        names = {"kind": name.title(), "plural": f"{name}s"}
        spec = {"group": GROUP, "scope": "Namespaced", "names": names, "versions": listed}
        self.add_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{name}s.{GROUP}", spec=spec)
        for version in listed:
            self.spec["customresourcedefinitions"]["owned"].append(described(name) | {"version": version["name"]})

    def add_example(self, name: str, spec: Json, version: str = "v1") -> None:
        example = {"apiVersion": f"{GROUP}/{version}", "kind": name.title(), "metadata": {"name": "a"}, "spec": spec}
        self.examples.append(example)

    def write(self, root: Path) -> None:
        annotations = {"alm-examples": json.dumps(self.examples, separators=(",", ":")), **self.annotations}
        csv = {
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "ClusterServiceVersion",
            "metadata": {"name": f"gear.v{self.spec['version']}", "annotations": annotations},
            "spec": self.spec,
        }
        write_json(root / "manifests/gear.clusterserviceversion.yaml", csv, self.indent)
        for content in self.objects:
            write_json(root / f"manifests/{content['kind']}-{content['metadata']['name']}.yaml", content, self.indent)

        values = {"mediatype": "registry+v1", "manifests": "manifests/", "metadata": "metadata/", "package": "gear"}
        values["channels"] = ",".join(self.channels)
        labels = {f"operators.operatorframework.io.bundle.{key}.v1": value for key, value in values.items()}
        write_json(root / "metadata/annotations.yaml", {"annotations": labels})
        if self.dependencies:
            write_json(root / "metadata/dependencies.yaml", {"dependencies": self.dependencies})


Shape = Callable[[Bundle, list[str]], None]


def described(name: str) -> Json:
    return {"name": f"{name}s.{GROUP}", "version": "v1", "kind": name.title(), "description": "A part."}


def policy_rule(group: str, resources: list[str]) -> Json:
    return {"apiGroups": [group], "resources": resources, "verbs": ["get", "list"]}


def crds(bundle: Bundle, names: list[str]) -> None:
    for name in names:
        bundle.add_crd(name, {})
        bundle.add_example(name, {})


def crds_that_do_not_match(bundle: Bundle, names: list[str]) -> None:
    for name in names:
        bundle.add_crd(name, {})
        bundle.add_example(f"{name}x", {})
    bundle.spec["customresourcedefinitions"]["owned"] = [described(f"{name}y") | {"group": GROUP} for name in names]


def broken_crds(bundle: Bundle, names: list[str]) -> None:
    crds(bundle, names)
    for crd in bundle.objects:
        crd["apiVersion"] = "apiextensions.k8s.io/v2"


def crd_versions(bundle: Bundle, names: list[str]) -> None:
    bundle.add_crd("gear", {"properties": {"size": STRING}}, names)
    versions = bundle.objects[0]["spec"]["versions"]
    versions[-1]["subresources"] = {"status": {}}
    for version in versions:
        version["selectableFields"] = [{"jsonPath": ".spec.size"}]
        bundle.add_example("gear", {}, version["name"])


def schema_fields(bundle: Bundle, names: list[str]) -> None:
    bundle.add_crd("gear", {"properties": dict.fromkeys(names, STRING), "required": names})
    bundle.add_example("gear", dict.fromkeys(names, "a"))


def enum_values(bundle: Bundle, names: list[str]) -> None:
    parts = {"type": "array", "x-kubernetes-list-type": "set", "items": {"type": "string", "enum": names}}
    bundle.add_crd("gear", {"properties": {"parts": parts}})
    bundle.add_example("gear", {"parts": names})


def faults_in_an_example(bundle: Bundle, names: list[str]) -> None:
    bundle.add_crd("gear", {"additionalProperties": {"type": "string", "pattern": "^[0-9]+$"}})
    bundle.add_example("gear", dict.fromkeys(names, "a"))


def cel_rules(bundle: Bundle, names: list[str]) -> None:
    rules = [{"rule": f"self.{name} != 'b'"} for name in names]
    item = {"type": "object", "properties": dict.fromkeys(names, STRING), "x-kubernetes-validations": rules}
    bundle.add_crd("gear", {"properties": {"parts": {"type": "array", "items": item}}})


def cel_rules_on_a_list(bundle: Bundle, names: list[str]) -> None:
    rules = [{"rule": f"self.parts.all(part, part.{name} != 'b')"} for name in names]
    item = {"type": "object", "properties": dict.fromkeys(names, STRING), "required": names}
    parts = {"type": "array", "items": item}
    bundle.add_crd("gear", {"properties": {"parts": parts}, "x-kubernetes-validations": rules})


def descriptors(bundle: Bundle, names: list[str]) -> None:
    bundle.add_crd("gear", {})
    bundle.spec["customresourcedefinitions"]["owned"][0]["specDescriptors"] = [{"path": name} for name in names]


def required_apis(bundle: Bundle, names: list[str]) -> None:
    provided = []
    for name in names:
        api = {"group": GROUP, "version": "v1", "kind": name.title()}
        bundle.spec["customresourcedefinitions"]["required"].append(described(name))
        bundle.dependencies.append({"type": "olm.gvk", "value": api})
        provided.append({"type": "olm.gvk", "value": api | {"version": "v2"}})
    bundle.annotations["olm.properties"] = json.dumps(provided)


def required_packages(bundle: Bundle, names: list[str]) -> None:
    for name in names:
        bundle.dependencies.append({"type": "olm.package", "value": {"packageName": name, "version": ">=1.0.0"}})


def api_services(bundle: Bundle, names: list[str]) -> None:
    for name in names:
        bundle.add_deployment(name)
        api = {"name": name, "group": f"{name}.{GROUP}", "version": "v1", "kind": "Gear", "deploymentName": name}
        bundle.spec["apiservicedefinitions"]["owned"].append(api)
        bundle.spec["apiservicedefinitions"]["required"].append(api)


def webhooks(bundle: Bundle, names: list[str]) -> None:
    for name in names:
        bundle.add_deployment(name)
        bundle.add_crd(name, {})
        bundle.add_object("v1", "Service", f"{name}-service", spec={"ports": [{"port": 443}]})
        hook = {"type": "ConversionWebhook", "generateName": f"{name}.{GROUP}", "deploymentName": name}
        hook_rest = {"sideEffects": "None", "admissionReviewVersions": ["v1"], "conversionCRDs": [f"{name}s.{GROUP}"]}
        bundle.spec["webhookdefinitions"].append(hook | hook_rest)


def containers(bundle: Bundle, names: list[str]) -> None:
    mounting = [{"name": name, "image": image(name), "volumeMounts": [{"name": name}]} for name in names]
    bundle.pod["containers"] = mounting
    bundle.pod["initContainers"] = [{"name": f"before-{name}", "image": image(name)} for name in names]
    bundle.pod["volumes"] = [{"name": name, "emptyDir": {}} for name in names]


def volumes(bundle: Bundle, names: list[str]) -> None:
    bundle.pod["volumes"] = [{"name": name, "secret": {"secretName": name}} for name in names]
    bundle.container["volumeMounts"] = [{"name": name, "mountPath": f"/{name}"} for name in names]


def variables(bundle: Bundle, names: list[str]) -> None:
    bundle.add_object("v1", "ConfigMap", "settings", data=dict.fromkeys(names, "a"))
    sources = {name: {"configMapKeyRef": {"name": "settings", "key": name}} for name in names}
    bundle.container["env"] = [{"name": name, "valueFrom": source} for name, source in sources.items()]


def ports(bundle: Bundle, names: list[str]) -> None:
    numbered = list(enumerate(names, 1))
    bundle.container["ports"] = [{"name": name, "containerPort": number} for number, name in numbered]
    listed = [{"name": name, "port": number, "targetPort": name} for number, name in numbered]
    bundle.add_object("v1", "Service", "gear", spec={"selector": {"app": "gear"}, "ports": listed})


def services(bundle: Bundle, names: list[str]) -> None:
    for name in names:
        bundle.add_deployment(name)["containers"][0]["envFrom"] = [{"secretRef": {"name": name}}]
        spec = {"selector": {"part-of": "gear", "app": name}, "ports": [{"port": 80, "targetPort": "web"}]}
        bundle.add_object("v1", "Service", name, spec=spec)


def policy_rules(bundle: Bundle, names: list[str]) -> None:
    by_resource = [policy_rule(GROUP, [name]) for name in names]
    by_group = [policy_rule(name, ["*"]) for name in names]
    in_one = [policy_rule("other.example", names)]
    bundle.install["permissions"].append({"serviceAccountName": "gear", "rules": by_resource + in_one})
    bundle.install["clusterPermissions"].append({"serviceAccountName": "gear", "rules": by_group})


def accounts(bundle: Bundle, names: list[str]) -> None:
    for name in names:
        bundle.add_deployment(name)["serviceAccountName"] = name
        for scope in ("permissions", "clusterPermissions"):
            bundle.install[scope].append({"serviceAccountName": name, "rules": [policy_rule(scope, [name])]})
        bundle.add_object(f"{RBAC}/v1", "Role", name, rules=[policy_rule(GROUP, [name])])
        role = {"apiGroup": RBAC, "kind": "Role", "name": name}
        subjects = [{"kind": "ServiceAccount", "name": f"other-{name}"}]
        bundle.add_object(f"{RBAC}/v1", "RoleBinding", name, roleRef=role, subjects=subjects)


def images(bundle: Bundle, names: list[str]) -> None:
    bundle.container["env"] = [{"name": f"RELATED_IMAGE_{name}", "value": image(name)} for name in names]
    bundle.container["args"] = [image(f"argument-{name}") for name in names]
    bundle.spec["relatedImages"] = [{"name": name, "image": image(f"listed-{name}")} for name in names + names]


def annotations(bundle: Bundle, names: list[str]) -> None:
    bundle.annotations |= dict.fromkeys(names, "a")
    template = bundle.install["deployments"][0]["spec"]["template"]
    template["metadata"]["annotations"] = {f"own-{name}": "a" for name in names}


def skips_and_channels(bundle: Bundle, names: list[str]) -> None:
    bundle.spec["skips"] = [f"{name}.v0.1.0" for name in names]
    bundle.channels = names


def findings(bundle: Bundle, names: list[str]) -> None:
    bundle.spec |= dict.fromkeys(names, "unknown")


def findings_on_one_line(bundle: Bundle, names: list[str]) -> None:
    findings(bundle, names)
    bundle.indent = None


def findings_in_many_files(bundle: Bundle, names: list[str]) -> None:
    for name in names:
        bundle.add_object("v1", "ConfigMap", name, unknown="a")
