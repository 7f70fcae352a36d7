"""Prints the settings as a file for spark-submit --properties-file, or to append to spark-defaults.conf."""

import argparse
import os

from mxbridge.spark import jars, settings


def _main() -> None:
    parser = argparse.ArgumentParser(prog="python -m mxbridge.spark", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--no-ship-jars", action="store_true", help="every machine has the jars at the same path")
    choice.add_argument("--classpath", action="store_true", help="print only the jars, for javac")
    arguments = parser.parse_args()
    if arguments.classpath:
        print(os.pathsep.join(map(str, jars())))
        return
    for name, value in settings(ship_jars=not arguments.no_ship_jars).items():
        print(name, value.replace("\\", "\\\\"))  # in a properties file, a backslash escapes


if __name__ == "__main__":
    _main()
