"""Runs the `ferrocl` command that came with the wheel."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).with_name("ferrocl"), ["ferrocl", *sys.argv[1:]])


if __name__ == "__main__":
    main()
