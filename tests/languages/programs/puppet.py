"""Evaluates each line of its input, and answers in JSON. It collects only when told to."""

import ctypes
import gc
import json
import os
import signal
import sys
import time
from collections.abc import Callable

import tenured

gc.disable()
baseline = gc.get_stats()
tenured.start()


def since_start(key: str) -> list[int]:
    return [now[key] - then[key] for now, then in zip(gc.get_stats(), baseline, strict=True)]


def churn(cycles: int) -> list[int]:
    """Makes reference cycles and keeps half for a while. Returns the collections by generation."""
    gc.enable()
    kept = []
    for number in range(cycles):
        cycle: list[object] = []
        cycle.append(cycle)
        if number % 2:
            kept.append(cycle)
    gc.disable()
    return since_start("collections")


def timed_collection(finalizer_seconds: float) -> float:
    class Slow:
        def __del__(self) -> None:
            time.sleep(finalizer_seconds)

    cycle: list[object] = [Slow()]
    cycle.append(cycle)
    del cycle
    began = time.monotonic()
    gc.collect()
    return time.monotonic() - began


def in_child(fork: Callable[[], int], full_collections: int) -> int:
    """Returns the pid of a child that has collected so often and been killed."""
    pid = fork()
    if pid == 0:
        for _ in range(full_collections):
            gc.collect()
        os.kill(os.getpid(), signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGKILL
    return pid


fork_in_c = ctypes.PyDLL(None).fork

for line in sys.stdin:
    print(json.dumps(eval(line)), flush=True)
