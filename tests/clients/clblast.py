"""CLBlast's quick tests, which compare each routine with a BLAS on the host."""

import re
from pathlib import Path

from . import Trial, require

# The host's reference is wrong for these, in half precision, and Intel's runtime fails them too.
WRONG_REFERENCE = {"iHAMAX", "HAXPYBATCHED", "HGEMMBATCHED"}
RESULTS = r"(?s)tests for the '(\w+)' routine.*?(\d+) test\(s\) passed.*?(\d+) test\(s\) failed"


def run(trial: Trial) -> None:
    programs = sorted(Path("/usr/bin").glob("clblast_test_x*"))
    require(programs, "clblast-tests is not installed")
    failed, passed = [], 0
    for program in programs:
        text = re.sub(r"\x1b\[[\d;]*m", "", trial.run(program, "-q", check=False))
        results = re.findall(RESULTS, text)
        passed += sum(int(count) for _, count, _ in results)
        if not results or any(int(count) and name not in WRONG_REFERENCE for name, _, count in results):
            failed.append(f"{program.name}:\n{text[-600:]}")
    require(passed and not failed, "\n".join(failed))
