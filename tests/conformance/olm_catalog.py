"""The catalog of one case, rendered and served by opm."""

import base64
import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from olm_api import Json, Undecided
from olm_refusals import Rejected
from olm_rig import Program
from olm_stand_ins import stand_ins, values
from servers import accepts, free_port


class Bundle(NamedTuple):
    directory: Path
    # What `opm render` printed.
    entry: Json
    objects: list[Json]

    @property
    def name(self) -> str:
        return str(self.entry["name"])

    @property
    def csv(self) -> Json:
        return next(item for item in self.objects if item.get("kind") == "ClusterServiceVersion")

    def annotation(self, key: str) -> str:
        return str((self.csv["metadata"].get("annotations") or {}).get(key) or "")


def render(directory: Path, image: str) -> Bundle:
    # opm would take any other path for the name of an image.
    if not directory.is_dir():
        raise Undecided(f"{directory} is not a directory")

    command = ["opm", "render", str(directory), f"--alpha-image-ref-template={image}"]
    rendered = subprocess.run(command, capture_output=True, text=True, check=False)
    if rendered.returncode < 0:
        raise Undecided(f"opm render was ended by signal {-rendered.returncode}")
    if rendered.returncode != 0:
        raise Rejected("opm", rendered.stderr.strip().replace(str(directory), directory.name))
    if not rendered.stdout:
        raise Rejected("opm", "opm render finds no bundle in the directory")

    entry = json.loads(rendered.stdout)
    inlined = values(entry["properties"], "olm.bundle.object")
    return Bundle(directory, entry, [json.loads(base64.b64decode(value["data"])) for value in inlined])


def catalog_of(bundle: Bundle, previous: Bundle | None, served_groups: set[str]) -> list[Json]:
    """The channel `earlier` ends at the previous version and `latest` at the new one. An upgrade changes channel."""
    package = bundle.entry["package"]
    head = channel_entry(bundle)
    channels = {"latest": [head]}
    bundles = [bundle]

    if previous:
        bundles.append(previous)
        channels["earlier"] = [{"name": previous.name}]
        # opm does not count a skipRange as an edge, so it would see two heads.
        is_named = previous.name in [head.get("replaces"), *head["skips"]]
        if is_named or "skipRange" not in head:
            channels["latest"].append({"name": previous.name})

    catalog: list[Json] = [{"schema": "olm.package", "name": package, "defaultChannel": "latest"}]
    for name, members in channels.items():
        catalog.append({"schema": "olm.channel", "package": package, "name": name, "entries": members})

    entries = [each.entry for each in bundles]
    return [*catalog, *entries, *stand_ins(entries, [each.csv for each in bundles], served_groups)]


def channel_entry(bundle: Bundle) -> Json:
    """The edges that the CSV states. A catalog's author would leave out one from the bundle to itself."""
    spec = bundle.csv["spec"]
    entry: Json = {"name": bundle.name, "skips": [name for name in spec.get("skips") or [] if name != bundle.name]}
    if spec.get("replaces") and spec["replaces"] != bundle.name:
        entry["replaces"] = spec["replaces"]
    if bundle.annotation("olm.skipRange"):
        entry["skipRange"] = bundle.annotation("olm.skipRange")
    return entry


@contextmanager
def served(catalog: list[Json], directory: Path) -> Iterator[str]:
    """Gives the address of `opm serve`."""
    configs = directory / "catalog"
    configs.mkdir()
    (configs / "all.json").write_text("\n".join(map(json.dumps, catalog)))

    port = free_port()
    files = [f"--termination-log={directory}/termination.log", f"--cache-dir={directory}/cache"]
    flags = [f"--port={port}", "--pprof-addr=", "--cache-enforce-integrity=false", *files]
    with closing(Program(["opm", "serve", str(configs), *flags], directory / "serve.log")) as server:
        deadline = time.monotonic() + 60
        while not accepts(port):
            if server.has_ended():
                raise failure_of(server)
            if time.monotonic() > deadline:
                raise Undecided("opm serve did not start")
            time.sleep(0.1)
        yield f"127.0.0.1:{port}"


def failure_of(server: Program) -> Exception:
    lines = server.new_lines()
    for line in lines:
        if "failed to load or rebuild cache" in line:
            return Rejected("opm", line.partition("msg=")[2])
    return Undecided(f"opm serve ended: {lines[-2:]}")
