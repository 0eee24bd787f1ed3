"""Attaches with cosign and oras, mirrors, and has them verify at the target: signatures.py BINARY."""

import json
import os
import shutil
import sys
from pathlib import Path

from checks import BINARY, FIXTURE, Checks, bundle, must, run, score
from servers import crane_registry, distribution, free_port

KEY = ["--key", "cosign.key", "--yes", "--use-signing-config=false", "--tlog-upload=false"]
TRUST = ["--key", "cosign.pub", "--insecure-ignore-tlog"]
SBOM = "application/spdx+json"


def publish(host: str) -> tuple[str, str]:
    """Gives a bundle and its operator's image, by digest. One is signed under a tag, and the other as a referrer."""
    operator = f"{host}/acme/operator"
    operator += "@" + must(BINARY, "build", FIXTURE, "--push", "-t", f"{operator}:v1")

    csv = next(shutil.copytree(FIXTURE, Path("bundle"), dirs_exist_ok=True).glob("manifests/*version.yaml"))
    csv.write_text(csv.read_text().replace("registry.example/acme/widget-operator:v1.2.0", operator))
    image = f"{host}/acme/bundle@" + must(BINARY, "build", "--push", "-t", f"{host}/acme/bundle:v1")

    must("cosign", "sign", *KEY, "--new-bundle-format=false", operator)
    must("cosign", "attest", *KEY, "--new-bundle-format=false", "--predicate", "sbom.json", operator)
    must("cosign", "sign", *KEY, image)
    must("oras", "attach", "--plain-http", "--artifact-type", SBOM, operator, "sbom.json")
    return image, operator


def verified(route: str, image: str, operator: str) -> Checks:
    yield f"{route}: signature as a referrer", run("cosign", "verify", *TRUST, image).returncode == 0
    for verb in ("verify", "verify-attestation"):
        passed = run("cosign", verb, *TRUST, "--new-bundle-format=false", operator).returncode == 0
        yield f"{route}: {verb} under a tag", passed

    found = json.loads(must("oras", "discover", "--plain-http", "--format", "json", operator))
    referrers = found.get("manifests") or found.get("referrers") or []
    listed = [entry for entry in referrers if entry["artifactType"] == SBOM]
    yield f"{route}: oras finds one SBOM", len(listed) == 1
    for entry in listed:
        must("oras", "pull", "--plain-http", "-o", route, f"{operator.split('@')[0]}@{entry['digest']}")
        yield f"{route}: the SBOM's content", Path(route, "sbom.json").read_text() == Path("sbom.json").read_text()


def both_sides_may_sign() -> Checks:
    must("cosign", "generate-key-pair", "--output-key-prefix", "site")
    must("cosign", "generate-key-pair", "--output-key-prefix", "later")

    def with_key(flags: list[str], name: str) -> list[str]:
        return [*(flag.replace("cosign.", f"{name}.") for flag in flags), "--new-bundle-format=false"]

    with distribution() as source, distribution() as target:
        _, operator = publish(source)
        copy = operator.replace(source, target)
        must(BINARY, "mirror", operator, "--no-related", "--to", target)

        must("cosign", "sign", *with_key(KEY, "site"), copy)
        must("cosign", "sign", *with_key(KEY, "later"), operator)
        must(BINARY, "mirror", operator, "--no-related", "--to", target)

        for name in ("cosign", "site", "later"):
            yield f"the key {name} verifies", run("cosign", "verify", *with_key(TRUST, name), copy).returncode == 0


def attachments_verify_at_the_target() -> Checks:
    # A proxy that is not there keeps cosign away from Sigstore's public services.
    os.environ |= {"COSIGN_PASSWORD": "", "HOME": os.getcwd(), "HTTPS_PROXY": f"http://127.0.0.1:{free_port()}"}
    Path("sbom.json").write_text('{"spdxVersion": "SPDX-2.3"}')
    must("cosign", "generate-key-pair")

    with distribution() as target, crane_registry() as other:
        with distribution() as source:
            images = publish(source)
            must(BINARY, "mirror", images[0], "--to", f"{target}/direct", "--manifests-dir", "out")
            must(BINARY, "mirror", images[0], "--to", f"{target}/bare", "--no-attachments")
            must(BINARY, "mirror", images[0], "--to", "oci:usb")

        for route, host in (("carried", target), ("crane", other)):
            must(BINARY, "mirror", "oci:usb", "--to", f"{host}/{route}")

        for route, host in (("direct", target), ("carried", target), ("crane", other)):
            yield from verified(route, *(image.replace(source, f"{host}/{route}") for image in images))
        yield "our own verification", bundle("mirror", "--verify", "out").returncode == 0

        bare = verified("bare", *(image.replace(source, f"{target}/bare") for image in images))
        yield "without attachments nothing verifies", not any(passed for _, passed in bare)

    yield from both_sides_may_sign()


if __name__ == "__main__":
    sys.exit(score(attachments_verify_at_the_target))
