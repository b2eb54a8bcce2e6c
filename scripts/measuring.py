"""Timing a whole command, for the benchmarks."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

HGSI = [sys.executable, "-m", "hgsi"]


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak, without mapped files, which the kernel can drop at will

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def cost(*command: object) -> Cost:
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as log:
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command} failed:\n{log.read()}")
    return Cost(time.perf_counter() - began, peak / 1e9)
