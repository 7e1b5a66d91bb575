"""Runs ffmpeg's OpenCL filters and compares their frames with those of its own CPU filters."""

import subprocess
import sys

import numpy as np
from numpy.typing import NDArray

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


def run(options: list[str], filters: str) -> tuple[NDArray[np.int16], str]:
    source = f"testsrc2=size={WIDTH}x{HEIGHT},noise=alls=12:all_seed=1"
    command = ["ffmpeg", "-nostdin", "-v", "verbose", *options, "-f", "lavfi", "-i", source]
    command += ["-filter_complex", filters, "-frames:v", str(FRAMES), "-f", "rawvideo", "-"]
    done = subprocess.run(command, capture_output=True, check=False)
    log = done.stderr.decode(errors="replace")
    assert done.returncode == 0, log
    return np.frombuffer(done.stdout, np.uint8).astype(np.int16), log


def main(platform: str) -> None:
    device = ["-init_hw_device", "opencl=d:0.0", "-filter_hw_device", "d"]
    for ours, twin, layout, tolerance in CASES:
        frames, log = run(device, f"format={layout},hwupload,{ours},hwdownload,format={layout}")
        assert f"0.0: {platform} /" in log, f"another platform ran:\n{log}"
        reference, _ = run([], f"format={layout},{twin},format={layout}")
        difference = np.abs(frames - reference)
        if layout == "yuv444p":
            difference = difference.reshape(-1, HEIGHT, WIDTH)[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
        assert difference.mean() <= tolerance, f"{ours} differs by {difference.mean():.3f} on average"


if __name__ == "__main__":
    main(sys.argv[1])
