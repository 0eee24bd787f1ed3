"""Turns a set of cases in written/ into bundles: written_cases.py SET DIRECTORY

DIRECTORY gets cases/NAME/, for an upgrade also cases/NAME-previous/, and expected.jsonl, which lists them.

A case's `edits` apply to the fixture. Those under `previous` apply to the fixture made into version 1.1.0.

    - set FILE POINTER: value       makes the mappings on the way, if they are missing
    - append FILE POINTER: value    makes the list too
    - remove FILE POINTER
    - write FILE: document          a string is written as it stands
    - delete FILE

FILE is a path in the bundle, or one of ALIASES. POINTER is a JSON pointer, which goes on from the alias's own.

Files are edited as YAML nodes, not as Python values, so that each scalar keeps its spelling and its quotes:
PyYAML and Kubernetes do not agree on what all of them mean. An edited file loses only its comments and layout.
"""

import json
import shutil
import sys
from pathlib import Path

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

FIXTURE = Path(__file__).resolve().parents[2] / "fixtures/widget"
CSV = "manifests/widget-operator.clusterserviceversion.yaml"
CRD = "manifests/acme.example_widgets.yaml"

ALIASES = {
    "annotations": ("metadata/annotations.yaml", "/annotations"),
    "dependencies": ("metadata/dependencies.yaml", ""),
    "properties": ("metadata/properties.yaml", ""),
    "service": ("manifests/widget-metrics.service.yaml", ""),
    "csv": (CSV, ""),
    "owned": (CSV, "/spec/customresourcedefinitions/owned/0"),
    "webhook": (CSV, "/spec/webhookdefinitions/0"),
    "apiservice": (CSV, "/spec/apiservicedefinitions/owned/0"),
    "install": (CSV, "/spec/install/spec"),
    "deployment": (CSV, "/spec/install/spec/deployments/0"),
    "pod": (CSV, "/spec/install/spec/deployments/0/spec/template/spec"),
    "container": (CSV, "/spec/install/spec/deployments/0/spec/template/spec/containers/0"),
    "crd": (CRD, ""),
    "schema": (CRD, "/spec/versions/0/schema/openAPIV3Schema"),
    "fields": (CRD, "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"),
}


def load(path: Path) -> Node:
    node = yaml.compose(path.read_text(encoding="utf-8"), Loader=yaml.SafeLoader)
    assert isinstance(node, Node), f"{path} is empty"
    return node


def copy(node: Node) -> Node:
    """Shares nothing, so that no anchors are written, and has block style, in which a plain scalar can stay plain."""
    if isinstance(node, MappingNode):
        return MappingNode(node.tag, [(copy(key), copy(value)) for key, value in node.value], flow_style=False)
    if isinstance(node, SequenceNode):
        return SequenceNode(node.tag, [copy(item) for item in node.value], flow_style=False)
    assert isinstance(node, ScalarNode)
    return ScalarNode(node.tag, node.value, style=node.style)


def dump(node: Node) -> str:
    text: str = yaml.serialize(copy(node), Dumper=yaml.SafeDumper, allow_unicode=True, width=sys.maxsize)
    return text


def entries(mapping: Node) -> dict[str, Node]:
    return {key.value: value for key, value in mapping.value}


def position(parent: Node, step: str) -> int:
    return int(step) if isinstance(parent, SequenceNode) else list(entries(parent)).index(step)


def put(parent: Node, step: str, value: Node) -> None:
    if isinstance(parent, SequenceNode):
        parent.value[int(step)] = value
    elif step in entries(parent):
        index = position(parent, step)
        parent.value[index] = (parent.value[index][0], value)
    else:
        parent.value.append((ScalarNode("tag:yaml.org,2002:str", step), value))


def child(parent: Node, step: str, if_missing: Node) -> Node:
    if isinstance(parent, SequenceNode):
        item: Node = parent.value[int(step)]
        return item
    if step not in entries(parent):
        put(parent, step, if_missing)
    return entries(parent)[step]


def change(document: Node, verb: str, pointer: str, value: Node | None) -> None:
    *way, last = [step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:]]
    parent = document
    for step in way:
        parent = child(parent, step, MappingNode("tag:yaml.org,2002:map", []))

    if verb == "remove":
        del parent.value[position(parent, last)]
    elif verb == "set" and value is not None:
        put(parent, last, value)
    elif verb == "append" and value is not None:
        child(parent, last, SequenceNode("tag:yaml.org,2002:seq", [])).value.append(value)
    else:
        raise ValueError(f"not an edit: {verb} {pointer}")


def apply(edit: Node, bundle: Path) -> None:
    value: Node | None = None
    if isinstance(edit, MappingNode):
        [(command, value)] = entries(edit).items()
    else:
        command = edit.value
    verb, file, *pointer = command.split(maxsplit=2)
    name, start = ALIASES.get(file, (file, ""))
    path = bundle / name

    if verb == "delete":
        path.unlink()
    elif verb == "write" and value is not None:
        path.write_text(value.value if isinstance(value, ScalarNode) else dump(value), encoding="utf-8")
    else:
        document = load(path)
        change(document, verb, start + "".join(pointer), value)
        path.write_text(dump(document), encoding="utf-8")


def make_earlier(bundle: Path) -> None:
    csv = bundle / CSV
    csv.write_text(csv.read_text().replace("  replaces: widget-operator.v1.1.0\n", ""))
    for path in bundle.rglob("*.yaml"):
        path.write_text(path.read_text().replace("1.2.0", "1.1.0"))


def build(bundle: Path, edits: Node, *, earlier: bool = False) -> None:
    shutil.copytree(FIXTURE, bundle)
    if earlier:
        make_earlier(bundle)
    for edit in edits.value:
        apply(edit, bundle)


def main(source: Path, directory: Path) -> None:
    lines = []
    for case in map(entries, entries(load(source))["cases"].value):
        name = case["case"].value
        line = {"case": name, "what": case["what"].value}
        build(directory / "cases" / name, case["edits"])
        if "previous" in case:
            line["previous"] = f"{name}-previous"
            build(directory / "cases" / line["previous"], case["previous"], earlier=True)
        lines.append(json.dumps(line) + "\n")
    (directory / "expected.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
