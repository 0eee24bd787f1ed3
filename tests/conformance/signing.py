"""Has cosign verify our signatures, and verifies its, with the keys of both: signing.py BINARY."""

import itertools
import os
import sys
from pathlib import Path

from checks import BINARY, FIXTURE, Checks, bundle, must, run, score
from servers import crane_registry, distribution, free_port

OFFLINE = ["--yes", "--use-signing-config=false", "--tlog-upload=false"]
FORMS = {"tag": ["--new-bundle-format=false"], "bundle": ["--new-bundle-format=true"]}


def make_keys() -> None:
    # A proxy that is not there keeps cosign away from Sigstore's public services.
    os.environ |= {"COSIGN_PASSWORD": "pässword", "HOME": os.getcwd(), "HTTPS_PROXY": f"http://127.0.0.1:{free_port()}"}
    Path("root.json").write_text('{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}')
    must("cosign", "generate-key-pair", "--output-key-prefix", "theirs")
    must(BINARY, "keygen", "ours")


def push(repository: str) -> str:
    return f"{repository}@" + must(BINARY, "build", FIXTURE, "--push", "-t", f"{repository}:v1")


def cosign_verifies(image: str, key: str, form: str, *flags: str) -> bool:
    root = ["--trusted-root", "root.json"] if form == "bundle" else []
    trust = ["--key", f"{key}.pub", "--insecure-ignore-tlog", *root]
    return run("cosign", "verify", *trust, *FORMS[form], *flags, image).returncode == 0


def our_status(image: str, key: str) -> int:
    return bundle("verify", image, "--key", f"{key}.pub").returncode


def each_verifies_the_other() -> Checks:
    make_keys()
    with distribution() as one, crane_registry() as other:
        for host, form in itertools.product((one, other), FORMS):
            image = push(f"{host}/{form}")
            what = f"the {form} form in {'distribution' if host == one else 'crane'}"

            # Each tool signs with the key that the other has made.
            must(BINARY, "sign", image, "--key", "theirs.key", "--signature-format", form, "--annotation", "a=b")
            yield f"{what}: cosign verifies ours", cosign_verifies(image, "theirs", form, "-a", "a=b")
            yield f"{what}: not with another key", not cosign_verifies(image, "ours", form)
            yield f"{what}: nor do we", our_status(image, "ours") == 1

            must("cosign", "sign", *OFFLINE, *FORMS[form], "--key", "ours.key", image)
            yield f"{what}: we verify cosign's", our_status(image, "ours") == 0

            must(BINARY, "sign", image, "--key", "theirs.key", "--signature-format", form)
            yield f"{what}: cosign's outlasts ours", cosign_verifies(image, "ours", form)


def an_attestation_is_no_signature() -> Checks:
    Path("facts.json").write_text("{}")
    with distribution() as host:
        for form, flags in FORMS.items():
            image = push(f"{host}/{form}")
            must("cosign", "attest", *OFFLINE, *flags, "--key", "ours.key", "--predicate", "facts.json", image)

            refused = bundle("verify", image, "--key", "ours.pub")
            yield f"an attestation in the {form} form", refused.returncode == 1 and "attestation" in refused.stderr


def signatures_cross_an_air_gap() -> Checks:
    with distribution() as source, distribution() as target:
        for form, flags in FORMS.items():
            must("cosign", "sign", *OFFLINE, *flags, "--key", "theirs.key", push(f"{source}/{form}"))
            image, medium = f"{source}/{form}:v1", f"oci:{form}"
            must(BINARY, "mirror", image, "--no-related", "--verify-key", "theirs.pub", "--to", medium)

            must(BINARY, "sign", f"{medium}:{image}", "--key", "ours.key", "--signature-format", form)
            must(BINARY, "mirror", medium, "--verify-key", "ours.pub", "--to", target)
            for key in ("theirs", "ours"):
                yield f"the {form} form, by {key}, after the gap", cosign_verifies(f"{target}/{form}:v1", key, form)

        must(BINARY, "add", "catalog", f"{source}/tag:v1")
        must(BINARY, "mirror", "catalog", "--no-related", "--sign-key", "ours.key", "--to", "oci-archive:usb.tar")
        must(BINARY, "mirror", "oci-archive:usb.tar", "--verify-key", "ours.pub", "--to", target)
        yield "a rebuilt catalog after the gap", cosign_verifies(f"{target}/catalog:latest", "ours", "tag")


if __name__ == "__main__":
    sys.exit(score(each_verifies_the_other, an_attestation_is_no_signature, signatures_cross_an_air_gap))
