"""The published bundles."""

import re
from pathlib import Path


def versions_of(package: Path) -> list[Path]:
    """Oldest first, by the names of their directories."""

    def order(path: Path) -> tuple[list[int], bool, str, list[int]]:
        release, _, suffix = path.name.partition("-")
        numbers = [[int(number) for number in re.findall(r"\d+", part)] for part in (release, suffix)]
        return numbers[0], not suffix, re.sub(r"[^a-z]", "", suffix), numbers[1]

    return sorted((found.parent for found in package.glob("*/manifests")), key=order)
