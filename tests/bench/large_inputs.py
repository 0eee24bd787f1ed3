"""Catalogs, packages, layouts and Dockerfiles in which one thing is plentiful.

Each function writes its input into the working directory, and returns the arguments that read it. What a command
writes goes to `out`.
"""

import hashlib
import json
import tarfile
from collections.abc import Callable
from pathlib import Path

from large_bundles import GROUP, Bundle, Json, findings_in_many_files, image, write_json

OCI = "application/vnd.oci.image"
Catalog = Callable[[list[str]], list[Json]]


def package(name: str, count: int, properties: Callable[[int], list[Json]] = lambda _: []) -> list[Json]:
    """Its declaration, a channel in which each bundle replaces the one before it, and the bundles."""
    entries = [
        {"name": f"{name}.v1.0.{number}", "replaces": f"{name}.v1.0.{number - 1}", "skipRange": f"<1.0.{number}"}
        for number in range(count)
    ]
    objects: list[Json] = [
        {"schema": "olm.package", "name": name, "defaultChannel": "stable"},
        {"schema": "olm.channel", "package": name, "name": "stable", "entries": entries},
    ]
    for number, entry in enumerate(entries):
        own = {"type": "olm.package", "value": {"packageName": name, "version": f"1.0.{number}"}}
        bundle = {"schema": "olm.bundle", "package": name, "name": entry["name"], "image": image(entry["name"])}
        objects.append(bundle | {"properties": [own, *properties(number)]})
    return objects


def api(property_type: str, name: str) -> Json:
    return {"type": property_type, "value": {"group": GROUP, "version": "v1", "kind": name.title()}}


def packages(names: list[str]) -> list[Json]:
    """Each needs the API of the next."""

    def linked(name: str, following: str) -> list[Json]:
        return package(name, 2, lambda _: [api("olm.gvk", name), api("olm.gvk.required", following)])

    return [content for pair in zip(names, names[1:] + names[:1], strict=True) for content in linked(*pair)]


def entries(names: list[str]) -> list[Json]:
    return package("gear", len(names))


def channels(names: list[str]) -> list[Json]:
    """Each has one bundle, which is deprecated."""
    declaration, stable, *bundles = package("gear", len(names))
    own = [stable | {"name": name, "entries": [entry]} for name, entry in zip(names, stable["entries"], strict=True)]
    references = [{"schema": "olm.bundle", "name": bundle["name"]} for bundle in bundles]
    deprecated = [{"reference": reference, "message": "Old."} for reference in references]
    deprecations = {"schema": "olm.deprecations", "package": "gear", "entries": deprecated}
    return [declaration | {"defaultChannel": names[0]}, *own, *bundles, deprecations]


def properties(names: list[str]) -> list[Json]:
    provided = [api("olm.gvk", name) for name in names]
    required = [api("olm.gvk.required", name) for name in names]
    return package("gear", 1, lambda _: required) + package("base", 1, lambda _: provided)


def exact_dependencies(names: list[str]) -> list[Json]:
    """Each version needs its own version of another package."""

    def need(number: int) -> list[Json]:
        return [{"type": "olm.package.required", "value": {"packageName": "base", "versionRange": f"1.0.{number}"}}]

    return package("gear", len(names), need) + package("base", len(names))


def write_catalog(objects: list[Json]) -> str:
    """Each object is on one line, as in a rebuilt catalog."""
    Path("catalog").mkdir()
    Path("catalog/catalog.json").write_text("\n".join(map(json.dumps, objects)))
    return "catalog"


def mirror_catalog(objects: list[Json], *flags: str) -> list[str]:
    """The bundles' images are excluded, so no registry is asked."""
    return ["mirror", f"./{write_catalog(objects)}", "--to", "oci:out", "--exclude", "127.0.0.1:1", *flags]


def image_set(names: list[str]) -> list[str]:
    chosen = [{"name": name} for name in names[1:]]
    operator = {"catalog": f"./{write_catalog(packages(names))}", "packages": chosen}
    header = {"kind": "ImageSetConfiguration", "apiVersion": "mirror.openshift.io/v2alpha1"}
    write_json(Path("set.yaml"), header | {"mirror": {"operators": [operator]}})
    return ["mirror", "-c", "set.yaml", "--to", "oci:out", "--exclude", "127.0.0.1:1"]


def versions(names: list[str]) -> list[Bundle]:
    """Each replaces the one before it, and skips all before that."""
    bundles = [Bundle(f"1.0.{number}") for number in range(len(names))]
    for number, bundle in enumerate(bundles[1:], 1):
        bundle.spec["replaces"] = f"gear.v1.0.{number - 1}"
        bundle.annotations["olm.skipRange"] = f"<1.0.{number}"
    return bundles


