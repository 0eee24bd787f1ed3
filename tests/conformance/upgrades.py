"""Applies an old version and then a new one to a real API server, and compares what it does with `--previous`."""

import json
import shutil
from pathlib import Path
from typing import Any

from checks import FIXTURE, Checks, bundle, must, run
from servers import wait_for

Json = dict[str, Any]
RBAC = "rbac.authorization.k8s.io"
SIZE = {"type": "integer"}


def schema(size: Json | None, **beside: object) -> Json:
    properties = {"teeth": SIZE} | ({} if size is None else {"size": size})
    spec = {"type": "object", "properties": properties, **beside}
    return {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}


def crd(holder: Json, versions: tuple[str, ...] = ("v1",), scope: str = "Namespaced", kind: str = "Widget") -> Json:
    listed = [{"name": name, "served": True, "storage": name == versions[0], "schema": holder} for name in versions]
    spec = {"group": "GROUP", "scope": scope, "names": {"kind": kind, "plural": "widgets"}, "versions": listed}
    return {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "spec": spec}


def deployment(selector: Json) -> Json:
    pod = {"metadata": {"labels": {"a": "1", "b": "2"}}, "spec": {"containers": [{"name": "c", "image": "i"}]}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "spec": {"selector": selector, "template": pod}}


def binding(role: str) -> Json:
    role_ref = {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}
    return {"apiVersion": f"{RBAC}/v1", "kind": "RoleBinding", "roleRef": role_ref}


PLAIN, LABEL = schema(SIZE), {"matchLabels": {"a": "1"}}
SECRET, PRIORITY = (
    {"apiVersion": "v1", "kind": "Secret"},
    {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"},
)
# The rule that must fire, if any, and the object before and after. A stored Widget has `size: 5`.
REFUSED_UPDATES: list[tuple[str, Json, Json]] = [
    ("stored-version-dropped", crd(PLAIN), crd(PLAIN, ("v2",))),
    ("", crd(PLAIN), crd(PLAIN, ("v2", "v1"))),
    ("scope-changed", crd(PLAIN), crd(PLAIN, scope="Cluster")),
    ("kind-changed", crd(PLAIN), crd(PLAIN, kind="WidGet")),
    ("selector-changed", deployment(LABEL), deployment({"matchLabels": {"a": "1", "b": "2"}})),
    ("", deployment(LABEL), deployment(LABEL | {"matchExpressions": []})),
    ("immutable-field-changed", binding("view"), binding("edit")),
    ("immutable-field-changed", SECRET, SECRET | {"type": "acme.example/key"}),
    ("", SECRET, SECRET | {"type": "Opaque"}),
    ("immutable-field-changed", PRIORITY | {"value": 1}, PRIORITY | {"value": 2}),
]
HARMED_OBJECTS: list[tuple[str, Json]] = [
    ("field-required", schema(SIZE, required=["teeth"])),
    ("", schema(SIZE, required=["teeth"], properties={"size": SIZE, "teeth": SIZE | {"default": 1}})),
    ("field-removed", schema(None)),
    ("", schema(None, **{"x-kubernetes-preserve-unknown-fields": True})),
    ("field-type-changed", schema({"type": "string"})),
    ("", schema({"type": "number"})),
    ("", schema({"x-kubernetes-int-or-string": True})),
    ("field-narrowed", schema(SIZE | {"enum": [1, 2]})),
    ("field-narrowed", schema(SIZE | {"maximum": 4})),
    ("field-narrowed", schema(SIZE | {"x-kubernetes-validations": [{"rule": "self != 5"}]})),
]


def named(manifest: Json, case: str) -> str:
    name = "widgets.GROUP" if manifest["kind"] == "CustomResourceDefinition" else case
    return json.dumps(manifest | {"metadata": {"name": name}}).replace("GROUP", f"{case}.example")


def fired(case: str, old: Json, new: Json) -> list[str]:
    for version, manifest in (("1.1.0", old), ("1.2.0", new)):
        directory = shutil.copytree(FIXTURE, Path(case, version)) / "manifests"
        csv = next(directory.glob("*version.yaml"))
        text = csv.read_text().replace("1.2.0", version)
        if manifest["kind"] == "Deployment":
            entry = json.dumps({"name": case, "spec": manifest["spec"]})
            text = text.replace("      deployments:\n", f"      deployments:\n        - {entry}\n")
        else:
            (directory / "changing.json").write_text(named(manifest, case))
        csv.write_text(text)
    report = json.loads(bundle("validate", f"{case}/1.2.0", "--previous", f"{case}/1.1.0", "-o", "json").stdout)
    rules = [finding["rule"] for finding in report["bundles"][0]["findings"]]
    return [rule.removeprefix("upgrade/") for rule in rules if rule.startswith("upgrade/")]


def upgrades_agree() -> Checks:
    cases = REFUSED_UPDATES + [(rule, crd(PLAIN), crd(holder)) for rule, holder in HARMED_OBJECTS]
    must("kubectl", "create", "-f-", stdin="".join(named(old, f"case{n}") for n, (_, old, _) in enumerate(cases)))
    must("kubectl", "wait", "--for=condition=Established", "crd", "--all")
    for number, (rule, old, new) in enumerate(cases):
        case = f"case{number}"
        yield f"{case}: we find {rule or 'nothing'}", fired(case, old, new) == ([rule] if rule else [])
        updated = run("kubectl", "replace", "-f-", stdin=named(new, case))
        if number < len(REFUSED_UPDATES):
            is_refused = any(word in updated.stderr for word in ("immutable", "storedVersions", "change", "Forbidden"))
            yield f"{case}: the server agrees: {updated.stderr}", is_refused if rule else updated.returncode == 0
        else:
            yield f"{case}: the server takes the schema", updated.returncode == 0
    for number, (rule, _, _) in list(enumerate(cases))[len(REFUSED_UPDATES) :]:
        group = f"case{number}.example"
        wait_for(["kubectl", "get", "--raw", f"/apis/{group}/v1/widgets"])
        widget = {"apiVersion": f"{group}/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": {"size": 5}}
        url = f"/apis/{group}/v1/namespaces/default/widgets?dryRun=All"
        stored = run("kubectl", "create", "--raw", url, "-f-", stdin=json.dumps(widget))
        survives = stored.returncode == 0 and json.loads(stored.stdout)["spec"].get("size") == 5
        yield f"case{number}: the object's fate agrees: {stored.stderr}", survives == (not rule)
