"""Runs cases on a rig of its own, one at a time: olm_worker.py CASES OLM_CRDS. with_olm.py starts it.

It reads a line of JSON for each case, and answers with one. The last case stays installed until the input ends.
"""

import itertools
import json
import os
import select
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from olm_api import Json, Undecided
from olm_install import POLL_SECONDS, Install
from olm_node import Node
from olm_refusals import Rejected
from olm_rig import running_rig
from olm_sweep import Sweeper


def verdict(install: Install, cases: Path, case: Json) -> Json:
    previous = cases / case["previous"] if case.get("previous") else None
    try:
        install.run(cases / case["case"], previous)
    except Rejected as rejection:
        return {"cluster": "rejected", "by": rejection.by, "evidence": evidence(install, str(rejection))}
    except Undecided as doubt:
        return {"cluster": "undecided", "by": None, "evidence": evidence(install, str(doubt))}
    return {"cluster": "accepted", "by": None, "evidence": evidence(install, "the CSV is Succeeded")}


def evidence(install: Install, message: str) -> str:
    return "\n".join([shortened(message), *install.remarks]).strip()


def shortened(message: str) -> str:
    """The API server may quote a whole object before it gives the reason."""
    return message if len(message) <= 1200 else f"{message[:600]} ... {message[-600:]}"


def next_case(node: Node) -> Json | None:
    while not select.select([sys.stdin], [], [], POLL_SECONDS)[0]:
        with suppress(Rejected):
            node.work()

    line = sys.stdin.readline()
    return dict(json.loads(line)) if line else None


def main(cases: Path, olm_crds: Path) -> None:
    with running_rig(olm_crds) as rig:
        node = Node(rig)
        sweeper = Sweeper(rig.api)
        case = next_case(node)

        for number in itertools.count(1):
            if case is None:
                return

            install = Install(rig, node, f"case-{number:04}")
            with install.servers:
                where = {"pid": os.getpid(), "kubeconfig": os.environ["KUBECONFIG"], "namespace": install.namespace}
                print(json.dumps({"verdict": verdict(install, cases, case), "where": where}), flush=True)

                case = next_case(node)
                if case is not None:
                    sweeper.sweep(install.namespaces, install.stored)
                    node.images.clear()


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as home:
            os.environ["HOME"] = home
            main(Path(sys.argv[1]), Path(sys.argv[2]))
    except Undecided as doubt:
        sys.exit(f"The rig is given up: {doubt}")
    except KeyboardInterrupt:
        sys.exit(130)
