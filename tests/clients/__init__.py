"""Real programs on Ferrocl and its peers. Each client is a module with `run(trial)`, which raises on a wrong result."""

from .trial import Trial, WrongResult, require

__all__ = ["Trial", "WrongResult", "require"]

CLIENTS = [
    "clinfo",
    "clpeak",
    "piglit",
    "pyopencl_suite",
    "clblast",
    "hashcat",
    "tinygrad_model",
    "opencv_operations",
    "ffmpeg_filters",
    "darktable_export",
    "socl",
    "dpctl_queue",
]
