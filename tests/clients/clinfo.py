"""Every query that clinfo knows gets an answer."""

import re

from . import Trial, require

RUNS_KERNELS = False


def run(trial: Trial) -> None:
    text = trial.run("clinfo")
    require(
        re.search(rf"Platform Name +{re.escape(trial.platform)}\n", text), "clinfo shows another platform"
    )
    require(re.search(r"Device Type +CPU", text), "clinfo shows no CPU")
    errors = re.findall(r".*<.*(?:error|mismatch).*>.*", text)
    require(not errors, "\n".join(errors))
