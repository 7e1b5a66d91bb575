"""Measures how the time and memory from source to first result grow when a source is ten times as long.

Usage: scaling.py [SHAPE...]. Each measurement has a process of its own, with empty caches.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl

ROUNDS = 3
START = """kernel void k(global int *p, global const int *q) {
    local int t[64];
    int g = get_global_id(0), x = q[g];
    float y = x;
    float4 v = y;
"""
END = "p[g] = x + y + v.x + v.y + v.z + v.w; }"
EXCHANGE = "t[g] = x; barrier(CLK_LOCAL_MEM_FENCE); x += t[(g + {0}) & 63]; barrier(CLK_LOCAL_MEM_FENCE);"

Line = Callable[[int], str]


def nothing(_: int) -> str:
    return ""


# The usual number of repeats, a line before the kernel and a line inside it.
SHAPES: dict[str, tuple[int, Line, Line]] = {
    "integers": (300, nothing, lambda i: f"x = (x * {2 * i + 3} + g) ^ (x >> {i % 13 + 1});"),
    "floats": (300, nothing, lambda i: f"y = y * {i % 7 + 1}.25f - fmin(y, {i}.f);"),
    "vectors": (100, nothing, lambda i: f"v = v.yzwx * {i % 7 + 1}.25f - v;"),
    "maths": (20, nothing, lambda i: f"y += {['sin', 'exp', 'log', 'tanh'][i % 4]}(y * {i + 1}.5f);"),
    "loads": (100, nothing, lambda i: f"x = x * 3 + q[g + {3 * i}];"),
    "stores": (100, nothing, lambda i: f"p[g + {64 * (i + 1)}] = x = x * 3 + {i};"),
    "gathers": (50, nothing, lambda i: f"x += q[(x + {i}) & 1023];"),
    "atomics": (30, nothing, lambda i: f"atomic_add(p + {64 + i}, x = x * 3 + 1);"),
    "branches": (
        50,
        nothing,
        lambda i: f"if (x & {1 << i % 9}) p[g + {64 * (i + 1)}] = x; else x = x * 5 + {i};",
    ),
    "returns": (50, nothing, lambda i: f"x = x * 3 + q[g + {i}]; if (x == {i + 7}) return;"),
    "loops": (20, nothing, lambda i: f"for (int i = 0; i < q[{i}]; i++) x = x * 3 + q[g + i];"),
    "divergent_loops": (20, nothing, lambda i: f"for (int i = 0; i < q[g + {i}]; i++) x = x * 3 + {i};"),
    "barriers": (20, nothing, lambda i: EXCHANGE.format(i + 1)),
    "conditional_barriers": (20, nothing, lambda i: f"if (q[{i}]) {{ {EXCHANGE.format(i + 1)} }}"),
    "functions": (
        50,
        lambda i: f"int f{i}(int x, int g) {{ return x > {i} ? x * {i + 3} + g : (x ^ g) >> 2; }}",
        lambda i: f"x = f{i}(x, g);",
    ),
    "kernels": (100, lambda i: f"kernel void k{i}(global int *p) {{ p[get_global_id(0)] *= {i}; }}", nothing),
    "declarations": (
        2000,
        lambda i: f"#define M{i}(a) (a + {i})\ntypedef struct {{ int a; }} S{i}; enum {{ E{i} = M{i}(1) }};",
        nothing,
    ),
}


def measure(shape: str, repeats: int) -> None:
    """Prints the processor seconds, and the KiB by which the peak exceeds that of the least kernel."""
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue = cl.CommandQueue(context)
    zeros = np.zeros(1 << 18, np.int32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=zeros) for _ in range(2)]

    def run(source: str) -> None:
        cl.Kernel(cl.Program(context, source).build(), "k")(queue, (64,), (64,), *buffers).wait()

    def used() -> tuple[float, int]:
        return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    run(START + END)
    before, inside = ("\n".join(map(line, range(repeats))) for line in SHAPES[shape][1:])
    start = used()
    run(f"{before}\n{START}{inside}{END}")
    print(*(now - then for now, then in zip(used(), start, strict=True)))


def least(shape: str, repeats: int) -> tuple[float, float]:
    command = [sys.executable, __file__, "--measure", shape, str(repeats)]
    settings = os.environ | {"FERROCL_CACHE_SIZE": "0", "PYOPENCL_NO_CACHE": "1", "OPENBLAS_NUM_THREADS": "1"}
    runs = [subprocess.check_output(command, env=settings).split() for _ in range(ROUNDS)]
    return min(float(run[0]) for run in runs), min(float(run[1]) for run in runs) / 1024


def report(shape: str) -> None:
    usual = SHAPES[shape][0]
    (short, little), (long, much) = least(shape, usual), least(shape, 10 * usual)
    print(f"{shape:22}{usual:5} {1e3 * short:5.0f} to {1e3 * long:4.0f} ms {long / short:5.1f}x", end=" ")
    print(f"{little:6.1f} to {much:4.1f} MiB", flush=True)


if sys.argv[1:2] == ["--measure"]:
    measure(sys.argv[2], int(sys.argv[3]))
else:
    for name in sys.argv[1:] or SHAPES:
        report(name)
