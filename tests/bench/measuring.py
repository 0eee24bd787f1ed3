"""Times whole processes in turns, and puts a registry at a distance."""

import asyncio
import os
import random
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from servers import free_port

ROUND_TRIP = 0.050
Commands = Callable[[], list[list[str]]]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def run(commands: list[list[str]]) -> Cost:
    """The sum of the commands' times, and the most memory that one of them took."""
    cpu = 0.0
    megabytes = 0.0
    started = time.perf_counter()

    for command in commands:
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)

        is_verdict = process.returncode == 1 and ("validate" in command or "--check" in command)
        if process.returncode != 0 and not is_verdict:
            sys.exit(f"{command[:3]} exited with {process.returncode}")

        cpu += usage.ru_utime + usage.ru_stime
        megabytes = max(megabytes, usage.ru_maxrss / 1024)

    return Cost(cpu, time.perf_counter() - started, megabytes)


def measure(rounds: int, *contenders: Commands) -> list[Cost]:
    """The median cost of each. They take turns, so that a busy moment is shared.

    After the first round their order is shuffled, since whichever follows a large program finds the caches cold.
    """
    samples: list[list[Cost]] = [[] for _ in contenders]
    turns = list(zip(samples, contenders, strict=True))
    for _ in range(rounds):
        for costs, commands in turns:
            costs.append(run(commands()))
        random.shuffle(turns)
    return [median(costs) for costs in samples]


def median(costs: list[Cost]) -> Cost:
    return Cost(
        cpu=statistics.median(cost.cpu for cost in costs),
        wall=statistics.median(cost.wall for cost in costs),
        megabytes=statistics.median(cost.megabytes for cost in costs),
    )


def row(work: str, ours: float, theirs: float, baseline: str, bar: float | None) -> None:
    verdict = "" if bar is None else f"  (bar {bar}: {'met' if ours / theirs <= bar else 'MISSED'})"
    print(f"{work:44}{ours * 1000:10.1f} ms{ours / theirs:8.3f} x {baseline}{verdict}", flush=True)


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

    port = free_port()
    loop = asyncio.new_event_loop()
    loop.run_until_complete(asyncio.start_server(connected, "127.0.0.1", port))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return f"127.0.0.1:{port}"
