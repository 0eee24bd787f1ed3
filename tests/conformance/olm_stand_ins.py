"""Catalog entries that stand in for the operators that a bundle depends on.

Without them every dependency would be refused. They offer what another operator could, and OLM decides if that fits.
"""

import base64
import json
import re
from collections.abc import Iterator

from olm_api import Json

INSTALL_MODES = ("OwnNamespace", "AllNamespaces", "SingleNamespace", "MultiNamespace")


def schemaless_crd(name: str, kind: str, versions: list[str], scope: str = "Namespaced") -> Json:
    plural, _, group = name.partition(".")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    common = {"served": True, "schema": schema, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name, "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"}},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"plural": plural, "kind": kind},
            "versions": [{"name": version, "storage": version == versions[0], **common} for version in versions],
        },
    }


def stand_ins(entries: list[Json], csvs: list[Json], served_groups: set[str]) -> Iterator[Json]:
    """The entries for what these bundles need, except what they, or the cluster itself, are the only source of."""
    properties = [item for entry in entries for item in entry["properties"]]
    own_packages = {entry["package"] for entry in entries}
    # An API that only one of the versions owns may come from another operator for the other.
    own_kinds = set.intersection(*map(provided_kinds, entries))
    constraints = [part for constraint in values(properties, "olm.constraint") for part in wanted_by(constraint)]

    ranges: dict[str, str] = {}
    for needed in values(properties, "olm.package.required") + parts(constraints, "package"):
        package = str(needed.get("packageName", ""))
        if package not in own_packages and re.fullmatch(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?", package):
            ranges[package] = f"{ranges.get(package, '')} {needed.get('versionRange')}"
    for package, text in ranges.items():
        yield from package_entries(package, [bundle_entry(package, version) for version in versions_near(text)])

    kinds: dict[tuple[str, str], set[str]] = {}
    for needed in values(properties, "olm.gvk.required") + parts(constraints, "gvk"):
        group = str(needed.get("group", ""))
        kind = str(needed.get("kind", ""))
        can_be_defined = "." in group and kind and needed.get("version")
        if can_be_defined and group not in served_groups and (group, kind) not in own_kinds:
            kinds.setdefault((group, kind), set()).add(str(needed.get("version", "")))
    for number, ((group, kind), versions) in enumerate(kinds.items()):
        package = f"api-stand-in-{number}"
        yield from package_entries(package, [provider(package, group, kind, sorted(versions), csvs)])

    labels = [{"type": "olm.label", "value": label} for label in values(properties, "olm.label.required")]
    if labels:
        entry = bundle_entry("label-stand-in", "1.0.0")
        entry["properties"] += labels
        yield from package_entries("label-stand-in", [entry])


def provided_kinds(entry: Json) -> set[tuple[str, str]]:
    return {(api["group"], api["kind"]) for api in values(entry["properties"], "olm.gvk")}


def values(properties: list[Json], type_name: str) -> list[Json]:
    return [item["value"] for item in properties if item["type"] == type_name and isinstance(item["value"], dict)]


def parts(constraints: list[Json], key: str) -> list[Json]:
    return [constraint[key] for constraint in constraints if isinstance(constraint.get(key), dict)]


def wanted_by(constraint: Json) -> Iterator[Json]:
    """The constraint and those within it, but for those under `not`."""
    yield constraint
    for compound in parts([constraint], "all") + parts([constraint], "any"):
        for inner in compound.get("constraints") or []:
            if isinstance(inner, dict):
                yield from wanted_by(inner)


def versions_near(ranges: str) -> list[str]:
    """Versions at and just above each bound, so that one is within any range that is not empty."""
    versions = {"0.0.0", "1.0.0"}
    for major, minor, patch, tail in re.findall(r"(\d+)(?:\.(\d+))?(?:\.(\d+))?(-[a-z]+(?:\.[1-9]\d*)?)?", ranges):
        minor_line = f"{int(major)}.{int(minor or 0)}"
        exact = f"{minor_line}.{int(patch or 0)}"
        versions |= {exact, exact + tail, f"{minor_line}.{int(patch or 0) + 1}", f"{int(major) + 1}.0.0"}
    return sorted(versions)


def package_entries(package: str, bundles: list[Json]) -> list[Json]:
    """Each version has a channel of its own, so that OLM has no upgrades to make."""
    entries: list[Json] = [{"schema": "olm.package", "name": package, "defaultChannel": bundles[0]["name"]}]
    for bundle in bundles:
        name = bundle["name"]
        entries.append({"schema": "olm.channel", "package": package, "name": name, "entries": [{"name": name}]})
    return entries + bundles


def provider(package: str, group: str, kind: str, versions: list[str], csvs: list[Json]) -> Json:
    """A bundle that owns an API: as an API service if a CSV asks for one, and otherwise as a CRD."""
    services = [api for api in required(csvs, "apiservicedefinitions") if api.get("group") == group]
    if services:
        owned = [api | {"deploymentName": package} for api in services if api.get("kind") == kind]
        entry = bundle_entry(package, "1.0.0", {"apiservicedefinitions": {"owned": owned}})
    else:
        name = f"{kind.lower()}s.{group}"
        for api in required(csvs, "customresourcedefinitions"):
            if api.get("kind") == kind and str(api.get("name")).partition(".")[2] == group:
                name = api["name"]
        owned = [{"name": name, "kind": kind, "version": version} for version in versions]
        entry = bundle_entry(package, "1.0.0", {"customresourcedefinitions": {"owned": owned}})
        entry["properties"].append(inline(schemaless_crd(name, kind, versions)))

    for version in versions:
        entry["properties"].append({"type": "olm.gvk", "value": {"group": group, "kind": kind, "version": version}})
    return entry


def required(csvs: list[Json], section: str) -> list[Json]:
    return [api for csv in csvs for api in (csv["spec"].get(section) or {}).get("required") or []]


def bundle_entry(package: str, version: str, apis: Json | None = None) -> Json:
    """It has no image, so OLM takes its objects from the catalog."""
    name = f"{package}.v{version}"
    labels = {"stand-in": package}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "localhost/stand-in"}]}}
    deployment = {"name": package, "spec": {"selector": {"matchLabels": labels}, "template": pod}}
    spec = {
        "displayName": package,
        "version": version,
        "installModes": [{"type": mode, "supported": True} for mode in INSTALL_MODES],
        "install": {"strategy": "deployment", "spec": {"deployments": [deployment]}},
    }
    csv = {
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": name},
        "spec": spec | (apis or {}),
    }

    identity = {"type": "olm.package", "value": {"packageName": package, "version": version}}
    return {"schema": "olm.bundle", "package": package, "name": name, "properties": [identity, inline(csv)]}


def inline(manifest: Json) -> Json:
    return {"type": "olm.bundle.object", "value": {"data": base64.b64encode(json.dumps(manifest).encode()).decode()}}
