"""clpeak runs to its end, with a figure for every type and width."""

import re

from . import Trial, require


def run(trial: Trial) -> None:
    text = trial.run("clpeak")
    require(f"Platform: {trial.platform}\n" in text, "clpeak ran on another platform")
    require("Tests skipped" not in text and "Kernel launch latency" in text, text)
    figures = re.findall(r"^ +(?:float|double|int)\d* +: ([\d.]+)$", text, re.MULTILINE)
    require(len(figures) >= 20 and all(map(float, figures)), text)
