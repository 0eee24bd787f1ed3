"""What the conformance scripts share. Each takes the binary as its first argument."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

BINARY = Path(sys.argv[1]).resolve()
ROOT = Path(__file__).resolve().parents[2]
FIXTURE = ROOT / "fixtures/widget"

# A group of checks yields, for each, what it checked and whether that held.
Checks = Iterator[tuple[str, bool]]
Finished = subprocess.CompletedProcess[str]


def run(*command: object, stdin: str = "") -> Finished:
    return subprocess.run(list(map(str, command)), input=stdin, capture_output=True, text=True, check=False)


def must(*command: object, stdin: str = "") -> str:
    """For setting a scene. Gives the output."""
    finished = run(*command, stdin=stdin)
    if finished.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{finished.stdout}{finished.stderr}")
    return finished.stdout.strip()


def bundle(*arguments: object) -> Finished:
    return run(BINARY, *arguments)


def score(*groups: Callable[[], Checks]) -> int:
    """Runs the checks in an empty directory, and gives the exit status."""
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ |= {
            "OLM_BUNDLE_STORE": f"{directory}/store",
            "DOCKER_CONFIG": directory,
            "KUBECACHEDIR": f"{directory}/cache",
        }

        passed = 0
        failed = 0
        for group in groups:
            for name, holds in group():
                if holds:
                    passed += 1
                else:
                    failed += 1
                    print(f"FAIL {name}", flush=True)

    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1
