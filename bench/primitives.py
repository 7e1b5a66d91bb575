"""Times pyopencl's own form of one parallel primitive, checks its result and prints the best time in seconds.

Usage: primitives.py OPERATION TYPE COUNT SECONDS. The inputs are distributed as in src/primitives.rs.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray
from pyopencl.algorithm import RadixSort
from pyopencl.array import empty, empty_like, to_device, zeros
from pyopencl.bitonic_sort import BitonicSort
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import GenericScanKernel
from pyopencl.tools import ImmediateAllocator, MemoryPool

Host = NDArray[Any]
# Something to time, and what then says whether it was right.
Contender = tuple[Callable[[], object], Callable[[], bool]]

operation, c_type, count, seconds = sys.argv[1], sys.argv[2], int(sys.argv[3]), float(sys.argv[4])
dtype = np.dtype({"uint": "u4", "ulong": "u8", "float": "f4", "double": "f8"}[c_type])
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
pool = MemoryPool(ImmediateAllocator(queue))
random = np.random.default_rng(1)


def device(host: Host) -> Any:
    return to_device(queue, host, allocator=pool)


def small_numbers() -> Host:
    return random.integers(0, 4, count).astype(dtype)


def random_keys() -> Host:
    if dtype.kind == "f":
        return random.uniform(0, 1, count).astype(dtype)
    return np.frombuffer(random.bytes(count * dtype.itemsize), dtype)


def counting_scan(arguments: str, term: str, output: str) -> Any:
    return GenericScanKernel(
        context,
        np.dtype("i4"),
        arguments=arguments + ", __global int *total",
        input_expr=f"({term}) ? 1 : 0",
        scan_expr="a + b",
        neutral="0",
        output_statement=f"if (prev_item != item) {{ {output} }} if (i + 1 == N) *total = item;",
    )


def reduce() -> list[Contender]:
    host = small_numbers()
    data, result = device(host), zeros(queue, (), dtype)
    kernel = ReductionKernel(context, dtype, "0", "a + b", "x[i]", f"__global const {c_type} *x")
    return [(lambda: kernel(data, out=result, return_event=False), lambda: bool(result.get() == host.sum()))]


def scan() -> list[Contender]:
    host = small_numbers()
    data = device(host)
    sums = empty_like(data)
    kernel = GenericScanKernel(
        context,
        dtype,
        arguments=f"__global const {c_type} *x, __global {c_type} *y",
        input_expr="x[i]",
        scan_expr="a + b",
        neutral="0",
        output_statement="y[i] = item;",
    )
    return [(lambda: kernel(data, sums, allocator=pool), lambda: np.array_equal(sums.get(), host.cumsum()))]


def radix_sort(keys: Host, values: Host | None) -> Contender:
    columns = {"keys": keys} if values is None else {"keys": keys, "values": values}
    bits = {4: "uint", 8: "ulong"}[dtype.itemsize]
    arguments = f"{c_type} *keys" + ("" if values is None else ", uint *values")
    sort: Any = RadixSort(
        context, arguments, f"as_{bits}(keys[i])", list(columns), key_dtype=np.dtype(f"u{dtype.itemsize}")
    )
    results: list[Any] = []
    arrays, order = [device(column) for column in columns.values()], keys.argsort(kind="stable")

    def run() -> None:
        results[:] = sort(*arrays, allocator=pool)[0]

    return run, lambda: all(
        np.array_equal(r.get(), c[order]) for r, c in zip(results, columns.values(), strict=True)
    )


def sort() -> list[Contender]:
    host = random_keys()
    keys = device(host)
    bitonic = BitonicSort(context)  # type: ignore[no-untyped-call]
    return [
        radix_sort(host, None),
        (lambda: bitonic(keys), lambda: np.array_equal(keys.get(), np.sort(host))),
    ]


def sort_pairs() -> list[Contender]:
    return [radix_sort(random_keys(), np.arange(count, dtype="u4"))]


def compact() -> list[Contender]:
    host, keep = random_keys(), random.integers(0, 2, count, dtype="u1")
    data, flags, total = device(host), device(keep), zeros(queue, 1, "i4")
    kept = empty_like(data)
    arguments = f"__global const {c_type} *x, __global const uchar *flags, __global {c_type} *y"
    kernel = counting_scan(arguments, "flags[i]", "y[item - 1] = x[i];")
    return [
        (
            lambda: kernel(data, flags, kept, total, allocator=pool),
            lambda: np.array_equal(kept.get()[: total.get()[0]], host[keep != 0]),
        )
    ]


def run_length_encode() -> list[Contender]:
    host = (random.integers(0, 8, count) == 0).cumsum().astype(dtype)
    data, total = device(host), zeros(queue, 1, "i4")
    values, ends, lengths = empty_like(data), empty(queue, count, "u4"), empty(queue, count, "u4")
    arguments = f"__global const {c_type} *x, __global {c_type} *y, __global uint *ends, int n"
    mark = counting_scan(
        arguments, "i + 1 == n || x[i] != x[i + 1]", "y[item - 1] = x[i]; ends[item - 1] = i + 1;"
    )
    subtract = ElementwiseKernel(context, "uint *ends, uint *out", "out[i] = ends[i] - (i ? ends[i - 1] : 0)")

    def run() -> None:
        mark(data, values, ends, count, total, allocator=pool)
        runs = total.get()[0]
        subtract(ends[:runs], lengths[:runs])

    def is_right() -> bool:
        runs = total.get()[0]
        return np.array_equal(values.get()[:runs].repeat(lengths.get()[:runs]), host)

    return [(run, is_right)]


def best_time(contender: Contender) -> float:
    run, is_right = contender
    times: list[float] = []
    # The first run compiles.
    while len(times) < 3 or sum(times[1:]) < seconds:
        start = time.perf_counter()
        run()
        queue.finish()
        times.append(time.perf_counter() - start)
    if not is_right():
        sys.exit("the result is wrong")
    return min(times)


OPERATIONS = {f.__name__: f for f in (reduce, scan, sort, sort_pairs, compact, run_length_encode)}
print(min(map(best_time, OPERATIONS[operation]())))
