"""What the conformance scripts share. Each takes the binary as its first argument."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

BINARY = Path(sys.argv[1]).resolve()
ROOT = Path(__file__).resolve().parent.parent
FIXTURE = ROOT / "fixtures/widget"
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
        results = [result for group in groups for result in group()]
    failed = [name for name, passed in results if not passed]
    for name in failed:
        print(f"FAIL {name}")
    print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed or not results else 0
