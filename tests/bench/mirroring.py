"""`bundle mirror` beside crane and skopeo, with a large layer, and with many images."""

import itertools
import json
import math
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from images import put_image
from measuring import Commands, distant, measure, row
from servers import distribution


def publish_operators(binary: str, near: str, far: str) -> tuple[list[str], list[str]]:
    """Gives the paths of 8 bundles and of their 24 images, which share a base layer."""
    base = os.urandom(1 << 20)
    bundles = [f"operator{number}/bundle" for number in range(8)]
    images: list[str] = []

    for number in range(8):
        own = [f"operator{number}/{name}" for name in ("manager", "operand", "proxy")]
        for repository in own:
            put_image(near, repository, "v1", [base, os.urandom(100 << 10)])

        csv = next(shutil.copytree("fixture", Path(f"operator{number}")).glob("manifests/*version.yaml"))
        text = csv.read_text().replace("registry.example/acme/widget-operator:v1.2.0", f"{far}/{own[0]}:v1")
        related = "".join(f"    - {{name: image{n}, image: '{far}/{own[n]}:v1'}}\n" for n in (1, 2))
        csv.write_text(text.replace("  relatedImages:\n", f"  relatedImages:\n{related}"))

        command = [binary, "build", f"operator{number}", "--push", "-t", f"{near}/operator{number}/bundle:v1"]
        subprocess.run(command, check=True, capture_output=True)
        images += own
    return bundles, images


def side_by_side(binary: str) -> None:
    with distribution() as near_source, distribution() as near_target:
        source = distant(near_source)
        target = distant(near_target)
        numbers = itertools.count()
        bundles, images = publish_operators(binary, near_source, source)
        wanted = {path: ["v1"] for path in images + bundles}

        def contenders(is_first: bool) -> list[Commands]:
            def prefix(tool: str) -> str:
                return f"{target}/{tool}{next(numbers) if is_first else ''}"

            def ours() -> list[list[str]]:
                sources = [f"{source}/{path}:v1" for path in bundles]
                return [[binary, "mirror", *sources, "--to", prefix("ours"), "--no-attachments"]]

            def crane() -> list[list[str]]:
                to = prefix("crane")
                Path("pairs").write_text("".join(f"{source}/{path}:v1 {to}/{path}:v1\n" for path in wanted))
                return [["xargs", "-a", "pairs", "-P8", "-L1", "crane", "copy"]]

            return [ours, crane]

        def skopeo(is_first: bool) -> list[list[str]]:
            # It keeps only a name's last part, so each operator needs a prefix of its own.
            run = next(numbers) if is_first else ""
            commands = []
            for number in range(8):
                own = {path: ["v1"] for path in wanted if path.startswith(f"operator{number}/")}
                Path(f"sync{number}.yaml").write_text(json.dumps({source: {"tls-verify": False, "images": own}}))
                flags = ["--all", "--preserve-digests", "--dest-tls-verify=false", "--src=yaml", "--dest=docker"]
                to = f"{target}/skopeo{run}/operator{number}"
                commands.append(["skopeo", "--insecure-policy", "sync", *flags, f"sync{number}.yaml", to])
            return commands

        measure(1, *contenders(False), lambda: skopeo(False))
        for work, is_first, bar in (
            ("Mirror 8 bundles at 50 ms", True, 1 / 3),
            ("The same, unchanged", False, 1 / 7),
        ):
            ours, theirs = measure(5, *contenders(is_first))
            row(work, ours.wall, theirs.wall, "8 crane copy at a time", round(bar, 2))
            (sync,) = measure(1, partial(skopeo, is_first))
            row("  with skopeo sync", sync.wall, theirs.wall, "8 crane copy at a time", None)


