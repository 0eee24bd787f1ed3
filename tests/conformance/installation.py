"""`make install` under another name, and the binary outside the checkout: installation.py BINARY."""

import shutil
import sys
from pathlib import Path

from checks import BINARY, FIXTURE, ROOT, Checks, must, run, score


def it_works_under_another_name() -> Checks:
    prefix = Path("a prefix").resolve()
    must("make", "-C", ROOT, "install", f"PREFIX={prefix}", "NAME=olm-bundle", f"BUNDLE={BINARY}", "BUILD=")
    program = prefix / "bin/olm-bundle"

    shutil.copytree(FIXTURE, "bundle")
    must(program, "build", "-t", "localhost/widget:v1")
    yield "it builds and validates", run(program, "validate", "local:localhost/widget:v1").returncode == 0

    yield "its help has its name", "olm-bundle mirror" in must(program, "mirror", "--help")
    yield "a man page has its flags", "dry\\-run" in (prefix / "share/man/man1/olm-bundle-mirror.1").read_text()

    for path in (
        "bash-completion/completions/olm-bundle",
        "zsh/site-functions/_olm-bundle",
        "fish/vendor_completions.d/olm-bundle.fish",
    ):
        yield f"{path} completes flags", "check-images" in (prefix / "share" / path).read_text()


if __name__ == "__main__":
    sys.exit(score(it_works_under_another_name))
