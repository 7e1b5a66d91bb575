"""A work-item that a condition turns away must do nothing, whatever its neighbours do."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal


def test_wild_indices_behind_a_guard_are_never_followed(device, rng):
    kernel = device.kernel("""kernel void follow(global long *links, global const short *cells, ulong n, long far) {
        size_t i = get_global_id(0);
        long link = links[i], found = -1;
        if ((ulong)link < n) found = cells[link];
        if (link == LONG_MIN) found += cells[far] + cells[far + i];
        links[i] = found;
    }""")
    cells = rng.integers(0, 30000, 33, dtype=np.int16)
    links = rng.choice([0, 7, 32, 1 << 44, -(1 << 44)], 512)
    links[128:256] = 1 << 45
    expected = np.where((links >= 0) & (links < 33), cells[links % 33], -1)
    device.run(kernel, (512,), (128,), links, cells, np.uint64(33), np.int64(1 << 43))
    assert_array_equal(links, expected)


def test_divisions_behind_a_guard_do_not_trap(device):
    kernel = device.kernel("""kernel void divide(global int *v, global const int *by, int zero) {
        size_t i = get_global_id(0);
        if (by[i] > 0) v[i] /= by[i];
        if (by[i] == 99) v[i] = 5 / zero;
    }""")
    values, by = np.int32([50, -(2**31), 9, 8] * 25), np.int32([7, -1, 0, 2] * 25)
    device.run(kernel, (100,), None, values, by, 0)
    assert_array_equal(values, [7, -(2**31), 9, 4] * 25)


GUARDS = [
    "bound - x > 0",
    "-x >= -bound",
    "bound - 5 * x < 3",
    "~x < -bound",
    "3 * x - 7 <= bound",
    "bound == 39 - x",
]


@pytest.mark.parametrize("query", ["local", "global"])
@pytest.mark.parametrize("guard", GUARDS)
def test_guards_on_negated_and_scaled_ids(device, guard, query):
    kernel = device.kernel(f"""kernel void mark(global int *v, int bound) {{
        int x = get_{query}_id(0);
        if ({guard}) v[get_global_id(0)] = x;
    }}""")
    x = np.arange(120) % (40 if query == "local" else 120)
    for bound in -8, 0, 1, 17, 39, 40, 500:
        values = np.full(120, -1, np.int32)
        device.run(kernel, (120,), (40,), values, bound)
        assert_array_equal(values, np.where(eval(guard, {"x": x, "bound": bound}), x, -1), f"bound {bound}")
