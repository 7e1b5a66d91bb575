"""Develops a generated raw photograph in darktable, with OpenCL and without, and compares the two."""

import re
import struct

import numpy as np
from numpy.typing import NDArray

from . import Trial, require

WIDTH, HEIGHT = 3000, 2000
BYTE, TEXT, SHORT, LONG, RATIONAL, SIGNED_RATIONAL = 1, 2, 3, 4, 5, 10
CODES = {BYTE: "B", TEXT: "B", SHORT: "H", LONG: "I", RATIONAL: "I", SIGNED_RATIONAL: "i"}


def photograph() -> bytes:
    """A DNG of coloured rings and noise behind a Bayer filter."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    rings = np.sin(np.hypot(x - 1200, y - 900) ** 1.3 / 400 + 2 * (x % 2 + y % 2))
    noise = np.random.default_rng(1).normal(0, 100, x.shape)
    pixels: bytes = ((rings + 1.2) * (500 + 6 * x) + noise).clip(0, 65535).astype("<u2").tobytes()
    matrix = [part for value in (90, -30, -8, -45, 125, 20, -7, 15, 65) for part in (value, 100)]
    tags = {
        254: (LONG, [0]),
        256: (LONG, [WIDTH]),
        257: (LONG, [HEIGHT]),
        258: (SHORT, [16]),
        259: (SHORT, [1]),
        262: (SHORT, [32803]),
        271: (TEXT, list(b"Test\0")),
        272: (TEXT, list(b"Rings\0")),
        273: (LONG, [8]),
        277: (SHORT, [1]),
        278: (LONG, [HEIGHT]),
        279: (LONG, [len(pixels)]),
        33421: (SHORT, [2, 2]),
        33422: (BYTE, [0, 1, 1, 2]),
        50706: (BYTE, [1, 4, 0, 0]),
        50708: (TEXT, list(b"Test Rings\0")),
        50721: (SIGNED_RATIONAL, matrix),
        50728: (RATIONAL, [1, 2, 1, 1, 2, 3]),
        50778: (SHORT, [21]),
    }
    body, directory = pixels, struct.pack("<H", len(tags))
    for tag, (kind, values) in tags.items():
        data = struct.pack(f"<{len(values)}{CODES[kind]}", *values)
        if len(data) > 4:
            data, body = struct.pack("<I", 8 + len(body)), body + data + bytes(len(data) % 2)
        count = len(values) // 2 if kind in (RATIONAL, SIGNED_RATIONAL) else len(values)
        directory += struct.pack("<HHI4s", tag, kind, count, data)
    return b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory + bytes(4)


def export(trial: Trial, options: str, timed: bool) -> tuple[NDArray[np.float32], str]:
    output = trial.folder / "out.pfm"
    output.unlink(missing_ok=True)
    folders = ["--configdir", ".", "--cachedir", "."]
    log = trial.run("darktable-cli", "in.dng", output, "--core", *folders, *options.split(), timed=timed)
    return np.frombuffer(output.read_bytes().split(b"\n", 3)[3], "<f4"), log


def run(trial: Trial) -> None:
    (trial.folder / "in.dng").write_bytes(photograph())
    settings = trial.folder / "darktablerc"
    if not settings.exists():
        # The first start lists a CPU device as disabled, in the eighth field of its line.
        export(trial, "--conf opencl=TRUE", timed=False)
        settings.write_text(re.sub(r"(?m)^(cldevice_v4_[^=]*=(?:\S+ ){7})1", r"\g<1>0", settings.read_text()))
    options = "-d opencl -d perf --conf opencl=TRUE --conf opencl_device_priority=*/*/+0/*/*"
    pixels, log = export(trial, options, timed=True)
    require(re.search(rf"PLATFORM NAME.*{re.escape(trial.platform)}", log), f"another platform ran:\n{log}")
    require(
        re.search(r"demosaic.* on GPU", log) and "falling back" not in log, f"OpenCL was not used:\n{log}"
    )
    reference, _ = export(trial, "--disable-opencl", timed=False)
    difference = np.abs(pixels - reference).mean()
    require(reference.std() > 0.05 and difference < 1e-3, f"the exports differ by {difference} on average")
