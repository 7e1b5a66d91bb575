"""What a client needs for one run."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


class WrongResult(Exception):
    """The client failed, or its output is wrong."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise WrongResult(problem)


@dataclass
class Trial:
    """Only the driver under test is visible, and its caches are empty before the first run."""

    platform: str
    """The name that the driver's platform must have."""
    folder: Path
    """The home and working folder of the client's programs. The warm run finds it as the cold one left it."""
    seconds: float = 0.0

    def run(
        self, *command: str | Path, env: Mapping[str, str] = {}, check: bool = True, timed: bool = True
    ) -> str:
        """Runs a program and returns all that it printed. Preparing and checking are not `timed`."""
        start = time.perf_counter()
        ended = subprocess.run(
            command,
            cwd=self.folder,
            env={**os.environ, "HOME": str(self.folder), **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if timed:
            self.seconds += time.perf_counter() - start
        require(
            not check or ended.returncode == 0,
            f"{command[0]} ended with {ended.returncode}:\n{ended.stdout[-2000:]}",
        )
        return ended.stdout

    def run_module(self, name: str, env: Mapping[str, str] = {}) -> str:
        """Runs a client module as a program, so that its start is part of its time."""
        return self.run(
            sys.executable, "-m", name, env={"PYTHONPATH": str(Path(__file__).parent.parent), **env}
        )
