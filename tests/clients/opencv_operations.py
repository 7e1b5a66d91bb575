"""Runs OpenCV's operations on OpenCL matrices and compares them with its own CPU code."""

import time
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from . import Trial, require

SIZE = (641, 483)
TURN = cv2.getRotationMatrix2D((300, 200), 17, 0.9)
SLANT = np.array([[1.0, 0.1, 3.0], [0.05, 0.9, 7.0], [1e-4, 2e-4, 1.0]])
DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))

# The kind of input, the operation, and the greatest mean difference as a part of the mean magnitude.
CASES: dict[str, tuple[str, Callable[[Any], Any], float]] = {
    "addWeighted": ("colour", lambda m: cv2.addWeighted(m, 0.3, cv2.flip(m, 1), 0.6, 4), 1e-3),
    "bilateralFilter": ("grey", lambda m: cv2.bilateralFilter(m, 7, 30, 3), 1e-2),
    "blur": ("colour", lambda m: cv2.blur(m, (5, 5)), 1e-3),
    "calcHist": ("grey", lambda m: cv2.calcHist([m], [0], None, [256], [0, 256]), 0),
    "Canny": ("grey", lambda m: cv2.Canny(m, 40, 120), 2e-2),
    "CLAHE": ("grey", lambda m: cv2.createCLAHE(3.0).apply(m), 1e-3),
    "cornerHarris": ("real", lambda m: cv2.cornerHarris(m, 3, 3, 0.04), 1e-3),
    "cvtColor HSV": ("colour", lambda m: cv2.cvtColor(m, cv2.COLOR_BGR2HSV), 1e-3),
    "cvtColor Lab": ("colour", lambda m: cv2.cvtColor(m, cv2.COLOR_BGR2Lab), 1e-3),
    "dft": ("square", lambda m: cv2.dft(m, flags=cv2.DFT_COMPLEX_OUTPUT), 1e-3),
    "equalizeHist": ("grey", cv2.equalizeHist, 0),
    "exp": ("real", cv2.exp, 1e-5),
    "Farneback": (
        "grey",
        lambda m: cv2.calcOpticalFlowFarneback(
            m, cv2.blur(m, (3, 3), anchor=(0, 0)), None, 0.5, 2, 15, 2, 5, 1.1, 0
        ),
        5e-2,
    ),
    "fastNlMeans": ("grey", lambda m: cv2.fastNlMeansDenoising(m, None, 10, 5, 9), 1e-2),
    "filter2D": ("real", lambda m: cv2.filter2D(m, -1, DISC.astype(np.float32)), 1e-5),
    "GaussianBlur": ("colour", lambda m: cv2.GaussianBlur(m, (7, 7), 1.5), 1e-2),
    "integral": ("grey", cv2.integral, 0),
    "matchTemplate": (
        "real",
        lambda m: cv2.matchTemplate(m, cv2.resize(m, (12, 9)), cv2.TM_CCORR_NORMED),
        1e-4,
    ),
    "meanStdDev": ("real", lambda m: cv2.meanStdDev(m)[1], 1e-4),
    "medianBlur": ("colour", lambda m: cv2.medianBlur(m, 5), 0),
    "minMaxLoc": ("real", lambda m: cv2.minMaxLoc(m)[:2], 0),
    "morphologyEx": ("grey", lambda m: cv2.morphologyEx(m, cv2.MORPH_GRADIENT, DISC), 0),
    "norm": ("colour", cv2.norm, 1e-6),
    "pyrDown": ("colour", cv2.pyrDown, 1e-3),
    "pyrUp": ("grey", cv2.pyrUp, 1e-3),
    "reduce": ("real", lambda m: cv2.reduce(m, 1, cv2.REDUCE_SUM), 1e-5),
    "resize area": ("colour", lambda m: cv2.resize(m, (200, 150), interpolation=cv2.INTER_AREA), 1e-3),
    "resize linear": ("colour", lambda m: cv2.resize(m, (1000, 700)), 1e-2),
    "Sobel": ("grey", lambda m: cv2.Sobel(m, cv2.CV_16S, 1, 0), 0),
    "transpose": ("colour", cv2.transpose, 0),
    "warpAffine": ("colour", lambda m: cv2.warpAffine(m, TURN, SIZE), 1e-2),
    "warpPerspective": ("real", lambda m: cv2.warpPerspective(m, SLANT, SIZE), 1e-2),
}


def as_array(result: Any) -> Any:
    return np.asarray(result.get() if isinstance(result, cv2.UMat) else result, np.float64).ravel()


def run(trial: Trial) -> None:
    # A kernel that fails to build or launch gives way to the CPU code, and only the log tells.
    log = trial.run_module(__name__, env={"OPENCV_OPENCL_DEVICE": ":CPU:0"})
    require("OpenCL error" not in log and "OpenCL program build log" not in log, log)


def main() -> None:
    require(cv2.ocl.haveOpenCL() and cv2.ocl.useOpenCL(), "OpenCV found no device")
    random = np.random.default_rng(1)
    colour = cv2.resize(random.integers(0, 256, (40, 50, 3), np.uint8), SIZE, interpolation=cv2.INTER_CUBIC)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    real = grey.astype(np.float32) / 255
    inputs = {"colour": colour, "grey": grey, "real": real, "square": real[:256, :256].copy()}
    faults = []
    for name, (kind, operation, tolerance) in CASES.items():
        cv2.ocl.setUseOpenCL(False)
        reference = as_array(operation(inputs[kind]))
        cv2.ocl.setUseOpenCL(True)
        seconds = []
        for _ in range(2):
            start = time.perf_counter()
            result = as_array(operation(cv2.UMat(inputs[kind])))
            seconds.append(time.perf_counter() - start)
        error = np.abs(result - reference).mean() / np.abs(reference).mean()
        print(
            f"{name:16} first {seconds[0] * 1e3:7.1f} ms, again {seconds[1] * 1e3:6.1f} ms, difference {error:.1e}"
        )
        if not error <= tolerance:
            faults.append(name)
    require(not faults, f"these differ from the CPU code: {faults}")


if __name__ == "__main__":
    main()
