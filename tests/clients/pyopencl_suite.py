"""pyopencl's own tests, from the source archive of the installed release."""

import importlib.metadata
import os
import sys
from pathlib import Path

from . import Trial, require


def run(trial: Trial) -> None:
    release = f"pyopencl-{importlib.metadata.version('pyopencl')}"
    archive = Path(os.environ["FERROCL_DEV_DIR"], "downloads", f"{release}.tar.gz")
    # The archive's package would hide the installed one, so only its tests are unpacked.
    trial.run("tar", "xf", archive, f"{release}/test", timed=False)
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--tb=line",
        "--disable-warnings",
        "-rfEp",
        f"{release}/test",
    ]
    # This test raises an AttributeError in pyopencl itself, with no call to the driver.
    command += ["-k", "not test_get_info"]
    text = trial.run(*command, env={"PYOPENCL_TEST": "0"}, check=False)
    require(f"on '{trial.platform}'" in text, f"no test ran on {trial.platform}:\n{text[-2000:]}")
    lines = text.splitlines()
    failures = [line for line in lines if line.startswith(("FAILED", "ERROR"))]
    require(" passed" in lines[-1] and not failures, "\n".join([*failures, lines[-1]]))
