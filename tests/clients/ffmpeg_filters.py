"""Runs ffmpeg's OpenCL filters and compares their frames with those of its own CPU filters."""

import numpy as np
from numpy.typing import NDArray

from . import Trial, require

WIDTH, HEIGHT, FRAMES = 640, 360, 10
# The two kinds of filter treat the picture's edges differently.
MARGIN = 16
KERNEL = "1 2 1 2 4 2 1 2 1:1 2 1 2 4 2 1 2 1:1 2 1 2 4 2 1 2 1:0rdiv=0.0625:1rdiv=0.0625:2rdiv=0.0625"
TWO_INPUTS = "split[a][b];[b]{}[c];[a][c]"

# The OpenCL filters, their CPU twins, the pixel format and the greatest mean difference.
CASES = [
    ("avgblur_opencl=3", "avgblur=3", "yuv444p", 0.6),
    ("boxblur_opencl=2:1", "boxblur=2:1", "yuv444p", 0.6),
    (f"convolution_opencl={KERNEL}", f"convolution={KERNEL}", "yuv444p", 0.1),
    ("dilation_opencl", "dilation", "yuv444p", 0.0),
    ("erosion_opencl", "erosion", "yuv444p", 0.0),
    ("prewitt_opencl", "prewitt", "yuv444p", 0.6),
    ("sobel_opencl", "sobel", "yuv444p", 0.6),
    ("unsharp_opencl", "unsharp", "yuv444p", 0.6),
    ("nlmeans_opencl=s=3:p=3:r=5", "nlmeans=s=3:p=3:r=5", "yuv444p", 0.6),
    ("transpose_opencl=clock,transpose_opencl=clock", "hflip,vflip", "yuv420p", 0.0),
    ("transpose_opencl=clock,transpose_opencl=clock", "hflip,vflip", "nv12", 0.0),
    ("colorkey_opencl=red:0.3:0.1", "colorkey=red:0.3:0.1", "rgba", 0.6),
    (
        TWO_INPUTS.format("erosion_opencl") + "overlay_opencl=64:32",
        TWO_INPUTS.format("erosion") + "overlay=64:32:format=yuv444",
        "yuv444p",
        0.1,
    ),
    (
        TWO_INPUTS.format("erosion_opencl") + "xfade_opencl=fade:duration=0.3",
        TWO_INPUTS.format("erosion") + "xfade=fade:duration=0.3",
        "yuv444p",
        0.6,
    ),
]


def filtered(trial: Trial, filters: str, on_device: bool) -> NDArray[np.int16]:
    source = f"testsrc2=size={WIDTH}x{HEIGHT},noise=alls=12:all_seed=1"
    command = ["ffmpeg", "-y", "-v", "verbose", "-f", "lavfi", "-i", source, "-filter_complex", filters]
    if on_device:
        command += ["-init_hw_device", "opencl=d:0.0", "-filter_hw_device", "d"]
    log = trial.run(*command, "-frames:v", str(FRAMES), "-f", "rawvideo", "frames", timed=on_device)
    require(not on_device or f"0.0: {trial.platform} /" in log, f"another platform ran:\n{log}")
    return np.fromfile(trial.folder / "frames", np.uint8).astype(np.int16)


def run(trial: Trial) -> None:
    for ours, twin, layout, tolerance in CASES:
        frames = filtered(trial, f"format={layout},hwupload,{ours},hwdownload,format={layout}", True)
        difference = np.abs(frames - filtered(trial, f"format={layout},{twin},format={layout}", False))
        if layout == "yuv444p":
            difference = difference.reshape(-1, HEIGHT, WIDTH)[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
        require(difference.mean() <= tolerance, f"{ours} differs by {difference.mean():.3f} on average")
