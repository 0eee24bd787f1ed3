"""Runs the guides' commands, and compares what they print with the pages: guides.py BINARY [--record].

With `--record`, the output is written into the pages.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from checks import BINARY, ROOT, Checks, score
from servers import distribution

# The second goes on from where the first ends.
GUIDES = ["author-guide.md", "administrator-guide.md"]
BLOCK = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)$", re.MULTILINE)


class Shell:
    """Keeps the working directory between commands. Registries of its own stand in for those of the guides."""

    def __init__(self, hosts: dict[str, str]) -> None:
        self.hosts = hosts
        self.failed: list[str] = []

    def run_block(self, block: re.Match[str]) -> str:
        return "".join(f"$ {command}\n{self.output_of(command)}" for command in COMMAND.findall(block[0]))

    def output_of(self, command: str) -> str:
        if command.startswith("cd "):
            os.chdir(command.removeprefix("cd "))
            return ""

        for shown, real in self.hosts.items():
            command = command.replace(shown, real)
        script = ["bash", "-o", "pipefail", "-c", command]
        finished = subprocess.run(script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
        if finished.returncode != (1 if command.endswith("# fails") else 0):
            self.failed.append(f"{command}\n{finished.stdout}")
        return self.as_shown(finished.stdout)

    def as_shown(self, output: str) -> str:
        """Digests and sizes depend on the registries' ports, and the order of copies on chance."""
        for shown, real in self.hosts.items():
            output = output.replace(real, shown)
        output = re.sub(r"sha256([:-])[0-9a-f]{64}", r"sha256\1…", output)
        output = re.sub(r"\b[1-9][\d.]* (B|[kKM]i?B)\b", "… KiB", output)
        return re.sub(r"(?m)(^(copied|planned|unchanged) .*\n)+", sorted_lines, output)


def sorted_lines(lines: re.Match[str]) -> str:
    """Backwards, the guides' names are in the order of copying: operator, bundle, catalog."""
    return "".join(sorted(lines[0].splitlines(keepends=True), reverse=True))


def the_guides_are_true() -> Checks:
    shutil.copytree(ROOT / "fixtures", "fixtures")
    Path("bin").mkdir()
    Path("bin/bundle").symlink_to(BINARY)
    os.environ |= {"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}", "OLM_BUNDLE_KEY_PASSWORD": ""}

    with distribution() as public, distribution() as inside:
        shell = Shell({"localhost:5000": public, "localhost:5001": inside})
        for name in GUIDES:
            page = ROOT / "docs" / name
            written = page.read_text()
            true = BLOCK.sub(shell.run_block, written)

            if "--record" in sys.argv:
                page.write_text(true)
            else:
                yield f"{name} shows what is printed; if not, run `make guides`", true == written
        yield "\n".join(["every command works", *shell.failed]), not shell.failed


if __name__ == "__main__":
    sys.exit(score(the_guides_are_true))
