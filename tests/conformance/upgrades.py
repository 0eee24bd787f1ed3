"""Applies an old version and then a new one to a real API server, and compares what it does with `--previous`."""

import json
import shutil
from pathlib import Path
from typing import Any, NamedTuple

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


PLAIN = schema(SIZE)
LABEL = {"matchLabels": {"a": "1"}}
SECRET = {"apiVersion": "v1", "kind": "Secret"}
PRIORITY = {"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass"}


class Update(NamedTuple):
    # The rule of the group `upgrade` that must fire, if any.
    rule: str | None
    old: Json
    new: Json


# The server must refuse those that have a rule.
REFUSED_UPDATES: list[Update] = [
    Update("stored-version-dropped", crd(PLAIN), crd(PLAIN, ("v2",))),
    Update(None, crd(PLAIN), crd(PLAIN, ("v2", "v1"))),
    Update("scope-changed", crd(PLAIN), crd(PLAIN, scope="Cluster")),
    Update("kind-changed", crd(PLAIN), crd(PLAIN, kind="WidGet")),
    Update("selector-changed", deployment(LABEL), deployment({"matchLabels": {"a": "1", "b": "2"}})),
    Update(None, deployment(LABEL), deployment(LABEL | {"matchExpressions": []})),
    Update("immutable-field-changed", binding("view"), binding("edit")),
    Update("immutable-field-changed", SECRET, SECRET | {"type": "acme.example/key"}),
    Update(None, SECRET, SECRET | {"type": "Opaque"}),
    Update("immutable-field-changed", PRIORITY | {"value": 1}, PRIORITY | {"value": 2}),
]

# The server takes each of these schemas. Those that have a rule harm a stored Widget with `size: 5`.
NEW_SCHEMAS: list[tuple[str | None, Json]] = [
    ("field-required", schema(SIZE, required=["teeth"])),
    ("field-removed", schema(None)),
    (None, schema(None, **{"x-kubernetes-preserve-unknown-fields": True})),
    ("field-type-changed", schema({"type": "string"})),
    (None, schema({"type": "number"})),
    (None, schema({"x-kubernetes-int-or-string": True})),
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
    refusals = {f"case{number}": update for number, update in enumerate(REFUSED_UPDATES)}
    schemas = {
        f"case{number}": Update(rule, crd(PLAIN), crd(holder))
        for number, (rule, holder) in enumerate(NEW_SCHEMAS, start=len(refusals))
    }
    updates = refusals | schemas

    must("kubectl", "create", "-f-", stdin="".join(named(update.old, case) for case, update in updates.items()))
    must("kubectl", "wait", "--for=condition=Established", "crd", "--all")

    for case, update in updates.items():
        expected = [update.rule] if update.rule else []
        yield f"{case}: we find {update.rule or 'nothing'}", fired(case, update.old, update.new) == expected

        replaced = run("kubectl", "replace", "-f-", stdin=named(update.new, case))
        if case in refusals and update.rule:
            agrees = any(word in replaced.stderr for word in ("immutable", "storedVersions", "change", "Forbidden"))
        else:
            agrees = replaced.returncode == 0
        yield f"{case}: the server agrees: {replaced.stderr}", agrees

    for case, update in schemas.items():
        yield f"{case}: the object's fate agrees", a_widget_survives(f"{case}.example") == (update.rule is None)


def a_widget_survives(group: str) -> bool:
    """Whether the group's present schema takes a Widget with `size: 5`, and keeps the field."""
    wait_for(["kubectl", "get", "--raw", f"/apis/{group}/v1/widgets"])

    widget = {"apiVersion": f"{group}/v1", "kind": "Widget", "metadata": {"name": "w"}, "spec": {"size": 5}}
    url = f"/apis/{group}/v1/namespaces/default/widgets?dryRun=All"
    stored = run("kubectl", "create", "--raw", url, "-f-", stdin=json.dumps(widget))
    return stored.returncode == 0 and json.loads(stored.stdout)["spec"].get("size") == 5
