"""Ten times the input may take twelve times the CPU, whatever it is that grows.

growth.py BINARY [WORD...] runs the axes whose names have one of the words.
"""

import contextlib
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import large_bundles as bundles
import large_inputs as inputs
from large_bundles import Bundle, Shape
from measuring import Cost, median, row, run

BAR = 12
ROUNDS = 3
OFFLINE_SUITES = ["--select-optional", "suite=operatorframework", "--select-optional", "name=disconnected"]

# Writes an input with one thing for each name, and returns the arguments that read it.
Prepare = Callable[[list[str]], list[str]]


class Axis(NamedTuple):
    name: str
    # The smaller of the two sizes. It is large enough that start-up does not hide a square.
    size: int
    prepare: Prepare


def on_bundle(shape: Shape, *command: str) -> Prepare:
    def prepare(names: list[str]) -> list[str]:
        bundle = Bundle("1.1.0")
        shape(bundle, names)
        bundle.write(Path("new"))
        return [*command, "new"]

    return prepare


def on_upgrade(shape: Shape, *command: str) -> Prepare:
    """Half of the names stay from the old version to the new, and no file stays as it is."""

    def prepare(names: list[str]) -> list[str]:
        old = Bundle("1.0.0")
        shape(old, [f"old{name}" if position % 2 else name for position, name in enumerate(reversed(names))])
        old.indent = 2
        old.write(Path("old"))
        return on_bundle(shape, *command, "old")(names)

    return prepare


def validate(shape: Shape, *flags: str) -> Prepare:
    return on_bundle(shape, "validate", *OFFLINE_SUITES, *flags)


def previous(shape: Shape) -> Prepare:
    return on_upgrade(shape, "validate", "--previous")


def on_catalog(catalog: inputs.Catalog, command: str) -> Prepare:
    return lambda names: [command, inputs.write_catalog(catalog(names))]


def mirror(catalog: inputs.Catalog, *flags: str) -> Prepare:
    return lambda names: inputs.mirror_catalog(catalog(names), *flags)


