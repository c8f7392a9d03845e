"""What publishing costs CPython. Install the package, then run this file.

It alternates short runs with and without each callback, and takes the median of the pairs in the
thread's CPU time, so that a busy machine does not move the result.
"""

import gc
import json
import operator
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, Literal

import tenured

Callback = Callable[[Literal["start", "stop"], dict[str, int]], object]

PAIRS = 301
TARGET = 0.02
DOCUMENT = json.dumps([{"id": n, "tags": ["a", "b"], "owner": {"id": n}} for n in range(4000)])


class Node:
    def __init__(self, parent: "Node | None") -> None:
        self.parent = parent
        self.children: list[Node] = []
        if parent:
            parent.children.append(self)


def empty_collections() -> None:
    for _ in range(500):
        gc.collect(0)


def cyclic_trees() -> None:
    for _ in range(1000):
        root = Node(None)
        for _ in range(9):
            Node(root)


def parsed_json() -> None:
    json.loads(DOCUMENT)


def python_callback() -> Callback:
    """The least that a callback in Python could do: it times pauses, and publishes nothing."""
    totals = [0, 0, 0]

    def callback(phase: str, info: dict[str, Any]) -> None:
        totals[info["generation"]] += time.monotonic_ns() * (1 if phase == "stop" else -1)

    return callback


def collections() -> int:
    return sum(generation["collections"] for generation in gc.get_stats())


def timed(work: Callable[[], None], callbacks: list[Callback]) -> tuple[int, int]:
    """Nanoseconds and collections. Each run starts from the same heap, so it collects alike."""
    gc.callbacks[:] = callbacks
    gc.collect()
    before, began = collections(), time.thread_time_ns()
    work()
    return time.thread_time_ns() - began, collections() - before


def compare(work: Callable[[], None], name: str, callback: Callback) -> float:
    """Prints a row, and returns the overhead."""
    shares, costs, rates = [], [], []
    for pair in range(PAIRS):
        order = (True, False) if pair % 2 else (False, True)
        runs = {is_on: timed(work, [callback] * is_on) for is_on in order}
        (on, count), (off, _) = runs[True], runs[False]
        shares.append(on / off - 1)
        costs.append((on - off) / count)
        rates.append(count / off * 1e9)
    share, cost, rate = map(statistics.median, (shares, costs, rates))
    print(f"{work.__name__:18} {name:10} {rate:13,.0f} {cost:14,.0f} {share:9.2%}")
    return share


def main() -> None:
    with tempfile.TemporaryDirectory(dir="/dev/shm") as area:
        os.environ["TENURED_AREA_DIR"] = area
        if not tenured.start():
            sys.exit(tenured.error())
    [native] = gc.callbacks
    gc.freeze()

    print(f"CPython {sys.version.split()[0]}")
    print(f"{'program':18} {'callback':10} collections/s  ns/collection  overhead")
    worst = 0.0
    for work in (empty_collections, cyclic_trees, parsed_json):
        share = compare(work, "tenured", native)
        # What CPython charges for having any callback at all.
        compare(work, "no-op in C", operator.is_)
        if work is empty_collections:
            compare(work, "in Python", python_callback())
        else:
            worst = max(worst, share)
    if worst > TARGET:
        sys.exit(f"the overhead is over the target of {TARGET:.0%}")


if __name__ == "__main__":
    main()
