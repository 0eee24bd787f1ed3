"""Runs the Action's installer against a release on loopback: release.py BINARY."""

import hashlib
import platform
import sys
from pathlib import Path

from checks import BINARY, FIXTURE, ROOT, Checks, must, run, score
from servers import free_port, serving

ARCHIVE = f"olm-bundle-v1.0.0-{platform.machine()}-unknown-linux-musl.tar.gz"


def publish() -> str:
    """Gives the archive's checksum."""
    Path("site/v1.0.0").mkdir(parents=True)
    Path("bundle").write_text(f'#!/bin/sh\nexec "{BINARY}" "$@"\n')
    Path("bundle").chmod(0o755)
    must("tar", "-czf", f"site/v1.0.0/{ARCHIVE}", "bundle")

    checksum = hashlib.sha256(Path("site/v1.0.0", ARCHIVE).read_bytes()).hexdigest()
    Path("site/v1.0.0/SHA256SUMS").write_text(f"{'0' * 64}  other.tar.gz\n{checksum}  {ARCHIVE}\n")
    return checksum


def a_release_is_installed_by_its_checksum() -> Checks:
    checksum = publish()
    port = free_port()
    server = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", "--directory", "site", str(port)]

    with serving(server, port) as host:

        def install(tag: str, directory: str, *pinned: str) -> int:
            return run(ROOT / ".github/install-release.sh", f"http://{host}", tag, directory, *pinned).returncode

        yield "by the release's list", install("v1.0.0", "listed") == 0
        yield "and it runs", run("listed/bundle", "validate", FIXTURE).returncode == 0
        yield "by a given checksum", install("v1.0.0", "pinned", checksum) == 0
        yield "not with another", install("v1.0.0", "wrong", "0" * 64) == 1 and not Path("wrong").exists()
        yield "with no release, the caller builds", install("v2.0.0", "absent") == install("main", "absent") == 3
        yield "unless a checksum was given", install("v2.0.0", "absent", checksum) == 1
    yield "a server that does not answer is no missing release", install("v1.0.0", "absent") == 1


if __name__ == "__main__":
    sys.exit(score(a_release_is_installed_by_its_checksum))
