"""pyopencl's arrays and algorithms, which write their own kernels."""

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import algorithm, array, clmath, scan

SIZES = [1, 255, 100_003]


@pytest.mark.parametrize("dtype", [np.int8, np.uint32, np.int64, np.float32, np.float64, np.complex64])
def test_arithmetic(queue, rng, dtype):
    a, b = rng.integers(1, 11, (2, 10_001)).astype(dtype)
    x, y = array.to_device(queue, a), array.to_device(queue, b)
    assert_array_equal((x * y + 2 * x).get(), a * b + 2 * a)
    assert_allclose((x / y).get(), a / b, rtol=1e-6)


def test_comparison_and_choice(queue, rng):
    a, b = rng.integers(-50, 50, (2, 10_001), dtype=np.int32)
    x, y = array.to_device(queue, a), array.to_device(queue, b)
    assert_array_equal(array.if_positive(x < y, x - y, abs(y)).get(), np.where(a < b, a - b, abs(b)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["exp", "log", "sin", "tanh", "sqrt"])
def test_maths(queue, rng, name, dtype):
    a = rng.uniform(0.01, 50, 5000).astype(dtype)
    found = getattr(clmath, name)(array.to_device(queue, a)).get()
    assert_allclose(found, getattr(np, name)(a.astype(np.longdouble)), rtol=5 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.int32, np.float64])
def test_reductions(queue, rng, dtype):
    for size in SIZES:
        a, b = rng.integers(-99, 99, (2, size)).astype(dtype)
        x, y = array.to_device(queue, a), array.to_device(queue, b)
        found = [array.sum(x), array.min(x), array.max(x), array.dot(x, y)]
        assert [value.get() for value in found] == [a.sum(), a.min(), a.max(), a @ b]


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_scans(queue, rng, dtype):
    inclusive = scan.InclusiveScanKernel(queue.context, dtype, "a + b", "0")
    exclusive = scan.ExclusiveScanKernel(queue.context, dtype, "max(a, b)", "0")
    for size in SIZES:
        a = rng.integers(0, 9999, size).astype(dtype)
        assert_array_equal(inclusive(array.to_device(queue, a)).get(), a.cumsum())
        assert_array_equal(exclusive(array.to_device(queue, a)).get(), [0, *np.maximum.accumulate(a)[:-1]])


def test_compaction(queue, rng):
    a = rng.integers(0, 1000, 50_000, dtype=np.int32)
    kept, count, _ = algorithm.copy_if(array.to_device(queue, a), "ary[i] % 3 == 0")
    assert_array_equal(kept.get()[: count.get()], a[a % 3 == 0])


def test_radix_sort(queue, rng):
    sort = algorithm.RadixSort(queue.context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    a = rng.integers(0, 1 << 12, 20_000, dtype=np.int32)
    (found,), _ = sort(array.to_device(queue, a), key_bits=12)
    assert_array_equal(found.get(), np.sort(a))


def test_a_program_comes_back_from_its_binary(device):
    source = "kernel void twice(global int *v) { v[get_global_id(0)] *= 2; }"
    binaries = cl.Program(device.context, source).build().get_info(cl.program_info.BINARIES)
    program = cl.Program(device.context, device.context.devices, binaries).build()
    values = np.arange(50, dtype=np.int32)
    device.run(cl.Kernel(program, "twice"), (50,), None, values)
    assert_array_equal(values, np.arange(0, 100, 2))
