"""Rendering a template beside crane, and building the image of a large catalog."""

import shutil
import subprocess
from pathlib import Path

from measuring import distant, measure, row
from mirroring import convert_to_json, write_large_catalog
from servers import distribution


def template(binary: str, bundle: Path) -> None:
    """A hundred versions of one bundle."""
    tags = [f"9.{minor}.0" for minor in range(100)]
    shutil.copytree(bundle, "versioned")

    with distribution() as near:
        for tag in tags:
            for command in (["set", "--version", tag], ["build", "--push", "-t", f"{near}/bundle:{tag}"]):
                subprocess.run([binary, *command, "versioned"], check=True, capture_output=True)

        far = distant(near)
        images = [f"{far}/bundle:{tag}" for tag in tags]
        listed = "".join(f"  - image: {image}\n" for image in images)
        Path("template.yaml").write_text(f"schema: olm.semver\nstable:\n  bundles:\n{listed}")

        ours, theirs = measure(
            3,
            lambda: [[binary, "render", "template.yaml"]],
            lambda: [["crane", "export", image, "-"] for image in images],
        )
        row("A template of 100 bundles at 50 ms", ours.wall, theirs.wall, "crane export of each", 0.25)


def large_image(binary: str, published: Path) -> None:
    with distribution() as host:
        write_large_catalog(published, host)
        measure_build(binary, host, "YAML")
        convert_to_json(binary)
        measure_build(binary, host, "JSON")
        shutil.rmtree("big")


def measure_build(binary: str, host: str, form: str) -> None:
    paths = list(Path("big/configs").iterdir())
    size = sum(path.stat().st_size for path in paths) / 1e6

    # The copies depend on the packages under their published names.
    build = [binary, "build", "big/configs", "--allow", "catalog/*", "--push", "-t", f"{host}/catalog:{form}"]
    ours, theirs = measure(1, lambda: [build], lambda: [["gzip", "-6", "-c", *map(str, paths)]])
    row(f"Build and push {size:.0f} MB of {form}", ours.wall, theirs.wall, "gzip -6", None)
    print(f"  in {ours.megabytes:.0f} MB (bar 300)", flush=True)
