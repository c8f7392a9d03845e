"""The default `application` label. It comes from the names of code, and never from arguments."""

import os
import sys
from types import FrameType

# Programs that run other people's code, so that their own name says little.
_SERVERS = frozenset(
    {
        "celery",
        "daphne",
        "dramatiq",
        "fastapi",
        "flask",
        "granian",
        "gunicorn",
        "hypercorn",
        "rq",
        "uvicorn",
        "waitress-serve",
    }
)


def of_program(caller: FrameType | None) -> str:
    """The main script or package; under a server, the package that `caller` belongs to."""
    main = _of_main()
    if main is None or main in _SERVERS:
        spec = caller.f_globals.get("__spec__") if caller else None
        if spec and spec.name not in ("sitecustomize", "usercustomize", "__config__"):
            return of_module(spec.name)
    return main or "python"


def of_module(name: str) -> str:
    """`shop` for `shop`, and `shop` for `shop.wsgi`."""
    return name.partition(".")[0]


def of_script(path: str) -> str:
    """`billing` for `bin/billing.py`, `billing.pyz` and `billing/__main__.py`."""
    folder, file = os.path.split(os.path.abspath(path))
    stem, suffix = os.path.splitext(file)
    if stem == "__main__":
        return of_script(folder)
    return stem if suffix.startswith(".py") else file


def _of_main() -> str | None:
    """`None` for `python -c`, standard input and an embedded interpreter."""
    main = sys.modules.get("__main__")
    spec = getattr(main, "__spec__", None)
    if spec and spec.name != "__main__":
        return of_module(spec.name)
    path = getattr(main, "__file__", "<stdin>")
    return None if path == "<stdin>" else of_script(path)
