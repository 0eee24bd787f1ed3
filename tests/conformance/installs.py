"""Holds the binary to the verdicts that real OLM gave on small bundles: installs.py BINARY SCORER."""

import json
import sys
from pathlib import Path
from typing import Any

import written_cases
from checks import BINARY, Checks, bundle, run, score

SCORER = Path(sys.argv[2]).resolve()
WRITTEN = Path(__file__).resolve().parent / "written"

# Recorded cases on which real OLM contradicts the record, each with the evidence.
CONTRADICTED = {
    "object-in-metadata-dir": (
        "OLM's unpack job first runs `cpb`, which copies only annotations.yaml and the manifests. The record was "
        "made without that step. With it, as in `make with-olm`, the bundle installs."
    ),
}

# Written cases on which we knowingly differ from real OLM. The measured agreement counts them as wrong.
DIFFERING = {
    "upgrade-account-half-renamed": "It upgrades, on the old account. A fresh install would not start.",
    "object-service-low-node-port": "An administrator can widen the range of node ports, so this is only a warning.",
    "resolution-constraint-cel-unmet": "Whether a catalog meets a constraint cannot be known from the bundle.",
}


def the_recorded_cases_agree() -> Checks:
    lines = run(SCORER, "installs", BINARY).stdout.splitlines()
    failures = {line.split()[1].rstrip(":"): line for line in lines if line.startswith("FAIL ")}

    yield "the scorer ran", bool(lines) and lines[-1].endswith(f" passed, {len(failures)} failed")
    for case in CONTRADICTED:
        yield f"{case} is judged as real OLM does, against its record", failures.pop(case, None) is not None
    yield "\n".join(["every other recorded case", *failures.values()]), not failures


def severities(case: dict[str, Any], cases: Path, *flags: str) -> set[str]:
    command = ["validate", cases / case["case"], "--k8s-version", "1.34", "--no-config", "-o", "json", *flags]
    [report] = json.loads(bundle(*command).stdout)["bundles"]
    return {finding["severity"] for finding in report["findings"]}


def agrees(case: dict[str, Any], cases: Path) -> bool:
    previous = ["--previous", str(cases / case["previous"])] if "previous" in case else []
    found = severities(case, cases, *previous)

    # Where only some clusters refuse a bundle, a warning is enough.
    if case.get("conditional"):
        return bool(found)
    if case["cluster"] == "rejected":
        return "error" in found
    # What operator-sdk refuses is an error even if it installs.
    return "error" not in found or "error" in severities(case, cases, "--profile", "operator-sdk")


def the_written_cases_agree() -> Checks:
    for source in sorted(WRITTEN.glob("*.yaml")):
        directory = Path(source.stem).resolve()
        written_cases.main(source, directory)

        for line in source.with_suffix(".jsonl").read_text().splitlines():
            case = json.loads(line)
            should_agree = case["case"] not in DIFFERING
            yield f"{case['case']}, which OLM {case['cluster']}", agrees(case, directory / "cases") == should_agree


if __name__ == "__main__":
    sys.exit(score(the_recorded_cases_agree, the_written_cases_agree))
