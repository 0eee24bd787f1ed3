"""Runs the manual's Makefile on a project, with real kustomize and a real registry: project.py BINARY."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from checks import BINARY, ROOT, Checks, Finished, bundle, must, run, score
from images import put_image
from servers import distribution

# What a scaffolded Makefile has above the targets that the manual replaces.
SCAFFOLD = """
KUSTOMIZE = kustomize
BUNDLE_GEN_FLAGS = -q --overwrite --version $(VERSION) --channels stable
manifests kustomize:
"""


def set_up_project() -> None:
    shutil.copytree(ROOT / "fixtures/project", "project")
    os.chdir("project")

    page = (ROOT / "docs/migrating.md").read_text()
    targets = re.findall(r"```make\n(.*?)```", page, re.DOTALL)
    Path("Makefile").write_text(SCAFFOLD + "\n".join(targets))


def make(host: str, version: str, *targets: str) -> Finished:
    values = [
        f"VERSION={version}",
        f"IMG={host}/operator:v{version}",
        f"BUNDLE_IMG={host}/bundle:v{version}",
        f"OPM_IMG={host}/opm:v1",
        f"CATALOG_IMG={host}/catalog:latest",
    ]
    finished = run("make", *targets, f"OLM_BUNDLE={BINARY}", *values)
    if finished.returncode != 0:
        print(finished.stdout, finished.stderr)
    return finished


def the_makefile_publishes_a_bundle() -> Checks:
    set_up_project()
    with distribution() as host:
        yield "make", make(host, "1.0.0", "bundle", "bundle-build", "bundle-push").returncode == 0

        image = f"{host}/bundle:v1.0.0"
        yield "the image is valid", bundle("validate", image, "--strict").returncode == 0
        yield "it runs the operator's image", f"{host}/operator:v1.0.0" in bundle("inspect", image).stdout

        make(host, "1.0.0", "bundle")
        yield "the bundle is fresh", bundle("diff", image, "bundle", "--exit-code").returncode == 0
        make(host, "1.1.0", "bundle")
        yield "the next is not", bundle("diff", image, "bundle", "--exit-code").returncode == 1


def publish_base(host: str) -> None:
    """Nothing runs here, so empty files stand for the programs."""
    Path("bin").mkdir()
    for program in ("opm", "grpc_health_probe"):
        Path("bin", program).touch()
    must("tar", "-cf", "base.tar", "bin")
    must("crane", "append", "-f", "base.tar", "-t", f"{host}/opm:v1")


def two_releases_reach_a_mirror() -> Checks:
    with distribution() as host, distribution() as mirror:
        publish_base(host)
        for version in ("1.0.0", "1.1.0"):
            put_image(host, "operator", f"v{version}", [version.encode()])
            release = make(host, version, "bundle", "bundle-build", "bundle-push", "catalog-build", "catalog-push")
            yield f"release {version}", release.returncode == 0

        copied = bundle("mirror", f"{host}/catalog:latest", "--to", mirror, "--manifests-dir", "out")
        yield f"mirror {copied.stderr}", copied.returncode == 0

        catalog = f"{mirror}/catalog:latest"
        yield "the mirrored catalog is valid", bundle("validate", catalog, "--strict").returncode == 0
        yield "the cluster is pointed at it", catalog in Path("out/catalog-source.yaml").read_text()

        listing = json.loads(bundle("inspect", catalog, "--package", "widget-operator", "-o", "json").stdout)
        [channel] = listing["packages"][0]["channels"]
        yield "it has both versions", [entry["version"] for entry in channel["entries"]] == ["1.0.0", "1.1.0"]
        yield "the later is the head", channel["heads"] == channel["entries"][-1:]

        for image in ("bundle:v1.0.0", "bundle:v1.1.0", "operator:v1.0.0", "operator:v1.1.0"):
            digests = {must("crane", "digest", f"{registry}/{image}") for registry in (host, mirror)}
            yield f"{image} is mirrored", len(digests) == 1


if __name__ == "__main__":
    sys.exit(score(the_makefile_publishes_a_bundle, two_releases_reach_a_mirror))
