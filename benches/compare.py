"""Measures whole processes side by side, and prints each ratio beside its bar: compare.py BINARY CORPUS."""

import asyncio
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from servers import distribution, free_port

BINARY, CORPUS = (str(Path(argument).resolve()) for argument in sys.argv[1:3])
OPERATORS = Path(CORPUS, "operators")
MEDIAN, LARGEST = OPERATORS / "ack-iam-controller/1.5.3", OPERATORS / "stackgres-community/1.18.7"
SUITE = ["--select-optional", "suite=operatorframework"]
ROUND_TRIP = 0.050
Commands = Callable[[], list[list[str]]]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def run(commands: list[list[str]]) -> Cost:
    cpu, megabytes, started = 0.0, 0.0, time.perf_counter()
    for command in commands:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in ((0, 1) if "validate" in command else (0,)):
            sys.exit(f"{command[:3]} exited with {process.returncode}")
        cpu, megabytes = cpu + usage.ru_utime + usage.ru_stime, max(megabytes, usage.ru_maxrss / 1024)
    return Cost(cpu, time.perf_counter() - started, megabytes)


def measure(rounds: int, *contenders: Commands) -> list[Cost]:
    """The median cost of each. They take turns, so that a busy moment is shared."""
    samples = [[run(commands()) for commands in contenders] for _ in range(rounds)]
    return [Cost(*map(statistics.median, zip(*costs, strict=True))) for costs in zip(*samples, strict=True)]


def row(work: str, ours: float, theirs: float, baseline: str, bar: float | None) -> None:
    verdict = "" if bar is None else f"  (bar {bar}: {'met' if ours / theirs <= bar else 'MISSED'})"
    print(f"{work:44}{ours * 1000:10.1f} ms{ours / theirs:7.2f} x {baseline}{verdict}", flush=True)


def gzip(root: Path) -> list[list[str]]:
    paths = [str(path) for path in sorted(root.glob("**/manifests/*"))]
    return [["gzip", "-6", "-c", "-n", *paths[start : start + 2000]] for start in range(0, len(paths), 2000)]


def validate(*arguments: object) -> Commands:
    return lambda: [[BINARY, "validate", *map(str, arguments), *SUITE]]


def validation(work: str, root: Path, rounds: int, bar: float, *flags: str) -> None:
    baseline = gzip(root)
    contenders = [validate(root, *flags), lambda: baseline]
    if shutil.which("operator-sdk") and not flags:
        contenders.append(lambda: [["operator-sdk", "bundle", "validate", str(root), *SUITE]])
    ours, theirs, *reference = measure(rounds, *contenders)
    row(f"{work}, CPU", ours.cpu, theirs.cpu, "gzip -6", bar)
    for cost in reference:
        row("  the same with operator-sdk", cost.cpu, theirs.cpu, "gzip -6", None)
    if flags:
        print(f"  {ours.wall:.1f} s on {os.cpu_count()} cores, in {ours.megabytes:.0f} MB (bar 256)")


def scaling() -> None:
    """Every copy differs in each file, so that none is spared its parsing."""
    for name, copies in (("few", 20), ("many", 200)):
        for number in range(copies):
            for path in shutil.copytree(MEDIAN, Path(name, str(number))).glob("manifests/*"):
                path.write_text(f"{path.read_text()}\n# {number}\n")
    few, many = measure(5, validate("few", "-r"), validate("many", "-r"))
    row("Ten times the bundles, CPU", many.cpu, few.cpu, "a tenth of them", 11)
    for name, count in (("small", 5_000), ("large", 50_000)):
        crd = shutil.copytree("fixture", Path(name)) / "manifests/acme.example_widgets.yaml"
        fields = "".join(f"                field{number}: {{type: string, maxLength: 8}}\n" for number in range(count))
        crd.write_text(crd.read_text() + fields)
    small, large = measure(5, validate("small"), validate("large"))
    row("One bundle ten times larger, CPU", large.cpu, small.cpu, "a tenth of it", 11)


def distant(upstream: str) -> str:
    """A TCP proxy that delays each direction by half the round trip."""

    async def relay(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        # The pause between sends keeps timers, and so bytes, in order.
        while data := await source.read(1 << 20):
            asyncio.get_running_loop().call_later(ROUND_TRIP / 2, sink.write, data)
            await asyncio.sleep(0)
        asyncio.get_running_loop().call_later(ROUND_TRIP, sink.close)

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        far_reader, far_writer = await asyncio.open_connection(*upstream.split(":"))
        await asyncio.gather(relay(reader, far_writer), relay(far_reader, writer), return_exceptions=True)

    port, loop = free_port(), asyncio.new_event_loop()
    loop.run_until_complete(asyncio.start_server(connected, "127.0.0.1", port))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"127.0.0.1:{port}"


def registry() -> None:
    subprocess.run(["tar", "-C", MEDIAN, "-cf", "layer.tar", "manifests", "metadata"], check=True)
    lines = (MEDIAN / "metadata/annotations.yaml").read_text().splitlines()
    labels = [f"--label={line.strip().replace(': ', '=')}" for line in lines if ": " in line and "#" not in line]
    with distribution() as near:
        host, numbers = distant(near), itertools.count()

        def with_crane() -> list[list[str]]:
            image = f"{host}/crane{next(numbers)}:v1"
            return [["crane", "append", "-f", "layer.tar", "-t", image], ["crane", "mutate", image, *labels]]

        def with_ours() -> list[list[str]]:
            image = f"{host}/ours{next(numbers)}:v1"
            return [[BINARY, "build", str(MEDIAN), "-t", image], [BINARY, "push", image]]

        ours, theirs = measure(7, with_ours, with_crane)
        row("Build and push at 50 ms", ours.wall, theirs.wall, "crane append and mutate", 0.5)
        image = f"{host}/ours0:v1"
        ours, theirs = measure(7, validate(image), lambda: [["crane", "export", image, "-"]])
        row("Validate an image at 50 ms", ours.wall, theirs.wall, "crane export", 1)


def main() -> None:
    fixture = Path(__file__).resolve().parent.parent / "fixtures/widget"
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ |= {"OLM_BUNDLE_STORE": f"{directory}/store", "DOCKER_CONFIG": directory}
        shutil.copytree(fixture, "fixture")
        validation("The median bundle", MEDIAN, 101, 1.8)
        validation("The largest bundle", LARGEST, 11, 3)
        scaling()
        registry()
        validation("Every published bundle", OPERATORS, 1, 1.6, "--recursive")


if __name__ == "__main__":
    main()
