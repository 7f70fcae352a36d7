"""Prints the settings as a file for ``spark-submit --properties-file``, or to append to ``spark-defaults.conf``."""

import argparse

from mxbridge.spark import settings


def _escaped(value: str) -> str:
    """A value as a Java properties file spells it."""
    return value.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m mxbridge.spark", description=__doc__)
    parser.add_argument("--no-ship-jars", action="store_true", help="every machine has the jars at the same path")
    for name, value in settings(ship_jars=not parser.parse_args().no_ship_jars).items():
        print(name, _escaped(value))
