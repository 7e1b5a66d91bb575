"""CLBlast's quick tests, which compare each routine with a BLAS on the host."""

import re
from pathlib import Path

from . import Trial, require


def run(trial: Trial) -> None:
    programs = sorted(Path("/usr/bin").glob("clblast_test_x*"))
    require(programs, "clblast-tests is not installed")
    failed, passed = [], 0
    for program in programs:
        text = re.sub(r"\x1b\[[\d;]*m", "", trial.run(program, "-q", check=False))
        counts = re.findall(r"(\d+) test\(s\) passed\s+\d+ test\(s\) skipped\s+(\d+) test\(s\) failed", text)
        passed += sum(int(count) for count, _ in counts)
        if not counts or any(int(count) for _, count in counts):
            failed.append(f"{program.name}:\n{text[-600:]}")
    require(passed and not failed, "\n".join(failed))
