"""Writes the dashboards to json/ or, with --check, fails if the files there are out of date."""

import argparse
import sys
from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

import application
import daemon
import fleet

DASHBOARDS = {"application": application.build, "daemon": daemon.build, "fleet": fleet.build}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="compare, and write nothing")
    check = parser.parse_args().check
    for name, build in DASHBOARDS.items():
        path = Path(__file__).parent / "json" / f"{name}.json"
        text = JSONEncoder(sort_keys=True, indent=2).encode(build().build()) + "\n"
        if not check:
            path.write_text(text, encoding="utf-8")
        elif path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path} is out of date: run {__file__}")


if __name__ == "__main__":
    main()
