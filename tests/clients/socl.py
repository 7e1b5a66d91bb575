"""StarPU's SOCL, an OpenCL 1.0 platform that hands its work to the real drivers."""

import os
import re
import shutil

from . import Trial, require

EXAMPLE = "/usr/lib/x86_64-linux-gnu/starpu/examples/socl/basic"


def run(trial: Trial) -> None:
    vendors = shutil.copytree(os.environ["OCL_ICD_VENDORS"], trial.folder / "vendors", dirs_exist_ok=True)
    # Debian's own socl.icd names a file that does not exist.
    (vendors / "socl.icd").write_text("libsocl-1.3.so.0\n")
    text = trial.run(
        EXAMPLE, env={"OCL_ICD_VENDORS": str(vendors), "STARPU_OPENCL_ON_CPUS": "1", "STARPU_NCPU": "0"}
    )
    data = re.search(r"^Data\.\.\.\n(.+)", text, re.MULTILINE)
    require(data and set(data[1].split()) == {"16.000000"}, text[-2000:])
