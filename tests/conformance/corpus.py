"""Runs the binary on published bundles against real registries and peers: corpus.py BINARY CORPUS."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from typing import Any

import jsonschema
from catalogs import published_catalogs_pass_and_mirror
from checks import Checks, bundle, score
from published import versions_of
from servers import crane_registry, distribution

CORPUS = Path(sys.argv[2]).resolve()
# This crate carries the OASIS schema. It is downloaded, and never built.
SARIF_CRATE = ("serde-sarif", "0.8.0")


def findings(targets: list[Any]) -> list[Any]:
    reports = json.loads(bundle("validate", *targets, "--select-optional", "suite", "-o", "json").stdout)["bundles"]
    return [report.get("error") or report["findings"] for report in reports]


def newest_bundles() -> list[Path]:
    return [versions_of(package)[-1] for package in sorted((CORPUS / "operators").iterdir())]


def content(root: Path) -> dict[Path, bytes]:
    return {path.relative_to(root): path.read_bytes() for path in root.glob("m*/*") if path.is_file()}


def images_get_the_findings_of_their_directories() -> Checks:
    directories = newest_bundles()
    with distribution() as host:
        images = [f"{host}/{directory.parent.name}:newest" for directory in directories]
        for directory, image in zip(directories, images, strict=True):
            built = bundle("build", directory, "-t", image, "--no-validate")
            yield f"push {directory}", built.returncode == 0 and bundle("push", image).stdout == built.stdout

        for directory, on_disk, in_image in zip(directories, findings(directories), findings(images), strict=True):
            yield f"findings of {directory}", on_disk == in_image


def a_package_manifest_becomes_an_image() -> Checks:
    shutil.copytree(CORPUS / "packages/nexus-operator-m88i", "nexus")
    with distribution() as host:
        image = f"{host}/nexus:0.2.0"
        placement = ["--package", "nexus-operator", "--channels", "alpha"]
        yield "create", bundle("create", image, "-d", "nexus/0.2.0", *placement, "--overwrite").returncode == 0
        yield "push", bundle("push", image).returncode == 0

        validated = bundle("validate", image)
        yield "validate", validated.returncode == 0 and "warning[removed-api/v1-22]" in validated.stdout


def crane_agrees_as_a_registry_and_as_a_client() -> Checks:
    directory = newest_bundles()[0]
    forms = ["--upload-with=put", "--upload-with=post", "--upload-with=patch", "--chunk-size=4K", "--format=docker"]
    for number, form in enumerate(forms):
        # A registry for each, since this one shares blobs between repositories.
        with crane_registry() as host:
            image = f"{host}/ours:v1"
            copy = f"{host}/theirs:v1"
            out = Path(f"out{number}")

            digest = bundle("build", directory, "--push", "-t", image, form).stdout
            yield f"{form}: digest", subprocess.check_output(["crane", "digest", image], text=True) == digest

            with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(["crane", "export", image, "-"]))) as archive:
                archive.extractall(out / "crane", filter="data")
            subprocess.run(["crane", "mutate", image, "--label", "a=b", "-t", copy], check=True, capture_output=True)
            bundle("unpack", copy, "-o", out / "ours")

            yield f"{form}: files", content(out / "crane") == content(out / "ours") == content(directory)
            yield f"{form}: findings", findings([copy]) == findings([directory])


def sarif_fits_its_schema() -> Checks:
    subprocess.run(["cargo", "info", "--quiet", "@".join(SARIF_CRATE)], check=True, stdout=subprocess.DEVNULL)
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    schema = json.loads(next(home.glob(f"registry/src/*/{'-'.join(SARIF_CRATE)}/src/schema.json")).read_text())

    Path("empty é").mkdir()
    targets = [*newest_bundles(), "empty é", "absent"]
    log = json.loads(bundle("validate", *targets, "--select-optional", "name", "-o", "sarif").stdout)

    errors = [error.message[:200] for error in jsonschema.Draft7Validator(schema).iter_errors(log)]
    yield f"SARIF {errors[:3]}", not errors and len(log["runs"][0]["results"]) > 100


if __name__ == "__main__":
    sys.exit(
        score(
            images_get_the_findings_of_their_directories,
            a_package_manifest_becomes_an_image,
            crane_agrees_as_a_registry_and_as_a_client,
            sarif_fits_its_schema,
            lambda: published_catalogs_pass_and_mirror(CORPUS / "catalogs/v4.19"),
        )
    )
