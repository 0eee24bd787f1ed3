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


def with_stand_ins(text: str, host: str) -> str:
    """Makes each `image:` of a catalog name one of the stand-ins, always the same one for the same line."""

    def stand_in(found: re.Match[str]) -> str:
        number = sum(found[0].encode()) % STAND_INS
        return f"{found[1]}{host}/stand-in:v{number}"

    return re.sub(r"(?m)^((?:- |  |  - )?image: )\S+$", stand_in, text)


def publish(published: Path, host: str) -> str:
    """Pushes the catalogs as one served image, and gives its reference."""
    for number in range(STAND_INS):
        put_image(host, "stand-in", f"v{number}", [str(number).encode()])

    files = {"tmp/cache/pogreb.v1/digest": "stale"}
    for path in published.glob("*/*"):
        files[f"configs/{path.parent.name}/{path.name}"] = with_stand_ins(path.read_text(), host)

    labels = {"operators.operatorframework.io.index.configs.v1": "/configs"}
    command = ["serve", "/configs", "--cache-dir=/tmp/cache"]
    put_image(host, "catalog", "v1", [archive(files)], Labels=labels, Entrypoint=["/bin/opm"], Cmd=command)
    return f"{host}/catalog:v1"


def require_stand_ins(image: str, host: str) -> None:
    for entry in objects(must(BINARY, "render", image)):
        for holder in [entry, *entry.get("relatedImages", [])]:
            if "image" in holder and not holder["image"].startswith(host):
                raise RuntimeError("an image has no stand-in, and its registry must not be contacted")


def files_as_crane_sees_them(image: str) -> list[str]:
    exported = subprocess.check_output(["crane", "export", image, "-"])
    with tarfile.open(fileobj=io.BytesIO(exported)) as flat:
        return sorted(entry.name for entry in flat if entry.isfile())


def a_filtered_catalog_is_sound(image: str, prefix: str, flags: list[str]) -> Checks:
    mirrored = bundle("mirror", image, "--to", prefix, *flags, "--no-attachments", "-o", "json")
    yield f"{flags} is mirrored: {mirrored.stderr[-300:]}", mirrored.returncode == 0
    if mirrored.returncode != 0:
        return

    copy = f"{prefix}/catalog:v1"
    yield f"{flags} passes", bundle("validate", copy).returncode == 0

    chosen = json.loads(mirrored.stdout)["catalogs"][0]["packages"]
    expected = sorted(f"configs/{name}/catalog.json" for name in chosen)
    yield f"{flags} as crane sees it", files_as_crane_sees_them(copy) == expected


def published_catalogs_pass_and_mirror(published: Path) -> Checks:
    for directory in [published, *sorted(published.iterdir())]:
        yield f"the catalog {directory.name} passes", bundle("validate", directory).returncode == 0

    rendered = must(BINARY, "render", published)
    Path("again").mkdir()
    Path("again/all.yaml").write_text(bundle("render", published, "-o", "yaml").stdout)
    yield "a catalog survives being written as YAML", must(BINARY, "render", "again") == rendered

    packages = [entry["name"] for entry in objects(rendered) if entry["schema"] == "olm.package"]
    filters = [["--heads-only"]]
    for name in packages[::6]:
        filters.append(["--package", name, "--heads-only"])

    with distribution() as host:
        image = publish(published, host)
        require_stand_ins(image, host)
        for number, flags in enumerate(filters):
            yield from a_filtered_catalog_is_sound(image, f"{host}/m{number}", flags)
