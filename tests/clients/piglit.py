"""Debian's piglit, whose `cl` profile tests API errors, the language and the built-in functions."""

import bz2
import json
import tomllib
from pathlib import Path

from . import Trial, require

EXPLANATIONS = Path(__file__).with_name("piglit_failures.toml")


def run(trial: Trial, *selection: str) -> None:
    """Fails unless the tests that do not pass are exactly those with an explanation."""
    command = [
        "/usr/bin/python3",
        "/usr/bin/piglit",
        "run",
        "--overwrite",
        "--log-level=dummy",
        "--timeout=300",
    ]
    trial.run(*command, *selection, "cl", "results", env={"PIGLIT_COMPRESSION": "bz2"})
    tests = json.loads(bz2.decompress((trial.folder / "results/results.json.bz2").read_bytes()))["tests"]
    require(
        any(f"Platform: {trial.platform}" in test["out"] for test in tests.values()),
        "piglit ran on another platform",
    )

    explained = tomllib.loads(EXPLANATIONS.read_text()) if trial.platform == "Ferrocl" else {}
    expected = {name: group["result"] for group in explained.values() for name in group["tests"]}
    surprises = [
        f"{name}: {test['result']}, not {expected.get(name, 'pass')}\n{test['err'][-300:]}"
        for name, test in sorted(tests.items())
        if test["result"] != expected.get(name, "pass")
    ]
    require(not surprises, f"{len(surprises)} of {len(tests)} tests:\n" + "\n".join(surprises))
