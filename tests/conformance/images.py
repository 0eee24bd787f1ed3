"""Puts hand-made images into a registry."""

import hashlib
import http.client
import itertools
import json
from collections.abc import Iterator

OCI = "application/vnd.oci.image"
Descriptor = dict[str, object]


def send(host: str, method: str, target: str, body: bytes | Iterator[bytes] = b"", media_type: str = "") -> str:
    """Gives the answer's Location."""
    connection = http.client.HTTPConnection(host)
    connection.request(method, target, body, {"Content-Type": media_type or "application/octet-stream"})
    response = connection.getresponse()
    if response.status >= 300:
        raise RuntimeError(f"{method} {target}: {response.read()!r}")
    connection.close()
    return response.getheader("Location", "")


def put_blob(host: str, repository: str, media_type: str, piece: bytes, times: int = 1) -> Descriptor:
    """The blob is `piece`, `times` over, so that a large one need not be in memory."""
    hashed = hashlib.sha256()
    for _ in range(times):
        hashed.update(piece)
    digest = f"sha256:{hashed.hexdigest()}"

    opened = send(host, "POST", f"/v2/{repository}/blobs/uploads/")
    send(host, "PUT", f"{opened}&digest={digest}", itertools.repeat(piece, times))
    return {"mediaType": f"{OCI}.{media_type}", "digest": digest, "size": len(piece) * times}


def put_image(host: str, repository: str, tag: str, layers: list[bytes], times: int = 1, **settings: object) -> None:
    """`settings` go into the image's config, as `Labels` does."""
    described = [put_blob(host, repository, "layer.v1.tar", layer, times) for layer in layers]

    root = {"type": "layers", "diff_ids": [layer["digest"] for layer in described]}
    content = json.dumps({"architecture": "amd64", "os": "linux", "rootfs": root, "config": settings}).encode()
    config = put_blob(host, repository, "config.v1+json", content)

    manifest = {"schemaVersion": 2, "mediaType": f"{OCI}.manifest.v1+json", "config": config, "layers": described}
    send(host, "PUT", f"/v2/{repository}/manifests/{tag}", json.dumps(manifest).encode(), f"{OCI}.manifest.v1+json")
