"""Runs the manual's Makefile on a project, with real kustomize and a real registry: project.py BINARY."""

import os
import re
import shutil
import sys
from pathlib import Path

from checks import BINARY, ROOT, Checks, Finished, bundle, run, score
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

    page = (ROOT / "docs/moving.md").read_text()
    targets = re.findall(r"```make\n(.*?)```", page, re.DOTALL)
    Path("Makefile").write_text(SCAFFOLD + "\n".join(targets))


def make(host: str, version: str, *targets: str) -> Finished:
    values = [f"VERSION={version}", f"IMG={host}/operator:v{version}", f"BUNDLE_IMG={host}/bundle:v{version}"]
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


if __name__ == "__main__":
    sys.exit(score(the_makefile_publishes_a_bundle))
