"""Times whole processes in turns, and puts a registry at a distance."""

import asyncio
import os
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
