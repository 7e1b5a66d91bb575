"""hashcat's benchmark in varied modes. Each begins with a self-test on a known hash."""

import re

from . import Trial, require

MODES = [
    0,
    100,
    500,
    900,
    1000,
    1400,
    1500,
    1700,
    1800,
    3000,
    3200,
    5500,
    5600,
    6000,
    7500,
    10900,
    11500,
    13100,
    17400,
    22000,
]


def run(trial: Trial) -> None:
    for mode in MODES:
        # The least workload keeps the time that of building and starting.
        text = trial.run("hashcat", "--benchmark", "-m", str(mode), "-D", "1", "-w", "1", "-O")
        require("OpenCL API" in text and "self-test failed" not in text, f"mode {mode}:\n{text[-1000:]}")
        require(re.search(r"Speed\.#1\.+: +[1-9]", text), f"mode {mode} gave no speed:\n{text[-1000:]}")
