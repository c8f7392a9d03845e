"""A WSGI application. `/N` collects N times, and answers with the worker's pid."""

import gc
import os
from collections.abc import Callable
from typing import Any

import tenured

# Start-up's own collections are few, and none of them is then a full one.
gc.set_threshold(700, 10, 1_000_000)
tenured.start()


def application(environ: dict[str, Any], start_response: Callable[..., object]) -> list[bytes]:
    for _ in range(int(environ["PATH_INFO"][1:])):
        gc.collect()
    start_response("200 OK", [])
    return [str(os.getpid()).encode()]
