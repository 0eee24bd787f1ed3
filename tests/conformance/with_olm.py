"""Installs bundles through real OLM, and prints a line of JSON with the verdict on each."""

import argparse
import json
import os
import queue
import shutil
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

from olm_api import Json

OLM_PROGRAMS = ("olm", "catalog", "opm")
OTHER_PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl", "unshare", "ip")
ISOLATED = ["unshare", "--map-root-user", "--net"]


class Worker:
    """A rig in a network namespace of its own. It starts with its first case."""

    def __init__(self, cases: Path, olm_crds: Path) -> None:
        self.command = [
            *ISOLATED,
            sys.executable,
            str(Path(__file__).with_name("olm_worker.py")),
            str(cases),
            str(olm_crds),
        ]
        self.process: subprocess.Popen[str] | None = None
        self.where: Json = {}

    def decide(self, case: Json) -> Json:
        """A case that is left undecided gets a second try, on a new rig."""
        verdict = self.ask(case)
        if verdict["cluster"] == "undecided":
            say(f"{case['case']}: trying again, after: {verdict['evidence']}")
            self.close()
            verdict = self.ask(case)
        return verdict

    def ask(self, case: Json) -> Json:
        if self.process is None:
            # No proxy, kubeconfig or login of the user's reaches the servers. GOGC trades memory for time.
            variables = {"PATH": os.environ["PATH"], "GOGC": "300"}
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(self.command, stdin=pipe, stdout=pipe, env=variables, text=True)

        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            print(json.dumps(case), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            return {"cluster": "undecided", "by": None, "evidence": "the rig stopped"}

        answer = json.loads(line)
        self.where = answer["where"]
        return dict(answer["verdict"])

    def close(self) -> None:
        if self.process is not None:
            self.process.communicate()
            self.process = None


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path, help="a directory with expected.jsonl and cases/")
    parser.add_argument("olm_crds", type=Path, help="a directory with OLM's CRDs")
    parser.add_argument("names", nargs="*", help="run only these cases")
    parser.add_argument("--binary", type=Path, help="also compare the verdicts with this binary's")
    parser.add_argument("--jobs", type=int, default=2, help="how many clusters run side by side")
    parser.add_argument("--keep", action="store_true", help="use one cluster, and leave it running after the last case")
    return parser.parse_intermixed_args()


def require_programs() -> None:
    missing = [name for name in OLM_PROGRAMS + OTHER_PROGRAMS if shutil.which(name) is None]
    if missing:
        sys.exit(
            f"Not on PATH: {', '.join(missing)}. `olm` and `catalog` are programs of Operator Lifecycle Manager v0, "
            "and `opm` is operator-registry's. Nothing here fetches those three: see docs/contributing.md."
        )

    probe = subprocess.run([*ISOLATED, "true"], capture_output=True, text=True, check=False)
    if probe.returncode != 0:
        sys.exit(f"OLM listens on every interface, so it runs only in a network namespace of its own. {probe.stderr}")


def read_cases(suite: Path, names: list[str]) -> list[Json]:
    cases = [json.loads(line) for line in (suite / "expected.jsonl").read_text().splitlines() if line.strip()]
    unknown = set(names) - {case["case"] for case in cases}
    if unknown:
        sys.exit(f"{suite} has no case {', '.join(sorted(unknown))}")
    return [case for case in cases if not names or case["case"] in names]


def work_through(waiting: queue.SimpleQueue[Json], worker: Worker) -> dict[str, Json]:
    verdicts = {}
    with suppress(queue.Empty):
        while True:
            case = waiting.get_nowait()
            verdict = worker.decide(case)
            verdicts[case["case"]] = verdict
            sys.stdout.write(f"{json.dumps(case | verdict)}\n")
            sys.stdout.flush()
    return verdicts


def run_cases(cases: list[Json], arguments: argparse.Namespace) -> dict[str, Json]:
    waiting: queue.SimpleQueue[Json] = queue.SimpleQueue()
    for case in cases:
        waiting.put(case)

    def run_worker() -> dict[str, Json]:
        with closing(Worker(arguments.suite.resolve() / "cases", arguments.olm_crds.resolve())) as worker:
            verdicts = work_through(waiting, worker)
            if arguments.keep:
                keep_running(worker.where)
            return verdicts

    if arguments.keep:
        return run_worker()

    with ThreadPoolExecutor(arguments.jobs) as pool:
        try:
            runs = [pool.submit(run_worker) for _ in range(arguments.jobs)]
            return {name: verdict for run in runs for name, verdict in run.result().items()}
        finally:
            # After an interrupt, no further case begins.
            with suppress(queue.Empty):
                while True:
                    waiting.get_nowait()


def keep_running(where: Json) -> None:
    if not where:
        return

    enter = f"nsenter --target {where['pid']} --user --net --preserve-credentials env KUBECONFIG={where['kubeconfig']}"
    say(f"The last case is in the namespace {where['namespace']}. Put this before a command:\n  {enter}")
    say(f"The logs are beside the kubeconfig. To stop, interrupt this, or: kill {os.getpid()}")
    with suppress(KeyboardInterrupt):
        signal.pause()


def agrees_with_record(cases: list[Json], verdicts: dict[str, Json]) -> bool:
    recorded = [case for case in cases if "cluster" in case]
    differing = [case for case in recorded if case["cluster"] != verdicts[case["case"]]["cluster"]]
    for case in differing:
        say(f"DIFFERS {case['case']}: recorded as {case['cluster']}, now {verdicts[case['case']]['cluster']}")

    if recorded:
        say(f"{len(recorded) - len(differing)} of {len(recorded)} agree with the recorded verdict")
    return not differing


def agrees_with_binary(cases: list[Json], verdicts: dict[str, Json], binary: Path, directory: Path) -> bool:
    differing = 0
    for case in cases:
        cluster = verdicts[case["case"]]["cluster"]
        if not binary_agrees(case, cluster, binary, directory):
            differing += 1
            say(f"MISJUDGED {case['case']}: OLM {cluster} it. {case.get('what', '')}")

    say(f"{len(cases) - differing} of {len(cases)} agree with {binary.name} validate")
    return not differing


def binary_agrees(case: Json, cluster: str, binary: Path, directory: Path) -> bool:
    command = [str(binary), "validate", f"./{case['case']}", "--k8s-version", "1.34", "--no-config"]
    if case.get("previous"):
        command += ["--previous", f"./{case['previous']}"]
    # Where only some clusters refuse a bundle, a warning is enough.
    if case.get("conditional"):
        command.append("--strict")

    # What operator-sdk refuses is an error even if it installs.
    is_valid = cluster == "accepted" and not case.get("reference_exit")
    status = subprocess.run(command, cwd=directory, capture_output=True, check=False).returncode
    return status == (0 if is_valid else 1)


def main() -> int:
    arguments = parse_arguments()
    require_programs()
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    cases = read_cases(arguments.suite, arguments.names)
    verdicts = run_cases(cases, arguments)
    counts = Counter(verdict["cluster"] for verdict in verdicts.values())
    say(f"{counts['accepted']} accepted, {counts['rejected']} rejected, {counts['undecided']} undecided")

    decided = [case for case in cases if verdicts[case["case"]]["cluster"] != "undecided"]
    results = [len(decided) == len(cases), agrees_with_record(decided, verdicts)]
    if arguments.binary:
        results.append(agrees_with_binary(decided, verdicts, arguments.binary.resolve(), arguments.suite / "cases"))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
