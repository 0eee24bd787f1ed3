"""The published catalogs: validated, rendered, and mirrored from an image with stand-ins for their images."""

import io
import json
import re
import subprocess
import tarfile
from pathlib import Path
from typing import Any

from checks import BINARY, Checks, bundle, must
from images import put_image
from servers import distribution

STAND_INS = 20


def objects(text: str) -> list[Any]:
    return [json.loads(piece) for piece in re.findall(r"(?ms)^\{$.*?^\}$", text)]


def archive(files: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as layer:
        for path, text in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(text.encode())
            layer.addfile(entry, io.BytesIO(text.encode()))
    return buffer.getvalue()


def publish(published: Path, host: str) -> str:
    for number in range(STAND_INS):
        put_image(host, "stand-in", f"v{number}", [str(number).encode()])
    files = {"tmp/cache/pogreb.v1/digest": "stale"}
    for path in published.glob("*/*"):
        files[f"configs/{path.parent.name}/{path.name}"] = re.sub(
            r"(?m)^((?:- |  |  - )?image: )\S+$",
            lambda found: f"{found[1]}{host}/stand-in:v{sum(found[0].encode()) % STAND_INS}",
            path.read_text(),
        )
    labels = {"operators.operatorframework.io.index.configs.v1": "/configs"}
    command = ["serve", "/configs", "--cache-dir=/tmp/cache"]
    put_image(host, "catalog", "v1", [archive(files)], Labels=labels, Entrypoint=["/bin/opm"], Cmd=command)
    return f"{host}/catalog:v1"


def published_catalogs_pass_and_mirror(published: Path) -> Checks:
    for directory in [published, *sorted(published.iterdir())]:
        yield f"the catalog {directory.name} passes", bundle("validate", directory).returncode == 0
    rendered = must(BINARY, "render", published)
    Path("again").mkdir()
    Path("again/all.yaml").write_text(bundle("render", published, "-o", "yaml").stdout)
    yield "a catalog survives being written as YAML", must(BINARY, "render", "again") == rendered
    with distribution() as host:
        image = publish(published, host)
        entries = objects(must(BINARY, "render", image))
        named = [
            related["image"]
            for entry in entries
            for related in [entry, *entry.get("relatedImages", [])]
            if "image" in related
        ]
        if not all(name.startswith(host) for name in named):
            raise RuntimeError("an image has no stand-in, and its registry must not be contacted")
        packages = [entry["name"] for entry in objects(rendered) if entry["schema"] == "olm.package"]
        filters = [["--heads-only"], *(["--package", name, "--heads-only"] for name in packages[::6])]
        for number, flags in enumerate(filters):
            mirrored = bundle("mirror", image, "--to", f"{host}/m{number}", *flags, "--no-attachments", "-o", "json")
            yield f"{flags} is mirrored: {mirrored.stderr[-300:]}", mirrored.returncode == 0
            if mirrored.returncode != 0:
                continue
            copy = f"{host}/m{number}/catalog:v1"
            yield f"{flags} passes", bundle("validate", copy).returncode == 0
            with tarfile.open(fileobj=io.BytesIO(subprocess.check_output(["crane", "export", copy, "-"]))) as flat:
                names = sorted(entry.name for entry in flat if entry.isfile())
            chosen = json.loads(mirrored.stdout)["catalogs"][0]["packages"]
            yield f"{flags} as crane sees it", names == sorted(f"configs/{name}/catalog.json" for name in chosen)