AXES = [
    Axis("validate: CRDs with examples", 300, validate(bundles.crds)),
    Axis("validate: CRDs that do not match", 200, validate(bundles.crds_that_do_not_match)),
    Axis("validate: broken CRDs", 200, validate(bundles.broken_crds)),
    Axis("validate: versions of a CRD", 300, validate(bundles.crd_versions)),
    Axis("validate: schema fields", 2000, validate(bundles.schema_fields)),
    Axis("validate: enum values", 2000, validate(bundles.enum_values)),
    Axis("validate: faults in an example", 500, validate(bundles.faults_in_an_example)),
    Axis("validate: CEL rules", 500, validate(bundles.cel_rules)),
    Axis("validate: CEL rules on a list", 400, validate(bundles.cel_rules_on_a_list)),
    Axis("validate: descriptors", 5000, validate(bundles.descriptors)),
    Axis("validate: required APIs", 1000, validate(bundles.required_apis)),
    Axis("validate: required packages", 2000, validate(bundles.required_packages)),
    Axis("validate: API services", 200, validate(bundles.api_services)),
    Axis("validate: webhooks", 150, validate(bundles.webhooks)),
    Axis("validate: containers", 300, validate(bundles.containers)),
    Axis("validate: volumes", 500, validate(bundles.volumes)),
    Axis("validate: variables", 1000, validate(bundles.variables)),
    Axis("validate: ports", 1000, validate(bundles.ports)),
    Axis("validate: Services", 150, validate(bundles.services)),
    Axis("validate: policy rules", 1000, validate(bundles.policy_rules)),
    Axis("validate: accounts and roles", 150, validate(bundles.accounts)),
    Axis("validate: images", 500, validate(bundles.images)),
    Axis("validate: annotations", 2000, validate(bundles.annotations)),
    Axis("validate: skips and channels", 5000, validate(bundles.skips_and_channels)),
    Axis("validate: findings on one line", 2000, validate(bundles.findings_on_one_line)),
    *(
        Axis(f"validate: findings as {form}", 2000, validate(bundles.findings, "-o", form))
        for form in ("json", "json-alpha1", "sarif", "github", "junit")
    ),
    Axis("validate: exceptions", 1000, inputs.exceptions),
    Axis("validate: bundles of a package", 300, inputs.history),
    Axis("validate: a package's directory", 200, inputs.package_directory),
    Axis("validate: a catalog's packages", 1000, on_catalog(inputs.packages, "validate")),
    Axis("validate: a channel's entries", 2000, on_catalog(inputs.entries, "validate")),
    Axis("validate: a catalog's channels", 1000, on_catalog(inputs.channels, "validate")),
    Axis("validate: a catalog's properties", 2000, on_catalog(inputs.properties, "validate")),
    Axis("validate: exact dependencies", 1000, on_catalog(inputs.exact_dependencies, "validate")),
    Axis("--previous: CRDs", 200, previous(bundles.crds)),
    Axis("--previous: versions of a CRD", 200, previous(bundles.crd_versions)),
    Axis("--previous: schema fields", 1000, previous(bundles.schema_fields)),
    Axis("--previous: webhooks", 100, previous(bundles.webhooks)),
    Axis("--previous: policy rules", 500, previous(bundles.policy_rules)),
    Axis("diff: enum values", 2000, on_upgrade(bundles.enum_values, "diff")),
    Axis("diff: variables", 1000, on_upgrade(bundles.variables, "diff")),
    Axis("diff: accounts and roles", 200, on_upgrade(bundles.accounts, "diff")),
    Axis("render: CRDs", 300, on_bundle(bundles.crds, "render")),
    Axis("render: images", 1000, on_bundle(bundles.images, "render")),
    Axis("render: a catalog's packages", 500, on_catalog(inputs.packages, "render")),
    Axis("inspect: policy rules", 2000, on_bundle(bundles.policy_rules, "inspect")),
    Axis("footprint: webhooks", 200, on_bundle(bundles.webhooks, "footprint")),
    Axis("pin: images", 300, on_bundle(bundles.images, "pin", "--check")),
    Axis("build: files", 400, on_bundle(bundles.findings_in_many_files, "build", "--to", "oci:out")),
    Axis("build: a Dockerfile's lines", 2000, inputs.dockerfile),
    Axis("create: files", 400, inputs.created_files),
    Axis("unpack: layers", 200, inputs.layers),
    Axis("mirror: a chain of dependencies", 300, mirror(inputs.packages, "--package", "n0")),
    Axis("mirror: a range of versions", 1000, mirror(inputs.entries, "--min-version", "1.0.1")),
    Axis("mirror: channels", 500, mirror(inputs.channels, "--max-version", "1.0.499")),
    Axis("mirror: an image set's packages", 300, inputs.image_set),
    Axis("mirror: a layout's entries", 200, inputs.mirror_layout),
    Axis("mirror: exclusions", 200, inputs.exclusions),
    Axis("mirror: overrides", 200, inputs.overrides),
    Axis("mirror: mappings", 3000, inputs.mappings),
]


def cost_at(binary: str, axis: Axis, size: int) -> Cost:
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        command = [binary, *axis.prepare([f"n{number}" for number in range(size)])]
        costs = []
        for _ in range(ROUNDS):
            costs.append(run([command]))
            shutil.rmtree("out", ignore_errors=True)
        return median(costs)


def measure_axes(binary: str, axes: list[Axis]) -> None:
    for axis in axes:
        small = cost_at(binary, axis, axis.size)
        large = cost_at(binary, axis, 10 * axis.size)
        row(axis.name, large.cpu, small.cpu, f"{axis.size} of them", BAR)


if __name__ == "__main__":
    words = sys.argv[2:] or [""]
    measure_axes(str(Path(sys.argv[1]).resolve()), [axis for axis in AXES if any(word in axis.name for word in words)])
