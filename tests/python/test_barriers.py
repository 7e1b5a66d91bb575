"""Shapes of control flow around barriers that CPU drivers are known to get wrong."""

import numpy as np
import pyopencl as cl
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(("group", "live_groups"), [(64, 3), (5, 2), (24, 0)])
def test_whole_groups_return_before_a_barrier(device, group, live_groups):
    kernel = device.kernel("""kernel void differences(global int *v, local int *row, int n) {
        int i = get_global_id(0), l = get_local_id(0);
        if (i >= n) return;
        row[l] = v[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        v[i] = row[l] - row[l ? l - 1 : get_local_size(0) - 1] + i;
    }""")
    values = np.arange(4 * group, dtype=np.int32).reshape(4, group) ** 2
    expected = values.copy()
    expected[:live_groups] += (np.arange(values.size).reshape(4, group) - np.roll(values, 1, axis=1))[
        :live_groups
    ]
    device.run(kernel, (values.size,), (group,), values, cl.LocalMemory(4 * group), live_groups * group)
    assert_array_equal(values, expected)


@pytest.mark.parametrize("count", [96, 70, 65])
def test_an_error_exit_that_nobody_takes_lies_between_barriers(device, rng, count):
    kernel = device.kernel("""kernel void below_peak(global int *v, global int *bad, int n, int allocated) {
        local int peak;
        int i = get_global_id(0);
        if (get_local_id(0) == 0) peak = INT_MIN;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < n) {
            if (i >= allocated) goto failed;
            atomic_max(&peak, v[i]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i < n) v[i] = peak - v[i];
        return;
    failed:
        *bad = i + 1;
    }""")
    values, bad = rng.integers(-999, 999, count, dtype=np.int32), np.zeros(1, np.int32)
    expected = np.concatenate([part.max() - part for part in np.split(values, [32, 64])])
    device.run(kernel, (96,), (32,), values, bad, count, count)
    assert_array_equal(values, expected)
    assert bad[0] == 0


@pytest.mark.parametrize(("group", "count"), [(256, 5000), (256, 9), (77, 300), (1, 4)])
def test_a_strided_loop_feeds_a_tree(device, rng, group, count):
    kernel = device.kernel("""kernel void total(global const int *v, int n, local long *sums, global long *out) {
        int l = get_local_id(0), size = get_local_size(0);
        long sum = 0;
        for (int i = l; i < n; i += size) sum += v[i];
        sums[l] = sum;
        for (int live = size; live > 1; live = (live + 1) / 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (l < live / 2) sums[l] += sums[live - 1 - l];
        }
        if (l == 0) *out = sums[0];
    }""")
    values, out = rng.integers(-(2**31), 2**31, count, dtype=np.int32), np.zeros(1, np.int64)
    device.run(kernel, (group,), (group,), values, count, cl.LocalMemory(8 * group), out)
    assert out[0] == values.sum(dtype=np.int64)


@pytest.mark.parametrize("plan", [0, 0b101101, 0b111111])
def test_barriers_under_uniform_conditions_in_nested_loops(device, plan):
    kernel = device.kernel("""kernel void mix(global uint *v, global int *turns, int passes, int steps, int plan) {
        local uint shared[20];
        int i = get_global_id(0), l = get_local_id(0);
        for (int pass = 0; pass < passes; pass++) {
            for (int step = 0; step < steps; step++) {
                int trades = plan >> (pass * steps + step) & 1;
                if (trades) shared[l] = v[i];
                if (trades) barrier(CLK_LOCAL_MEM_FENCE);
                v[i] = v[i] * 7 + (trades ? shared[19 - l] : step);
                turns[i]++;
                if (!trades) continue;
                barrier(CLK_LOCAL_MEM_FENCE);
            }
        }
    }""")
    values, turns = np.arange(60, dtype=np.uint32).reshape(3, 20), np.zeros(60, np.int32)
    expected = values.copy()
    for turn in range(6):
        expected = expected * 7 + (expected[:, ::-1] if plan >> turn & 1 else turn % 3)
    device.run(kernel, (60,), (20,), values, turns, 2, 3, plan)
    assert_array_equal(values, expected)
    assert_array_equal(turns, 6)


def test_many_optional_barriers_compile(device):
    """A compiler that copies the code after each barrier would make 2^40 copies, and never end."""
    stages, plan = range(40), 0xA5_3C_96_F1_7B
    body = "".join(
        f"""if (plan >> {stage} & 1) {{
            barrier(CLK_LOCAL_MEM_FENCE);
            shared[l] = x;
            barrier(CLK_LOCAL_MEM_FENCE);
            x += shared[l ^ {stage % 16}] * 3;
        }}"""
        for stage in stages
    )
    kernel = device.kernel(f"""kernel void stages(global uint *v, ulong plan) {{
        local uint shared[16];
        uint l = get_local_id(0), x = v[l];
        {body}
        v[l] = x;
    }}""")
    values = np.arange(16, dtype=np.uint32)
    expected = values.copy()
    for stage in stages:
        if plan >> stage & 1:
            expected = expected + expected[np.arange(16) ^ stage % 16] * 3
    device.run(kernel, (16,), (16,), values, np.uint64(plan))
    assert_array_equal(values, expected)


def test_large_private_arrays_survive_a_barrier_in_the_largest_group(device, rng):
    kernel = device.kernel("""kernel void remember(global uint *wishes, global uint *out) {
        uint notes[5000], l = get_local_id(0);
        for (int i = 0; i < 5000; i++) notes[i] = l * 5000 + i;
        notes[wishes[l]] = ~l;
        barrier(CLK_GLOBAL_MEM_FENCE);
        out[l] = notes[wishes[l]] ^ notes[wishes[l] / 2];
    }""")
    group = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device.queue.device)
    wishes, out = rng.integers(1, 5000, group, dtype=np.uint32), np.zeros(group, np.uint32)
    device.run(kernel, (group,), (group,), wishes, out)
    ids = np.arange(group, dtype=np.uint32)
    assert_array_equal(out, ~ids ^ (ids * 5000 + wishes // 2))