def history(names: list[str]) -> list[str]:
    for bundle in versions(names):
        bundle.write(Path("gear", bundle.spec["version"]))
    return ["validate", "-r", "gear", "--select-optional", "name=upgrade-graph"]


def package_directory(names: list[str]) -> list[str]:
    Path("gear").mkdir()
    heads = []
    for name, bundle in zip(names, versions(names), strict=True):
        bundle.write(Path("whole"))
        Path("whole/manifests").rename(f"gear/{name}")
        heads.append({"name": name, "currentCSV": f"gear.v{bundle.spec['version']}"})
    write_json(Path("gear/gear.package.yaml"), {"packageName": "gear", "defaultChannel": names[0], "channels": heads})
    return ["validate", "gear"]


def created_files(names: list[str]) -> list[str]:
    bundle = Bundle()
    findings_in_many_files(bundle, names)
    bundle.write(Path("gear"))
    return ["create", "-g", "-d", "gear/manifests", "-o", "out", "-p", "gear", "-c", "stable"]


def exceptions(names: list[str]) -> list[str]:
    bundle = Bundle()
    findings_in_many_files(bundle, names)
    bundle.write(Path("gear"))
    tables = [f'[[exception]]\nrule = "yaml/*"\nfile = "manifests/ConfigMap-{name}.yaml"\n' for name in names]
    Path("olm-bundle.toml").write_text("".join(tables))
    return ["validate", "gear"]


def dockerfile(names: list[str]) -> list[str]:
    Bundle().write(Path("gear"))
    lines = "".join(f"ARG {name}=a\nLABEL {name}=${name}\n" for name in names)
    Path("gear/Dockerfile").write_text(f"FROM scratch\nCOPY manifests /manifests/\nCOPY metadata /metadata/\n{lines}")
    return ["build", "gear", "-f", "gear/Dockerfile", "--to", "oci:out"]


def put_blob(root: str, media_type: str, content: bytes) -> Json:
    digest = hashlib.sha256(content).hexdigest()
    Path(root, "blobs/sha256").mkdir(parents=True, exist_ok=True)
    Path(root, "blobs/sha256", digest).write_bytes(content)
    return {"mediaType": f"{OCI}.{media_type}", "digest": f"sha256:{digest}", "size": len(content)}


def layer(path: str) -> bytes:
    return tarfile.TarInfo(path).tobuf() + bytes(2 * tarfile.BLOCKSIZE)


def write_layout(root: str, names: list[str], layers: list[bytes]) -> None:
    """One image under each of the names."""
    labels = {"operators.operatorframework.io.bundle.package.v1": "gear"}
    config = {"architecture": "amd64", "os": "linux", "config": {"Labels": labels}}
    manifest = {
        "schemaVersion": 2,
        "config": put_blob(root, "config.v1+json", json.dumps(config).encode()),
        "layers": [put_blob(root, "layer.v1.tar", content) for content in layers],
    }
    descriptor = put_blob(root, "manifest.v1+json", json.dumps(manifest).encode())
    listed = [descriptor | {"annotations": {"org.opencontainers.image.ref.name": name}} for name in names]
    write_json(Path(root, "index.json"), {"schemaVersion": 2, "manifests": listed})
    write_json(Path(root, "oci-layout"), {"imageLayoutVersion": "1.0.0"})


def layers(names: list[str]) -> list[str]:
    write_layout("layout", ["v1"], [layer(f"manifests/{name}") for name in names])
    return ["unpack", "oci:layout", "-o", "out"]


def mirror_layout(names: list[str], *flags: str) -> list[str]:
    write_layout("layout", [f"127.0.0.1:1/{name}:v1" for name in names], [layer("file")])
    return ["mirror", "oci:layout", "--no-related", "--to", "oci:out", *flags]


def exclusions(names: list[str]) -> list[str]:
    return mirror_layout(names, *(f"--exclude=127.0.0.1:1/{name}" for name in names[1:]))


def overrides(names: list[str]) -> list[str]:
    return mirror_layout(names, *(f"--override=127.0.0.1:1/{name}=127.0.0.1:2/{name}" for name in names))


def mappings(names: list[str]) -> list[str]:
    """They are all excluded, so no registry is asked."""
    Path("mapping.txt").write_text("".join(f"127.0.0.1:1/a/{name}:v1=127.0.0.1:2/{name}:v1\n" for name in names))
    return mirror_layout(["last"], "mapping.txt", "--exclude=127.0.0.1:1/a")