def large_layer(binary: str) -> None:
    with distribution() as source, distribution() as target:
        put_image(source, "large", "v1", [os.urandom(1 << 20)], times=2048)
        routes = [(f"{source}/large:v1", f"{target}/direct"), (f"{source}/large:v1", "oci:usb"), ("oci:usb", target)]
        (cost,) = measure(1, lambda: [[binary, "mirror", origin, "--to", to] for origin, to in routes])
        shutil.rmtree("usb")
        print(f"A 2 GB layer, directly and through disk: {cost.megabytes:.0f} MB (bar 100)", flush=True)

        export = [binary, "mirror", f"{source}/large:v1", "--to", "oci-archive:usb/m.tar", "--split", "700M"]
        (cost,) = measure(1, lambda: [export, [binary, "mirror", "oci-archive:usb/m.tar", "--to", f"{target}/parts"]])
        shutil.rmtree("usb")
        print(f"  through a split archive: {cost.megabytes:.0f} MB (bar 100)", flush=True)


def many_images(binary: str) -> None:
    with distribution() as source, distribution() as target, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: put_image(source, f"many/{n}", "v1", [b"base", os.urandom(1000)]), range(2000)))
        for count in (200, 2000):
            Path(f"{count}.txt").write_text("".join(f"{source}/many/{n}:v1\n" for n in range(count)))

        few, many = measure(
            1,
            lambda: [[binary, "mirror", "200.txt", "--to", f"{target}/few", "--manifests-dir", "few.out"]],
            lambda: [[binary, "mirror", "2000.txt", "--to", f"{target}/many", "--manifests-dir", "many.out"]],
        )
        row("Mirror 2,000 images", many.wall, few.wall, "200 images", 11)
        row("  its own CPU time", many.cpu, few.cpu, "200 images", 11)
        print(f"  in {many.megabytes:.0f} MB")


def write_large_catalog(published: Path, host: str) -> None:
    """The published catalogs again and again under other package names, with one image that exists for all."""
    Path("big/configs").mkdir(parents=True)
    paths = list(published.glob("*/*"))
    copies = math.ceil(500e6 / sum(path.stat().st_size for path in paths))

    package_name = r"(?m)^(package: .*| +packageName: .*|name: .*(?=\nschema: olm.package))$"
    for path, copy in itertools.product(paths, range(copies)):
        text = re.sub(package_name, rf"\1-{copy}", path.read_text())
        text = re.sub(r"(?m)^(- |  )?image: \S+$", rf"\1image: {host}/stand-in:v1", text)
        Path(f"big/configs/{path.parent.name}-{copy}.yaml").write_text(text)


def convert_to_json(binary: str) -> None:
    with open("catalog.json", "w") as rendered:
        subprocess.run([binary, "render", "big/configs"], stdout=rendered, check=True)
    shutil.rmtree("big/configs")
    Path("big/configs").mkdir()
    Path("catalog.json").rename("big/configs/catalog.json")


def measure_plan(binary: str, host: str, package: str, form: str) -> None:
    image = f"{host}/catalog:{form}"
    label = "operators.operatorframework.io.index.configs.v1=/configs"
    subprocess.run(["tar", "-C", "big", "-cf", "big.tar", "configs"], check=True)
    subprocess.run(["crane", "append", "-f", "big.tar", "-t", image], check=True, capture_output=True)
    subprocess.run(["crane", "mutate", image, "--label", label], check=True, capture_output=True)

    plan = [binary, "mirror", image, "--package", package, "--to", f"{host}/mirror", "--dry-run"]
    ours, theirs = measure(1, lambda: [plan], lambda: [["gzip", "-6", "-c", "big.tar"]])

    size = Path("big.tar").stat().st_size / 1e6
    row(f"Plan from {size:.0f} MB of {form}", ours.wall, theirs.wall, "gzip -6", 2)
    row("  its CPU time", ours.cpu, theirs.cpu, "gzip -6", None)
    print(f"  in {ours.megabytes:.0f} MB (bar 300)", flush=True)


def large_catalog(binary: str, published: Path) -> None:
    package = f"{next(published.iterdir()).name}-0"
    with distribution() as host:
        put_image(host, "stand-in", "v1", [b"layer"])
        write_large_catalog(published, host)
        measure_plan(binary, host, package, "YAML")

        convert_to_json(binary)
        measure_plan(binary, host, package, "JSON")
        shutil.rmtree("big")
