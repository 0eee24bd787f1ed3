"""The published bundles."""

import re
from pathlib import Path


def versions_of(package: Path) -> list[Path]:
    """Oldest first, by the names of their directories."""
    return sorted((found.parent for found in package.glob("*/manifests")), key=version_order)


def version_order(path: Path) -> tuple[list[int], bool, str, list[int]]:
    """As in 1.0.0-alpha2, 1.0.0-alpha10, 1.0.0-rc1, 1.0.0."""
    release, _, suffix = path.name.partition("-")
    is_final = not suffix
    letters = re.sub(r"[^a-z]", "", suffix)
    return numbers_in(release), is_final, letters, numbers_in(suffix)


def numbers_in(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]
