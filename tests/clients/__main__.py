"""The command behind `make clients`: runs each client on each driver, cold and then warm."""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from . import CLIENTS, Trial, WrongResult, require

DRIVERS = ["ferrocl", "intel", "pocl"]


def measure(name: str, runs: int) -> None:
    """Prints the seconds of each run. `on-driver` has prepared this process."""
    client = importlib.import_module(f".{name}", __package__)
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(runs):
            trial = Trial(os.environ["FERROCL_TEST_PLATFORM"], Path(folder))
            client.run(trial)
            print(trial.seconds)
    # Several clients fall back to their own code in silence.
    if (cache := os.environ.get("FERROCL_CACHE_DIR")) and getattr(client, "RUNS_KERNELS", True):
        require(any(path.is_file() for path in Path(cache).rglob("*")), "Ferrocl compiled no kernel")


def compare(on_driver: str, names: list[str], drivers: list[str], runs: int) -> bool:
    print(f"{'seconds, cold and warm':<24}" + "".join(f"{driver:>20}" for driver in drivers))
    problems = []
    for name in names:
        print(f"{name:<24}", end="", flush=True)
        for driver in drivers:
            selector = {} if driver == "ferrocl" else {"FERROCL_TEST_DRIVER": driver}
            command = [on_driver, sys.executable, "-m", __package__, "--measure", name, "--runs", str(runs)]
            ended = subprocess.run(
                command, env=os.environ | selector, capture_output=True, text=True, check=False
            )
            if ended.returncode:
                problems.append((name, driver, ended.stderr))
            cell = (
                "failed"
                if ended.returncode
                else " / ".join(f"{float(run):.2f}" for run in ended.stdout.split())
            )
            print(f"{cell:>20}", end="", flush=True)
        print()
    for name, driver, text in problems:
        print(f"\n{name} on {driver}: {text}")
    return all(driver != "ferrocl" for _, driver, _ in problems)


def main() -> None:
    parser = argparse.ArgumentParser(prog="make clients", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="CLIENT", help=f"any of: {', '.join(CLIENTS)}")
    parser.add_argument("--driver", action="append", choices=DRIVERS, help="run only on this driver")
    parser.add_argument("--runs", type=int, default=2, help="1 leaves out the warm run")
    parser.add_argument("--on-driver", default="on-driver", help="the path of that program")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.names) - set(CLIENTS):
        parser.error(f"no client is named {', '.join(unknown)}")
    try:
        if options.measure:
            measure(options.measure, options.runs)
        elif not compare(
            options.on_driver, options.names or CLIENTS, options.driver or DRIVERS, options.runs
        ):
            sys.exit(1)
    except WrongResult as problem:
        sys.exit(str(problem))


main()
