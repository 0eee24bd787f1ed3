"""Makes every fix in a copy of published bundles, and checks what has changed: fixes.py BINARY OPERATORS [--all].

Without `--all`, it takes the newest bundle of each package.
"""

import difflib
import json
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from checks import Checks, bundle, score
from published import versions_of

OPERATORS = Path(sys.argv[2]).resolve()
COPY = Path("copy")

Json = dict[str, Any]


def originals() -> list[Path]:
    packages = [versions_of(package) for package in sorted(OPERATORS.iterdir())]
    if "--all" in sys.argv:
        return [version for versions in packages for version in versions]
    return [versions[-1] for versions in packages]


def reports(*flags: str) -> dict[str, Json]:
    finished = bundle("validate", COPY, "--recursive", "-o", "json", *flags)
    return {report["target"]: report for report in json.loads(finished.stdout)["bundles"]}


def content(directory: Path) -> dict[str, bytes]:
    return {str(path.relative_to(directory)): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def rules_in(report: Json) -> Counter[str]:
    return Counter(finding["rule"] for finding in report["findings"])


def announced_lines(report: Json, file: str, with_unsafe: bool) -> set[int]:
    """The lines that the edits of a report replace, or insert text before."""
    fixes = [finding["fix"] for finding in report["findings"] if "fix" in finding]
    edits = [edit for fix in fixes if fix["safe"] or with_unsafe for edit in fix["edits"] if edit["file"] == file]
    return {line for edit in edits for line in range(edit["line"], edit["end_line"] + 1)}


def changes_only(lines: set[int], old: bytes, new: bytes) -> bool:
    """Whether all other lines are still there, in order and byte for byte."""
    old_lines = old.splitlines(keepends=True)
    kept = [line for number, line in enumerate(old_lines, 1) if number not in lines]
    remaining = iter(new.splitlines(keepends=True))
    return bool(lines) and all(line in remaining for line in kept)


def show_difference(old: bytes, new: bytes) -> str:
    lines = difflib.unified_diff(old.decode().splitlines(), new.decode().splitlines(), n=0, lineterm="")
    return "\n".join(list(lines)[:20])


def fixes_help(*flags: str) -> Checks:
    shutil.rmtree(COPY, ignore_errors=True)
    sources = {str(COPY / source.relative_to(OPERATORS)): source for source in originals()}
    for target, source in sources.items():
        shutil.copytree(source, target)

    before = reports()
    after = reports("--fix", *flags)
    yield f"a second run with {flags}", bundle("validate", COPY, "--recursive", "--diff", *flags).returncode == 0

    fixed: Counter[str] = Counter()
    for target, source in sources.items():
        new_findings = rules_in(after[target]) - rules_in(before[target])
        yield f"{target} gains {dict(new_findings)}", not new_findings
        fixed += rules_in(before[target]) - rules_in(after[target])

        old_files = content(source)
        for file, new in content(Path(target)).items():
            if (old := old_files.get(file, b"")) != new:
                is_announced = changes_only(announced_lines(before[target], file, bool(flags)), old, new)
                yield f"{target}/{file}\n{'' if is_announced else show_difference(old, new)}", is_announced

    failing = [sum(not report["passed"] for report in run.values()) for run in (before, after)]
    total = sum(len(report["findings"]) for report in before.values())
    print(f"--fix {' '.join(flags)}: {fixed.total()} of {total} findings, {dict(fixed.most_common())}")
    print(f"{failing[0]} of {len(sources)} bundles failed, and {failing[1]} still do")
    yield "something is fixed", fixed.total() > 0


if __name__ == "__main__":
    sys.exit(score(fixes_help, lambda: fixes_help("--unsafe-fixes")))
