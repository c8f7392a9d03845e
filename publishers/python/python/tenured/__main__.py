"""`python -m tenured`: runs a program as `python` would, with its collections published."""

import builtins
import os
import runpy
import sys
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from types import ModuleType

import tenured
from tenured import _naming

USAGE = """\
usage: python -m tenured (SCRIPT | -m MODULE) [ARGUMENT ...]

Runs a program and publishes its garbage collections to the tenured daemon.
Python's own options go first: python -u -m tenured app.py

environment:
  TENURED_APPLICATION  the application label (default: the program's name)
  TENURED_AREA_DIR     where to publish (default: /dev/shm/tenured)"""


def main() -> None:
    match sys.argv[1:]:
        case ["-h" | "--help", *_]:
            print(USAGE)
        case ["-m", module, *arguments]:
            sys.argv[:] = ["-m", *arguments]
            _start(_naming.of_module(module))
            _run_module(module, alter_argv=True)
        case [script, *arguments] if not script.startswith("-"):
            sys.argv[:] = [script, *arguments]
            _start(_naming.of_script(script))
            _run_script(os.path.abspath(script))
        case _:
            print(USAGE, file=sys.stderr)
            sys.exit(2)


def _start(application: str) -> None:
    if not tenured.start(application):
        print(f"tenured: {tenured.error()}", file=sys.stderr)


def _new_main() -> ModuleType:
    """A `__main__` that stays after the program's last line, for its threads and exit hooks.

    `runpy`'s public functions take theirs away, and then its classes can no longer be pickled.
    """
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module)["__builtins__"] = builtins
    return module


def _run_module(name: str, *, alter_argv: bool) -> None:
    _new_main()
    # What the interpreter itself calls for `-m`, and for a folder or a zip file.
    runpy._run_module_as_main(name, alter_argv)  # type: ignore[attr-defined]


def _run_script(path: str) -> None:
    # `python -m` put the working directory first, where `python SCRIPT` does not have it.
    is_path_safe = sys.flags.isolated or getattr(sys.flags, "safe_path", False)
    if not is_path_safe:
        del sys.path[0]
    if _is_importable(path):
        sys.path.insert(0, path)
        _run_module("__main__", alter_argv=False)
        return
    if not is_path_safe:
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))

    is_compiled = path.endswith(".pyc")
    loader = (SourcelessFileLoader if is_compiled else SourceFileLoader)("__main__", path)
    try:
        source = loader.get_data(path)
    except OSError as error:
        print(f"tenured: can't open file {path!r}: {error.strerror}", file=sys.stderr)
        sys.exit(2)
    code = loader.get_code("__main__") if is_compiled else loader.source_to_code(source, path)
    namespace = vars(_new_main())
    namespace.update(__file__=path, __cached__=None, __loader__=loader)
    exec(code or "", namespace)


def _is_importable(path: str) -> bool:
    """Whether it is a folder or a zip file. `pkgutil` would tell too, but imports much."""
    for hook in sys.path_hooks:
        try:
            return bool(hook(path))
        except ImportError:
            continue
    return False


if __name__ == "__main__":
    main()
